//! The transaction that each retry key was first used for.
//!
//! Keys are spread at random, so in one map each new key would change another page. Here only a small map of recent
//! keys changes. Once it is full it joins the older ones, whose pages are never written again. A filter in front of
//! each spares most lookups from loading it.

mod filter;

use serde::{Deserialize, Serialize};
use wal_format::{Domain, Envelope};

use self::filter::Filter;
pub(in crate::ledger) use self::filter::KeyId;
use crate::ledger::{Apart, Subjects};

const KEY: Domain = Domain::new("sealbook retry key");

const MOST_RECENT: u64 = 1 << 14;
/// So many groups of one size become one, so that a lookup asks few filters.
const JOINED_AT_ONCE: usize = 8;
/// Joining reads all the keys, while commits wait.
const LARGEST_GROUP: u64 = 1 << 23;

/// A key that no transaction has used.
pub(in crate::ledger) struct NewKey(KeyId);

/// The transaction that has used a key.
pub(in crate::ledger) struct FirstUse(pub u64);

#[derive(Default, Serialize, Deserialize)]
pub(in crate::ledger) struct RetryKeys {
    recent: Subjects<KeyId, u64>,
    /// The oldest and largest first.
    older: Apart<Vec<Group>>,
}

#[derive(Serialize, Deserialize)]
struct Group {
    keys: u64,
    filter: Filter,
    members: Apart<Members>,
}

#[derive(Serialize, Deserialize)]
enum Members {
    Keys(Subjects<KeyId, u64>),
    Groups(Vec<Group>),
}

impl RetryKeys {
    pub fn id_of(envelope: &Envelope<'_>) -> Option<KeyId> {
        let key = envelope.key?.as_bytes();
        let authority = envelope.authority.as_bytes();
        let digest = KEY.hash_parts(&[&[authority.len() as u8], authority, key]);
        let [high, low, ..] = digest.as_bytes().as_chunks().0 else { return None };
        Some((u64::from_le_bytes(*high), u64::from_le_bytes(*low)))
    }

    pub fn look_up(&self, id: KeyId) -> Result<NewKey, FirstUse> {
        match self.recent.get(&id).copied().or_else(|| find_in(&self.older, id)) {
            Some(seq) => Err(FirstUse(seq)),
            None => Ok(NewKey(id)),
        }
    }

    pub fn insert(&mut self, NewKey(id): NewKey, seq: u64) {
        self.recent.insert(id, seq);
        if self.recent.len() < MOST_RECENT {
            return;
        }
        let mut group = Group::of(MOST_RECENT, Members::Keys(std::mem::take(&mut self.recent)));
        loop {
            let keys = group.keys;
            let larger = self.older.partition_point(|older| older.keys > keys);
            self.older.push(group);
            if self.older.len() - larger < JOINED_AT_ONCE || keys >= LARGEST_GROUP {
                return;
            }
            group = Group::of(keys * JOINED_AT_ONCE as u64, Members::Groups(self.older.split_off(larger)));
        }
    }
}

fn find_in(groups: &[Group], id: KeyId) -> Option<u64> {
    groups.iter().filter(|group| group.filter.may_hold(id)).find_map(|group| match &*group.members {
        Members::Keys(keys) => keys.get(&id).copied(),
        Members::Groups(groups) => find_in(groups, id),
    })
}

impl Group {
    fn of(keys: u64, members: Members) -> Self {
        let filter = Filter::for_keys(keys, |add| members.each_key(add));
        Self { keys, filter, members: Apart::new(members) }
    }
}

impl Members {
    /// No page stays in memory for it.
    fn each_key(&self, take: &mut dyn FnMut(KeyId)) {
        match self {
            Self::Keys(keys) => keys.each_key(&mut |id| take(*id)),
            Self::Groups(groups) => groups.iter().for_each(|group| group.members.peek(|below| below.each_key(take))),
        }
    }
}

impl Default for Members {
    fn default() -> Self {
        Self::Groups(Vec::new())
    }
}
