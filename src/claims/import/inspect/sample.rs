//! One sample in one epoch, and its scores.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::value::RawValue;

use super::super::{score, text};
use super::dictionary::{entries, first_entry, value_at};
use super::header::SampleId;
use crate::claims::evidence::private::says_nothing;

#[derive(Deserialize)]
pub(super) struct Sample {
    pub id: SampleId,
    pub epoch: u64,
    /// It stays the same when `eval-retry` carries the sample over to a new log.
    pub uuid: Option<String>,
    total_time: Option<Box<RawValue>>,
    input: Option<Box<RawValue>>,
    target: Option<Box<RawValue>>,
    output: Option<Box<RawValue>>,
    scores: Option<BTreeMap<String, Score>>,
    /// The oldest logs have this in place of `scores`.
    score: Option<Score>,
    pub error: Option<Failure>,
    /// The errors of its earlier tries, in this run and in the runs that this one retries.
    pub error_retries: Option<Vec<Failure>>,
    pub invalidation: Option<IgnoredAny>,
}

#[derive(Deserialize)]
struct Score {
    value: Option<Box<RawValue>>,
}

#[derive(Deserialize)]
pub(super) struct Failure {
    /// Left as JSON, since Python may write half of a surrogate pair, which no Rust string holds.
    message: Box<RawValue>,
}

impl Sample {
    pub fn scorers(&self) -> impl Iterator<Item = &String> {
        self.scores.iter().flat_map(BTreeMap::keys)
    }

    /// The oldest logs name their one scorer in the header alone.
    pub fn name_only_score(&mut self, scorer: &str) {
        if let Some(score) = self.score.take() {
            self.scores.get_or_insert_default().entry(scorer.into()).or_insert(score);
        }
    }

    /// The number in `field`, which is `SCORER` or `SCORER.KEY`. Both of those may have dots in them.
    pub fn score(&self, field: &str) -> Option<f64> {
        if let Some(value) = self.value_of(field) {
            // The totals name a key by itself if its scorer has the same name.
            return number(value_at(value, field).unwrap_or(value));
        }
        let in_dictionary = |scorer: &String| {
            let key = field.strip_prefix(scorer.as_str())?.strip_prefix('.')?;
            value_at(self.value_of(scorer)?, key)
        };
        self.scorers().find_map(in_dictionary).and_then(number)
    }

    pub fn seconds(&self) -> Option<f64> {
        self.total_time.as_ref()?.get().parse().ok()
    }

    /// `None` unless the scorer gave a dictionary.
    pub fn first_key_of(&self, scorer: &str) -> Option<String> {
        first_entry(self.value_of(scorer)?).map(|(key, _)| key)
    }

    /// The first of the fields that a claim could score this sample by.
    pub fn fields(&self, most: usize) -> Vec<String> {
        let fields_of = |scorer: &String| match self.value_of(scorer).and_then(entries) {
            Some(values) => values.keys().take(most).map(|key| format!("{scorer}.{key}")).collect(),
            None => vec![scorer.clone()],
        };
        self.scorers().flat_map(fields_of).take(most).collect()
    }

    /// The private fields that every try of the sample shares.
    pub fn question(&self) -> impl Iterator<Item = (&'static str, String)> {
        let fields = [("prompt", &self.input), ("target", &self.target)];
        fields.into_iter().filter_map(|(group, value)| Some((group, text::plain(value.as_ref()?))))
    }

    /// Inspect writes an output with no choices if the model was never heard from.
    pub fn answer(&self) -> Option<String> {
        let output = self.output.as_ref()?;
        let parts = entries(output).unwrap_or_default();
        let is_empty = |part: &str| parts.get(part).map(|value| says_nothing(&text::plain(value)));
        let says_nothing = is_empty("choices") == Some(true) && is_empty("completion") != Some(false);
        (!says_nothing).then(|| text::plain(output))
    }

    fn value_of(&self, scorer: &str) -> Option<&RawValue> {
        self.scores.as_ref()?.get(scorer)?.value.as_deref()
    }
}

impl Failure {
    pub fn message(&self) -> String {
        text::plain(&self.message)
    }

    /// Inspect's own test. An error that only mentions a cancellation is an error.
    pub fn is_cancellation(&self) -> bool {
        let message = self.message();
        message.starts_with("CancelledError(") || message.starts_with("Cancelled(")
    }
}

/// As Inspect converts a score, except that what it cannot convert has no value here, instead of 0.
fn number(value: &RawValue) -> Option<f64> {
    let written = text::plain(value);
    let number = score::of_word(&written).or_else(|| written.trim().parse().ok())?;
    number.is_finite().then_some(number)
}
