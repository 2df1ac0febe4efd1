//! What an experiment commits to before it has any results.

pub(super) mod claim;
pub(super) mod manifest;
pub(super) mod private_ids;
pub(super) mod terms;

use self::claim::Claim;
use self::manifest::Manifest;
use self::terms::Terms;

/// All three parts of it.
#[derive(Clone, Copy)]
pub(super) struct Commitment<'a> {
    pub manifest: &'a Manifest,
    pub claim: &'a Claim,
    pub terms: &'a Terms,
}
