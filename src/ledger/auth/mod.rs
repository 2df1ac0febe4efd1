//! Who may write: authorities, their keys, and the checking of their signatures.

pub(super) mod authority;
pub(super) mod keys;
pub(super) mod signatures;
