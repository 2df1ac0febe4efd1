use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use wal_format::Domain;

use crate::domain::{limit, require};
use crate::events::codes::WRONG_EXPECTED_VERSION;
use crate::events::{Content, Event};
use crate::{Capability, Context, Digest, Reducer, Refusal, Subjects};

const STREAM: Domain = Domain::new("sealbook stream");
const STREAM_OF_BYTES: Domain = Domain::new("sealbook stream bytes");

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

    /// Takes the stream and the expected version of each event of a transaction.
    pub(super) fn check_additions<'a>(
        &self,
        additions: impl Iterator<Item = (&'a str, Option<u64>)> + Clone,
    ) -> Result<(), Refusal> {
        limit!(
            additions.clone().all(|(stream, _)| (1..=Event::LONGEST_STREAM).contains(&stream.len())),
            "the name of a stream is 1 to {} bytes",
            Event::LONGEST_STREAM
        );
        if additions.clone().all(|(_, expected)| expected.is_none()) {
            return Ok(());
        }
        // An expected version counts the events before it in the same transaction.
        let mut versions = BTreeMap::new();
        for (stream, expected_version) in additions {
            let version = versions.entry(stream).or_insert_with(|| self.version(stream));
            if let Some(expected) = expected_version {
                require!(
                    expected == *version, WRONG_EXPECTED_VERSION, about stream,
                    "the stream {stream:?} is at version {version}, and the expected version is {expected}"
                );
            }
            *version += 1;
        }
        Ok(())
    }

    pub(super) fn add(&mut self, stream: String, body: &Content) {
        let domain = match body {
            Content::Json(_) => &STREAM,
            Content::Bytes(_) => &STREAM_OF_BYTES,
        };
        self.0.update(stream, |stream| {
            stream.version += 1;
            stream.digest = domain.hash_parts(&[stream.digest.as_bytes(), body.as_bytes()]);
        });
    }
}

/// The rules of `events/1`. A ledger's reducer for every version holds one of these.
impl Reducer for Streams {
    const NAME: &'static str = "events";
    type Record = Event;
    type Change = Vec<Event>;

    fn capabilities() -> Vec<Capability<Event>> {
        vec![Capability::version(1).record::<Event>()]
    }

    fn check(&self, events: Vec<Event>, _: &Context<'_>) -> Result<Vec<Event>, Refusal> {
        self.check_additions(events.iter().map(|event| (event.stream.as_str(), event.expected_version)))?;
        Ok(events)
    }

    fn apply(&mut self, events: Vec<Event>) {
        for Event { stream, body, .. } in events {
            self.add(stream, &body.into());
        }
    }
}
