//! Adding to a ledger: each function here builds transactions, and the reducer decides on them.

mod carried;
pub(super) mod close;
pub(super) mod commit;
pub(super) mod import;
mod intake;
pub(super) mod open;
mod parts;
pub(super) mod recorder;

#[cfg(feature = "import")]
pub(super) use carried::IDENTITY_GROUP;
