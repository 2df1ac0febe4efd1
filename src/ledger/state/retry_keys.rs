use std::collections::BTreeMap;

use serde::{Deserialize, Deserializer, Serialize, Serializer};
use wal_format::{Domain, Envelope};

const KEY: Domain = Domain::new("sealbook retry key");

/// 128 bits of the digest of an authority and its key. Two halves keep an entry at 24 bytes.
pub(in crate::ledger) type KeyId = (u64, u64);

/// The transaction that each retry key was first used for.
///
/// A B-tree takes about 40 bytes a key, and unlike a hash table never doubles all at once.
#[derive(Default)]
pub(in crate::ledger) struct RetryKeys(BTreeMap<KeyId, u64>);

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

/// A list, since the encoder would sort a map's entries again.
impl Serialize for RetryKeys {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        to.collect_seq(&self.0)
    }
}

impl<'de> Deserialize<'de> for RetryKeys {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        Ok(Self(Vec::<(KeyId, u64)>::deserialize(from)?.into_iter().collect()))
    }
}
