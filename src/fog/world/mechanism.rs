//! What a way of ranking is given, and what it gives.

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
