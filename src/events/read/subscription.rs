use std::{fmt, vec};

use super::found::{FoundEvent, events_in};
use super::reading::Reading;
use crate::events::Position;
use crate::events::position::Direction;
use crate::{Entry, Error, Follower, Result};

/// Gives each event that matches once, in order, and then waits for more: as a blocking iterator, with
/// [`try_next`](Self::try_next), or with [`next_async`](Self::next_async).
///
/// It never steps over an event. After an error it gives that error again, so subscribe anew, after the last event handled.
///
/// ```
/// use sealbook::events::{Body, ConsumerPosition, EventStore, Query, TaggedEvent};
/// use sealbook::{Options, Transaction};
///
/// # let directory = tempfile::tempdir()?;
/// let ledger = Options::built_in().create(directory.path())?;
/// ledger.commit(&TaggedEvent::new("office", Body::of(&"ada")?).of_type("Enrolled"))?;
///
/// let store = EventStore::of_ledger(&ledger);
/// let handled = store.position_of("mailer")?.unwrap_or(0.into());
/// let mut enrolments = store.read(Query::all().of_types(["Enrolled"])).after(handled).follow()?;
/// while let Some(event) = enrolments.try_next()? {
///     let welcome = TaggedEvent::new("outbox", event.body).of_type("WelcomeQueued");
///     ledger.commit(Transaction::from(&welcome).with(&ConsumerPosition::new("mailer", event.position)))?;
/// }
/// assert_eq!(store.version("outbox")?, 1);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Subscription {
    past: Reading,
    follower: Follower,
    ready: vec::IntoIter<FoundEvent>,
    failure: Option<Error>,
}

impl Reading {
    /// Goes on past the end, with each new event once that is durable.
    ///
    /// # Errors
    /// If it reads backwards or has an end, and those of [`head`](Self::head).
    pub fn follow(mut self) -> Result<Subscription> {
        if self.direction == Direction::Backwards || self.selection.window.up_to != Position::END {
            return Err(Error::invalid(
                "new events come at the end, so `follow` cannot go with `backwards` or `before`",
            ));
        }
        let head = self.start()?;
        let follower = self.source.reader.follow_after(head.seq, head.digest);
        Ok(Subscription { past: self, follower, ready: vec::IntoIter::default(), failure: None })
    }
}

impl Subscription {
    /// The next event, if it is durable already.
    ///
    /// # Errors
    /// [`Error::HistoryChanged`], or whatever keeps the log from being read.
    pub fn try_next(&mut self) -> Result<Option<FoundEvent>> {
        if let Some(failure) = &self.failure {
            return Err(failure.clone());
        }
        if let Some(event) = self.past.next() {
            return self.stop_on_error(event).map(Some);
        }
        loop {
            if let Some(event) = self.ready.find(|event| self.past.selection.has(event)) {
                return Ok(Some(event));
            }
            let entry = self.follower.try_next().transpose();
            let Some(entry) = entry else { return Ok(None) };
            self.take_in(entry)?;
        }
    }

    /// Waits for the next event, on any executor. Dropping the future loses nothing.
    ///
    /// # Errors
    /// As for [`try_next`](Self::try_next).
    pub async fn next_async(&mut self) -> Result<FoundEvent> {
        loop {
            if let Some(event) = self.try_next()? {
                return Ok(event);
            }
            let entry = self.follower.next_async().await;
            self.take_in(entry)?;
        }
    }

    fn take_in(&mut self, entry: Result<Entry>) -> Result<()> {
        self.ready = self.stop_on_error(entry.and_then(|entry| events_in(&entry)))?.into_iter();
        Ok(())
    }

    fn stop_on_error<T>(&mut self, outcome: Result<T>) -> Result<T> {
        outcome.inspect_err(|error| self.failure = Some(error.clone()))
    }
}

/// It never ends.
impl Iterator for Subscription {
    type Item = Result<FoundEvent>;

    fn next(&mut self) -> Option<Result<FoundEvent>> {
        loop {
            if let Some(outcome) = self.try_next().transpose() {
                return Some(outcome);
            }
            let entry = self.follower.next()?;
            if let Err(error) = self.take_in(entry) {
                return Some(Err(error));
            }
        }
    }
}

impl fmt::Debug for Subscription {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Subscription").field("selection", &self.past.selection).finish_non_exhaustive()
    }
}
