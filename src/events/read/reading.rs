use std::sync::Arc;
use std::{fmt, vec};

use super::by_index::ByIndex;
use super::by_scan::ByScan;
use super::found::FoundEvent;
use super::source::{Head, Source};
use crate::events::position::{Direction, Window};
use crate::events::{Condition, Position, Query};
use crate::{Error, Result};

/// The events that match a query, from [`EventStore::read`](super::EventStore::read). Narrow it first, and then iterate.
/// For a limit, use `take`.
///
/// It has the events that were durable when the first was asked for, and ends after its first error.
pub struct Reading {
    pub(super) source: Arc<Source>,
    pub(super) selection: Selection,
    pub(super) direction: Direction,
    stage: Stage,
    head: Option<Head>,
    ready: vec::IntoIter<FoundEvent>,
    /// The last position that the caller knows about.
    seen: Option<Position>,
}

#[derive(Debug)]
pub(super) struct Selection {
    query: Query,
    stream: Option<String>,
    pub window: Window,
}

enum Stage {
    NotStarted,
    ByIndex(ByIndex),
    ByScan(ByScan),
    Ended,
    Failed(Error),
}

impl Selection {
    pub fn has(&self, event: &FoundEvent) -> bool {
        self.window.contains(event.position)
            && self.stream.as_ref().is_none_or(|stream| *stream == event.stream)
            && self.query.matches(event.event_type.as_deref(), &event.tags)
    }

    fn window_up_to(&self, head: Head) -> Window {
        Window { up_to: self.window.up_to.min(head.seq.into()), ..self.window }
    }
}

impl Reading {
    pub(super) fn new(source: Arc<Source>, query: Query) -> Self {
        Self {
            source,
            selection: Selection { query, stream: None, window: Window::ALL },
            direction: Direction::Forwards,
            stage: Stage::NotStarted,
            head: None,
            ready: vec::IntoIter::default(),
            seen: None,
        }
    }

    /// Only the events after a position. A number means the end of that transaction.
    #[must_use]
    pub fn after(mut self, position: impl Into<Position>) -> Self {
        self.selection.window.after = position.into();
        self
    }

    /// Only the events before a position. A number means the start of that transaction.
    #[must_use]
    pub fn before(mut self, position: impl Into<Position>) -> Self {
        let position = position.into();
        self.selection.window.up_to = Position::new(position.seq(), position.event().unwrap_or_default()).just_before();
        self
    }

    /// Only the events of one stream.
    #[must_use]
    pub fn in_stream(mut self, stream: impl Into<String>) -> Self {
        self.selection.stream = Some(stream.into());
        self
    }

    /// The newest first.
    #[must_use]
    pub fn backwards(self) -> Self {
        Self { direction: Direction::Backwards, ..self }
    }

    /// That no event matches the query beyond those that were read so far. Commit it with what was decided from them.
    pub fn condition(&self) -> Condition {
        let skipped = Some(self.selection.window.after).filter(|&after| after != Position::START);
        Condition { fail_if: self.selection.query.clone(), after: self.seen.or(skipped) }
    }

    /// The sequence number of the last transaction that it covers. Asking settles that.
    ///
    /// # Errors
    /// If the query is past a limit, or the state cannot be read.
    pub fn head(&mut self) -> Result<u64> {
        self.start().map(|head| head.seq)
    }

    pub(super) fn start(&mut self) -> Result<Head> {
        if let Stage::Failed(error) = &self.stage {
            return Err(error.clone());
        }
        if let Some(head) = self.head {
            return Ok(head);
        }
        let Self { source, selection, direction, .. } = &*self;
        Query::check_all(std::iter::once(&selection.query))?;
        let (stage, head) = source.look(|events, head| {
            let window = selection.window_up_to(head);
            let stage = if selection.query.matches_everything() {
                Stage::ByScan(ByScan::start(&source.reader, selection.stream.as_deref(), window, *direction))
            } else {
                Stage::ByIndex(ByIndex::start(events, &selection.query, window, *direction))
            };
            (stage, head)
        })?;
        self.stage = stage;
        Ok(*self.head.insert(head))
    }

    fn advance(&mut self) -> Result<Option<FoundEvent>> {
        if matches!(self.stage, Stage::Ended | Stage::Failed(_)) {
            return Ok(None);
        }
        let head = self.start()?;
        let next = self.next_selected()?;
        self.seen = Some(match &next {
            Some(event) if self.direction == Direction::Forwards => event.position,
            _ => self.selection.window_up_to(head).up_to,
        });
        Ok(next)
    }

    fn next_selected(&mut self) -> Result<Option<FoundEvent>> {
        loop {
            if let Some(event) = self.ready.find(|event| self.selection.has(event)) {
                return Ok(Some(event));
            }
            let more = match &mut self.stage {
                Stage::ByIndex(search) => search.next(&self.source, &self.selection.query)?,
                Stage::ByScan(scan) => scan.next(&self.source.reader)?,
                Stage::NotStarted | Stage::Ended | Stage::Failed(_) => None,
            };
            let Some(events) = more else {
                self.stage = Stage::Ended;
                return Ok(None);
            };
            self.ready = events.into_iter();
        }
    }
}

impl Iterator for Reading {
    type Item = Result<FoundEvent>;

    fn next(&mut self) -> Option<Result<FoundEvent>> {
        self.advance().inspect_err(|error| self.stage = Stage::Failed(error.clone())).transpose()
    }
}

impl fmt::Debug for Reading {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Reading").field("selection", &self.selection).finish_non_exhaustive()
    }
}
