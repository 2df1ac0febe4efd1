//! The claim commands that give a verdict.

use std::path::PathBuf;

use clap::Args;

use super::words::Rest;
use super::{markdown, verdict};
use crate::Options;
use crate::claims::ops::{self, Judged};
use crate::cli::access::{self, Reading, Signing};
use crate::cli::exit::Outcome;
use crate::cli::input::{self, parse_if_given};
use crate::cli::markdown::check_one_form;
use crate::cli::output::{Output, Text};
use crate::cli::trust::{Cosigners, Pinned, Trust, signer};
use crate::operation::Failure;

#[derive(Args)]
struct Held {
    /// A checkpoint that covers the commit and none of the evidence [default: the one that was kept]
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
struct Manner {
    /// Exit 3 on any caveat. In a ledger, also replay the whole log, as a --key does
    #[arg(long)]
    strict: bool,
    /// Print Markdown, for a job's summary or a pull request
    #[arg(long)]
    markdown: bool,
}

impl Manner {
    fn describer<'a>(
        &self,
        out: &Output,
        rest: Rest<'a>,
    ) -> Result<impl FnOnce(&Judged, &mut Text) + use<'a>, Failure> {
        check_one_form(self.markdown, out)?;
        let describe = if self.markdown { markdown::describe } else { verdict::describe };
        Ok(move |judged: &Judged, text: &mut Text| describe(judged, rest, text))
    }
}

/// Say whether the evidence is complete and sufficient, and how the assignments did
///
/// PASS (exit 0) does not mean that the assignments passed. Otherwise it is INCONCLUSIVE_COVERAGE or
/// INCONCLUSIVE_SUFFICIENCY (exit 3), or INVALID (exit 1). A final score that misses its committed
/// minimum exits 1. It writes nothing.
#[derive(Args)]
#[command(after_help = "Examples:
  sealbook claim check run nightly --markdown >> \"$GITHUB_STEP_SUMMARY\"
  sealbook claim check run nightly --anchor before.note --checkpoint after.note --key VKEY --strict")]
pub struct Check {
    #[command(flatten)]
    reading: Reading,
    /// The experiment's name
    experiment: String,
    #[command(flatten)]
    held: Held,
    #[command(flatten)]
    manner: Manner,
}

impl Check {
    pub fn run(self, out: &mut Output) -> Outcome {
        let describe = self.manner.describer(out, Rest::InLedger(&self.reading.path))?;
        let request = ops::Check { experiment: self.experiment, held: self.held.read()?, strict: self.manner.strict };
        out.answer(&self.reading.caller(), request, describe)
    }
}

/// Write the receipt, refuse all later evidence, and give the verdict as `check` does
#[derive(Args)]
#[command(after_help = "Examples:
  sealbook claim close run nightly
  sealbook claim close run nightly --strict --signing-key evals.key")]
pub struct Close {
    #[command(flatten)]
    signing: Signing,
    /// The experiment's name
    experiment: String,
    #[command(flatten)]
    manner: Manner,
}

impl Close {
    pub fn run(self, out: &mut Output) -> Outcome {
        let Self { signing, experiment, manner } = self;
        let describe = manner.describer(out, Rest::InLedger(&signing.ledger.path))?;
        let sign = signing.has_key_for_checkpoints() || (signing.has_key() && manner.strict);
        out.answer(&signing.caller()?, ops::Close { experiment, strict: manner.strict, sign }, describe)
    }
}

/// Write one file that `claim verify` checks with no ledger, and give the verdict as `check` does
#[derive(Args)]
#[command(after_help = "Examples:
  sealbook claim export run nightly --output nightly.json --close --signing-key evals.key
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
    /// Close the experiment first, under the authority local
    #[arg(long, conflicts_with = "checkpoint")]
    close: bool,
    /// Sign the checkpoint with the key in this file
    #[arg(long, value_name = "FILE", conflicts_with = "checkpoint")]
    signing_key: Option<PathBuf>,
    #[command(flatten)]
    cosigners: Cosigners,
    #[command(flatten)]
    held: Held,
    #[command(flatten)]
    manner: Manner,
}

impl Export {
    pub fn run(self, out: &mut Output) -> Outcome {
        let Self { reading, experiment, output, close, signing_key, cosigners, held, manner } = self;
        reading.check_apart(&output)?;
        let describe = manner.describer(out, Rest::InLedger(&reading.path))?;
        let held = held.read()?;
        let mut caller = cosigners.asked_by(reading.caller())?;
        if let Some(path) = &signing_key {
            caller = caller.signing_key(signer(path)?);
        }
        if close {
            caller.run(ops::Close { experiment: experiment.clone(), strict: false, sign: false })?;
        }
        let request = ops::Export { experiment, held, strict: manner.strict, sign: signing_key.is_some() };
        out.answer_with_document(caller, request, &output, describe)
    }
}

/// Check a bundle, with no ledger at hand
#[derive(Args)]
#[command(after_help = "Example:\n  sealbook claim verify nightly.json --anchor before.note --key VKEY --strict")]
pub struct Verify {
    /// What `claim export` wrote
    file: PathBuf,
    #[command(flatten)]
    held: Held,
    #[command(flatten)]
    manner: Manner,
}

impl Verify {
    pub fn run(self, out: &mut Output) -> Outcome {
        let describe = self.manner.describer(out, Rest::InBundle)?;
        let request =
            ops::Verify { held: self.held.read()?, bundle: input::open(&self.file)?, strict: self.manner.strict };
        out.answer(&access::caller(Options::new()), request, describe)
    }
}
