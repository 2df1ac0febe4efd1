use std::ops::Range;

use super::codes;
use super::excerpt::Excerpt;
use super::{Checkpoint, ConsistencyProof, InclusionProof};
use crate::merkle::{fold, hash_all, leaf_hash, node_hash};
use crate::{Digest, Reader, Result};

/// A ledger's Merkle tree, for making proofs. It takes 96 bytes of memory a transaction.
///
/// ```
/// use sealbook::events::{Body, Event};
/// use sealbook::proof::{self, Tree};
/// use sealbook::{Options, SigningKey};
///
/// # let directory = tempfile::tempdir()?;
/// let ledger = Options::built_in().create(directory.path())?;
/// let receipt = ledger.commit(&Event::new("runs", Body::of(&"started")?))?;
/// let key = SigningKey::generate("example.com/evals")?;
/// let checkpoint = proof::checkpoint(ledger.reader(), &key, None)?;
///
/// let proof = Tree::of(ledger.reader())?.prove(receipt.seq, &checkpoint)?;
/// let (digest, _signers) = proof.check(&[key.verifier().clone()])?; // needs no ledger
/// assert_eq!(digest, receipt.digest);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug)]
pub struct Tree {
    reader: Reader,
    digests: Vec<Digest>,
    /// The roots of the full subtrees of each height, from the leaf hashes up.
    levels: Vec<Vec<Digest>>,
    /// Takes the place of those two in a tree that is only for some proofs.
    excerpt: Option<Excerpt>,
}

impl Tree {
    /// Hashes the confirmed transactions from their stored bytes, on all cores.
    ///
    /// # Errors
    /// If the log cannot be read, or is damaged.
    pub fn of(reader: &Reader) -> Result<Self> {
        let mut tree = Self { reader: reader.clone(), digests: Vec::new(), levels: Vec::new(), excerpt: None };
        tree.refresh().map(|()| tree)
    }

    /// A tree that can prove these transactions under these checkpoints, and each checkpoint under a later one.
    /// It comes from the cache if every such proof then holds, and otherwise from the whole log.
    pub(crate) fn for_proving(reader: &Reader, seqs: &[u64], checkpoints: &[&Checkpoint]) -> Result<Self> {
        let size = checkpoints.iter().map(|checkpoint| checkpoint.size()).max().unwrap_or_default();
        // The last digest commits to all before it, so its proof shows that a checkpoint is of this log.
        let lasts = checkpoints.iter().filter_map(|checkpoint| checkpoint.size().checked_sub(1));
        let leaves = Vec::from_iter(lasts.chain(seqs.iter().copied()).filter(|&seq| seq < size));
        let excerpt = Excerpt::of(reader, size, &leaves);
        let tree = Self { reader: reader.confirmed_only(), digests: Vec::new(), levels: Vec::new(), excerpt };
        let holds_under = |checkpoint: &&Checkpoint| {
            let is_proved = |&seq| tree.prove(seq, checkpoint).is_ok_and(|proof| proof.check_path().is_ok());
            let is_extended = |old: &&Checkpoint| {
                tree.prove_consistency(Some(old), checkpoint).is_ok_and(|proof| proof.check_path(old).is_ok())
            };
            leaves.iter().filter(|&&seq| seq < checkpoint.size()).all(is_proved)
                && checkpoints.iter().filter(|old| old.size() <= checkpoint.size()).all(is_extended)
        };
        if tree.excerpt.is_some() && checkpoints.iter().all(holds_under) { Ok(tree) } else { Self::of(reader) }
    }

    fn digest(&self, seq: u64) -> Option<Digest> {
        match &self.excerpt {
            Some(excerpt) => excerpt.digests.get(&seq).copied(),
            None => self.digests.get(usize::try_from(seq).ok()?).copied(),
        }
    }

    /// The root of the full subtree number `index` of this height.
    fn node(&self, level: u32, index: u64) -> Option<Digest> {
        match &self.excerpt {
            Some(excerpt) => excerpt.nodes.get(&(level, index)).copied(),
            None => self.levels.get(level as usize)?.get(usize::try_from(index).ok()?).copied(),
        }
    }

    /// Takes in the transactions that have been confirmed since.
    ///
    /// # Errors
    /// As for [`of`](Self::of).
    pub fn refresh(&mut self) -> Result<()> {
        let mut entries = self.reader.without_cache().entries(self.size()..);
        loop {
            let digests = entries.by_ref().take(1 << 16).map(|entry| Ok(entry?.digest()));
            let digests = digests.collect::<Result<Vec<_>>>()?;
            let mut row = hash_all(&digests, leaf_hash);
            self.digests.extend(digests);
            if row.is_empty() {
                return Ok(());
            }
            for level in 0.. {
                self.levels.resize(self.levels.len().max(level + 1), Vec::new());
                let Some(stored) = self.levels.get_mut(level).filter(|_| !row.is_empty()) else { break };
                let paired = stored.len() & !1;
                stored.append(&mut row);
                row = hash_all(stored.split_at(paired).1.as_chunks().0, |[left, right]| node_hash(left, right));
            }
        }
    }

