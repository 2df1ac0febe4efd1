//! The tree behind [`Subjects`](super::Subjects). A few entries make a sorted leaf, and more are spread over
//! branches by the hashes of their keys. Its shape depends only on the keys that it holds.

use std::borrow::Borrow;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use twox_hash::XxHash64;
use wal_format::payload;

use super::apart::Apart;

const MOST_IN_LEAF: u64 = 128;
const BITS_A_LEVEL: u32 = 3;
const BRANCHES: usize = 1 << BITS_A_LEVEL;
/// Keys whose hashes agree this far share a leaf, however many they are.
const DEEPEST: u32 = u64::BITS / BITS_A_LEVEL;

#[derive(Serialize, Deserialize)]
#[serde(bound(
    serialize = "K: Serialize + DeserializeOwned, V: Serialize + DeserializeOwned",
    deserialize = "K: DeserializeOwned, V: DeserializeOwned"
))]
pub(super) struct Trie<K, V> {
    pub len: u64,
    node: Apart<Node<K, V>>,
}

#[derive(Serialize, Deserialize)]
#[serde(bound(
    serialize = "K: Serialize + DeserializeOwned, V: Serialize + DeserializeOwned",
    deserialize = "K: DeserializeOwned, V: DeserializeOwned"
))]
enum Node<K, V> {
    Leaf(Vec<(K, Slot<V>)>),
    Branch(Vec<Trie<K, V>>),
}

/// One value of a leaf.
#[derive(Serialize, Deserialize)]
#[serde(bound(serialize = "V: Serialize + DeserializeOwned", deserialize = "V: DeserializeOwned"))]
pub(super) enum Slot<V> {
    /// A value with nothing on the heap, such as a number.
    Small(V),
    /// It holds `None` only if it could not be loaded.
    Apart(Box<Apart<Option<V>>>),
}

impl<V: DeserializeOwned> Slot<V> {
    pub fn new(value: V) -> Self {
        if std::mem::needs_drop::<V>() { Self::Apart(Box::new(Apart::new(Some(value)))) } else { Self::Small(value) }
    }

    pub fn get(&self) -> Option<&V> {
        match self {
            Self::Small(value) => Some(value),
            Self::Apart(value) => Option::as_ref(value),
        }
    }

    pub fn get_mut(&mut self) -> Option<&mut V> {
        match self {
            Self::Small(value) => Some(value),
            Self::Apart(value) => Option::as_mut(value),
        }
    }

    pub fn peek<R>(&self, look: impl FnOnce(&V) -> R) -> Option<R> {
        match self {
            Self::Small(value) => Some(look(value)),
            Self::Apart(value) => value.peek(|value| value.as_ref().map(look)),
        }
    }

    pub fn into_value(self) -> Option<V> {
        match self {
            Self::Small(value) => Some(value),
            Self::Apart(mut value) => Option::take(&mut value),
        }
    }
}

impl<K, V> Default for Node<K, V> {
    fn default() -> Self {
        Self::Leaf(Vec::new())
    }
}

impl<K, V> Default for Trie<K, V> {
    fn default() -> Self {
        Self { len: 0, node: Apart::default() }
    }
}

/// The way down to a key: its hash, and how many levels of that are used up.
#[derive(Clone, Copy)]
pub(super) struct Route {
    hash: u64,
    depth: u32,
}

impl Route {
    fn to(key: &(impl Serialize + ?Sized), depth: u32) -> Self {
        let mut bytes = Vec::with_capacity(64);
        // A key that cannot be encoded still has a place, and its state then cannot be saved.
        let _ = payload::encode(key, &mut bytes);
        Self { hash: XxHash64::oneshot(0, &bytes), depth }
    }

    fn branch(self) -> usize {
        self.hash.unbounded_shr(self.depth * BITS_A_LEVEL) as usize % BRANCHES
    }

    fn deeper(self) -> Self {
        Self { depth: self.depth + 1, ..self }
    }
}

fn search<K: Borrow<Q>, Q: Ord + ?Sized, V>(entries: &[(K, V)], key: &Q) -> Result<usize, usize> {
    entries.binary_search_by(|(held, _)| held.borrow().cmp(key))
}

impl<K: Ord + Serialize + DeserializeOwned, V: DeserializeOwned> Trie<K, V> {
    /// From the top. A lone leaf needs no hash.
    pub fn route(&self, key: &(impl Serialize + ?Sized)) -> Route {
        if self.len > MOST_IN_LEAF { Route::to(key, 0) } else { Route { hash: 0, depth: 0 } }
    }

