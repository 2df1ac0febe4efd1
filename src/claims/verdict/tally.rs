//! What the evidence says of each assignment. An assignment is known by its *place* in the manifest.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use crate::Digest;
use crate::claims::plan::Commitment;
use crate::claims::{Claim, Outcome, Repeats, Terms};

/// What few assignments have is kept apart from the standings, so that a million of those stay small.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(in crate::claims) struct Tally {
    pub standings: Vec<Standing>,
    /// The label of the attempt that counts.
    pub labels: BTreeMap<usize, String>,
    /// How many starts have no finish.
    pub running: BTreeMap<usize, u32>,
    /// For each committed metric, in the order of their names, the value that counts.
    pub metrics: Vec<Vec<Option<f64>>>,
    pub marks: Marks,
}

#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
pub(in crate::claims) struct Standing {
    pub attempts: u32,
    /// Those that ran, and of those the ones that passed.
    pub ran: u32,
    pub passed: u32,
    pub outcome: Outcome,
    pub value: Option<f64>,
}

/// What only ever gains members.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(in crate::claims) struct Marks {
    /// Assignments with an attempt that lacks a required group.
    pub lacking: BTreeSet<usize>,
    /// The fields that must be opened.
    pub to_open: BTreeSet<(Digest, usize)>,
    /// Assignments with an attempt whose outcome is `unfinished`.
    pub left_unfinished: BTreeSet<usize>,
    /// Assignments with an attempt that was started, and ended as skipped.
    pub skipped_late: BTreeSet<usize>,
    /// Whether a score is beyond the usual range, where no best score is committed.
    pub has_unusual_score: bool,
    /// Each key of a subject that the evidence names, with each of its values.
    pub subject: BTreeSet<(String, String)>,
}

/// Evidence that was reviewed, and is not in a tally yet.
#[derive(Default)]
pub struct Addition {
    pub(super) entries: Vec<Entry>,
    /// By entry.
    pub(super) labels: BTreeMap<usize, String>,
    /// For each entry, its value of each committed metric.
    pub(super) metrics: Vec<Option<f64>>,
    pub(super) marks: Marks,
}

pub(super) struct Entry {
    pub place: u32,
    pub event: Event,
    pub value: Option<f64>,
}

#[derive(Clone, Copy)]
pub(super) enum Event {
    Start,
    /// The end of an attempt that was started.
    Finish(Outcome),
    /// An attempt that is first heard of at its end.
    Whole(Outcome),
}

impl Tally {
    pub fn of(Commitment { manifest, terms, .. }: Commitment<'_>) -> Self {
        let len = manifest.ids().len();
        let metrics = terms.metrics.keys().map(|_| vec![None; len]).collect();
        Self { standings: vec![Standing::default(); len], metrics, ..Self::default() }
    }

    pub fn is_unfinished(&self, place: usize) -> bool {
        // Otherwise an attempt that went badly could be called skipped, and tried again.
        let has_run = || self.standings.get(place).is_some_and(|standing| standing.ran > 0);
        let was_given_up = self.marks.skipped_late.contains(&place) && has_run();
        self.running.contains_key(&place) || self.marks.left_unfinished.contains(&place) || was_given_up
    }

    /// The assignments with an attempt that was started, and gave no result.
    pub fn unfinished(&self) -> BTreeSet<usize> {
        let candidates = self.running.keys().chain(&self.marks.left_unfinished).chain(&self.marks.skipped_late);
        candidates.copied().filter(|&place| self.is_unfinished(place)).collect()
    }

    pub fn add(&mut self, claim: &Claim, terms: &Terms, mut addition: Addition) {
        let mut metrics = addition.metrics.as_slice();
        for (number, Entry { place, event, value }) in addition.entries.into_iter().enumerate() {
            let place = place as usize;
            let metrics = metrics.split_off(..terms.metrics.len()).unwrap_or_default();
            let Some(outcome) = self.count(place, event) else { continue };
            self.merge_outcome(claim.repeats, place, outcome, addition.labels.remove(&number));
            if outcome.ran() {
                self.merge_values(claim, terms, place, value, metrics);
                self.count_run(place, outcome);
            }
        }
        let Marks { lacking, to_open, left_unfinished, skipped_late, has_unusual_score, subject } = addition.marks;
        self.marks.lacking.extend(lacking);
        self.marks.to_open.extend(to_open);
        self.marks.left_unfinished.extend(left_unfinished);
        self.marks.skipped_late.extend(skipped_late);
        self.marks.has_unusual_score |= has_unusual_score;
        self.marks.subject.extend(subject);
    }

    /// Counts an attempt once, whether it comes in one event or in two. Gives its outcome, if it has ended.
    fn count(&mut self, place: usize, event: Event) -> Option<Outcome> {
        let standing = self.standings.get_mut(place)?;
        match event {
            Event::Start => {
                standing.attempts += 1;
                *self.running.entry(place).or_default() += 1;
                None
            }
            Event::Finish(outcome) => {
                let others = self.running.remove(&place).filter(|&running| running > 1);
                self.running.extend(others.map(|running| (place, running - 1)));
                Some(outcome)
            }
            Event::Whole(outcome) => {
                standing.attempts += 1;
                Some(outcome)
            }
        }
    }

    fn count_run(&mut self, place: usize, outcome: Outcome) {
        if let Some(standing) = self.standings.get_mut(place) {
            standing.ran += 1;
            standing.passed += u32::from(outcome == Outcome::Passed);
        }
    }

    /// Ties go to the greater label, so that the order of attempts is moot.
    fn merge_outcome(&mut self, repeats: Repeats, place: usize, outcome: Outcome, label: Option<String>) {
        let Some(standing) = self.standings.get_mut(place) else { return };
        let rank = |outcome| match (repeats, outcome) {
            (Repeats::Best, Outcome::Passed) => Outcome::Errored,
            (Repeats::Best, Outcome::Errored) => Outcome::Passed,
            _ => outcome,
        };
        if (rank(outcome), label.as_ref()) > (rank(standing.outcome), self.labels.get(&place)) {
            standing.outcome = outcome;
            self.labels.remove(&place);
            self.labels.extend(label.map(|label| (place, label)));
        }
    }

    /// For an attempt that ran. No value is worse than any.
    fn merge_values(
        &mut self,
        claim: &Claim,
        terms: &Terms,
        place: usize,
        value: Option<f64>,
        metrics: &[Option<f64>],
    ) {
        let Some(standing) = self.standings.get_mut(place) else { return };
        let is_first = standing.ran == 0;
        let merge = |held: &mut Option<f64>, new: Option<f64>, merit: &dyn Fn(f64) -> f64| {
            let (old_merit, new_merit) = (held.map(merit), new.map(merit));
            if is_first || if claim.repeats == Repeats::Best { new_merit > old_merit } else { new_merit < old_merit } {
                *held = new;
            }
        };
        merge(&mut standing.value, value, &|value| claim.merit(value));
        for ((column, scale), &value) in self.metrics.iter_mut().zip(terms.metrics.values()).zip(metrics) {
            if let Some(held) = column.get_mut(place) {
                merge(held, value, &|value| scale.merit(value));
            }
        }
    }
}
