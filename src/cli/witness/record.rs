//! The witness commands that write.

use std::collections::BTreeSet;
use std::path::PathBuf;

use crate::witness::{self, Budget, Hosts, Instance, Posture, Proposal, Reapplied, Witnesses};
use crate::{Error, Json, Result, State};
use clap::Args;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{instance, semantic_id};
use crate::cli::access::{AllowExec, Writing};
use crate::Conclusion as Exit;
use crate::cli::exit::Outcome;
use crate::cli::output::{Output, count};
use crate::cli::{input, spec};

fn state(writing: &Writing) -> Result<State> {
    writing.ledger.reader()?.with_unconfirmed().state()
}

/// Install a property instance, and retain its files
#[derive(Args)]
#[command(after_help = r#"Example:
  sealbook witness property run spec.toml

with a spec.toml such as:
  name = "balance is never negative"
  command = ["python3", "check.py"]
  files = ["check.py", "bank.py"]
  subject_files = ["bank.py"]
  classes = ["overdraft"]"#)]
pub struct Property {
    #[command(flatten)]
    writing: Writing,
    /// The property, as TOML
    spec: PathBuf,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct PropertyKeys {
    name: String,
    classes: Vec<String>,
    predecessor: Option<String>,
    #[serde(default)]
    equivalent_classes: Vec<BTreeSet<String>>,
    #[serde(default)]
    subject_files: Vec<String>,
    basis: Option<Value>,
    observer: Option<String>,
    #[serde(default)]
    aperture: BTreeSet<String>,
    #[serde(default)]
    rights: BTreeSet<String>,
    #[serde(default)]
    budget: Budget,
    #[serde(default)]
    enforcement: Posture,
    #[serde(default)]
    alphabet: Vec<Value>,
}

impl Property {
    pub fn run(self, out: &mut Output) -> Outcome {
        let (loaded, keys): (_, PropertyKeys) = spec::read(&self.spec)?;
        let mut it = Instance::of_program(keys.name, keys.classes, loaded.program.clone());
        (it.predecessor, it.equivalent_classes, it.budget) = (keys.predecessor, keys.equivalent_classes, keys.budget);
        (it.observer, it.aperture, it.rights, it.enforcement) =
            (keys.observer, keys.aperture, keys.rights, keys.enforcement);
        it.subject_files = keys.subject_files.iter().map(|path| path.trim_start_matches("./").into()).collect();
        it.basis = keys.basis.as_ref().map(Json::of).transpose()?;
        it.alphabet = keys.alphabet.iter().map(Json::of).collect::<Result<_>>()?;
        it.check().map_err(|cause| Error::Invalid(format!("{}: {cause}", self.spec.display())))?;
        let receipt = self.writing.with(|ledger| loaded.retain(ledger).and_then(|()| witness::install(ledger, &it)))?;
        out.recorded(receipt, json!({"instance": it.id()}), format_args!("the instance {} of {:?}", it.id(), it.name))
    }
}

/// Reproduce a case, shrink it, and admit it as a witness
///
/// It exits 0 if a witness is admitted, 1 if the case holds, and 3 otherwise.
#[derive(Args)]
#[command(after_help = "Example:\n  sealbook witness submit run INSTANCE case.json --allow-exec --tool fuzzer")]
pub struct Submit {
    #[command(flatten)]
    writing: Writing,
    /// What it is said to falsify
    instance: String,
    /// JSON with a list of actions
    case: PathBuf,
    #[command(flatten)]
    _consent: AllowExec,
    /// Who found it, as provenance only
    #[arg(long, value_name = "NAME", default_value = "unnamed")]
    tool: String,
    /// The finder's seed, as provenance only
    #[arg(long, value_name = "TEXT")]
    seed: Option<String>,
}

impl Submit {
    pub fn run(self, out: &mut Output) -> Outcome {
        let mut proposal = Proposal::new(
            instance(state(&self.writing)?.get()?, &self.instance)?,
            input::parse(&self.case)?,
            self.tool,
        );
        proposal.seed = self.seed;
        let found = witness::submit(&self.writing.on_demand()?, &Hosts::default().allow_exec(), &proposal)?;
        out.report(&found, |text| {
            let (Some(semantic_id), Some(artifact_id), Some(minimality)) =
                (found.semantic_id, found.artifact_id, found.minimality)
            else {
                return text.line(format_args!(
                    "{}: no witness. {}",
                    found.outcome,
                    found.reason.as_deref().unwrap_or_default()
                ));
            };
            text.line(format_args!(
                "violated: a witness of the class {:?} is admitted.",
                found.class.as_deref().unwrap_or_default()
            ));
            text.field("case", &found.case);
            text.field("minimality", format_args!("{minimality}, after {}", count(found.evaluations, "evaluation")));
            text.field("semantic id", semantic_id);
            text.field("artifact id", artifact_id);
        })?;
        Ok(match found.outcome {
            witness::Outcome::Violated => Exit::Yes,
            witness::Outcome::HoldsForCase => Exit::No,
            _ => Exit::Inconclusive,
        })
    }
}

/// Put a witness to a successor instance, and record the answer
///
/// It exits 0 for no_longer_falsifies, 1 for still_falsifies, and 3 for inapplicable or obstructed.
#[derive(Args)]
#[command(after_help = "Example:\n  sealbook witness reapply run SEMANTIC_ID INSTANCE --allow-exec")]
pub struct Reapply {
    #[command(flatten)]
    writing: Writing,
    /// The witness
    semantic_id: String,
    /// The successor
    instance: String,
    #[command(flatten)]
    _consent: AllowExec,
}

impl Reapply {
    pub fn run(self, out: &mut Output) -> Outcome {
        let state = state(&self.writing)?;
        let (id, successor) = (semantic_id(state.get()?, &self.semantic_id)?, instance(state.get()?, &self.instance)?);
        let answer = witness::reapply(&self.writing.on_demand()?, &Hosts::default().allow_exec(), id, successor)?;
        out.report(&crate::cli::output::with(&answer, serde_json::json!({"semantic_id": id})), |text| {
            text.line(super::look::in_words(&answer))
        })?;
        Ok(match answer.outcome {
            Reapplied::NoLongerFalsifies => Exit::Yes,
            Reapplied::StillFalsifies => Exit::No,
            Reapplied::Inapplicable | Reapplied::Obstructed => Exit::Inconclusive,
        })
    }
}

/// Let a witness through the gate, for a reason that the gate prints
#[derive(Args)]
#[command(
    after_help = "Example:\n  sealbook witness waive run SEMANTIC_ID INSTANCE --reason 'overdrafts are a feature now'"
)]
pub struct Waive {
    #[command(flatten)]
    writing: Writing,
    /// The witness
    semantic_id: String,
    /// The successor to waive it for; leave it out if the property is retired
    instance: Option<String>,
    /// Why, for the log
    #[arg(long, value_name = "TEXT")]
    reason: String,
}

impl Waive {
    pub fn run(self, out: &mut Output) -> Outcome {
        let state = state(&self.writing)?;
        let all = state.get::<Witnesses>()?;
        let (id, successor) =
            (semantic_id(all, &self.semantic_id)?, self.instance.map(|text| instance(all, &text)).transpose()?);
        let receipt = self.writing.with(|ledger| witness::waive(ledger, id, successor, &self.reason))?;
        out.recorded(Some(receipt), json!({}), format_args!("a waiver of {id}"))
    }
}
