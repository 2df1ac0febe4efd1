//! Ranked retrieval. The runtime decides what is eligible and enforces the budgets; a mechanism only ranks.

use std::collections::BTreeSet;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use wal_format::Domain;

use super::semantics::MOST_CUES;
use super::{Cue, CueIndex, Hit, Projection, Query, Reminder};
use crate::Digest;
use crate::domain::digest_of;

const RANKING: Domain = Domain::new("sealbook reminder ranking");
const MOST_BYTES: usize = 16 << 20;

/// Why a query got no answer.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum QueryError {
    /// A part of the query is too small or too large.
    #[error("the query's {part} must be from {least} to {most}, and not {found}")]
    #[non_exhaustive]
    OutOfBounds {
        /// The field.
        part: &'static str,
        /// Its value, or its length.
        found: usize,
        /// The least that is allowed.
        least: usize,
        /// The most.
        most: usize,
    },
    /// The index was built for another projection or mechanism.
    #[error("the index was built for another projection or mechanism")]
    SnapshotMismatch,
    /// The mechanism returned an entry that is not eligible.
    #[error("the mechanism returned {0:?}, which is not eligible")]
    Ineligible(String),
    /// The mechanism returned an entry twice.
    #[error("the mechanism returned {0:?} twice")]
    Repeated(String),
    /// The entries are not by descending score, and then by id.
    #[error("the mechanism's entries are out of order")]
    Misranked,
    /// There are more entries or bytes than the query allows.
    #[error("the mechanism went over the query's budget")]
    OverBudget,
    /// The mechanism's verification rejects its ranking.
    #[error("the ranking fails the mechanism's verification")]
    Unverified,
}

impl QueryError {
    pub(super) fn unless_within(part: &'static str, found: usize, least: usize, most: usize) -> Result<(), Self> {
        if (least..=most).contains(&found) { Ok(()) } else { Err(Self::OutOfBounds { part, found, least, most }) }
    }
}

impl From<QueryError> for crate::Error {
    fn from(error: QueryError) -> Self {
        match error {
            QueryError::OutOfBounds { .. } => Self::Invalid(error.to_string()),
            _ => Self::Refused(error.to_string().into()),
        }
    }
}

/// Asks for the eligible entries that best fit some seeds.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct RetrievalQuery {
    /// What is eligible, and how many entries to return at most.
    pub eligible: Query,
    /// What to rank by: 1 to 64 cues.
    pub seeds: BTreeSet<Cue>,
    /// The most that the entries' [`bytes`](Reminder::bytes) may add up to. The default, and the most, is 16 MiB.
    #[serde(default = "most_bytes")]
    pub byte_budget: usize,
}

fn most_bytes() -> usize {
    MOST_BYTES
}

impl RetrievalQuery {
    /// A query with the largest byte budget.
    pub fn new(eligible: Query, seeds: impl IntoIterator<Item = Cue>) -> Self {
        Self { eligible, seeds: seeds.into_iter().collect(), byte_budget: MOST_BYTES }
    }
}

/// Identifies a mechanism, with all that its ranking depends on.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct MechanismManifest {
    /// Its name and version, such as `cue-graph/1`.
    pub name: String,
    /// Its settings.
    pub parameters: String,
}

/// What a mechanism is given. The limits are copies: the runtime enforces the query's own.
#[derive(Debug, Clone, Copy)]
#[non_exhaustive]
pub struct Request<'a> {
    /// The query.
    pub query: &'a RetrievalQuery,
    /// The entries that it may choose from, by id, each with its place in the projection.
    pub eligible: &'a [(usize, &'a Arc<Reminder>)],
    /// The cue graph.
    pub index: &'a CueIndex,
}

/// An entry that a mechanism chose.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Ranked {
    /// The entry.
    pub record_id: String,
    /// Higher is better. It is an integer so that it is the same on every platform.
    pub score: u64,
}

impl Request<'_> {
    /// Ranks the eligible entries that `score` gives a score, and keeps the first that fit the budgets.
    pub fn best(&self, score: impl Fn(usize, &Reminder) -> Option<u64>) -> Vec<Ranked> {
        let mut scored =
            Vec::from_iter(self.eligible.iter().filter_map(|&(place, entry)| Some((score(place, entry)?, entry))));
        scored.sort_by_key(|(score, _)| u64::MAX - score);
        let mut bytes = 0;
        let fitting = scored.into_iter().take(self.query.eligible.limit).take_while(|(_, entry)| {
            bytes += entry.bytes();
            bytes <= self.query.byte_budget
        });
        fitting.map(|(score, entry)| Ranked { record_id: entry.record_id.clone(), score }).collect()
    }
}

/// A deterministic way to rank.
pub trait Mechanism: Send + Sync {
    /// Its identity.
    fn manifest(&self) -> MechanismManifest;

    /// The best entries, by descending score and then by id. None means that it abstains.
    fn rank(&self, request: &Request<'_>) -> Vec<Ranked>;

    /// Whether a ranking is the one that the manifest stands for. By default it ranks again.
    fn verify(&self, request: &Request<'_>, ranking: &[Ranked]) -> bool {
        self.rank(request) == ranking
    }
}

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
