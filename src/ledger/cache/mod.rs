//! Snapshots and indexes. They only save time: each is checked before use, anything wrong with one
//! means that it is not used, and none is synced.

mod file;
mod index;
mod renewal;
mod snapshot;

pub(super) use file::clear;
#[cfg(feature = "mirror")]
pub(super) use file::{load_value, save_value};
pub(super) use index::{TopicSearch, mark_before};
pub(super) use renewal::Renewal;
pub(super) use snapshot::{Audit, Resumed, resume};
