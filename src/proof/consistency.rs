use std::fmt;
use std::str::FromStr;

use super::codes;
use super::text::{self, Parsed};
use super::{Checkpoint, Signers};
use crate::merkle::verify_consistency;
use crate::{Digest, Error, Result, VerifierKey};

/// Shows, with no ledger at hand, that a checkpoint extends an earlier one. Its text is the body of
/// an `add-checkpoint` request in C2SP's tlog-witness.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ConsistencyProof {
    pub(crate) old_size: u64,
    pub(super) path: Vec<Digest>,
    pub(super) checkpoint: Checkpoint,
}

impl ConsistencyProof {
    /// The later checkpoint.
    pub fn checkpoint(&self) -> &Checkpoint {
        &self.checkpoint
    }

    /// Checks that the later checkpoint extends `previous`, which the caller trusts, and checks its
    /// signatures as [`Checkpoint::check`] does.
    ///
    /// # Errors
    /// [`Error::Refused`] if either does not hold.
    pub fn check(&self, previous: &Checkpoint, keys: &[VerifierKey]) -> Result<Signers> {
        let signers = self.checkpoint.check(keys)?;
        self.check_path(previous).map(|()| signers)
    }

    /// Like [`check`](Self::check), and leaves the checkpoint's signatures to the caller.
    ///
    /// # Errors
    ///
    /// [`Error::Refused`] if the checkpoint does not extend `previous`.
    pub fn check_path(&self, previous: &Checkpoint) -> Result<()> {
        previous.check_root_if_empty()?;
        self.checkpoint.check_root_if_empty()?;
        let old = previous.size();
        let new = self.checkpoint.size();
        if new < old {
            let reason =
                format!("the checkpoint covers {new} transactions and an earlier one {old}: that is a rollback");
            return Err(codes::ROLLED_BACK.refusal(reason).about(previous.origin()).into());
        }
        if self.old_size != old {
            let reason = format!("the proof starts from {} transactions; ask for one from {old}", self.old_size);
            return Err(codes::WRONG_PROOF_START.refusal(reason).about(old).into());
        }
        if !self.leads_from(previous) {
            let reason =
                format!("the checkpoint does not extend the one of {old} transactions: a fork, or an edited proof");
            return Err(codes::FORKED.refusal(reason).about(previous.origin()).into());
        }
        Ok(())
    }

    fn leads_from(&self, previous: &Checkpoint) -> bool {
        // Every tree extends the empty one, and tlog-witness wants no hashes for that.
        if previous.size() == 0 {
            return self.path.is_empty();
        }
        let later = &self.checkpoint;
        verify_consistency((previous.size(), previous.root()), &self.path, (later.size(), later.root()))
    }

    fn read(text: &str) -> Parsed<Self> {
        let (head, checkpoint) = text.split_once("\n\n").ok_or("no empty line and checkpoint follow the hashes")?;
        let mut lines = head.lines();
        let old_size =
            text::number("`old` and a size on line 1", lines.next().and_then(|line| line.strip_prefix("old ")))?;
        Ok(Self { old_size, path: text::path(lines)?, checkpoint: Checkpoint::read(checkpoint)? })
    }
}

impl FromStr for ConsistencyProof {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        Self::read(&text::tidy(text))
            .map_err(|cause| Error::invalid(format_args!("not a whole consistency proof: {cause}")))
    }
}

impl fmt::Display for ConsistencyProof {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "old {}", self.old_size)?;
        text::write_path(&self.path, f)?;
        self.checkpoint.fmt(f)
    }
}

crate::macros::serde_as_text!(ConsistencyProof);
