//! The claim commands that give a verdict.

use std::path::PathBuf;

use clap::Args;

use super::verdict::{describe, describe_judged};
use crate::Options;
use crate::claims::ops;
use crate::cli::access::{self, Reading, Writing};
use crate::cli::exit::Outcome;
use crate::cli::input::{self, parse_if_given};
use crate::cli::output::Output;
use crate::cli::trust::{Pinned, Trust};

#[derive(Args)]
struct Held {
    /// A checkpoint that covers the commit and none of the evidence
    #[arg(long, value_name = "FILE")]
    anchor: Option<PathBuf>,
    /// A checkpoint that covers the close
    #[arg(long, value_name = "FILE")]
    checkpoint: Option<PathBuf>,
    #[command(flatten)]
    trust: Trust,
    #[command(flatten)]
    pinned: Pinned,
}

impl Held {
    fn read(self) -> crate::operation::Outcome<ops::Held> {
        Ok(ops::Held {
            anchor: parse_if_given(self.anchor.as_ref())?,
            checkpoint: parse_if_given(self.checkpoint.as_ref())?,
            keys: self.trust.keys()?,
            origins: self.pinned.origins,
        })
    }
}

#[derive(Args)]
struct Strictness {
    /// Replay the whole log, and take nothing from cache/. A --key does so too
    #[arg(long)]
    strict: bool,
}

/// Say whether the evidence is complete and sufficient
///
/// PASS (exit 0) does not mean that the assignments passed. Otherwise it is INCONCLUSIVE_COVERAGE or
/// INCONCLUSIVE_SUFFICIENCY (exit 3), or INVALID (exit 1). It writes nothing.
#[derive(Args)]
#[command(after_help = "Examples:
  sealbook claim check run nightly --json
  sealbook claim check run nightly --anchor before.note --checkpoint after.note --key VKEY")]
pub struct Check {
    #[command(flatten)]
    reading: Reading,
    /// The experiment's name
    experiment: String,
    #[command(flatten)]
    held: Held,
    #[command(flatten)]
    strictness: Strictness,
}

impl Check {
    pub fn run(self, out: &mut Output) -> Outcome {
        out.answer(
            &self.reading.caller(),
            ops::Check { experiment: self.experiment, held: self.held.read()?, strict: self.strictness.strict },
            describe_judged,
        )
    }
}

/// Write the receipt, refuse all later evidence, and give the verdict as `check` does
#[derive(Args)]
#[command(after_help = "Example:\n  sealbook claim close run nightly")]
pub struct Close {
    #[command(flatten)]
    writing: Writing,
    /// The experiment's name
    experiment: String,
    #[command(flatten)]
    strictness: Strictness,
}

impl Close {
    pub fn run(self, out: &mut Output) -> Outcome {
        out.answer(
            &self.writing.caller()?,
            ops::Close { experiment: self.experiment, strict: self.strictness.strict },
            describe_judged,
        )
    }
}

/// Write one file that `claim verify` checks with no ledger, and give the verdict as `check` does
#[derive(Args)]
#[command(after_help = "Example:
  sealbook claim export run nightly --output nightly.json \\
    --anchor before.note --checkpoint after.note --key VKEY")]
pub struct Export {
    #[command(flatten)]
    reading: Reading,
    /// The experiment's name
    experiment: String,
    /// Where to write the bundle, or - for stdout
    #[arg(long, value_name = "FILE")]
    output: PathBuf,
    #[command(flatten)]
    held: Held,
    #[command(flatten)]
    strictness: Strictness,
}

impl Export {
    pub fn run(self, out: &mut Output) -> Outcome {
        self.reading.check_apart(&self.output)?;
        let request =
            ops::Export { experiment: self.experiment, held: self.held.read()?, strict: self.strictness.strict };
        out.answer_with_document(self.reading.caller(), request, &self.output, describe_judged)
    }
}

/// Check a bundle, with no ledger at hand
#[derive(Args)]
#[command(after_help = "Example:\n  sealbook claim verify nightly.json --anchor before.note --key VKEY")]
pub struct Verify {
    /// What `claim export` wrote
    file: PathBuf,
    #[command(flatten)]
    held: Held,
}

impl Verify {
    pub fn run(self, out: &mut Output) -> Outcome {
        let request = ops::Verify { held: self.held.read()?, bundle: input::open(&self.file)? };
        out.answer(&access::caller(Options::new()), request, describe)
    }
}
