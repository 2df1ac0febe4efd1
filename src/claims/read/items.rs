//! An experiment's assignments, one by one.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Serialize;

use super::check::reader_for;
use super::stored::{each_measured, each_step};
use crate::claims::plan::private_ids::PrivateIds;
use crate::claims::state::experiment::Experiment;
use crate::claims::texts::Texts;
use crate::claims::verdict::tally::Standing;
use crate::claims::{Claims, Measures, Outcome};
use crate::macros::names;
use crate::{Reader, Result, State};

/// What is known of one assignment.
#[derive(Serialize, JsonSchema)]
pub struct Item {
    pub id: String,
    /// That of the attempt that counts, or `missing` if it has no attempt. It is `unfinished` if none has finished.
    pub outcome: &'static str,
    /// How many attempts it has, finished or not.
    pub attempts: u32,
    /// How many of them passed.
    pub passed: u32,
    /// Whether one passed, and another failed or errored.
    pub flaky: bool,
    /// Whether one was started and never finished.
    pub unfinished: bool,
    /// The result file's own word for the outcome, where it says more.
    pub label: Option<String>,
    /// The value that counts towards the score.
    pub score: Option<f64>,
    /// How long all its attempts took, in seconds.
    pub duration: Option<f64>,
    /// The value that counts of each committed metric, and the mean of each other one.
    pub metrics: BTreeMap<String, f64>,
}

names! {
    /// A kind of assignment.
    pub enum Only {
        /// It has no finished attempt.
        Missing = "missing",
        /// It failed or errored.
        Failed = "failed",
        Errored = "errored",
        Passed = "passed",
        Skipped = "skipped",
        /// One attempt passed, and another failed or errored.
        Flaky = "flaky",
        /// An attempt was started and never finished.
        Unfinished = "unfinished",
    }
}

fn is_flaky(standing: &Standing) -> bool {
    (1..standing.ran).contains(&standing.passed)
}

/// An experiment's ids as its owner knows them, each with its place in the manifest.
pub(super) struct Named<'a> {
    pub ids: &'a Texts,
    /// `None` where the ids are the manifest's own.
    places: Option<Vec<usize>>,
}

impl<'a> Named<'a> {
    pub fn of(experiment: &'a Experiment, private: Option<&'a PrivateIds>) -> Self {
        let manifest = experiment.manifest();
        let Some(private) = private else { return Self { ids: manifest.ids(), places: None } };
        let ids = private.manifest.ids();
        // A wrong mask has no place, and so its id shows as missing.
        let places = ids.iter().map(|id| manifest.index_of(&private.mask(id)).unwrap_or(usize::MAX));
        Self { ids, places: Some(places.collect()) }
    }

    /// For the id with this number among `ids`.
    pub fn place_of(&self, number: usize) -> usize {
        self.places.as_ref().and_then(|places| places.get(number).copied()).unwrap_or(number)
    }
}

/// Whether the ids of a private plan are shown, or their salted digests.
#[derive(Clone, Copy, PartialEq)]
pub(in crate::claims) enum Ids {
    AsStored,
    Revealed,
}

impl Ids {
    pub(super) fn load(self, reader: &Reader, of: &Experiment) -> Result<Option<PrivateIds>> {
        if self == Self::Revealed { PrivateIds::of(of.terms_or_none(), reader) } else { Ok(None) }
    }
}

/// The chosen assignments, loaded whole, so that giving them out cannot fail halfway.
pub(in crate::claims) struct Items {
    ids: Texts,
    chosen: Vec<Chosen>,
    /// The rest is by number among the chosen.
    labels: BTreeMap<usize, String>,
    metrics: BTreeMap<String, BTreeMap<usize, Mean>>,
}

struct Chosen {
    standing: Standing,
    is_unfinished: bool,
    duration: Option<f64>,
}

#[derive(Clone, Copy, Default)]
struct Mean {
    sum: f64,
    count: f64,
}

