//! What a program defines: records, reducers, capabilities and grammars, and which of them are in force.

pub(super) mod capability;
pub(super) mod catalog;
pub(super) mod declaration;
pub(super) mod declared;
pub(super) mod format_epoch;
pub(super) mod grammar;
pub(super) mod record;
pub(super) mod reducer;
pub(super) mod registry;
pub(super) mod topic;
pub(super) mod voucher;
