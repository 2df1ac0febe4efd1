//! What a way of ranking is given, and what it gives.

use std::cmp::Reverse;
use std::sync::Arc;

use serde::Serialize;

use super::{CueIndex, MechanismManifest, Reminder, RetrievalQuery};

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
        // The sort is stable, so equal scores stay in the order of their ids.
        scored.sort_by_key(|&(score, _)| Reverse(score));
        let mut ranking = Vec::new();
        let mut bytes = 0;
        for (score, entry) in scored.into_iter().take(self.query.eligible.limit) {
            bytes += entry.bytes();
            if bytes > self.query.byte_budget {
                break;
            }
            ranking.push(Ranked { record_id: entry.record_id.clone(), score });
        }
        ranking
    }
}

/// A deterministic way to rank.
///
/// ```
/// use sealbook::fog::world::{Mechanism, MechanismManifest, Ranked, Request};
///
/// struct SharedCues;
///
/// impl Mechanism for SharedCues {
///     fn manifest(&self) -> MechanismManifest {
///         MechanismManifest { name: "shared-cues/1".into(), parameters: String::new() }
///     }
///
///     fn rank(&self, request: &Request<'_>) -> Vec<Ranked> {
///         request.best(|_, entry| {
///             let shared = entry.cues.intersection(&request.query.seeds).count() as u64;
///             (shared > 0).then_some(shared)
///         })
///     }
/// }
/// ```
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
