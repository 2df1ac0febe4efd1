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
    /// Cues are numbered as they are first met.
    pub(super) numbers: HashMap<Cue, usize>,
    /// By a cue's number, the places of its entries. Revoked entries are left out, so that they link nothing.
    entries_of: Vec<Vec<usize>>,
    /// By an entry's place, the numbers of its cues.
    cues_of: Vec<Vec<usize>>,
}

impl CueIndex {
    /// Builds it, in time that is linear in the projection.
    pub fn new(projection: &Projection, mechanism: MechanismManifest) -> Self {
        let mut index = Self {
            projection: projection.digest(),
            mechanism,
            numbers: HashMap::new(),
            entries_of: Vec::new(),
            cues_of: Vec::new(),
        };
        for (place, entry) in projection.entries().iter().enumerate() {
            let cues = Vec::from_iter(entry.cues.iter().map(|cue| index.number(cue)));
            if entry.class != Class::Revoked {
                for &cue in &cues {
                    if let Some(entries) = index.entries_of.get_mut(cue) {
                        entries.push(place);
                    }
                }
            }
            index.cues_of.push(cues);
        }
        index
    }

    /// The number of a cue, which gets the next if it has none.
    fn number(&mut self, cue: &Cue) -> usize {
        if let Some(&number) = self.numbers.get(cue) {
            return number;
        }
        let number = self.numbers.len();
        self.numbers.insert(cue.clone(), number);
        self.entries_of.push(Vec::new());
        number
    }

    fn entries(&self, cue: usize) -> &[usize] {
        self.entries_of.get(cue).map_or(&[], Vec::as_slice)
    }

    pub(super) fn cues(&self, entry: usize) -> &[usize] {
        self.cues_of.get(entry).map_or(&[], Vec::as_slice)
    }

    /// Each cue that occurs with a seed, with their Jaccard similarity in thousandths.
    pub(super) fn similarities(&self, seed: usize) -> HashMap<usize, u64> {
        let mut together = HashMap::<usize, u64>::new();
        for &entry in self.entries(seed) {
            for &cue in self.cues(entry) {
                *together.entry(cue).or_default() += 1;
            }
        }
        let similarity = |(cue, with_both): (usize, u64)| {
            let with_either = (self.entries(seed).len() + self.entries(cue).len()) as u64 - with_both;
            (cue, FULL * with_both / with_either)
        };
        let mut similarities = HashMap::from_iter(together.into_iter().map(similarity));
        similarities.insert(seed, FULL);
        similarities
    }
}
