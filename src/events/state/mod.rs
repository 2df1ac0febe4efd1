//! What follows from the events. Their bodies stay in the log.

mod checksum;
mod index;
mod postings;
mod reducer;
mod streams;

pub(super) use checksum::Checksum;
pub(super) use postings::Posting;
pub(crate) use reducer::Events;
pub use streams::Streams;