impl Items {
    /// Sorted by id. With no kinds, all are chosen.
    pub fn read(reader: &Reader, state: &State, name: &str, kinds: &[Only], ids: Ids) -> Result<Self> {
        let found = state.get::<Claims>()?.named(name)?;
        let private = ids.load(reader, found)?;
        let named = Named::of(found, private.as_ref());
        let mut items =
            Self { ids: Texts::new(), chosen: Vec::new(), labels: BTreeMap::new(), metrics: BTreeMap::new() };
        let mut numbers = vec![None; found.tally.standings.len()];
        for (id, place) in named.ids.iter().enumerate().map(|(number, id)| (id, named.place_of(number))) {
            let standing = found.tally.standings.get(place).copied().unwrap_or_default();
            let chosen = Chosen { standing, is_unfinished: found.tally.is_unfinished(place), duration: None };
            if kinds.is_empty() || kinds.iter().any(|&kind| chosen.is(kind)) {
                if let Some(number) = numbers.get_mut(place) {
                    *number = Some(items.chosen.len());
                }
                items.choose(id, chosen, found, place);
            }
        }
        let mut add = |id: &str, measures| {
            if let Some(number) = found.manifest().index_of(id).and_then(|place| *numbers.get(place)?) {
                items.add_measures(number, measures, found);
            }
        };
        let log = reader_for(reader, state);
        each_measured(&log, &found.imports, &mut add)?;
        each_step(&log, name, &found.step_runs, |step| {
            step.ending.into_iter().for_each(|end| add(&step.id, end.measures))
        })?;
        Ok(items)
    }

    fn choose(&mut self, id: &str, chosen: Chosen, of: &Experiment, place: usize) {
        let number = self.chosen.len();
        self.ids.push(id);
        self.chosen.push(chosen);
        self.labels.extend(of.tally.labels.get(&place).map(|label| (number, label.clone())));
        for (name, column) in of.terms_or_none().metrics.keys().zip(&of.tally.metrics) {
            let value = column.get(place).copied().flatten();
            self.metrics.entry(name.clone()).or_default().extend(value.map(|sum| (number, Mean { sum, count: 1.0 })));
        }
    }

    fn add_measures(&mut self, number: usize, Measures { duration, metrics }: Measures, of: &Experiment) {
        if let Some((chosen, seconds)) = self.chosen.get_mut(number).zip(duration) {
            *chosen.duration.get_or_insert(0.0) += seconds;
        }
        for (name, value) in metrics.into_iter().filter(|(name, _)| !of.terms_or_none().metrics.contains_key(name)) {
            let mean = self.metrics.entry(name).or_default().entry(number).or_default();
            mean.sum += value;
            mean.count += 1.0;
        }
    }

    pub fn metric_names(&self) -> impl Iterator<Item = &String> {
        self.metrics.keys()
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = Item> {
        self.ids.iter().zip(&self.chosen).enumerate().map(|(number, (id, chosen))| {
            let Standing { attempts, passed, outcome, value, .. } = chosen.standing;
            let metric = |(name, means): (&String, &BTreeMap<usize, Mean>)| {
                means.get(&number).map(|mean| (name.clone(), mean.sum / mean.count))
            };
            Item {
                id: id.into(),
                outcome: if attempts == 0 { Only::Missing.name() } else { outcome.name() },
                attempts,
                passed,
                flaky: is_flaky(&chosen.standing),
                unfinished: chosen.is_unfinished,
                label: self.labels.get(&number).cloned(),
                score: value,
                duration: chosen.duration,
                metrics: self.metrics.iter().filter_map(metric).collect(),
            }
        })
    }
}

impl Chosen {
    fn is(&self, kind: Only) -> bool {
        let outcome = self.standing.outcome;
        match kind {
            Only::Missing => outcome == Outcome::Unfinished,
            Only::Failed => outcome >= Outcome::Failed,
            Only::Errored => outcome == Outcome::Errored,
            Only::Passed => outcome == Outcome::Passed,
            Only::Skipped => outcome == Outcome::Skipped,
            Only::Flaky => is_flaky(&self.standing),
            Only::Unfinished => self.is_unfinished,
        }
    }
}
