//! Answering a query for all events, from the log.

use std::ops::RangeInclusive;

use super::found::{FoundEvent, events_in};
use super::stream::of_stream;
use crate::events::position::{Direction, Window};
use crate::{Entries, Entry, Error, Reader, Result};

pub(super) enum ByScan {
    Forwards(Box<Entries>),
    Backwards { unread: RangeInclusive<u64>, last: Option<Entry> },
}

impl ByScan {
    /// It may give events that lie outside the window or the stream.
    pub fn start(reader: &Reader, stream: Option<&str>, window: Window, direction: Direction) -> Self {
        let unread = window.after.seq()..=window.up_to.seq();
        match direction {
            Direction::Forwards => Self::Forwards(stream.into_iter().fold(reader.entries(unread), of_stream).into()),
            Direction::Backwards => Self::Backwards { unread, last: None },
        }
    }

    /// The events of the next transaction.
    pub fn next(&mut self, reader: &Reader) -> Result<Option<Vec<FoundEvent>>> {
        match self {
            Self::Forwards(entries) => entries.next().map(|entry| events_in(&entry?)).transpose(),
            Self::Backwards { unread, last } => {
                let Some(seq) = unread.next_back() else { return Ok(None) };
                let entry = match last.take().and_then(|entry| entry.previous_in_batch()) {
                    Some(entry) => entry,
                    None => reader.entry(seq)?.ok_or(Error::HistoryChanged { seq })?,
                };
                Ok(Some(events_in(last.insert(entry))?.into_iter().rev().collect()))
            }
        }
    }
}
