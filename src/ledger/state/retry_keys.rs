use serde::{Deserialize, Serialize};
use wal_format::{Domain, Envelope};

use crate::ledger::Subjects;

const KEY: Domain = Domain::new("sealbook retry key");

/// 128 bits of the digest of an authority and its key. Two halves need less alignment than one number.
pub(in crate::ledger) type KeyId = (u64, u64);

/// The transaction that each retry key was first used for.
#[derive(Default, Serialize, Deserialize)]
pub(in crate::ledger) struct RetryKeys(Subjects<KeyId, u64>);

impl RetryKeys {
    pub fn id_of(envelope: &Envelope<'_>) -> Option<KeyId> {
        let key = envelope.key?.as_bytes();
        let authority = envelope.authority.as_bytes();
        let digest = KEY.hash_parts(&[&[authority.len() as u8], authority, key]);
        let [high, low, ..] = digest.as_bytes().as_chunks().0 else { return None };
        Some((u64::from_le_bytes(*high), u64::from_le_bytes(*low)))
    }

    pub fn first_use(&self, id: KeyId) -> Option<u64> {
        self.0.get(&id).copied()
    }

    pub fn insert(&mut self, id: KeyId, seq: u64) {
        self.0.insert(id, seq);
    }
}
