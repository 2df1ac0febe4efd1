//! Named streams of JSON bodies, for programs that need a log and no types of their own.
//!
//! ```
//! use sealbook::Options;
//! use sealbook::events::{self, Event, Streams};
//!
//! # let directory = tempfile::tempdir()?;
//! let ledger = Options::built_in().create(directory.path())?;
//! ledger.commit(&Event::new("runs", r#"{"loss": 0.50}"#.parse()?).expecting(0))?;
//! assert!(ledger.commit(&Event::new("runs", "1".parse()?).expecting(0)).is_err());
//!
//! assert_eq!(ledger.read(|streams: &Streams| streams.version("runs"))?, 1);
//! for event in events::read(ledger.reader(), "runs") {
//!     assert_eq!(event?.body.as_str(), r#"{"loss": 0.50}"#);
//! }
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod body;
pub(crate) mod codes;
mod records;
mod reducer;

pub use body::Body;
pub use records::Event;
pub use reducer::Streams;

use crate::{Entry, Reader, Result};

/// An event that was read back.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct StoredEvent {
    /// The transaction that holds it.
    pub seq: u64,
    /// The version that it took its stream to. The first event's is 1.
    pub version: u64,
    /// The body, as it was given.
    pub body: Body,
}

/// The events of one stream, in order.
pub fn read(reader: &Reader, stream: &str) -> impl Iterator<Item = Result<StoredEvent>> {
    let entries = reader.entries(..).about::<Event>(stream);
    let bodies = entries.flat_map(move |entry| match entry {
        Ok(entry) => bodies_in(&entry, stream),
        Err(error) => vec![Err(error)],
    });
    bodies.zip(1..).map(|(found, version)| found.map(|(seq, body)| StoredEvent { seq, version, body }))
}

/// The bodies that one transaction adds to a stream, each with the transaction's sequence number.
fn bodies_in(entry: &Entry, stream: &str) -> Vec<Result<(u64, Body)>> {
    let mut bodies = Vec::new();
    for event in entry.records_of::<Event>() {
        match event {
            Ok(event) if event.stream == stream => bodies.push(Ok((entry.seq(), event.body))),
            Ok(_) => {}
            Err(error) => bodies.push(Err(error)),
        }
    }
    bodies
}
