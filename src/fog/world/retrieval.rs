//! Ranked retrieval. The runtime decides what is eligible and enforces the budgets; a mechanism only ranks.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::sync::Arc;

use serde::Serialize;
use wal_format::Domain;

use super::{CueIndex, Hit, Mechanism, Projection, QueryError, Ranked, Reminder, Request, RetrievalQuery};
use crate::Digest;
use crate::domain::digest_of;

const RANKING: Domain = Domain::new("sealbook reminder ranking");
/// A projection, a mechanism and an index that match. It never changes, so a host publishes a new
/// one by swapping an `Arc`, and calls in flight keep the old one.
///
/// ```
/// use std::sync::Arc;
///
/// use sealbook::fog::world::{Class, Cue, CueGraph, CueIndex, Mechanism, Projection, Query};
/// use sealbook::fog::world::{RetrievalQuery, RetrievalSnapshot, SemanticRecord};
///
/// let cue = Cue::new("build", "fails_with", "out_of_memory");
/// let guess = SemanticRecord { record_id: "greedy-linker".into(), cues: [cue.clone()].into(), ..Default::default() };
/// let projection = Arc::new(Projection::compile([(&guess, &[][..])])?);
/// let mechanism = CueGraph::new(200);
/// let index = CueIndex::new(&projection, mechanism.manifest());
/// let snapshot = RetrievalSnapshot::new(projection, mechanism, index)?;
///
/// let query = RetrievalQuery::new(Query::new([], [Class::Speculative]), [cue]);
/// assert_eq!(snapshot.retrieve(&query)?.scores, [1000]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct RetrievalSnapshot {
    projection: Arc<Projection>,
    mechanism: Box<dyn Mechanism>,
    index: CueIndex,
}

/// The answer to a ranked query.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "ops", derive(schemars::JsonSchema))]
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
        if index.projection != projection.digest() || index.mechanism != mechanism.manifest() {
            return Err(QueryError::SnapshotMismatch);
        }
        Ok(Self { projection, mechanism: Box::new(mechanism), index })
    }

    /// Ranks what is eligible. It never falls back to exact activation.
    ///
    /// # Errors
    ///
    /// If the query is out of bounds, or the mechanism misbehaves. Nothing of its ranking is returned then.
    pub fn retrieve(&self, query: &RetrievalQuery) -> Result<Retrieval, QueryError> {
        query.check()?;
        let projection = self.projection.digest();
        let eligible = Vec::from_iter(self.projection.eligible(&query.eligible));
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
        let ranking = self.mechanism.rank(&request);
        let entries = check_ranking(&ranking, &request)?;
        if !self.mechanism.verify(&request, &ranking) {
            return Err(QueryError::Unverified);
        }
        Ok(Retrieval {
            outcome: if entries.is_empty() { Hit::Abstained } else { Hit::Hit },
            projection,
            mechanism_result: Some(digest_of(&RANKING, &(&self.index.mechanism, projection, query, &ranking))),
            entries,
            scores: ranking.iter().map(|ranked| ranked.score).collect(),
        })
    }
}

/// Holds a ranking to what every mechanism must keep, and returns its entries.
fn check_ranking(ranking: &[Ranked], request: &Request<'_>) -> Result<Vec<Arc<Reminder>>, QueryError> {
    let Request { query, eligible, .. } = request;
    if ranking.len() > query.eligible.limit {
        return Err(QueryError::OverBudget);
    }
    let mut seen = BTreeSet::new();
    let mut entries = Vec::new();
    for Ranked { record_id, .. } in ranking {
        let found_at = eligible.binary_search_by_key(&record_id, |(_, entry)| &entry.record_id).ok();
        let Some((_, entry)) = found_at.and_then(|at| eligible.get(at)) else {
            return Err(QueryError::Ineligible(record_id.clone()));
        };
        if !seen.insert(record_id) {
            return Err(QueryError::Repeated(record_id.clone()));
        }
        entries.push(Arc::clone(entry));
    }
    if !ranking.is_sorted_by_key(|ranked| (Reverse(ranked.score), &ranked.record_id)) {
        return Err(QueryError::Misranked);
    }
    if entries.iter().map(|entry| entry.bytes()).sum::<usize>() > query.byte_budget {
        return Err(QueryError::OverBudget);
    }
    Ok(entries)
}

impl std::fmt::Debug for RetrievalSnapshot {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("RetrievalSnapshot").field("projection", &self.projection.digest()).finish_non_exhaustive()
    }
}
