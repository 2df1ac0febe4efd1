//! Binding authorities to keys. Where the ledger has a root key, open it as
//! [`Authority::root`](crate::Authority::root).

use super::{Ledger, Receipt};
use crate::Result;
use crate::ledger::VerifierKey;
use crate::ledger::schema::registry::records::{AuthorityGranted, AuthorityRevoked, AuthorityRotated};

impl Ledger {
    /// Binds an authority to a key, which must sign all that is written under its name from now on.
    /// If the ledger has a root key, the handle's authority must be [the root](crate::Authority::root).
    ///
    /// # Errors
    /// [`Error::Refused`](crate::Error::Refused) if it has a key, and those of [`commit`](Self::commit).
    pub fn grant(&self, authority: &str, key: &VerifierKey) -> Result<Receipt> {
        self.commit_own(&AuthorityGranted { name: authority.into(), key: key.clone() })
    }

    /// Replaces an authority's key. What the old one signed stays valid.
    ///
    /// # Errors
    /// [`Error::Refused`](crate::Error::Refused) if it has no key, and those of [`commit`](Self::commit).
    pub fn rotate(&self, authority: &str, key: &VerifierKey) -> Result<Receipt> {
        self.commit_own(&AuthorityRotated { name: authority.into(), key: key.clone() })
    }

    /// Bars all writing under an authority's name, until it is granted a key again.
    ///
    /// # Errors
    /// As for [`rotate`](Self::rotate).
    pub fn revoke(&self, authority: &str) -> Result<Receipt> {
        self.commit_own(&AuthorityRevoked { name: authority.into() })
    }
}
