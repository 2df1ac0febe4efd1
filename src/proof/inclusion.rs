//! C2SP's tlog-proof.

use std::fmt;
use std::str::FromStr;

use super::codes;
use super::text::{self, Parsed};
use super::{Checkpoint, Signers};
use crate::merkle::{leaf_hash, verify_inclusion};
use crate::wal::Batch;
use crate::{Digest, Entry, Error, Options, Record, Result, VerifierKey};

const FIRST_LINE: &str = "c2sp.org/tlog-proof@v1";

/// Shows, with no ledger at hand, that a checkpoint covers one transaction. `parse` reads a
/// `.tlog-proof` file and `Display` writes one.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct InclusionProof {
    /// The transaction's digest, or the digest before it and its stored bytes.
    extra: Vec<u8>,
    seq: u64,
    path: Vec<Digest>,
    checkpoint: Checkpoint,
}

impl InclusionProof {
    pub(super) fn new(seq: u64, digest: Digest, path: Vec<Digest>, checkpoint: Checkpoint) -> Self {
        Self { extra: digest.as_bytes().into(), seq, path, checkpoint }
    }

    pub(super) fn holding(self, entry: &Entry) -> Self {
        Self { extra: entry.export(), ..self }
    }

    /// The transaction's sequence number.
    pub fn seq(&self) -> u64 {
        self.seq
    }

    /// The checkpoint that covers it.
    pub fn checkpoint(&self) -> &Checkpoint {
        &self.checkpoint
    }

    /// The transaction, if the proof holds it. `options` gives its records their names.
    pub fn transaction(&self, options: &Options) -> Option<Entry> {
        Entry::import(options, self.seq, &self.extra)
    }

    /// Checks the proof, and the checkpoint as [`Checkpoint::check`] does. Returns the digest of the
    /// transaction that was proved, and the signers.
    ///
    /// # Errors
    /// [`Error::Refused`] if either does not hold.
    pub fn check(&self, keys: &[VerifierKey]) -> Result<(Digest, Signers)> {
        let signers = self.checkpoint.check(keys)?;
        Ok((self.check_path()?, signers))
    }

    /// Like [`check`](Self::check), and leaves the checkpoint's signatures to the caller.
    ///
    /// # Errors
    ///
    /// [`Error::Refused`] if the proof does not lead to the checkpoint.
    pub fn check_path(&self) -> Result<Digest> {
        let tree = (self.checkpoint.size(), self.checkpoint.root());
        let proved = self.digest().filter(|digest| verify_inclusion(self.seq, leaf_hash(digest), &self.path, tree));
        proved.ok_or_else(|| {
            let reason = format!("the proof does not lead from transaction {} to the checkpoint", self.seq);
            codes::INVALID_PROOF.refusal(reason).about(self.seq).into()
        })
    }

    /// The payload of the first `R` in its transaction, if the proof holds that.
    pub(crate) fn first_record<R: Record>(&self) -> Option<Vec<u8>> {
        let batch = Batch::import(self.seq, &self.extra)?;
        let mut records = batch.transactions().flat_map(|stored| stored.view.records());
        records.find(|record| record.kind == R::KIND && record.version == R::VERSION).map(|first| first.payload.into())
    }

    fn digest(&self) -> Option<Digest> {
        match self.extra.as_slice().try_into() {
            Ok(digest) => Some(Digest::from_bytes(digest)),
            Err(_) => Some(Batch::import(self.seq, &self.extra)?.end().tip.digest),
        }
    }

    fn read(text: &str) -> Parsed<Self> {
        let rest = text.strip_prefix(FIRST_LINE).and_then(|rest| rest.strip_prefix('\n'));
        let rest = rest.ok_or_else(|| format!("line 1 is not `{FIRST_LINE}`"))?;
        let (head, checkpoint) = rest.split_once("\n\n").ok_or("no empty line and checkpoint follow the hashes")?;
        let mut lines = head.lines();
        let extra = lines.next().and_then(|line| line.strip_prefix("extra "));
        let extra = text::bytes("line 2", extra.ok_or("line 2 is not `extra` and the transaction or its digest")?)?;
        let seq = text::number("the index on line 3", lines.next().and_then(|line| line.strip_prefix("index ")))?;
        Ok(Self { extra, seq, path: text::path(lines)?, checkpoint: Checkpoint::read(checkpoint)? })
    }
}

impl FromStr for InclusionProof {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        Self::read(&text::tidy(text)).map_err(|cause| Error::invalid(format_args!("not a whole proof: {cause}")))
    }
}

impl fmt::Display for InclusionProof {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{FIRST_LINE}\nextra {}\nindex {}", text::base64(&self.extra), self.seq)?;
        text::write_path(&self.path, f)?;
        self.checkpoint.fmt(f)
    }
}

crate::macros::serde_as_text!(InclusionProof);
