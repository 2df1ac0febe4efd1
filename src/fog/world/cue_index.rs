//! Which cues occur together.

use std::collections::HashMap;

use serde::Serialize;

use super::{Class, Cue, Projection};
use crate::Digest;

/// What a seed gives an entry that has it.
const FULL: u64 = 1000;

/// Identifies a mechanism, with all that its ranking depends on.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct MechanismManifest {
    /// Its name and version, such as `cue-graph/1`.
    pub name: String,
    /// Its settings.
    pub parameters: String,
}

/// Which entries have which cues, in one projection and for one mechanism.
#[derive(Debug)]
pub struct CueIndex {
    pub(super) projection: Digest,
    pub(super) mechanism: MechanismManifest,
    pub(super) numbers: HashMap<Cue, usize>,
    /// By cue. Revoked entries are left out, so that they link nothing.
    entries_of: Vec<Vec<usize>>,
    /// By entry.
    cues_of: Vec<Vec<usize>>,
}

impl CueIndex {
    /// Builds it, in time that is linear in the projection.
    pub fn new(projection: &Projection, mechanism: MechanismManifest) -> Self {
        let (mut numbers, mut entries_of, mut cues_of) = (HashMap::new(), Vec::<Vec<usize>>::new(), Vec::new());
        for (place, entry) in projection.entries().iter().enumerate() {
            let number_of = |cue: &Cue| {
                let next = numbers.len();
                numbers.get(cue).copied().unwrap_or_else(|| *numbers.entry(cue.clone()).or_insert(next))
            };
            let cues = Vec::from_iter(entry.cues.iter().map(number_of));
            entries_of.resize(numbers.len(), Vec::new());
            for &cue in cues.iter().filter(|_| entry.class != Class::Revoked) {
                entries_of.get_mut(cue).into_iter().for_each(|entries| entries.push(place));
            }
            cues_of.push(cues);
        }
        Self { projection: projection.digest(), mechanism, numbers, entries_of, cues_of }
    }

    fn entries(&self, cue: usize) -> &[usize] {
        self.entries_of.get(cue).map_or(&[], Vec::as_slice)
    }

    pub(super) fn cues(&self, entry: usize) -> &[usize] {
        self.cues_of.get(entry).map_or(&[], Vec::as_slice)
    }

    /// Each cue that occurs with a seed, with their Jaccard similarity in thousandths.
    pub(super) fn spread(&self, seed: usize) -> HashMap<usize, u64> {
        let mut together = HashMap::<usize, u64>::new();
        self.entries(seed)
            .iter()
            .flat_map(|&entry| self.cues(entry))
            .for_each(|&cue| *together.entry(cue).or_default() += 1);
        for (&cue, both) in &mut together {
            *both = FULL * *both / ((self.entries(seed).len() + self.entries(cue).len()) as u64 - *both);
        }
        together.insert(seed, FULL);
        together
    }
}