    pub fn get<Q: Ord + ?Sized>(&self, key: &Q, route: Route) -> Option<&Slot<V>>
    where
        K: Borrow<Q>,
    {
        match &*self.node {
            Node::Leaf(entries) => entries.get(search(entries, key).ok()?).map(|(_, slot)| slot),
            Node::Branch(below) => below.get(route.branch())?.get(key, route.deeper()),
        }
    }

    pub fn get_mut<Q: Ord + ?Sized>(&mut self, key: &Q, route: Route) -> Option<&mut Slot<V>>
    where
        K: Borrow<Q>,
    {
        match &mut *self.node {
            Node::Leaf(entries) => {
                let index = search(entries, key).ok()?;
                entries.get_mut(index).map(|(_, slot)| slot)
            }
            Node::Branch(below) => below.get_mut(route.branch())?.get_mut(key, route.deeper()),
        }
    }

    /// Returns the slot that the key had before.
    pub fn insert(&mut self, key: K, slot: Slot<V>, route: Route) -> Option<Slot<V>> {
        let node = &mut *self.node;
        let replaced = match node {
            Node::Branch(below) => below.get_mut(route.branch())?.insert(key, slot, route.deeper()),
            Node::Leaf(entries) => match search(entries, &key) {
                Ok(index) => entries.get_mut(index).map(|(_, held)| std::mem::replace(held, slot)),
                Err(index) => {
                    entries.insert(index, (key, slot));
                    if entries.len() as u64 > MOST_IN_LEAF {
                        *node = Self::holding(std::mem::take(entries), route.depth);
                    }
                    None
                }
            },
        };
        self.len += u64::from(replaced.is_none());
        replaced
    }

    /// The node for these entries, which are sorted.
    fn holding(entries: Vec<(K, Slot<V>)>, depth: u32) -> Node<K, V> {
        if entries.len() as u64 <= MOST_IN_LEAF || depth >= DEEPEST {
            return Node::Leaf(entries);
        }
        let mut shares: [Vec<_>; BRANCHES] = Default::default();
        for entry in entries {
            if let Some(share) = shares.get_mut(Route::to(&entry.0, depth).branch()) {
                share.push(entry);
            }
        }
        let below = |share: Vec<_>| Self { len: share.len() as u64, node: Apart::new(Self::holding(share, depth + 1)) };
        Node::Branch(shares.map(below).into())
    }

    pub fn remove<Q: Ord + ?Sized>(&mut self, key: &Q, route: Route) -> Option<Slot<V>>
    where
        K: Borrow<Q>,
    {
        let (_, removed) = match &mut *self.node {
            Node::Leaf(entries) => entries.remove(search(entries, key).ok()?),
            Node::Branch(below) => {
                let removed = below.get_mut(route.branch())?.remove(key, route.deeper())?;
                self.len = self.len.saturating_sub(1);
                self.join_if_few();
                return Some(removed);
            }
        };
        self.len = self.len.saturating_sub(1);
        Some(removed)
    }

    fn join_if_few(&mut self) {
        if self.len <= MOST_IN_LEAF {
            let mut entries = Vec::new();
            self.drain_into(&mut entries);
            entries.sort_unstable_by(|(one, _), (other, _)| one.cmp(other));
            *self.node = Node::Leaf(entries);
        }
    }

    fn drain_into(&mut self, all: &mut Vec<(K, Slot<V>)>) {
        match &mut *self.node {
            Node::Leaf(entries) => all.append(entries),
            Node::Branch(below) => below.iter_mut().for_each(|trie| trie.drain_into(all)),
        }
    }

    /// In no order. No page stays in memory for it.
    pub fn each_key(&self, take: &mut dyn FnMut(&K)) {
        self.node.peek(|node| match node {
            Node::Leaf(entries) => entries.iter().for_each(|(key, _)| take(key)),
            Node::Branch(below) => below.iter().for_each(|trie| trie.each_key(take)),
        });
    }

    /// Every entry, by key. It loads the keys, and no value that has a page of its own.
    pub fn sorted(&self) -> Vec<&(K, Slot<V>)> {
        let mut all = Vec::new();
        let mut unvisited = vec![self];
        while let Some(trie) = unvisited.pop() {
            match &*trie.node {
                Node::Leaf(entries) => all.extend(entries),
                Node::Branch(below) => unvisited.extend(below),
            }
        }
        all.sort_unstable_by(|(one, _), (other, _)| one.cmp(other));
        all
    }
}
