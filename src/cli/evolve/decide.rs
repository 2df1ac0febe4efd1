//! The gate, and promotion.

use std::path::PathBuf;

use clap::Args;

use super::describe;
use crate::cli::access::{self, Consent, Reading, Wait, Writing};
use crate::cli::exit::Outcome;
use crate::cli::output::Output;
use crate::cli::{input, trust};
use crate::evolve::ops;
use crate::{Json, Options};

/// Score a run's winner on its gate seed, and give the verdict: promote (exit 0) or retain (exit 1)
///
/// It spends a share of its family's α, even if it is killed. Asking again gives the recorded verdict.
#[derive(Args)]
#[command(after_help = "Example:\n  sealbook evolve gate run tune --allow-exec")]
pub struct Gate {
    #[command(flatten)]
    writing: Writing,
    /// The run
    name: String,
    #[command(flatten)]
    consent: Consent,
}

impl Gate {
    pub fn run(self, out: &mut Output) -> Outcome {
        out.answer(&self.consent.given_to(self.writing.caller()?), ops::Gate { name: self.name }, |gated, text| {
            describe::receipt(&gated.receipt, text);
            text.caveats(&gated.caveats);
        })
    }
}

/// Promote a winner that its gate has passed, and print the signed receipt
#[derive(Args)]
#[command(after_help = "Example:
  sealbook authority grant run release --key VKEY
  sealbook evolve promote run tune --signing-key release.key > promotion.json")]
pub struct Promote {
    #[command(flatten)]
    ledger: Reading,
    /// The run
    name: String,
    /// The file that holds the key of the authority `release`
    #[arg(long, value_name = "FILE")]
    signing_key: PathBuf,
    #[command(flatten)]
    wait: Wait,
}

impl Promote {
    pub fn run(self, out: &mut Output) -> Outcome {
        let key = trust::signer(&self.signing_key)?;
        let caller = self.ledger.caller_with(self.wait.options()).signing_key(key);
        let promotion = caller.run(ops::Promote { name: self.name })?;
        let document = Json::of(&promotion)?;
        out.show::<ops::Promote>(&promotion, |text| text.verbatim(format_args!("{document}\n")))
    }
}

/// Check a signed promotion with the verifier key alone
#[derive(Args)]
#[command(after_help = "Example:\n  sealbook evolve check-promotion promotion.json --key VKEY")]
pub struct CheckPromotion {
    /// What `promote` printed
    file: PathBuf,
    /// The release authority's verifier key
    #[arg(long, value_name = "VKEY")]
    key: String,
}

impl CheckPromotion {
    pub fn run(self, out: &mut Output) -> Outcome {
        let request =
            ops::CheckPromotion { promotion: input::json(&self.file)?, key: trust::verifier("--key", &self.key)? };
        let signer = request.key.name().to_owned();
        out.answer(&access::caller(Options::built_in()), request, |checked, text| {
            text.line(format_args!("Promoted, and signed by {signer}."));
            for name in ["run", "genome", "score", "alpha", "lineage_digest"] {
                if let Some(value) = checked.0.get(name) {
                    text.field(name, value);
                }
            }
        })
    }
}

/// Create a further family of gates, with an α of its own; every receipt lists it
#[derive(Args)]
#[command(after_help = "Example:\n  sealbook evolve family run prompts --alpha 0.01")]
pub struct Family {
    #[command(flatten)]
    writing: Writing,
    /// The name that a spec's `family` gives
    name: String,
    /// The chance of any false promotion, over all its gates
    #[arg(long, default_value_t = 0.05)]
    alpha: f64,
}

impl Family {
    pub fn run(self, out: &mut Output) -> Outcome {
        let request = ops::CreateFamily { name: self.name.clone(), alpha: Some(self.alpha) };
        out.answer(&self.writing.caller()?, request, |recorded, text| {
            text.recorded(recorded, format_args!("the family {:?}", self.name));
        })
    }
}
