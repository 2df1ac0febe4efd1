use std::ops::{ControlFlow, RangeInclusive};

use schemars::JsonSchema;
use serde::Deserialize;

use crate::events::{EventStore, Position, Query, Reading, events_in, of_stream};
use crate::operation::{Caller, Failure, Listener, Needs, Outcome, Stream};
use crate::{Conclusion, Digest, Entries, Entry, Reader, Result};

/// Give transactions, each as an answer. A filter chooses transactions, and each is given whole.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Log {
    /// The first sequence number.
    pub from: u64,
    /// The last sequence number.
    pub to: Option<u64>,
    /// Only transactions that hold a record of this type.
    #[serde(rename = "type")]
    pub record_type: Option<String>,
    /// Only transactions that hold an event of this stream.
    pub stream: Option<String>,
    /// Only transactions that hold an event with all of these tags.
    pub tags: Vec<String>,
    /// Also give transactions at the end that are whole and may not be durable.
    pub unconfirmed: bool,
    /// Keep giving transactions as they become durable.
    pub follow: bool,
    /// With `follow`: the digest of the transaction before `from`. It fails if the history has changed.
    pub after: Option<Digest>,
}

impl Stream for Log {
    const NAME: &str = "log";
    const NEEDS: Needs = Needs::READ;
    type Answer = Entry;

    fn run(self, caller: &Caller, listener: &mut dyn Listener<Entry>) -> Outcome<Conclusion> {
        if (self.follow && self.unconfirmed) || (!self.follow && self.after.is_some()) {
            return Err(Failure::usage("`after` needs `follow`, and `unconfirmed` cannot go with it"));
        }
        let reader = caller.reader()?;
        if let Some(name) = &self.record_type {
            reader.check_record_type(name)?;
        }
        if self.follow {
            self.follow(&reader, listener)?;
        } else {
            let left_out = self.read(reader, listener)?;
            caller.note_unconfirmed(listener, left_out)?;
        }
        Ok(Conclusion::Yes)
    }
}

impl Log {
    /// Gives how many unconfirmed transactions it left out.
    fn read(&self, reader: Reader, listener: &mut dyn Listener<Entry>) -> Result<u64> {
        let reader = if self.unconfirmed { reader.with_unconfirmed() } else { reader };
        let mut entries = self.stream.as_deref().into_iter().fold(reader.entries(self.range()), of_stream);
        let mut tagged = self.tagged_events(&reader)?;
        let mut next = self.from;
        loop {
            if let Some(tagged) = &mut tagged {
                skip_to_tagged(&mut entries, tagged, next)?;
            }
            let Some(entry) = entries.next().transpose()? else { break };
            if self.give(&entry, listener)?.is_break() {
                break;
            }
            next = entry.seq() + 1;
        }
        Ok(entries.unconfirmed())
    }

    fn tagged_events(&self, reader: &Reader) -> Result<Option<Reading>> {
        if self.tags.is_empty() {
            return Ok(None);
        }
        Ok(Some(EventStore::of_reader(reader)?.read(Query::tagged(&self.tags)).after(Position::new(self.from, 0))))
    }

    fn follow(&self, reader: &Reader, listener: &mut dyn Listener<Entry>) -> Outcome<()> {
        let mut follower = match (self.after, self.from.checked_sub(1)) {
            (None, _) => reader.follow(self.from),
            (Some(digest), Some(seq)) => reader.follow_after(seq, digest),
            (Some(_), None) => return Err(Failure::usage("no transaction comes before 0, so drop --after")),
        };
        for _ in self.range() {
            let mut next = follower.try_next()?;
            if next.is_none() && listener.flush()?.is_continue() {
                next = follower.next().transpose()?;
            }
            let Some(entry) = next else { break };
            if self.has_stream(&entry)? && self.give(&entry, listener)?.is_break() {
                break;
            }
        }
        Ok(())
    }

    fn range(&self) -> RangeInclusive<u64> {
        self.from..=self.to.unwrap_or(u64::MAX)
    }

    fn has_stream(&self, entry: &Entry) -> Result<bool> {
        let Some(stream) = &self.stream else { return Ok(true) };
        Ok(events_in(entry)?.iter().any(|event| event.stream == *stream))
    }

    fn has_tags(&self, entry: &Entry) -> Result<bool> {
        let has_all = |tags: &[String]| self.tags.iter().all(|wanted| tags.contains(wanted));
        Ok(self.tags.is_empty() || events_in(entry)?.iter().any(|event| has_all(&event.tags)))
    }

    fn give(&self, entry: &Entry, listener: &mut dyn Listener<Entry>) -> Result<ControlFlow<()>> {
        let has_type = |name: &String| entry.records().any(|record| record.name() == name);
        if self.record_type.as_ref().is_none_or(has_type) && self.has_tags(entry)? {
            listener.take(entry)
        } else {
            Ok(ControlFlow::Continue(()))
        }
    }
}

/// Skips to the first transaction from `next` on that has such an event, or that the index does not cover.
fn skip_to_tagged(entries: &mut Entries, tagged: &mut Reading, next: u64) -> Result<()> {
    let event = tagged.find(|event| !event.as_ref().is_ok_and(|event| event.position.seq() < next));
    entries.skip_to(match event {
        Some(event) => event?.position.seq(),
        None => tagged.head()? + 1,
    });
    Ok(())
}
