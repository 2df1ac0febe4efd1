//! Two experiments, assignment by assignment.

use std::collections::{BTreeMap, BTreeSet};

use schemars::JsonSchema;
use serde::Serialize;

use super::items::{Ids, Named};
use crate::claims::state::experiment::Experiment;
use crate::claims::verdict::figures::Figures;
use crate::claims::verdict::statistics::Sample;
use crate::claims::{Claims, Outcome};
use crate::text::{count, quoted};
use crate::{Reader, Result, State};

/// What changed from one experiment to another. Each list of ids is sorted.
#[derive(Default, Serialize, JsonSchema)]
pub struct Diff {
    /// They failed or errored, and now pass.
    pub fixed: Vec<String>,
    /// They passed, and now fail or error.
    pub broken: Vec<String>,
    /// They passed, and are now skipped or have no result.
    pub lost: Vec<String>,
    /// They were skipped or had no result, and now fail or error.
    pub exposed: Vec<String>,
    /// Only the new plan has them.
    pub added: Vec<String>,
    /// Only the old plan has them.
    pub removed: Vec<String>,
    /// How many assignments both plans have. The figures are of those alone.
    pub shared: u64,
    /// The change in the score. It has none if the two share no assignment, or are scored differently.
    #[serde(flatten)]
    pub score: Shift,
    /// The change in each metric that both commit to alike.
    pub metrics: BTreeMap<String, Shift>,
    /// Each key that the two subjects give different values, with the old value and the new.
    pub subject: BTreeMap<String, [Option<String>; 2]>,
    /// How else the plans differ, and what else makes the two hard to compare.
    pub differences: Vec<String>,
}

/// The change in a mean.
#[derive(Default, Serialize, JsonSchema)]
pub struct Shift {
    /// The new mean, less the old.
    pub delta: Option<f64>,
    /// Its paired 95% interval, with the repeats of an item as one group. One item gives none.
    pub interval: Option<[f64; 2]>,
}

/// An assignment that both have.
struct Pair {
    old: usize,
    new: usize,
}

pub(in crate::claims) fn diff(reader: &Reader, state: &State, old: &str, new: &str, ids: Ids) -> Result<Diff> {
    let claims = state.get::<Claims>()?;
    let (old, new) = (claims.named(old)?, claims.named(new)?);
    let (old_private, new_private) = (ids.load(reader, old)?, ids.load(reader, new)?);
    let mut diff = Diff::default();
    let pairs = diff.pair_up((old, Named::of(old, old_private.as_ref())), (new, Named::of(new, new_private.as_ref())));
    diff.add_figures(old, new, &pairs);
    diff.compare_subjects(old, new);
    diff.compare_plans(old, new, ids);
    Ok(diff)
}

