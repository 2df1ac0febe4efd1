use std::ops::{ControlFlow, RangeInclusive};

use schemars::JsonSchema;
use serde::Deserialize;

use crate::events::Event;
use crate::operation::{Caller, Failure, Listener, Needs, Outcome, Stream};
use crate::text::count;
use crate::{Conclusion, Digest, Entry, Reader, Result};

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
        } else if let left_out @ 1.. = self.read(reader, listener)? {
            let _ = listener.flush()?;
            caller.note(unconfirmed_note(left_out));
        }
        Ok(Conclusion::Yes)
    }
}

impl Log {
    /// Gives how many unconfirmed transactions it left out.
    fn read(&self, reader: Reader, listener: &mut dyn Listener<Entry>) -> Result<u64> {
        let reader = if self.unconfirmed { reader.with_unconfirmed() } else { reader };
        let mut entries = reader.entries(self.range());
        if let Some(stream) = &self.stream {
            entries = entries.about::<Event>(stream);
        }
        for entry in &mut entries {
            if self.give(&entry?, listener)?.is_break() {
                break;
            }
        }
        Ok(entries.unconfirmed())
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
            let is_in = |stream: &String| entry.records_of::<Event>().flatten().any(|event| event.stream == *stream);
            if self.stream.as_ref().is_none_or(is_in) && self.give(&entry, listener)?.is_break() {
                break;
            }
        }
        Ok(())
    }

    fn range(&self) -> RangeInclusive<u64> {
        self.from..=self.to.unwrap_or(u64::MAX)
    }

    fn give(&self, entry: &Entry, listener: &mut dyn Listener<Entry>) -> Result<ControlFlow<()>> {
        let has_type = |name: &String| entry.records().any(|record| record.name() == name);
        if self.record_type.as_ref().is_none_or(has_type) {
            listener.take(entry)
        } else {
            Ok(ControlFlow::Continue(()))
        }
    }
}

pub fn unconfirmed_note(left_out: u64) -> String {
    format!("Left out: {} at the end; `sealbook recover` confirms them", count(left_out, "unconfirmed transaction"))
}
