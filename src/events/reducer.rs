use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use wal_format::Domain;

use super::Event;
use crate::{Capability, Context, Digest, Reducer, Refusal};

const STREAM: Domain = Domain::new("sealbook stream");

/// The version and digest of every stream. The bodies stay in the log.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Streams(BTreeMap<String, Stream>);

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
}

impl Reducer for Streams {
    const NAME: &'static str = "events";
    type Record = Event;
    type Change = Vec<Event>;

    fn capabilities() -> Vec<Capability<Event>> {
        vec![Capability::version(1).record::<Event>()]
    }

    fn check(&self, events: Vec<Event>, _: &Context<'_>) -> Result<Vec<Event>, Refusal> {
        if events.iter().any(|event| !(1..=Event::LONGEST_STREAM).contains(&event.stream.len())) {
            return Err(Refusal::malformed(format!("the name of a stream is 1 to {} bytes", Event::LONGEST_STREAM)));
        }
        if events.iter().any(|event| event.expected_version.is_some()) {
            let mut versions = BTreeMap::new();
            for Event { stream, expected_version, .. } in &events {
                let version = versions.entry(stream).or_insert_with(|| self.version(stream));
                if let Some(expected) = expected_version.filter(|expected| expected != version) {
                    return Err(format!(
                        "the stream {stream:?} is at version {version}, and the expected version is {expected}"
                    )
                    .into());
                }
                *version += 1;
            }
        }
        Ok(events)
    }

    fn apply(&mut self, events: Vec<Event>) {
        for Event { stream, body, .. } in events {
            let stream = self.0.entry(stream).or_default();
            stream.version += 1;
            stream.digest = STREAM.hash_parts(&[stream.digest.as_bytes(), body.as_str().as_bytes()]);
        }
    }
}
