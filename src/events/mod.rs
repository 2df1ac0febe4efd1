//! An event store, for programs that need a log and no types of their own.
//!
//! An [`Event`] is a JSON body in a named stream.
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
//!
//! A [`TaggedEvent`] also has a type and tags, which a [`Query`] finds it by, whatever its stream. To keep a rule that
//! spans streams, read what bears on it from an [`EventStore`], and commit with the [`Condition`] that nothing of that
//! kind has come since.
//!
//! ```
//! use sealbook::events::{Body, EventStore, Query, TaggedEvent};
//! use sealbook::{Options, Transaction};
//!
//! # let directory = tempfile::tempdir()?;
//! let ledger = Options::built_in().create(directory.path())?;
//! let store = EventStore::of_ledger(&ledger);
//!
//! let mut claims = store.read(Query::tagged(["name:ada"]).of_types(["NameTaken"]));
//! assert!(claims.next().is_none());
//!
//! let taken = TaggedEvent::new("user-1", Body::of(&"ada")?).of_type("NameTaken").tagged(["name:ada"]);
//! let transaction = Transaction::from(&taken).with(&claims.condition());
//! ledger.commit(transaction.clone())?;
//! assert_eq!(ledger.commit(transaction).unwrap_err().code().name(), "condition_failed");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod body;
pub(crate) mod codes;
#[cfg(feature = "ops")]
pub(crate) mod ops;
mod position;
mod query;
mod read;
mod records;
mod state;

pub use body::{Body, Content};
pub use position::Position;
pub use query::Query;
pub use read::{EventStore, FoundEvent, Reading, StoredEvent, Subscription, read};
#[cfg(feature = "ops")]
pub(crate) use read::{events_in, of_stream};
pub use records::{Condition, ConsumerPosition, Event, TaggedEvent};
pub(crate) use state::Events;
pub use state::Streams;
