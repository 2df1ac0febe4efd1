//! Reading a ledger from any process, with no lock and no write.

pub(super) mod entries;
pub(super) mod entry;
pub(super) mod follower;
pub(super) mod reader;
pub(super) mod replay;
pub(super) mod type_names;
