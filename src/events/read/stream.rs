use super::found::events_in;
use crate::events::{Body, Event, TaggedEvent};
use crate::{Entries, Entry, Reader, Result};

/// An event that was read back.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct StoredEvent {
    /// The transaction that holds it.
    pub seq: u64,
    /// The version that it took its stream to. The first event's is 1.
    pub version: u64,
    /// The body, as it was given. One of bytes is a JSON string here, in base64.
    pub body: Body,
}

/// The events of one stream, in order. An [`EventStore`](super::EventStore) also gives their types and tags.
pub fn read(reader: &Reader, stream: &str) -> impl Iterator<Item = Result<StoredEvent>> {
    let bodies = of_stream(reader.entries(..), stream).flat_map(move |entry| {
        match entry.and_then(|entry| bodies_in(&entry, stream)) {
            Ok(bodies) => bodies.into_iter().map(Ok).collect(),
            Err(error) => vec![Err(error)],
        }
    });
    bodies.zip(1..).map(|(found, version)| found.map(|(seq, body)| StoredEvent { seq, version, body }))
}

/// Keeps only the transactions that add to a stream.
pub(crate) fn of_stream(entries: Entries, stream: &str) -> Entries {
    entries.about::<Event>(stream).or_about::<TaggedEvent>(stream)
}

/// The bodies that one transaction adds to a stream, each with the transaction's sequence number.
fn bodies_in(entry: &Entry, stream: &str) -> Result<Vec<(u64, Body)>> {
    let own = events_in(entry)?.into_iter().filter(|event| event.stream == stream);
    Ok(own.map(|event| (entry.seq(), event.body.into_json())).collect())
}
