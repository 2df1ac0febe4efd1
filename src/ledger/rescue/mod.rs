//! Verifying, repairing, backing up and restoring a ledger.

pub(super) mod backup;
pub(super) mod repair;
#[cfg(feature = "mirror")]
pub(super) mod restore;
pub(super) mod verify;
