use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use crate::Refusal;
use crate::domain::{check_name, limit, names};

/// Scores beyond this count as not finite, so that no sum of them overflows.
pub(in crate::claims) const LARGEST_SCORE: f64 = 1e300;
pub(in crate::claims) const MOST_GROUPS: usize = 64;

pub(in crate::claims) fn is_usable(number: f64) -> bool {
    number.abs() <= LARGEST_SCORE
}

/// What the evidence must show, and how it is scored. It is committed with the manifest.
///
/// The default requires no fields, takes the worst attempt, and scores by the share that passed.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "ops", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Claim {
    /// The version of the procedure that the experiment follows, in the author's own terms.
    pub protocol_version: String,
    /// The groups of private fields that every attempt that ran must carry.
    pub required_groups: BTreeSet<String>,
    /// The groups that every such attempt must carry and have opened.
    pub required_openings: BTreeSet<String>,
    /// What counts when an assignment was attempted more than once.
    pub repeats: Repeats,
    /// Where an attempt's value comes from. With `None` it is 1 if it passed, and otherwise 0.
    pub score: Option<Scoring>,
}

names! {
    /// The rule for repeated attempts. None depends on their order, since shards have none.
    #[derive(Default)]
    #[non_exhaustive]
    pub enum Repeats {
        /// The worst counts: an assignment has passed only if no attempt failed or errored.
        #[default]
        Worst = "worst",
        /// The best counts.
        Best = "best",
        /// A second finished attempt is invalid.
        Single = "single",
    }
}

names! {
    /// Which way a score is better.
    pub enum Direction {
        /// As for an accuracy.
        Higher = "higher",
        /// As for a loss.
        Lower = "lower",
    }
}

/// The field of the results that gives the score.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "ops", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Scoring {
    /// A column, a key or a scorer.
    pub field: String,
    /// Which way is better.
    pub direction: Direction,
    /// What an assignment with no value counts as. A worse value is invalid, or omitting it would pay.
    pub worst: f64,
}

impl Scoring {
    /// Scores by `field`.
    pub fn new(field: impl Into<String>, direction: Direction, worst: f64) -> Self {
        Self { field: field.into(), direction, worst }
    }
}

impl Claim {
    pub(in crate::claims) fn check(&self) -> Result<(), Refusal> {
        limit!(self.protocol_version.len() <= 1024, "a protocol version is at most 1024 bytes");
        limit!(self.groups().count() <= MOST_GROUPS, "a claim names at most {MOST_GROUPS} field groups");
        limit!(self.worst().abs() <= LARGEST_SCORE, "the worst value lies within ±{LARGEST_SCORE:e}");
        self.groups()
            .chain(self.score.iter().map(|score| &score.field))
            .try_for_each(|name| check_name("a field's name", name))
    }

    pub(in crate::claims) fn groups(&self) -> impl Iterator<Item = &String> {
        self.required_groups.union(&self.required_openings)
    }

    pub(in crate::claims) fn worst(&self) -> f64 {
        self.score.as_ref().map_or(0.0, |score| score.worst)
    }

    /// A number that is greater for a better value.
    pub(in crate::claims) fn merit(&self, value: f64) -> f64 {
        if self.score.as_ref().is_some_and(|score| score.direction == Direction::Lower) { -value } else { value }
    }
}
