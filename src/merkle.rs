//! The hashing of RFC 6962, and the checks of its two kinds of proof.

use serde::{Deserialize, Serialize};
use sha2::{Digest as _, Sha256};

use crate::{Digest, parallel};

/// Fewer hashes than this are not worth a thread.
const WORTH_A_THREAD: usize = 4096;

pub(crate) fn leaf_hash(transaction: &Digest) -> Digest {
    Digest::from_bytes(Sha256::new().chain_update([0]).chain_update(transaction.as_bytes()).finalize().into())
}

pub(crate) fn node_hash(left: &Digest, right: &Digest) -> Digest {
    let hasher = Sha256::new().chain_update([1]).chain_update(left.as_bytes()).chain_update(right.as_bytes());
    Digest::from_bytes(hasher.finalize().into())
}

pub(crate) fn hash_all<T: Sync>(items: &[T], hash: impl Fn(&T) -> Digest + Sync) -> Vec<Digest> {
    parallel::map_chunks(items, WORTH_A_THREAD, |chunk| Vec::from_iter(chunk.iter().map(&hash))).concat()
}

/// The root of a tree with no leaves.
pub(crate) fn empty_root() -> Digest {
    Digest::from_bytes(Sha256::digest([]).into())
}

/// The root over full subtrees, given from the right.
pub(crate) fn fold(peaks: impl Iterator<Item = Digest>) -> Digest {
    peaks.reduce(|right, left| node_hash(&left, &right)).unwrap_or_else(empty_root)
}

/// The right edge of a tree: all that it takes to go on, in a hash for each level.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct Frontier {
    /// By level: the root of a full subtree, where the size has that bit.
    peaks: Vec<Option<Digest>>,
    unhashed: Vec<Digest>,
}

impl Frontier {
    pub fn push(&mut self, transaction: Digest) {
        self.unhashed.push(transaction);
        if self.unhashed.len() >= 16 * WORTH_A_THREAD {
            self.settle();
        }
    }

    pub fn size(&self) -> u64 {
        let peaks = self.peaks.iter().zip(0..62).filter(|(peak, _)| peak.is_some());
        peaks.map(|(_, level)| 1 << level).sum::<u64>() + self.unhashed.len() as u64
    }

    pub fn root(&mut self) -> Digest {
        self.settle();
        fold(self.peaks.iter().flatten().copied())
    }

    pub fn settle(&mut self) {
        let mut row = hash_all(&std::mem::take(&mut self.unhashed), leaf_hash);
        let mut level = 0;
        while !row.is_empty() {
            self.peaks.resize(self.peaks.len().max(level + 1), None);
            let Some(peak) = self.peaks.get_mut(level) else { return };
            row.splice(..0, peak.take());
            let (pairs, odd) = row.as_chunks();
            *peak = odd.first().copied();
            row = hash_all(pairs, |[left, right]| node_hash(left, right));
            level += 1;
        }
    }
}

/// Climbs from node `index` of a row whose last is `last`. Returns the root, and the root of the
/// tree that ends with that node.
fn climb(mut index: u64, mut last: u64, start: Digest, path: &[Digest]) -> Option<(Digest, Digest)> {
    let mut root = start;
    let mut left_part = start;
    for sibling in path {
        while index == last && index.is_multiple_of(2) && last > 0 {
            index /= 2;
            last /= 2;
        }
        if last == 0 {
            return None;
        } else if index % 2 == 1 {
            root = node_hash(sibling, &root);
            left_part = node_hash(sibling, &left_part);
        } else {
            root = node_hash(&root, sibling);
        }
        index /= 2;
        last /= 2;
    }
    (last == 0).then_some((root, left_part))
}

/// Whether `path` shows that leaf `index`, with this leaf hash, is in the tree of this size and root.
pub fn verify_inclusion(index: u64, leaf_hash: Digest, path: &[Digest], (size, root): (u64, Digest)) -> bool {
    index < size && climb(index, size - 1, leaf_hash, path).is_some_and(|(reached, _)| reached == root)
}

/// Whether `path` shows that the `new` tree extends the `old`, each given as its size and root.
/// RFC 6962 has no proof from the empty tree.
pub fn verify_consistency(old: (u64, Digest), path: &[Digest], new: (u64, Digest)) -> bool {
    let (old_size, old_root) = old;
    let (new_size, new_root) = new;
    if old_size == 0 || old_size >= new_size {
        return old_size > 0 && old == new && path.is_empty();
    }
    // The proof starts at the old tree's last full subtree, and omits it if that is the whole tree.
    let level = old_size.trailing_zeros();
    let first = if old_size.is_power_of_two() { Some((&old_root, path)) } else { path.split_first() };
    let Some((start, path)) = first else { return false };
    climb((old_size - 1) >> level, (new_size - 1) >> level, *start, path) == Some((new_root, old_root))
}
