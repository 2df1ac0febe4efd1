//! Records that stand beside events, and hold their transaction to what its writer had seen.

use serde::{Deserialize, Serialize};

use crate::Record;
use crate::events::{Position, Query};

/// Has its whole transaction refused if an earlier event matches a query, with the code `condition_failed`.
///
/// It is stored like any record, so every replay checks it again. [`Reading::condition`](crate::events::Reading::condition)
/// makes the one that fits what was read.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields, expecting = "an object with `fail_if`")]
#[non_exhaustive]
pub struct Condition {
    /// The events that must not exist.
    pub fail_if: Query,
    /// If set, events up to and including this position do not count.
    pub after: Option<Position>,
}

impl Condition {
    /// That no event matches `query`.
    pub fn fail_if(query: Query) -> Self {
        Self { fail_if: query, after: None }
    }

    /// Only events after this position count. A number means the end of that transaction.
    #[must_use]
    pub fn after(self, position: impl Into<Position>) -> Self {
        Self { after: Some(position.into()), ..self }
    }
}

impl Record for Condition {
    const KIND: u32 = 33;
    const NAME: &'static str = "event_condition";
}

/// How far a *consumer*, a program that acts on events, has come. Commit it with what the consumer made of those events,
/// and after a crash each was either handled or not. It can only move on, and is otherwise refused as `consumer_ahead`.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields, expecting = "an object with `consumer` and `position`")]
#[non_exhaustive]
pub struct ConsumerPosition {
    /// The consumer's name.
    pub consumer: String,
    /// The last event that it has handled, in this ledger or in any other source.
    pub position: Position,
    /// If set, the consumer must not be past this. So two copies that take several events at a time never both handle one.
    pub previous: Option<Position>,
}

impl ConsumerPosition {
    /// That `consumer` has handled all up to `position`.
    pub fn new(consumer: impl Into<String>, position: impl Into<Position>) -> Self {
        Self { consumer: consumer.into(), position: position.into(), previous: None }
    }

    /// That it handled the events after `previous`, which is 0 for a consumer that is new.
    #[must_use]
    pub fn since(self, previous: impl Into<Position>) -> Self {
        Self { previous: Some(previous.into()), ..self }
    }
}

impl Record for ConsumerPosition {
    const KIND: u32 = 34;
    const NAME: &'static str = "consumer_position";
}
