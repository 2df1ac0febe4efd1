//! The files in `material/`, and what the ledger records of them. `write/material.rs` stores and erases them.

mod leftovers;
mod locks;
mod piece;
mod read;
mod recorded;

pub(super) use leftovers::{Loss, losing_their_record, tidy};
pub(super) use locks::FileLocks;
pub(super) use piece::{DRAFT, STORING, copy_and_describe};
pub use piece::{Material, Privacy};
pub(crate) use piece::{SALT_LEN, name_of};
pub use read::Contents;
pub(super) use read::{check_all, copy_all};
pub(super) use recorded::Recorded;
