//! The few nodes of the tree that some proofs need, mostly from the cache.

use std::collections::BTreeMap;

use crate::ledger::StoredTree;
use crate::merkle::{leaf_hash, node_hash};
use crate::{Digest, Reader};

/// Enough of a tree for the paths from some leaves. The digests are the log's, and the nodes may be forged.
#[derive(Debug)]
pub(super) struct Excerpt {
    pub size: u64,
    pub digests: BTreeMap<u64, Digest>,
    /// The roots of full subtrees, by height and number.
    pub nodes: BTreeMap<(u32, u64), Digest>,
}

impl Excerpt {
    /// For these leaves, in trees of up to `size`. `None` if there is no cache, or the log is not that long.
    pub fn of(reader: &Reader, size: u64, leaves: &[u64]) -> Option<Self> {
        let stored = reader.stored_tree()?;
        let mut excerpt = Self { size, digests: BTreeMap::new(), nodes: BTreeMap::new() };
        let block = 1 << StoredTree::LOWEST_LEVEL;
        let blocks =
            leaves.iter().map(|leaf| leaf / block * block).map(|start| start..size.min(start.saturating_add(block)));
        for wanted in std::iter::once(stored.covered()..size).chain(blocks) {
            if !wanted.is_empty() && !excerpt.digests.contains_key(&wanted.start) {
                for entry in reader.confirmed_only().entries(wanted) {
                    let entry = entry.ok()?;
                    excerpt.digests.insert(entry.seq(), entry.digest());
                }
            }
        }
        excerpt.digests.get(&size.checked_sub(1)?)?;
        for (leaf, level) in leaves.iter().flat_map(|leaf| (0..=size.ilog2()).map(move |level| (leaf, level))) {
            for index in [leaf >> level, (leaf >> level) ^ 1].into_iter().filter(|&index| index < size >> level) {
                let node = excerpt.node(&stored, level, index)?;
                excerpt.nodes.insert((level, index), node);
            }
        }
        Some(excerpt)
    }

    fn node(&self, stored: &StoredTree, level: u32, index: u64) -> Option<Digest> {
        if let Some(known) = self.nodes.get(&(level, index)).copied().or_else(|| stored.node(level, index)) {
            return Some(known);
        }
        let Some(below) = level.checked_sub(1) else { return self.digests.get(&index).map(leaf_hash) };
        Some(node_hash(&self.node(stored, below, 2 * index)?, &self.node(stored, below, 2 * index + 1)?))
    }
}
