use std::time::SystemTime;

use serde::ser::SerializeMap;
use serde::{Serialize, Serializer};

use crate::events::{Content, Event, Position, TaggedEvent};
use crate::{Entry, Error, Record, Result, wal};

/// An event that a query found. It serialises to the JSON that `sealbook events --json` prints.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct FoundEvent {
    /// Its place in the order of all events.
    pub position: Position,
    /// What the writer's clock said.
    pub time: SystemTime,
    /// The name that it was written under.
    pub authority: String,
    /// Its stream.
    pub stream: String,
    /// Its type, if it has one.
    pub event_type: Option<String>,
    /// Its tags, as they were given.
    pub tags: Vec<String>,
    /// Its body, as it was given.
    pub body: Content,
}

impl FoundEvent {
    pub(super) fn new(event: TaggedEvent, position: Position, time: SystemTime, authority: &str) -> Self {
        let TaggedEvent { stream, body, event_type, tags, .. } = event;
        Self { position, time, authority: authority.into(), stream, event_type, tags, body }
    }
}

/// A transaction's events of either version, in order.
pub(crate) fn events_in(entry: &Entry) -> Result<Vec<FoundEvent>> {
    let mut found = Vec::new();
    for (number, record) in (1..).zip(entry.records().filter(|record| record.kind() == Event::KIND)) {
        let plain = record.decode::<Event>()?.map(TaggedEvent::from);
        let Some(event) = plain.or(record.decode()?) else {
            let (seq, version) = (entry.seq(), record.version());
            let message =
                format_args!("transaction {seq} has an event of version {version}; use a program that knows it");
            return Err(Error::NeedsUpgrade(wal::finding(entry.stored().place, message)));
        };
        found.push(FoundEvent::new(event, Position::new(entry.seq(), number), entry.time(), entry.authority()));
    }
    Ok(found)
}

impl Serialize for FoundEvent {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        let mut object = to.serialize_map(None)?;
        object.serialize_entry("position", &self.position)?;
        object.serialize_entry("seq", &self.position.seq())?;
        object.serialize_entry("time", &jiff::Timestamp::try_from(self.time).ok().map(|time| format!("{time:.6}")))?;
        object.serialize_entry("authority", &self.authority)?;
        object.serialize_entry("stream", &self.stream)?;
        object.serialize_entry("event_type", &self.event_type)?;
        object.serialize_entry("tags", &self.tags)?;
        self.body.add_to_json(&mut object)?;
        object.end()
    }
}
