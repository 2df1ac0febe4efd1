//! The witness commands that write.

use std::path::PathBuf;

use clap::Args;

use super::describe;
use crate::cli::access::{AllowExec, Writing};
use crate::cli::exit::Outcome;
use crate::cli::output::Output;
use crate::cli::{input, spec};
use crate::witness::ops;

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

impl Property {
    pub fn run(self, out: &mut Output) -> Outcome {
        let request = ops::Property { spec: spec::read(&self.spec)? };
        out.answer(&self.writing.caller()?, request, |installed, text| {
            let what = format!("the instance {} of {:?}", installed.instance, installed.property);
            text.recorded(&installed.recorded, what);
        })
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
        let caller = self.writing.caller()?.allow_exec();
        let case = input::parse(&self.case)?;
        let request = ops::Submit { instance: self.instance, case, tool: Some(self.tool), seed: self.seed };
        out.answer(&caller, request, describe::submission)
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
        let request = ops::Reapply { semantic_id: self.semantic_id, instance: self.instance };
        out.answer(&self.writing.caller()?.allow_exec(), request, |answered, text| {
            text.line(describe::in_words(&answered.answer));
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
        let request = ops::Waive { semantic_id: self.semantic_id, instance: self.instance, reason: self.reason };
        out.answer(&self.writing.caller()?, request, |waived, text| {
            text.recorded(&waived.recorded, format_args!("a waiver of {}", waived.semantic_id));
        })
    }
}
