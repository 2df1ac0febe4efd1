//! The functions that commit to a ledger.

pub(super) mod episode;
pub(super) mod world;
