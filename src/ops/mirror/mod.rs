//! Pushing to a mirror, restoring from one, and moving a ledger to a bucket. Every build has these, so that one without the
//! feature `mirror` can say how to get it.

#[cfg_attr(feature = "mirror", path = "present.rs")]
#[cfg_attr(not(feature = "mirror"), path = "absent.rs")]
mod build;
mod requests;

pub(crate) use build::{MirrorAudit, audit, check_no_gap, named_by};
pub(crate) use requests::{Move, Push, Restore};
