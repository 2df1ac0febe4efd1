//! The rules for evidence, which the reducer and the verifier share.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::claim::{LARGEST_SCORE, MOST_GROUPS};
use super::reasons::{Reasons, Rule};
use super::{Attempt, Claim, Manifest, Outcome, Repeats, Source};
use crate::Digest;

const LONGEST_LABEL: usize = 64;

/// What the evidence says of each assignment, by its place in the manifest.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(super) struct Tally {
    pub standings: Vec<Standing>,
    pub groups: Groups,
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub(super) struct Groups {
    /// Assignments with an attempt that lacks a required group.
    pub lacking: BTreeSet<usize>,
    /// The fields that must be opened.
    pub to_open: BTreeSet<(Digest, usize)>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(super) struct Standing {
    pub attempts: u64,
    pub outcome: Outcome,
    pub label: Option<String>,
    pub value: Option<f64>,
}

/// Attempts that were judged, and are not in a tally yet.
#[derive(Default)]
pub struct Addition {
    standings: Vec<(usize, Standing)>,
    groups: Groups,
}

impl Standing {
    fn of(claim: &Claim, attempt: &Attempt) -> Self {
        let Attempt { outcome, label, score, .. } = attempt;
        let value = if claim.score.is_some() { *score } else { Some(f64::from(*outcome == Outcome::Passed)) };
        Self { attempts: 1, outcome: *outcome, label: label.clone(), value: value.filter(|_| outcome.ran()) }
    }

    /// Ties go to the greater label, so that the order of attempts is moot.
    fn merge(&mut self, other: Self, claim: &Claim) {
        let best = claim.repeats == Repeats::Best;
        let merit = |value: Option<f64>| value.map(|value| claim.merit(value));
        let takes_over =
            if best { merit(other.value) > merit(self.value) } else { merit(other.value) < merit(self.value) };
        if other.outcome.ran() && (takes_over || !self.outcome.ran()) {
            self.value = other.value;
        }
        let rank = |outcome| match outcome {
            Outcome::Passed if best => Outcome::Errored,
            Outcome::Errored if best => Outcome::Passed,
            outcome => outcome,
        };
        if (rank(other.outcome), &other.label) > (rank(self.outcome), &self.label) {
            self.outcome = other.outcome;
            self.label = other.label;
        }
        self.attempts += other.attempts;
    }
}

impl Tally {
    pub fn of(manifest: &Manifest) -> Self {
        Self { standings: vec![Standing::default(); manifest.assignments().len()], groups: Groups::default() }
    }

    /// Judges further evidence, and notes every rule that it breaks.
    pub fn judge<'a, A: Iterator<Item = &'a Attempt>>(
        &self,
        manifest: &Manifest,
        claim: &Claim,
        results: impl Iterator<Item = (&'a Source, A)>,
        reasons: &mut Reasons,
    ) -> Addition {
        let mut addition = Addition::default();
        let mut sources = BTreeSet::new();
        let mut finished = BTreeSet::new();
        for (source, attempts) in results {
            if !sources.insert(source.id) {
                reasons.note(Rule::DuplicateEvidence, &source.name);
            }
            let mut indexes = Vec::new();
            for attempt in attempts {
                indexes.push((attempt.index, &attempt.id));
                let fault = fault_in(claim, source, attempt);
                let Some(place) = manifest.index_of(&attempt.id).filter(|_| fault.is_none()) else {
                    reasons.note(fault.unwrap_or(Rule::UndeclaredAssignment), &attempt.id);
                    continue;
                };
                let was_finished =
                    || self.standings.get(place).is_some_and(|known| known.outcome != Outcome::Unfinished);
                let counts_once = claim.repeats == Repeats::Single && attempt.outcome != Outcome::Unfinished;
                if counts_once && (was_finished() || !finished.insert(place)) {
                    reasons.note(Rule::RepeatedAttempt, &attempt.id);
                }
                addition.add(claim, place, attempt);
            }
            indexes.sort_unstable();
            for [_, (_, id)] in indexes.array_windows().filter(|[first, second]| first.0 == second.0) {
                reasons.note(Rule::DuplicateEvidence, *id);
            }
            if (indexes.len() as u64) < source.attempts {
                reasons.note(Rule::WithheldAttempts, &source.name);
            }
        }
        addition
    }

    pub fn add(&mut self, claim: &Claim, Addition { standings, groups }: Addition) {
        for (place, standing) in standings {
            if let Some(known) = self.standings.get_mut(place) {
                known.merge(standing, claim);
            }
        }
        self.groups.lacking.extend(groups.lacking);
        self.groups.to_open.extend(groups.to_open);
    }
}

impl Addition {
    fn add(&mut self, claim: &Claim, place: usize, attempt: &Attempt) {
        self.standings.push((place, Standing::of(claim, attempt)));
        for group in claim.groups().filter(|_| attempt.outcome.ran()) {
            match attempt.fields.iter().find(|field| field.group == *group) {
                None => self.groups.lacking.extend([place]),
                Some(field) => {
                    self.groups.to_open.extend(claim.required_openings.get(group).map(|_| (field.digest, place)))
                }
            }
        }
    }
}

fn fault_in(claim: &Claim, source: &Source, attempt: &Attempt) -> Option<Rule> {
    let Attempt { index, label, score, fields, .. } = attempt;
    let is_well_formed = *index < source.attempts
        && label.iter().all(|label| (1..=LONGEST_LABEL).contains(&label.len()))
        && score.iter().all(|score| score.abs() <= LARGEST_SCORE)
        && fields.len() <= MOST_GROUPS
        && fields.is_sorted_by(|first, second| first.group < second.group);
    let is_beyond = |score: f64| claim.score.is_some() && claim.merit(score) < claim.merit(claim.worst());
    if is_well_formed { score.is_some_and(is_beyond).then_some(Rule::WorseThanWorst) } else { Some(Rule::Malformed) }
}