impl Diff {
    fn pair_up(
        &mut self,
        (old, old_ids): (&Experiment, Named<'_>),
        (new, new_ids): (&Experiment, Named<'_>),
    ) -> Vec<Pair> {
        let outcome =
            |of: &Experiment, place| of.tally.standings.get::<usize>(place).copied().unwrap_or_default().outcome;
        let mut pairs = Vec::new();
        let mut earlier = old_ids.ids.iter().enumerate().peekable();
        for (number, id) in new_ids.ids.iter().enumerate() {
            while let Some((_, gone)) = earlier.next_if(|(_, old_id)| *old_id < id) {
                self.removed.push(gone.into());
            }
            let Some((old_number, _)) = earlier.next_if(|(_, old_id)| *old_id == id) else {
                self.added.push(id.into());
                continue;
            };
            let pair = Pair { old: old_ids.place_of(old_number), new: new_ids.place_of(number) };
            self.sort_in(id, outcome(old, pair.old), outcome(new, pair.new));
            pairs.push(pair);
        }
        self.removed.extend(earlier.map(|(_, gone)| gone.into()));
        self.shared = pairs.len() as u64;
        pairs
    }

    fn sort_in(&mut self, id: &str, old: Outcome, new: Outcome) {
        use Outcome::{Errored, Failed, Passed, Skipped, Unfinished};
        let list = match (old, new) {
            (Failed | Errored, Passed) => &mut self.fixed,
            (Passed, Failed | Errored) => &mut self.broken,
            (Passed, Skipped | Unfinished) => &mut self.lost,
            (Skipped | Unfinished, Failed | Errored) => &mut self.exposed,
            _ => return,
        };
        list.push(id.into());
    }

    fn add_figures(&mut self, old: &Experiment, new: &Experiment, pairs: &[Pair]) {
        let items = Figures::of(new.plan(), &new.tally);
        let shift = |change: &dyn Fn(&Pair) -> f64| {
            let sample = Sample::of(pairs.iter().map(|pair| (items.item_at(pair.new), change(pair))));
            Shift { delta: Some(sample.mean()).filter(|mean| mean.is_finite()), interval: sample.students_interval() }
        };
        if old.claim.score == new.claim.score {
            let value = |of: &Experiment, place| {
                of.tally.standings.get::<usize>(place).and_then(|standing| standing.value).unwrap_or(of.claim.worst())
            };
            self.score = shift(&|pair| value(new, pair.new) - value(old, pair.old));
        }
        for ((name, scale), old_values) in old.terms_or_none().metrics.iter().zip(&old.tally.metrics) {
            let mut in_new = new.terms_or_none().metrics.iter().zip(&new.tally.metrics);
            let Some((_, new_values)) = in_new.find(|(metric, _)| *metric == (name, scale)) else { continue };
            let value =
                |values: &[Option<f64>], place| values.get::<usize>(place).copied().flatten().unwrap_or(scale.worst);
            self.metrics.insert(name.clone(), shift(&|pair| value(new_values, pair.new) - value(old_values, pair.old)));
        }
    }

    fn compare_subjects(&mut self, old: &Experiment, new: &Experiment) {
        let subjects = [old, new].map(|experiment| &experiment.terms_or_none().subject);
        for key in subjects.iter().flat_map(|subject| subject.keys()) {
            let values = subjects.map(|subject| subject.get(key).cloned());
            if values[0] != values[1] {
                self.subject.insert(key.clone(), values);
            }
        }
    }

    fn compare_plans(&mut self, old: &Experiment, new: &Experiment, ids: Ids) {
        let (old_terms, new_terms) = (old.terms_or_none(), new.terms_or_none());
        if ids == Ids::AsStored && (old_terms.is_private() || new_terms.is_private()) {
            self.differences.push("a private plan's ids match no other's; compare them with --reveal".into());
        } else if !self.added.is_empty() || !self.removed.is_empty() {
            let (added, removed, shared) = (self.added.len(), self.removed.len(), count(self.shared, "assignment"));
            self.differences
                .push(format!("the new plan adds {added} and removes {removed}, and the two share {shared}"));
        }
        self.compare("the score", old, new, |experiment| match &experiment.claim.score {
            Some(score) => {
                format!("{} ({} is better, at worst {})", quoted(&score.field), score.direction, score.worst)
            }
            None => "the share that passed".into(),
        });
        self.compare("the rule for repeats", old, new, |experiment| experiment.claim.repeats.to_string());
        self.compare("the protocol version", old, new, |experiment| quoted(&experiment.claim.protocol_version));
        for name in BTreeSet::from_iter(old_terms.metrics.keys().chain(new_terms.metrics.keys())) {
            self.compare(&format!("the metric {}", quoted(name)), old, new, |experiment| {
                let scale = experiment.terms_or_none().metrics.get(name);
                scale.map_or("not committed".into(), |scale| format!("from {} to {}", scale.worst, scale.best))
            });
        }
        for (which, experiment) in [("old", old), ("new", new)] {
            let missing =
                experiment.tally.standings.iter().filter(|standing| standing.outcome == Outcome::Unfinished).count();
            if missing > 0 {
                let missing = count(missing as u64, "assignment");
                self.differences
                    .push(format!("the {which} one lacks a result for {missing}, which count as the worst"));
            }
        }
    }

    fn compare(&mut self, what: &str, old: &Experiment, new: &Experiment, describe: impl Fn(&Experiment) -> String) {
        let (before, now) = (describe(old), describe(new));
        if before != now {
            self.differences.push(format!("{what} was {before}, and is {now}"));
        }
    }
}
