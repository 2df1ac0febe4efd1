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

/// The path of the cache's file with this name, if it is of a kind that is of use on another machine.
#[cfg(any(feature = "server", feature = "mirror"))]
pub(crate) fn shared_cache_file(name: &str) -> Option<String> {
    let is_shared = match name.split_once('.') {
        None => name == "tree",
        Some((stem, "marks")) => stem.parse::<u64>().is_ok(),
        Some((stem, "snapshot")) => stem.len() == 16 && u64::from_str_radix(stem, 16).is_ok(),
        Some(_) => false,
    };
    is_shared.then(|| format!("{}/{name}", crate::wal::CACHE))
}
