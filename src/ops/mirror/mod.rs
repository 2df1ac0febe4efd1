//! Pushing to a mirror, and restoring from one. Every build has these, so that one without the
//! feature `mirror` can say how to get it.

#[cfg_attr(feature = "mirror", path = "present.rs")]
#[cfg_attr(not(feature = "mirror"), path = "absent.rs")]
mod build;
mod requests;

pub(crate) use build::{MirrorAudit, audit};
pub(crate) use requests::{Push, Restore};
