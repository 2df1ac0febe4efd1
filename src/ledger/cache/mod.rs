//! The files in `cache/`. They only save time: each is checked before use, anything wrong with one means that it
//! is not used, and none is synced.
//!
//! | File | Is | Is checked against |
//! |---|---|---|
//! | `snapshot.rs` | The state, with its indexes of topics and retry keys | A voucher in the log, in `trust.rs` |
//! | `marks.rs` | Where a segment's transactions lie | The frame that a mark leads to |
//! | `tree.rs` | The Merkle tree's inner nodes | The checkpoint that a proof is for |
//!
//! `renewal.rs` decides when a writer saves them, and `recomputation.rs` is how an audit checks the vouchers.

mod file;
mod marks;
mod recomputation;
mod renewal;
mod snapshot;
mod topic_search;
mod tree;
mod trust;

pub(super) use file::clear;
#[cfg(feature = "mirror")]
pub(super) use file::{load_value, save_value};
pub(super) use marks::{mark_before, marked_spots};
pub use recomputation::VoucherCounts;
pub(super) use recomputation::{Recomputation, SnapshotCheck};
pub(super) use renewal::Renewal;
pub(super) use snapshot::Cache;
pub(super) use topic_search::TopicSearch;
pub(crate) use tree::StoredTree;
pub(super) use trust::Resumed;
