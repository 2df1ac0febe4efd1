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
        let seeds = request.query.seeds.iter().filter_map(|seed| index.numbers.get(seed));
        let by_seed = Vec::from_iter(seeds.map(|&seed| index.similarities(seed)));
        request.best(|place, _| {
            let nearest = |similarities: &HashMap<usize, u64>| {
                index.cues(place).iter().filter_map(|cue| similarities.get(cue)).max().copied()
            };
            let score: u64 = by_seed.iter().filter_map(nearest).sum();
            (score > 0 && score >= self.threshold).then_some(score)
        })
    }
}
