//! What can be asked of the reminders, and why a query may get no answer.

use std::collections::BTreeSet;
use std::ops::RangeInclusive;

use serde::{Deserialize, Serialize};

use super::{Class, Cue, MOST_CUES};
use crate::fog::codes::FAULTY_MECHANISM;

/// The most entries that a query returns.
pub const MOST_ENTRIES: usize = 256;

const MOST_BYTES: usize = 16 << 20;
/// How many values [`Class`] has.
const CLASSES: usize = 6;

/// Asks for the entries that have every one of some cues.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "ops", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Query {
    /// All are needed. There are at most 64, and activation needs one.
    #[serde(default)]
    pub cues: BTreeSet<Cue>,
    /// The classes that are allowed. There is no default.
    pub classes: BTreeSet<Class>,
    /// The most entries to return, from 1 to 256, which is the default.
    #[serde(default = "most_entries")]
    pub limit: usize,
}

fn most_entries() -> usize {
    MOST_ENTRIES
}

impl Query {
    /// A query with the largest limit.
    pub fn new(cues: impl IntoIterator<Item = Cue>, classes: impl IntoIterator<Item = Class>) -> Self {
        Self { cues: cues.into_iter().collect(), classes: classes.into_iter().collect(), limit: MOST_ENTRIES }
    }

    pub(super) fn check_for_activation(&self) -> Result<(), QueryError> {
        self.check(1..=MOST_CUES)
    }

    fn check(&self, cues: RangeInclusive<usize>) -> Result<(), QueryError> {
        check_bounds("cues", self.cues.len(), cues)?;
        check_bounds("classes", self.classes.len(), 1..=CLASSES)?;
        check_bounds("limit", self.limit, 1..=MOST_ENTRIES)
    }
}

/// Asks for the eligible entries that best fit some seeds.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "ops", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct RetrievalQuery {
    /// What is eligible, and how many entries to return at most.
    pub eligible: Query,
    /// What to rank by: 1 to 64 cues.
    pub seeds: BTreeSet<Cue>,
    /// The most that the lengths of the entries' compact JSON may add up to. The default, and the most, is 16 MiB.
    #[serde(default = "most_bytes")]
    pub byte_budget: usize,
}

fn most_bytes() -> usize {
    MOST_BYTES
}

impl RetrievalQuery {
    /// A query with the largest byte budget.
    pub fn new(eligible: Query, seeds: impl IntoIterator<Item = Cue>) -> Self {
        Self { eligible, seeds: seeds.into_iter().collect(), byte_budget: MOST_BYTES }
    }

    pub(super) fn check(&self) -> Result<(), QueryError> {
        self.eligible.check(0..=MOST_CUES)?;
        check_bounds("seeds", self.seeds.len(), 1..=MOST_CUES)?;
        check_bounds("byte_budget", self.byte_budget, 1..=MOST_BYTES)
    }
}

fn check_bounds(part: &'static str, found: usize, allowed: RangeInclusive<usize>) -> Result<(), QueryError> {
    if allowed.contains(&found) {
        return Ok(());
    }
    Err(QueryError::OutOfBounds { part, found, least: *allowed.start(), most: *allowed.end() })
}

/// Why a query got no answer.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum QueryError {
    /// A part of the query is too small or too large.
    #[error("the query's {part} must be from {least} to {most}, and not {found}")]
    #[non_exhaustive]
    OutOfBounds {
        /// The field.
        part: &'static str,
        /// Its value, or its length.
        found: usize,
        /// The least that is allowed.
        least: usize,
        /// The most.
        most: usize,
    },
    /// The index was built for another projection or mechanism.
    #[error("the index was built for another projection or mechanism")]
    SnapshotMismatch,
    /// The mechanism returned an entry that is not eligible.
    #[error("the mechanism returned {0:?}, which is not eligible")]
    Ineligible(String),
    /// The mechanism returned an entry twice.
    #[error("the mechanism returned {0:?} twice")]
    Repeated(String),
    /// The entries are not by descending score, and then by id.
    #[error("the mechanism's entries are out of order")]
    Misranked,
    /// There are more entries or bytes than the query allows.
    #[error("the mechanism went over the query's budget")]
    OverBudget,
    /// The mechanism's verification rejects its ranking.
    #[error("the ranking fails the mechanism's verification")]
    Unverified,
}

impl From<QueryError> for crate::Error {
    fn from(error: QueryError) -> Self {
        match error {
            QueryError::OutOfBounds { .. } => Self::Invalid(error.to_string()),
            _ => Self::Refused(FAULTY_MECHANISM.refusal(error.to_string())),
        }
    }
}
