//! The attempts of one file, a column at a time. A million then take about 60 MB, and not 150.

use std::collections::BTreeMap;

use crate::claims::evidence::attempt::AttemptView;
use crate::claims::texts::Texts;
use crate::claims::{Attempt, Field, Measures, Outcome};

/// An attempt's index is its row.
#[derive(Debug, Clone, Default)]
pub(in crate::claims) struct Rows {
    ids: Texts,
    outcomes: Vec<Outcome>,
    scores: Column,
    durations: Column,
    metrics: BTreeMap<String, Column>,
    labels: BTreeMap<usize, String>,
    fields: BTreeMap<usize, Vec<Field>>,
}

/// It ends with its last value, so one with none takes no room.
#[derive(Debug, Clone, Default)]
struct Column(Vec<Option<f64>>);

impl Column {
    fn get(&self, row: usize) -> Option<f64> {
        self.0.get(row).copied().flatten()
    }

    /// `row` is after all that have a value.
    fn push(&mut self, row: usize, value: Option<f64>) {
        if value.is_some() {
            self.0.resize(row, None);
            self.0.push(value);
        }
    }
}

impl Rows {
    pub fn len(&self) -> usize {
        self.outcomes.len()
    }

    pub fn is_empty(&self) -> bool {
        self.outcomes.is_empty()
    }

    pub fn push(&mut self, Attempt { id, outcome, label, score, fields, .. }: Attempt) {
        let row = self.len();
        self.ids.push(&id);
        self.outcomes.push(outcome);
        self.scores.push(row, score);
        self.labels.extend(label.map(|label| (row, label)));
        self.fields.extend((!fields.is_empty()).then_some((row, fields)));
    }

    /// Gives the last attempt its measures.
    pub fn measure_last(&mut self, Measures { duration, metrics }: Measures) {
        let row = self.len().saturating_sub(1);
        self.durations.push(row, duration);
        for (name, value) in metrics {
            self.metrics.entry(name).or_default().push(row, Some(value));
        }
    }

    pub fn id(&self, row: usize) -> &str {
        self.ids.get(row).unwrap_or_default()
    }

    pub fn outcome(&self, row: usize) -> Outcome {
        self.outcomes.get(row).copied().unwrap_or_default()
    }

    pub fn get(&self, row: usize) -> AttemptView<'_> {
        AttemptView {
            index: row as u64,
            id: self.id(row),
            outcome: self.outcome(row),
            label: self.labels.get(&row).map(String::as_str),
            score: self.scores.get(row),
            fields: self.fields.get(&row).map_or(&[][..], Vec::as_slice).into(),
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = AttemptView<'_>> + Clone {
        (0..self.len()).map(|row| self.get(row))
    }

    pub fn has_measures(&self) -> bool {
        !self.durations.0.is_empty() || !self.metrics.is_empty()
    }

    pub fn measures(&self, row: usize) -> Measures {
        let metrics = self.metrics.iter().filter_map(|(name, column)| Some((name.clone(), column.get(row)?)));
        Measures { duration: self.durations.get(row), metrics: metrics.collect() }
    }

    /// With no `label`, the attempt keeps any that it has.
    pub fn set_outcome(&mut self, row: usize, outcome: Outcome, label: Option<&str>) {
        if let Some(held) = self.outcomes.get_mut(row) {
            *held = outcome;
            self.labels.extend(label.map(|label| (row, label.into())));
        }
    }

    /// `new_id` is given each row and its id, and gives `None` to leave that as it is.
    pub fn rename<T: AsRef<str>>(&mut self, new_id: impl Fn(usize, &str) -> Option<T>) {
        let mut ids = Texts::new();
        for (row, id) in self.ids.iter().enumerate() {
            ids.push(new_id(row, id).as_ref().map_or(id, AsRef::as_ref));
        }
        self.ids = ids;
    }

    /// Just these rows, numbered again.
    pub fn only(&self, rows: &[usize]) -> Self {
        let mut kept = Self::default();
        for &row in rows {
            kept.push(self.get(row).into_owned());
            kept.measure_last(self.measures(row));
        }
        kept
    }
}
