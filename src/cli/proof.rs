//! Making and checking checkpoints and proofs.

use std::path::PathBuf;

use crate::proof::{self, ConsistencyProof, Expected, InclusionProof, Signers, Tree};
use crate::{Options, Result};
use clap::Args;
use serde_json::json;

use crate::cli::access::Reading;
use crate::cli::exit::{Exit, Outcome};
use crate::cli::input::parse;
use crate::cli::keys::{self, Pinned, Trust};
use crate::cli::output::{Output, Text, count};

/// What an auditor holds from elsewhere.
#[derive(Args)]
pub struct Held {
    /// A checkpoint that the ledger must extend
    #[arg(long, value_name = "FILE", requires = "keys")]
    checkpoint: Option<PathBuf>,
    #[command(flatten)]
    trust: Trust,
    #[command(flatten)]
    pinned: Pinned,
    /// The root key that the ledger must have been created with
    #[arg(long, value_name = "VKEY")]
    root_key: Option<String>,
}

impl Held {
    pub fn expected(&self) -> Result<Expected> {
        let (mut expected, keys) = (Expected::new(), self.trust.keys()?);
        if let Some(path) = &self.checkpoint {
            expected = expected.checkpoint_of(&self.pinned.origins, parse(path)?, &keys);
        } else if !keys.is_empty() {
            return Err(crate::Error::Invalid("--key needs --checkpoint; the root's key goes in --root-key".into()));
        }
        self.root_key
            .iter()
            .try_fold(expected, |expected, key| Ok(expected.root_key(keys::verifier("--root-key", key)?)))
    }
}

/// Sign all that a ledger holds, for someone else to keep
#[derive(Args)]
#[command(
    after_help = "Example:\n  sealbook checkpoint run --signing-key evals.key --previous monday.note > tuesday.note"
)]
pub struct Checkpoint {
    #[command(flatten)]
    reading: Reading,
    /// The file that `keygen` wrote
    #[arg(long, value_name = "FILE")]
    signing_key: PathBuf,
    /// The last checkpoint; a ledger that does not extend it is refused
    #[arg(long, value_name = "FILE")]
    previous: Option<PathBuf>,
}

impl Checkpoint {
    pub fn run(self, out: &mut Output) -> Outcome {
        let (key, previous) = (keys::signer(&self.signing_key)?, self.previous.as_deref().map(parse).transpose()?);
        print_checkpoint(&proof::checkpoint(&self.reading.reader()?, &key, previous.as_ref())?, out)
    }
}

fn print_checkpoint(it: &proof::Checkpoint, out: &mut Output) -> Outcome {
    out.document(&json!({"checkpoint": it, "origin": it.origin(), "size": it.size(), "root": it.root()}), it)
}

/// Print a .tlog-proof that a checkpoint covers a transaction
#[derive(Args)]
#[command(after_help = "Example:\n  sealbook prove run 41 --checkpoint monday.note --with-transaction > 41.tlog-proof")]
pub struct Prove {
    #[command(flatten)]
    reading: Reading,
    /// The transaction's sequence number
    seq: u64,
    /// The checkpoint
    #[arg(long, value_name = "FILE")]
    checkpoint: PathBuf,
    /// Put the transaction's bytes in the proof, and not only its digest
    #[arg(long)]
    with_transaction: bool,
}

impl Prove {
    pub fn run(self, out: &mut Output) -> Outcome {
        let checkpoint = parse(&self.checkpoint)?;
        let prove = if self.with_transaction { Tree::prove_with_transaction } else { Tree::prove };
        let proof = prove(&Tree::of(&self.reading.reader()?)?, self.seq, &checkpoint)?;
        out.document(&json!({"proof": proof}), proof)
    }
}

/// Print a proof that a checkpoint extends an earlier one, as a cosigner needs
#[derive(Args)]
#[command(
    after_help = "Example:\n  sealbook prove-consistency run --previous monday.note --checkpoint tuesday.note > request"
)]
pub struct ProveConsistency {
    #[command(flatten)]
    reading: Reading,
    /// The later checkpoint
    #[arg(long, value_name = "FILE")]
    checkpoint: PathBuf,
    /// The earlier one [default: none, for a cosigner's first]
    #[arg(long, value_name = "FILE")]
    previous: Option<PathBuf>,
}

