use std::ops::Range;

use super::codes;
use super::merkle::{fold, hash_all, leaf_hash, node_hash};
use super::{Checkpoint, ConsistencyProof, InclusionProof};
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
}

impl Tree {
    /// Hashes the confirmed transactions from their stored bytes, on all cores.
    ///
    /// # Errors
    /// If the log cannot be read, or is damaged.
    pub fn of(reader: &Reader) -> Result<Self> {
        let mut tree = Self { reader: reader.clone(), digests: Vec::new(), levels: Vec::new() };
        tree.refresh().map(|()| tree)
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
        self.levels.first().map_or(0, |leaves| leaves.len() as u64)
    }

    /// Proves that transaction `seq` is among those that `checkpoint` covers. The proof holds its digest.
    ///
    /// # Errors
    /// [`Error::Refused`](crate::Error::Refused) if the ledger does not extend the checkpoint, or that does not cover `seq`.
    pub fn prove(&self, seq: u64, checkpoint: &Checkpoint) -> Result<InclusionProof> {
        self.check_extends(checkpoint)?;
        let size = checkpoint.size();
        let Some(&digest) = self.digests.get(seq as usize).filter(|_| seq < size) else {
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
        self.check_extends(checkpoint)?;
        let old_size = previous.map_or(0, Checkpoint::size);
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
        let levels = self.levels.iter().enumerate().filter(|(level, _)| (leaves.end - leaves.start) >> level & 1 == 1);
        fold(levels.filter_map(|(level, row)| row.get((leaves.end >> level) as usize - 1).copied()))
    }
}
