//! The Merkle tree's inner nodes, in the order in which they became complete.
//!
//! No voucher covers them, since hashing on the commit path would slow it. A proof that is made from them is checked
//! against its checkpoint and the log, which a wrong node cannot pass.

use serde::{Deserialize, Serialize};
use wal_format::{Digest, Tip};

use super::file::{FRONT, create_draft, pack_front, publish_draft, unpack_front};
use super::marks::mark_before;
use crate::Result;
use crate::merkle::{leaf_hash, node_hash};
use crate::storage::{Access, OpenFile};
use crate::wal::{Files, Scan};

const NAME: &str = "cache/tree";
const NODE_BYTES: u64 = 32;
/// Nodes are written once there are this many bytes of them.
const MOST_UNWRITTEN: usize = 1 << 20;

/// The right edge of the tree: all that it takes to go on.
#[derive(Default, Serialize, Deserialize)]
struct Edge {
    /// How many transactions the tree is of.
    size: u64,
    /// The digest of the last, which ties the tree to the log.
    last: Digest,
    /// The roots of the full subtrees, the largest first.
    peaks: Vec<Digest>,
}

/// The stored nodes. They may be forged.
pub(crate) struct StoredTree {
    file: OpenFile,
    edge: Edge,
}

impl StoredTree {
    /// Nodes below this height are not stored. They are quick to work out from 16 transactions.
    pub const LOWEST_LEVEL: u32 = 4;

    pub fn open(files: &Files) -> Option<Self> {
        Self::open_for(files, Access::Read)
    }

    fn open_for(files: &Files, access: Access) -> Option<Self> {
        let file = files.dir.open(NAME, access).ok()?;
        let edge: Edge = unpack_front(files, NAME, &file)?;
        let is_whole = edge.peaks.len() == edge.size.count_ones() as usize && file.len().ok()? >= end_of(edge.size);
        is_whole.then_some(Self { file, edge })
    }

    /// How many transactions lie under the stored nodes.
    pub fn covered(&self) -> u64 {
        self.edge.size >> Self::LOWEST_LEVEL << Self::LOWEST_LEVEL
    }

    /// The root of the full subtree number `index` of this height, if it is stored.
    pub fn node(&self, level: u32, index: u64) -> Option<Digest> {
        let end = index.checked_add(1)?.checked_mul(1u64.checked_shl(level)?).filter(|&end| end <= self.covered())?;
        let above_lowest = level.checked_sub(Self::LOWEST_LEVEL)?;
        let bytes = self.file.read(end_of(end - 1) + u64::from(above_lowest) * NODE_BYTES, NODE_BYTES as usize).ok()?;
        Some(Digest::from_bytes(bytes.try_into().ok()?))
    }
}

/// How long the file is for a tree of this size.
fn end_of(size: u64) -> u64 {
    let lowest = size >> StoredTree::LOWEST_LEVEL;
    (2 * lowest - u64::from(lowest.count_ones())).saturating_mul(NODE_BYTES).saturating_add(FRONT as u64)
}

/// The digests of a writer's own transactions, which spare it reading them back.
#[derive(Default)]
pub(super) struct Recent {
    pub first: u64,
    pub digests: Vec<Digest>,
}

impl Recent {
    /// Adds the transaction that took the chain to `tip`.
    #[inline]
    pub fn add(&mut self, tip: Tip) {
        if self.digests.is_empty() {
            self.first = tip.next_seq - 1;
        }
        self.digests.push(tip.digest);
    }
}

/// Adds the transactions up to the end of `recent`, which are all durable.
pub(super) fn extend(files: &Files, recent: &Recent) -> Result<()> {
    let is_of_this_log = |tree: &StoredTree| {
        let (size, mut found) = (tree.edge.size, None);
        let read = each_digest(files, size.saturating_sub(1), size.min(recent.first), |digest| {
            found = Some(digest);
            Ok(())
        });
        read.is_ok() && found == Some(tree.edge.last)
    };
    let (tree, is_draft) = match StoredTree::open_for(files, Access::Write).filter(is_of_this_log) {
        Some(tree) => (tree, false),
        None => (StoredTree { file: create_draft(files, NAME)?, edge: Edge::default() }, true),
    };
    let mut growing = Growing { offset: end_of(tree.edge.size), unwritten: Vec::new(), tree };
    each_digest(files, growing.tree.edge.size, recent.first, |digest| growing.add(digest))?;
    if growing.tree.edge.size == recent.first {
        recent.digests.iter().try_for_each(|digest| growing.add(*digest))?;
    }
    growing.write()?;
    growing.tree.file.write(0, &pack_front(files, NAME, &growing.tree.edge)?)?;
    if is_draft { publish_draft(files, NAME) } else { Ok(()) }
}

/// Reads the digests of the transactions `from..until`, as far as the log has them.
fn each_digest(files: &Files, from: u64, until: u64, mut take: impl FnMut(Digest) -> Result<()>) -> Result<()> {
    if from >= until {
        return Ok(());
    }
    let mut scan = Scan::from_seq(files, from, |segment| mark_before(files, segment, from))?;
    while scan.cursor().tip.next_seq < until
        && let Some(batch) = scan.next()?
    {
        let wanted = batch.transactions().filter(|stored| (from..until).contains(&stored.before.next_seq));
        wanted.map(|stored| stored.digest).try_for_each(&mut take)?;
    }
    Ok(())
}

struct Growing {
    tree: StoredTree,
    /// Where `unwritten` goes.
    offset: u64,
    unwritten: Vec<u8>,
}

impl Growing {
    fn add(&mut self, transaction: Digest) -> Result<()> {
        let edge = &mut self.tree.edge;
        let mut node = leaf_hash(&transaction);
        for level in 1..=edge.size.trailing_ones() {
            node = node_hash(&edge.peaks.pop().unwrap_or_default(), &node);
            if level >= StoredTree::LOWEST_LEVEL {
                self.unwritten.extend(node.as_bytes());
            }
        }
        edge.peaks.push(node);
        edge.size += 1;
        edge.last = transaction;
        if self.unwritten.len() >= MOST_UNWRITTEN { self.write() } else { Ok(()) }
    }

    fn write(&mut self) -> Result<()> {
        self.tree.file.write(self.offset, &self.unwritten)?;
        self.offset += self.unwritten.len() as u64;
        self.unwritten.clear();
        Ok(())
    }
}
