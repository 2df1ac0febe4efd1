//! The handle that writes, and the path of a commit.

pub(super) mod access;
pub(super) mod commit;
pub(super) mod grants;
pub(super) mod handle;
pub(super) mod json;
pub(super) mod new_history;
pub(super) mod open;
pub(super) mod rollout;
pub(super) mod ticket;
pub(super) mod transaction;