impl ProveConsistency {
    pub fn run(self, out: &mut Output) -> Outcome {
        let (checkpoint, previous) = (parse(&self.checkpoint)?, self.previous.as_deref().map(parse).transpose()?);
        let proof = Tree::of(&self.reading.reader()?)?.prove_consistency(previous.as_ref(), &checkpoint)?;
        out.document(&json!({"proof": proof}), proof)
    }
}

/// Check a proof, with no ledger at hand
#[derive(Args)]
#[command(mut_arg("keys", |keys| keys.required(true)), after_help = "Examples:
  sealbook check-proof 41.tlog-proof --key VKEY --origin example.com/evals
  sealbook check-proof request --previous monday.note --key VKEY")]
pub struct CheckProof {
    /// What `prove` or `prove-consistency` printed
    file: PathBuf,
    /// For a consistency proof: the earlier checkpoint
    #[arg(long, value_name = "FILE")]
    previous: Option<PathBuf>,
    #[command(flatten)]
    trust: Trust,
    #[command(flatten)]
    pinned: Pinned,
}

impl CheckProof {
    pub fn run(self, out: &mut Output) -> Outcome {
        let keys = self.trust.keys()?;
        if let Some(previous) = self.previous.as_deref().map(parse::<proof::Checkpoint>).transpose()? {
            let proof: ConsistencyProof = parse(&self.file)?;
            previous.check_origin(&self.pinned.origins)?;
            proof.checkpoint().check_origin(&self.pinned.origins)?;
            let (signers, later) = (proof.check(&previous, &keys)?, proof.checkpoint());
            out.report(&json!({"origin": later.origin(), "size": later.size(), "signers": signers}), |text| {
                text.line(format_args!(
                    "Proved: the checkpoint extends the one of {}.",
                    count(previous.size(), "transaction")
                ));
                describe(later, &signers, text);
            })?;
            return Ok(Exit::Yes);
        }
        let proof: InclusionProof = parse(&self.file)?;
        proof.checkpoint().check_origin(&self.pinned.origins)?;
        let ((digest, signers), covering) = (proof.check(&keys)?, proof.checkpoint());
        let transaction = proof.transaction(&Options::built_in());
        #[derive(serde::Serialize)]
        struct Proved<'a> {
            seq: u64,
            digest: crate::Digest,
            origin: &'a str,
            size: u64,
            signers: &'a Signers,
            transaction: &'a Option<crate::Entry>,
        }
        let (seq, origin, size) = (proof.seq(), covering.origin(), covering.size());
        out.report(&Proved { seq, digest, origin, size, signers: &signers, transaction: &transaction }, |text| {
            text.line(format_args!("Proved: transaction {seq} has the digest {digest}."));
            describe(covering, &signers, text);
            transaction.iter().for_each(|entry| crate::cli::log::describe(entry, text));
        })?;
        Ok(Exit::Yes)
    }
}

fn describe(checkpoint: &proof::Checkpoint, signers: &Signers, text: &mut Text) {
    text.field("checkpoint", format_args!("{}, {}", checkpoint.origin(), count(checkpoint.size(), "transaction")));
    text.field("signed by", &signers.key);
    for cosignature in &signers.cosignatures {
        let time =
            jiff::Timestamp::from_second(cosignature.time as i64).map_or("no valid time".into(), |it| it.to_string());
        text.field("cosigned by", format_args!("{} ({time})", cosignature.key));
    }
}

/// As a second party: countersign a checkpoint, unless it is a fork or a rollback
#[derive(Args)]
#[command(mut_arg("keys", |keys| keys.required(true)), after_help = "Example:
  sealbook cosign request --key VKEY --origin example.com/evals \\
    --signing-key cosigner.key --state evals.seen > cosigned.note")]
pub struct Cosign {
    /// What `prove-consistency` printed
    file: PathBuf,
    #[command(flatten)]
    trust: Trust,
    #[command(flatten)]
    pinned: Pinned,
    /// The file that `keygen --cosigner` wrote
    #[arg(long, value_name = "FILE")]
    signing_key: PathBuf,
    /// Where the last checkpoint that was cosigned for this ledger is kept
    #[arg(long, value_name = "FILE")]
    state: PathBuf,
}

impl Cosign {
    pub fn run(self, out: &mut Output) -> Outcome {
        let proof: ConsistencyProof = parse(&self.file)?;
        let key = keys::signer(&self.signing_key)?;
        proof.checkpoint().check_origin(&self.pinned.origins)?;
        print_checkpoint(&proof::cosign(&proof, &self.trust.keys()?, &key, &self.state)?, out)
    }
}
