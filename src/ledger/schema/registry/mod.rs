//! The ledger's own reducer. It is in force in every ledger, and goes through the same admission
//! as any other.

pub(in crate::ledger) mod records;
mod reducer;
mod rules;

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use wal_format::{Digest, LedgerId};

pub(in crate::ledger) use self::rules::{SMALLEST_SEGMENT, check_role};
use crate::Refusal;
use crate::ledger::codes;

use crate::ledger::schema::declaration::Declaration;
use crate::ledger::{CapabilityId, Subjects, VerifierKey};

#[derive(Default, Serialize, Deserialize)]
pub(in crate::ledger) struct Registry {
    pub ledger: LedgerId,
    /// The origin of each history, oldest first.
    pub origins: Vec<String>,
    pub segment_size: u64,
    /// The root key of transaction 0, which vouches for any later one.
    pub first_root_key: Option<VerifierKey>,
    pub writer_epoch: u64,
    /// Every capability that was ever in force, with the transaction that enabled it.
    pub enabled: Vec<(u64, Declaration)>,
    pub readers: BTreeMap<String, Vec<CapabilityId>>,
    /// The key of each bound authority. `None` once it is revoked.
    pub authorities: BTreeMap<String, Option<VerifierKey>>,
    pub material: Subjects<Digest, MaterialEntry>,
    pub retained_material: DigestSum,
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct MaterialEntry {
    pub bytes: u64,
    pub roles: Vec<String>,
    pub private: bool,
    pub forgotten: bool,
}

/// Tells whether two sets of digests are the same, without the sets.
#[derive(Default, PartialEq, Serialize, Deserialize)]
pub(in crate::ledger) struct DigestSum([u8; 32]);

impl DigestSum {
    /// Adds a digest to the set, or takes it out again.
    pub fn toggle(&mut self, digest: Digest) {
        for (sum, byte) in self.0.iter_mut().zip(digest.as_bytes()) {
            *sum ^= byte;
        }
    }
}

impl Registry {
    /// The newest version of each capability.
    pub fn in_force(&self) -> impl Iterator<Item = &Declaration> {
        let all = || self.enabled.iter().map(|(_, declared)| declared);
        let is_superseded =
            move |id: &CapabilityId| all().any(|other| other.id.name == id.name && other.id.version > id.version);
        all().filter(move |declared| !is_superseded(&declared.id))
    }

    pub fn origin(&self) -> &str {
        self.origins.last().map_or("", String::as_str)
    }

    /// The key that must sign for `authority`, if there is one.
    pub fn key_of(&self, authority: &str) -> Result<Option<&VerifierKey>, Refusal> {
        match self.authorities.get(authority) {
            Some(None) => Err(codes::AUTHORITY_REVOKED
                .refusal(format!("the authority {authority:?} is revoked"))
                .about(authority)),
            bound => Ok(bound.and_then(Option::as_ref)),
        }
    }
}
