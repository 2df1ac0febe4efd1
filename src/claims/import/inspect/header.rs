//! What a log says about its run as a whole.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;

use super::super::{Parsed, text};
use crate::domain::quoted;

pub(super) const EPOCH_SEPARATOR: &str = "_epoch_";

#[derive(Deserialize)]
#[serde(expecting = "an Inspect log, which is a JSON object")]
pub(super) struct Header {
    pub status: Option<String>,
    pub eval: Spec,
    /// A run that stopped early has none.
    pub results: Option<Totals>,
}

#[derive(Deserialize)]
pub(super) struct Spec {
    /// A run shares it with the runs that retry it.
    pub task_id: Option<String>,
    task: Option<Box<RawValue>>,
    model: Option<Box<RawValue>>,
    dataset: Dataset,
    config: Config,
    pub scorers: Option<Vec<Scorer>>,
    /// The task's own metrics, which replace those of its scorers.
    pub metrics: Option<Box<RawValue>>,
    pub headline_metric: Option<Headline>,
}

#[derive(Deserialize)]
struct Dataset {
    sample_ids: Option<Vec<SampleId>>,
}

#[derive(Deserialize)]
struct Config {
    epochs: Option<u64>,
}

#[derive(Deserialize)]
pub(super) struct Scorer {
    pub name: String,
    pub score_name: Option<String>,
    pub metrics: Option<Box<RawValue>>,
}

/// Which score stands for the run. Each part that is given narrows the choice.
#[derive(Default, Deserialize)]
pub(super) struct Headline {
    pub scorer: Option<String>,
    pub score: Option<String>,
    pub metric: Option<String>,
}

#[derive(Deserialize)]
pub(super) struct Totals {
    pub completed_samples: Option<u64>,
    #[serde(default)]
    scores: Vec<Total>,
    /// The oldest logs have this in place of `scores`.
    scorer: Option<Total>,
    pub headline: Option<Headline>,
    early_stopping: Option<EarlyStopping>,
}

/// The metrics of one scorer, or of one key if its scores are dictionaries.
#[derive(Deserialize)]
pub(super) struct Total {
    pub name: String,
    scorer: Option<String>,
    #[serde(default)]
    pub metrics: Value,
}

#[derive(Deserialize)]
struct EarlyStopping {
    early_stops: Vec<EarlyStop>,
}

/// A sample that the task chose not to run.
#[derive(Deserialize)]
pub(super) struct EarlyStop {
    pub id: SampleId,
    pub epoch: u64,
}

/// A number or a string.
#[derive(Deserialize)]
pub(super) struct SampleId(Box<RawValue>);

impl Header {
    pub fn epochs(&self) -> u64 {
        self.eval.config.epochs.unwrap_or(1)
    }

    pub fn subject(&self) -> impl Iterator<Item = (&'static str, String)> {
        let settings = [("model", &self.eval.model), ("task", &self.eval.task)];
        settings.into_iter().filter_map(|(key, value)| Some((key, text::plain(value.as_ref()?))))
    }

    pub fn sample_ids(&self) -> Option<&[SampleId]> {
        self.eval.dataset.sample_ids.as_deref()
    }

    pub fn assignment(&self, sample: &SampleId, epoch: u64) -> String {
        let id = text::plain(&sample.0);
        if self.epochs() == 1 && epoch == 1 { id } else { format!("{id}{EPOCH_SEPARATOR}{epoch}") }
    }

    pub fn totals(&self) -> impl Iterator<Item = &Total> {
        self.results.iter().flat_map(|totals| totals.scores.iter().chain(&totals.scorer))
    }

    /// Checks the ids of the plan, and returns them to check those of the samples against.
    pub fn id_kinds(&self) -> Parsed<IdKinds> {
        let mut kinds = IdKinds::default();
        self.sample_ids().unwrap_or_default().iter().try_for_each(|id| kinds.check(id))?;
        Ok(kinds)
    }

    pub fn early_stops(&self) -> impl Iterator<Item = &EarlyStop> {
        self.results.iter().flat_map(|totals| &totals.early_stopping).flat_map(|stopping| &stopping.early_stops)
    }
}

impl Total {
    pub fn scorer(&self) -> &str {
        self.scorer.as_ref().unwrap_or(&self.name)
    }
}

/// Whether each id so far was a string. Older versions of Inspect let 1 and "1" be different samples.
#[derive(Default)]
pub(super) struct IdKinds(BTreeMap<String, bool>);

impl IdKinds {
    pub fn check(&mut self, id: &SampleId) -> Parsed<()> {
        let is_string = id.0.get().starts_with('"');
        let text = text::plain(&id.0);
        if self.0.get(&text).is_some_and(|&was_string| was_string != is_string) {
            return Err(format!("two samples have the id {}, as a number and as a string; rename one", quoted(&text)));
        }
        self.0.insert(text, is_string);
        Ok(())
    }
}