    /// How many transactions it covers.
    pub fn size(&self) -> u64 {
        self.excerpt.as_ref().map_or(self.digests.len() as u64, |excerpt| excerpt.size)
    }

    /// Proves that transaction `seq` is among those that `checkpoint` covers. The proof holds its digest.
    ///
    /// # Errors
    /// [`Error::Refused`](crate::Error::Refused) if the ledger does not extend the checkpoint, or that does not cover `seq`.
    pub fn prove(&self, seq: u64, checkpoint: &Checkpoint) -> Result<InclusionProof> {
        self.check_extends(checkpoint)?;
        let size = checkpoint.size();
        let Some(digest) = self.digest(seq).filter(|_| seq < size) else {
            let reason = format!("the checkpoint covers {size} transactions, so not number {seq}");
            return Err(codes::NOT_COVERED.refusal(reason).about(seq).into());
        };
        Ok(InclusionProof::new(seq, digest, self.path_above(seq..seq + 1, size), checkpoint.clone()))
    }

    /// Like [`prove`](Self::prove), and the proof holds the transaction itself, which is read from the log.
    ///
    /// # Errors
    /// As for `prove`, and if the transaction cannot be read.
    pub fn prove_with_transaction(&self, seq: u64, checkpoint: &Checkpoint) -> Result<InclusionProof> {
        let proof = self.prove(seq, checkpoint)?;
        let proof = proof.holding(&self.reader.entry(seq)?.ok_or_else(|| self.reader.no_such(seq))?);
        proof.check_path().map(|_| proof)
    }

    /// Proves that `checkpoint` extends `previous`, or with none the empty tree.
    ///
    /// # Errors
    /// [`Error::Refused`](crate::Error::Refused) if the ledger does not extend both, or they are in the wrong order.
    pub fn prove_consistency(
        &self,
        previous: Option<&Checkpoint>,
        checkpoint: &Checkpoint,
    ) -> Result<ConsistencyProof> {
        if let Some(previous) = previous {
            self.check_extends(previous)?;
        }
        self.prove_consistency_from(previous.map_or(0, Checkpoint::size), checkpoint)
    }

    /// The same, from the first so many transactions of this ledger.
    pub(super) fn prove_consistency_from(&self, old_size: u64, checkpoint: &Checkpoint) -> Result<ConsistencyProof> {
        self.check_extends(checkpoint)?;
        let size = checkpoint.size();
        let mut path = Vec::new();
        if old_size > size {
            let reason = format!("a checkpoint of {size} transactions cannot extend one of {old_size}");
            return Err(codes::ROLLED_BACK.refusal(reason).about(checkpoint.origin()).into());
        }
        if (1..size).contains(&old_size) {
            let last_full = old_size & (old_size - 1)..old_size;
            if last_full.start > 0 {
                path.push(self.root_of(last_full.clone()));
            }
            path.extend(self.path_above(last_full, size));
        }
        Ok(ConsistencyProof { old_size, path, checkpoint: checkpoint.clone() })
    }

    /// Checks that the ledger holds just the transactions that `checkpoint` covers, and perhaps more.
    ///
    /// # Errors
    ///
    /// [`Error::Refused`](crate::Error::Refused) for a rollback, a fork or another ledger's checkpoint.
    pub fn check_extends(&self, checkpoint: &Checkpoint) -> Result<()> {
        let root = (checkpoint.size() <= self.size()).then(|| self.root_of(0..checkpoint.size()));
        checkpoint.mismatch(self.size(), root).map_or(Ok(()), |fault| Err(fault.into()))
    }

    /// The siblings on the way from a full subtree to the root of the first `size` leaves.
    fn path_above(&self, subtree: Range<u64>, size: u64) -> Vec<Digest> {
        let widths = std::iter::successors(Some(subtree.end - subtree.start), |width| width.checked_mul(2));
        let siblings =
            widths.take_while(|&width| width < size).map(|width| (((subtree.start / width) ^ 1) * width, width));
        siblings
            .filter(|(start, _)| *start < size)
            .map(|(start, width)| self.root_of(start..size.min(start + width)))
            .collect()
    }

    /// `leaves` starts at a multiple of a power of two that is at least its length.
    fn root_of(&self, leaves: Range<u64>) -> Digest {
        let levels = (0..u64::BITS).filter(|level| (leaves.end - leaves.start) >> level & 1 == 1);
        fold(levels.filter_map(|level| self.node(level, (leaves.end >> level) - 1)))
    }
}
