//! The command for a CI job.

use std::path::PathBuf;

use clap::Args;

use super::describe;
use crate::cli::access::{Consent, Writing};
use crate::cli::exit::Outcome;
use crate::cli::markdown::{self, check_one_form, code};
use crate::cli::output::{Output, Text};
use crate::cli::spec;
use crate::text::some_of;
use crate::witness::GateLine;
use crate::witness::ops::{self, Checked};

/// Install properties as their files are now, reapply every witness, and give the gate's answer
///
/// It exits 0 if the gate passes, and 1 if it does not.
#[derive(Args)]
#[command(after_help = "Examples:
  sealbook witness check run properties/*.toml --sandbox --junit witnesses.xml
  sealbook witness check run spec.toml --allow-exec --markdown >> \"$GITHUB_STEP_SUMMARY\"")]
pub struct Check {
    #[command(flatten)]
    writing: Writing,
    /// Each property, as TOML
    #[arg(value_name = "SPEC", required = true)]
    specs: Vec<PathBuf>,
    #[command(flatten)]
    consent: Consent,
    /// Also write the answer to this file, as JUnit XML
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    /// Print Markdown, for a job's summary or a pull request
    #[arg(long)]
    markdown: bool,
}

impl Check {
    pub fn run(self, out: &mut Output) -> Outcome {
        check_one_form(self.markdown, out)?;
        let caller = self.consent.given_to(self.writing.caller()?);
        let specs = self.specs.iter().map(|path| spec::read(path)).collect::<Result<_, _>>()?;
        let request = ops::Check { specs, junit: self.junit.is_some() };
        let describe = if self.markdown { as_markdown } else { as_text };
        let Some(path) = &self.junit else { return out.answer(&caller, request, describe) };
        self.writing.ledger.check_apart(path)?;
        out.answer_with_document(caller, request, path, describe)
    }
}

fn as_text(checked: &Checked, text: &mut Text) {
    describe::gate(&checked.gate, text);
}

fn as_markdown(checked: &Checked, text: &mut Text) {
    text.line(format_args!("### {}", describe::verdict(&checked.gate)));
    text.line("");
    // What blocks comes first.
    let mut lines = Vec::from_iter(&checked.gate.witnesses);
    lines.sort_by_key(|line| (line.obstacle.is_none(), line.waiver.is_some()));
    for line in lines {
        let GateLine { semantic_id, property, obstacle, waiver, detail, changed_files, .. } = line;
        let witness = format!("`{semantic_id:.12}` of {}", code(property));
        text.line(match (obstacle, waiver) {
            (None, _) => format!("- **Clear:** {witness}"),
            (Some(obstacle), None) => format!("- **Blocks:** {witness}: {obstacle}"),
            (Some(obstacle), Some(reason)) => format!("- **Waived:** {witness}, though {obstacle}: {}", code(reason)),
        });
        let mut fact = |name: &str, value: &str| text.line(format_args!("  - {name}: {}", code(value)));
        if let Some(counterexample) = checked.counterexamples.get(&semantic_id.to_string()) {
            fact("Class", &counterexample.class);
            fact("Case", &counterexample.case.to_string());
        }
        detail.iter().for_each(|detail| fact("Last answer", detail));
        if !changed_files.is_empty() {
            fact("Changed since it was found", &some_of(changed_files));
        }
    }
    markdown::caveats(&checked.gate.caveats, text);
}
