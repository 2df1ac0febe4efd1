//! Ranking by how often cues occur together.

use std::collections::HashMap;

use super::{Mechanism, MechanismManifest, Ranked, Request};

/// For each seed, an entry scores 1,000 if it has that cue, and otherwise the similarity, in
/// thousandths, of its cue that occurs most with the seed. Entries below the threshold are left out.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct CueGraph {
    threshold: u64,
}

impl CueGraph {
    /// The mechanism with this least score.
    pub fn new(threshold: u64) -> Self {
        Self { threshold }
    }
}

impl Mechanism for CueGraph {
    fn manifest(&self) -> MechanismManifest {
        MechanismManifest { name: "cue-graph/1".into(), parameters: format!("threshold={}", self.threshold) }
    }

    fn rank(&self, request: &Request<'_>) -> Vec<Ranked> {
        let index = request.index;
        let spreads =
            Vec::from_iter(request.query.seeds.iter().filter_map(|seed| Some(index.spread(*index.numbers.get(seed)?))));
        request.best(|place, _| {
            let nearest = |spread: &HashMap<usize, u64>| {
                index.cues(place).iter().filter_map(|cue| spread.get(cue)).max().copied()
            };
            Some(spreads.iter().filter_map(nearest).sum()).filter(|&score| score >= self.threshold.max(1))
        })
    }
}
