//! The figures that a verdict gives.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use serde::Serialize;

use super::statistics::{Sample, Tries};
use super::tally::Tally;
use crate::claims::plan::Commitment;

/// A mean over all that was committed.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[cfg_attr(feature = "ops", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Figure {
    /// The mean, with the worst value wherever there is none.
    pub mean: f64,
    /// Its standard error, with the repeats of an item as one group. One item gives none.
    pub standard_error: Option<f64>,
    /// Its 95% interval: the low end, and the high.
    pub interval: Option<[f64; 2]>,
}

/// What `k` tries at an item would give, by the unbiased estimators.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[cfg_attr(feature = "ops", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct PassAt {
    /// The number of tries.
    pub k: u64,
    /// pass@k: the chance that at least one passes.
    pub any: Figure,
    /// pass^k: the chance that all pass.
    pub all: Figure,
}

impl Figure {
    fn of(values: impl Iterator<Item = (usize, f64)>, bounds: [f64; 2]) -> Self {
        let sample = Sample::of(values);
        Self { mean: sample.mean(), standard_error: sample.standard_error(), interval: sample.interval(bounds) }
    }
}

/// A tally, with the item that each of its assignments is a repeat of.
pub(in crate::claims) struct Figures<'a> {
    plan: Commitment<'a>,
    tally: &'a Tally,
    /// By place. `None` if each assignment is an item.
    item_numbers: Option<Vec<usize>>,
}

impl<'a> Figures<'a> {
    pub fn of(plan: Commitment<'a>, tally: &'a Tally) -> Self {
        let mut numbers = HashMap::<_, _, foldhash::fast::RandomState>::default();
        let number_of = |id| {
            let next = numbers.len();
            *numbers.entry(plan.terms.item_of(id)).or_insert(next)
        };
        let item_numbers =
            plan.terms.repeat_separator.as_ref().map(|_| plan.manifest.ids().iter().map(number_of).collect());
        Self { plan, tally, item_numbers }
    }

    pub fn item_at(&self, place: usize) -> usize {
        self.item_numbers.as_ref().and_then(|numbers| numbers.get(place).copied()).unwrap_or(place)
    }

    pub fn items(&self) -> usize {
        let highest = self.item_numbers.as_ref().and_then(|numbers| numbers.iter().max());
        highest.map_or(self.tally.standings.len(), |highest| highest + 1)
    }

    pub fn score(&self) -> Figure {
        let Commitment { claim, terms, .. } = self.plan;
        let values = self.tally.standings.iter().map(|standing| standing.value.unwrap_or(claim.worst()));
        self.mean_of(values, terms.score_bounds(claim))
    }

    pub fn metrics(&self) -> BTreeMap<String, Figure> {
        let mut figures = BTreeMap::new();
        for ((name, scale), column) in self.plan.terms.metrics.iter().zip(&self.tally.metrics) {
            let values = column.iter().map(|value| value.unwrap_or(scale.worst));
            figures.insert(name.clone(), self.mean_of(values, scale.bounds()));
        }
        figures
    }

    pub fn metrics_lacking(&self) -> BTreeMap<String, u64> {
        let gaps = self.tally.metrics.iter().map(|column| column.iter().filter(|value| value.is_none()).count() as u64);
        self.plan.terms.metrics.keys().cloned().zip(gaps).filter(|(_, gaps)| *gaps > 0).collect()
    }

    fn mean_of(&self, values: impl Iterator<Item = f64>, bounds: [f64; 2]) -> Figure {
        Figure::of(values.enumerate().map(|(place, value)| (self.item_at(place), value)), bounds)
    }

    /// For each committed k. With none, and the same number of tries at every item, for 1 and for that number.
    /// It also tells whether the tries are fit for the committed figures.
    pub fn pass_at(&self) -> (Vec<PassAt>, Evenness) {
        let mut tries = vec![Tries::default(); self.items()];
        for (place, standing) in self.tally.standings.iter().enumerate() {
            if let Some(tries) = tries.get_mut(self.item_at(place)) {
                // An assignment that never ran counts as one failed try.
                tries.all += u64::from(standing.ran.max(1));
                tries.passed += u64::from(standing.passed);
            }
        }
        let usual = tries.first().map(|first| first.all).filter(|&all| tries.iter().all(|other| other.all == all));
        let committed = &self.plan.terms.pass_at;
        let by_default = BTreeSet::from_iter(usual.filter(|&all| all > 1).into_iter().flat_map(|all| [1, all]));
        let figure =
            |k, of: fn(Tries, u64) -> f64| Figure::of(tries.iter().map(|&item| of(item, k)).enumerate(), [0.0, 1.0]);
        let at = |&k| PassAt { k, any: figure(k, Tries::any_of), all: figure(k, Tries::all_of) };
        let is_even = committed.last().is_none_or(|&largest| usual.is_some_and(|all| all >= largest));
        let ks = if committed.is_empty() { &by_default } else { committed };
        (ks.iter().map(at).collect(), if is_even { Evenness::Even } else { Evenness::Uneven })
    }
}

/// Whether every item has the same number of tries, and enough of them.
#[derive(PartialEq)]
pub(in crate::claims) enum Evenness {
    Even,
    Uneven,
}
