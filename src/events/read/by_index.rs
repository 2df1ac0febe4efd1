//! Answering a query from the index, and reading only the events that it names.

use std::collections::VecDeque;

use wal_format::payload;

use super::found::FoundEvent;
use super::source::Source;
use crate::events::position::{Direction, Window};
use crate::events::state::{Checksum, Posting};
use crate::events::{Events, Query, TaggedEvent};
use crate::ledger::Glimpse;
use crate::{Error, Record, Result};

/// The index is asked for few events at first, since many readers want few, and then for more each time.
const FIRST_PAGE: usize = 16;
const LARGEST_PAGE: usize = 1024;

pub(super) struct ByIndex {
    direction: Direction,
    /// `None` once the index has no more.
    unsearched: Option<Window>,
    page: usize,
    unread: VecDeque<Posting>,
}

impl ByIndex {
    pub fn start(events: &Events, query: &Query, window: Window, direction: Direction) -> Self {
        let mut search = Self { direction, unsearched: Some(window), page: FIRST_PAGE, unread: VecDeque::new() };
        search.fill(events, query);
        search
    }

    fn fill(&mut self, events: &Events, query: &Query) {
        let Some(window) = self.unsearched else { return };
        let found = events.index.find(query, window, self.direction, self.page);
        let last_of_full_page = found.last().filter(|_| found.len() == self.page);
        self.unsearched = last_of_full_page.map(|last| window.past(last.position, self.direction));
        self.page = LARGEST_PAGE.min(self.page * 4);
        self.unread = found.into();
    }

    /// The next events, which are all of one transaction.
    pub fn next(&mut self, source: &Source, query: &Query) -> Result<Option<Vec<FoundEvent>>> {
        if self.unread.is_empty() && self.unsearched.is_some() {
            source.look(|events, _| self.fill(events, query))?;
        }
        let Some(seq) = self.unread.front().map(|posting| posting.position.seq()) else { return Ok(None) };
        let count = self.unread.iter().take_while(|posting| posting.position.seq() == seq).count();
        fetch(source, seq, &Vec::from_iter(self.unread.drain(..count))).map(Some)
    }
}

fn fetch(source: &Source, seq: u64, postings: &[Posting]) -> Result<Vec<FoundEvent>> {
    if let Some(events) = source.locator.lock().look(seq, |transaction| pick(transaction, postings)) {
        return Ok(events);
    }
    // This way checks the whole batch, and so names any damage.
    let events = source.reader.entry(seq)?.and_then(|entry| {
        let records = entry.stored().view.records();
        pick(Glimpse { time: entry.time(), authority: entry.authority(), records }, postings)
    });
    events.ok_or(Error::HistoryChanged { seq })
}

/// `None` unless each of the events is there, with its checksum.
fn pick(Glimpse { time, authority, records }: Glimpse<'_>, postings: &[Posting]) -> Option<Vec<FoundEvent>> {
    let events = Vec::from_iter(records.filter(|record| record.kind == TaggedEvent::KIND));
    let checksum = Checksum::new(time, authority);
    let event_of = |posting: &Posting| {
        let record = events.get(posting.position.event()?.checked_sub(1)? as usize)?;
        let intact = Some(record.payload).filter(|payload| checksum.of(payload) == posting.checksum)?;
        Some(FoundEvent::new(payload::decode(intact).ok()?, posting.position, time, authority))
    };
    postings.iter().map(event_of).collect()
}
