//! The gate, and promotion.

use std::fs::File;
use std::path::{Path, PathBuf};

use crate::evolve::{self, Evolutions, GateReceipt, Promotion, Verdict};
use crate::{Access, Error, Json};
use clap::Args;
use serde_json::json;

use crate::cli::access::{AllowExec, Reading, Wait, Writing};
use crate::Conclusion as Exit;
use crate::cli::exit::Outcome;
use crate::cli::output::{Output, Text, complain, count};
use crate::cli::{input, keys};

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
    _consent: AllowExec,
}

impl Gate {
    pub fn run(self, out: &mut Output) -> Outcome {
        let reader = self.writing.ledger.reader()?;
        let state = reader.replay()?.confirmed()?;
        let all = state.get::<Evolutions>()?;
        let has_verdict = all.run(&self.name)?.has_verdict();
        let receipt = match all.receipt(&self.name).filter(|_| has_verdict) {
            Some(recorded) => recorded,
            None => {
                let _turn = wait_for_other_gates(&self.writing.ledger.path)?;
                super::keys::from_ledger(&reader, &state, &self.name)?.gate(&self.writing.on_demand_with_no_cache()?)?
            }
        };
        out.report(&receipt, |text| describe(&receipt, text))?;
        Ok(if receipt.judgement.verdict == Verdict::Promote { Exit::Yes } else { Exit::No })
    }
}

/// A gate that is open looks killed to any other process, which would close it as `retain`. So gates
/// take turns, by a lock on a directory that every ledger has and no writer locks.
fn wait_for_other_gates(ledger: &Path) -> crate::Result<File> {
    let path = ledger.join("segments");
    let lock = |directory: File| {
        if directory.try_lock().is_err() {
            complain("waiting for another gate of this ledger to finish");
            directory.lock()?;
        }
        Ok(directory)
    };
    File::open(&path).and_then(lock).map_err(|error| Error::io("lock", path, error))
}

fn describe(receipt: &GateReceipt, text: &mut Text) {
    let GateReceipt { judgement, genome, family, gate_number, alpha, .. } = receipt;
    text.line(format_args!("{}: {genome}", judgement.verdict));
    text.field("α", format_args!("{alpha:.5}, as gate {gate_number} of the family {family:?}"));
    for clause in &judgement.clauses {
        text.field(&clause.name, format_args!("{}: {}", if clause.holds { "holds" } else { "FAILS" }, clause.detail));
    }
    for (name, it) in &receipt.other_families {
        text.field("other family", format_args!("{name:?}, with α {} and {}", it.alpha, count(it.gates, "gate")));
    }
    receipt.weakened.iter().for_each(|what| text.field("weakened", what));
    receipt.asserted.iter().for_each(|what| text.field("only asserted", what));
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
        let (key, options) =
            (keys::signer(&self.signing_key)?, self.ledger.options().lock_wait(self.wait.wait).trust_cache(false));
        let promotion =
            options.on_demand(&self.ledger.path).with(|ledger| evolve::promote(ledger, &self.name, &key))?;
        out.document(&promotion, format_args!("{}\n", Json::of(&promotion)?))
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
        let (promotion, key): (Promotion, _) = (input::json(&self.file)?, keys::verifier("--key", &self.key)?);
        let receipt = promotion.check(&key)?;
        let fields: std::collections::BTreeMap<String, Json> = receipt.to()?;
        out.report(receipt, |text| {
            text.line(format_args!("Promoted, and signed by {}.", key.name()));
            let shown = ["run", "genome", "score", "alpha", "lineage_digest"]
                .into_iter()
                .filter_map(|name| fields.get_key_value(name));
            shown.for_each(|(name, value)| text.field(name, value));
        })?;
        Ok(Exit::Yes)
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
        let receipt = self.writing.with(|ledger| evolve::create_family(ledger, &self.name, self.alpha))?;
        out.recorded(receipt, json!({}), format_args!("the family {:?}", self.name))
    }
}
