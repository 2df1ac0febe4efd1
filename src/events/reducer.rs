use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use wal_format::Domain;

use super::Event;
use super::codes::WRONG_EXPECTED_VERSION;
use crate::domain::{limit, require};
use crate::{Capability, Context, Digest, Reducer, Refusal, Subjects};

const STREAM: Domain = Domain::new("sealbook stream");

/// The version and digest of every stream. The bodies stay in the log.
///
/// ```
/// use sealbook::events::{Body, Event, Streams};
///
/// # let directory = tempfile::tempdir()?;
/// let ledger = sealbook::Options::built_in().create(directory.path())?;
/// ledger.commit(&Event::new("runs", Body::of(&"started")?))?;
/// assert_eq!(ledger.read(|streams: &Streams| streams.version("runs"))?, 1);
/// assert_eq!(ledger.read(|streams: &Streams| streams.version("unused"))?, 0);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Streams(Subjects<String, Stream>);

#[derive(Debug, Default, Serialize, Deserialize)]
struct Stream {
    version: u64,
    digest: Digest,
}

impl Streams {
    /// How many events a stream holds. A stream that was never written to holds none.
    pub fn version(&self, stream: &str) -> u64 {
        self.0.get(stream).map_or(0, |stream| stream.version)
    }

    /// A digest of a stream's bodies, in order. It is the same in any ledger that has those bodies.
    pub fn digest(&self, stream: &str) -> Option<Digest> {
        self.0.get(stream).map(|stream| stream.digest)
    }

    /// The names of the streams, sorted.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.0.keys().map(String::as_str)
    }

    /// An event's expected version counts the events before it in the same transaction.
    fn check_expected_versions(&self, events: &[Event]) -> Result<(), Refusal> {
        let mut versions = BTreeMap::new();
        for Event { stream, expected_version, .. } in events {
            let version = versions.entry(stream).or_insert_with(|| self.version(stream));
            if let Some(expected) = expected_version {
                require!(
                    expected == version, WRONG_EXPECTED_VERSION, about stream,
                    "the stream {stream:?} is at version {version}, and the expected version is {expected}"
                );
            }
            *version += 1;
        }
        Ok(())
    }
}

impl Reducer for Streams {
    const NAME: &'static str = "events";
    type Record = Event;
    type Change = Vec<Event>;

    fn capabilities() -> Vec<Capability<Event>> {
        vec![Capability::version(1).record::<Event>()]
    }

    fn check(&self, events: Vec<Event>, _: &Context<'_>) -> Result<Vec<Event>, Refusal> {
        limit!(
            events.iter().all(|event| (1..=Event::LONGEST_STREAM).contains(&event.stream.len())),
            "the name of a stream is 1 to {} bytes",
            Event::LONGEST_STREAM
        );
        if events.iter().any(|event| event.expected_version.is_some()) {
            self.check_expected_versions(&events)?;
        }
        Ok(events)
    }

    fn apply(&mut self, events: Vec<Event>) {
        for Event { stream, body, .. } in events {
            self.0.update(stream, |stream| {
                stream.version += 1;
                stream.digest = STREAM.hash_parts(&[stream.digest.as_bytes(), body.as_str().as_bytes()]);
            });
        }
    }
}
