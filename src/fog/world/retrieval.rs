//! Ranked retrieval. The runtime decides what is eligible and enforces the budgets; a mechanism only ranks.

use std::collections::BTreeSet;
use std::sync::Arc;

use serde::Serialize;
use wal_format::Domain;

use super::query::MOST_BYTES;
use super::{CueIndex, Hit, MOST_CUES, Mechanism, Projection, QueryError, Ranked, Reminder, Request, RetrievalQuery};
use crate::Digest;
use crate::domain::digest_of;

const RANKING: Domain = Domain::new("sealbook reminder ranking");
/// A projection, a mechanism and an index that match. It never changes, so a host publishes a new
/// one by swapping an `Arc`, and calls in flight keep the old one.
pub struct RetrievalSnapshot {
    projection: Arc<Projection>,
    mechanism: Box<dyn Mechanism>,
    index: CueIndex,
}

/// The answer to a [`RetrievalQuery`].
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Retrieval {
    /// `hit`, `empty_eligibility` or `abstained`.
    pub outcome: Hit,
    /// The version that was asked.
    pub projection: Digest,
    /// A digest of the mechanism, the projection, the query and the ranking, unless nothing was eligible.
    pub mechanism_result: Option<Digest>,
    /// The entries, best first.
    pub entries: Vec<Arc<Reminder>>,
    /// Their scores.
    pub scores: Vec<u64>,
}

impl RetrievalSnapshot {
    /// Binds the three.
    ///
    /// # Errors
    ///
    /// [`QueryError::SnapshotMismatch`].
    pub fn new(
        projection: Arc<Projection>,
        mechanism: impl Mechanism + 'static,
        index: CueIndex,
    ) -> Result<Self, QueryError> {
        let matches = index.projection == projection.digest() && index.mechanism == mechanism.manifest();
        if matches {
            Ok(Self { projection, mechanism: Box::new(mechanism), index })
        } else {
            Err(QueryError::SnapshotMismatch)
        }
    }

    /// Ranks what is eligible. It never falls back to exact activation.
    ///
    /// # Errors
    ///
    /// If the query is out of bounds, or the mechanism misbehaves. Nothing of its ranking is returned then.
    pub fn retrieve(&self, query: &RetrievalQuery) -> Result<Retrieval, QueryError> {
        query.eligible.check(0)?;
        QueryError::unless_within("seeds", query.seeds.len(), 1, MOST_CUES)?;
        QueryError::unless_within("byte_budget", query.byte_budget, 1, MOST_BYTES)?;
        let (projection, eligible) =
            (self.projection.digest(), Vec::from_iter(self.projection.eligible(&query.eligible)));
        if eligible.is_empty() {
            return Ok(Retrieval {
                outcome: Hit::EmptyEligibility,
                projection,
                mechanism_result: None,
                entries: Vec::new(),
                scores: Vec::new(),
            });
        }
        let request = Request { query, eligible: &eligible, index: &self.index };
        let (ranking, mut seen, mut entries) = (self.mechanism.rank(&request), BTreeSet::new(), Vec::new());
        if ranking.len() > query.eligible.limit {
            return Err(QueryError::OverBudget);
        }
        for Ranked { record_id, .. } in &ranking {
            let found = eligible
                .binary_search_by_key(&record_id, |(_, entry)| &entry.record_id)
                .ok()
                .and_then(|at| eligible.get(at));
            entries.push(Arc::clone(found.ok_or_else(|| QueryError::Ineligible(record_id.clone()))?.1));
            if !seen.insert(record_id) {
                return Err(QueryError::Repeated(record_id.clone()));
            }
        }
        if !ranking.is_sorted_by_key(|it| (u64::MAX - it.score, &it.record_id)) {
            return Err(QueryError::Misranked);
        } else if entries.iter().map(|entry| entry.bytes()).sum::<usize>() > query.byte_budget {
            return Err(QueryError::OverBudget);
        } else if !self.mechanism.verify(&request, &ranking) {
            return Err(QueryError::Unverified);
        }
        let mechanism_result = Some(digest_of(&RANKING, &(&self.index.mechanism, projection, query, &ranking)));
        let outcome = if entries.is_empty() { Hit::Abstained } else { Hit::Hit };
        Ok(Retrieval {
            outcome,
            projection,
            mechanism_result,
            entries,
            scores: ranking.iter().map(|it| it.score).collect(),
        })
    }
}

impl std::fmt::Debug for RetrievalSnapshot {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("RetrievalSnapshot").field("projection", &self.projection.digest()).finish_non_exhaustive()
    }
}
