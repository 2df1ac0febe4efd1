//! What can be asked of the reminders, and why a query may get no answer.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::{Class, Cue, MOST_CUES};

/// The most entries that a query returns.
pub const MOST_ENTRIES: usize = 256;

pub(super) const MOST_BYTES: usize = 16 << 20;

/// Asks for the entries that have every one of some cues.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Query {
    /// All are needed. There are at most 64, and activation needs one.
    #[serde(default)]
    pub cues: BTreeSet<Cue>,
    /// The classes that are allowed. There is no default.
    pub classes: BTreeSet<Class>,
    /// The most entries to return, from 1 to [`MOST_ENTRIES`], which is the default.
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

    pub(super) fn check(&self, least_cues: usize) -> Result<(), QueryError> {
        QueryError::unless_within("cues", self.cues.len(), least_cues, MOST_CUES)?;
        QueryError::unless_within("classes", self.classes.len(), 1, 6)?;
        QueryError::unless_within("limit", self.limit, 1, MOST_ENTRIES)
    }
}

/// Asks for the eligible entries that best fit some seeds.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct RetrievalQuery {
    /// What is eligible, and how many entries to return at most.
    pub eligible: Query,
    /// What to rank by: 1 to 64 cues.
    pub seeds: BTreeSet<Cue>,
    /// The most that the entries' [`bytes`](super::Reminder::bytes) may add up to. The default, and the most, is 16 MiB.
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

impl QueryError {
    pub(super) fn unless_within(part: &'static str, found: usize, least: usize, most: usize) -> Result<(), Self> {
        if (least..=most).contains(&found) { Ok(()) } else { Err(Self::OutOfBounds { part, found, least, most }) }
    }
}

impl From<QueryError> for crate::Error {
    fn from(error: QueryError) -> Self {
        match error {
            QueryError::OutOfBounds { .. } => Self::Invalid(error.to_string()),
            _ => Self::Refused(error.to_string().into()),
        }
    }
}
