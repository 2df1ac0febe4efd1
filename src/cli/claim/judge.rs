//! The claim commands that give a verdict.

use std::path::PathBuf;

use crate::claims::{self, Anchors, Rule, Status, Verdict};
use crate::{Access, Result};
use clap::Args;

use crate::cli::access::{Reading, Writing};
use crate::cli::exit::{Exit, Outcome};
use crate::cli::input::{self, parse};
use crate::cli::keys::Trust;
use crate::cli::output::{Output, Text, count, list, write_file};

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
}

impl Held {
    fn anchors(&self) -> Result<Anchors> {
        let mut anchors = Anchors::default();
        anchors.anchor = self.anchor.as_deref().map(parse).transpose()?;
        anchors.checkpoint = self.checkpoint.as_deref().map(parse).transpose()?;
        anchors.keys = self.trust.keys()?;
        Ok(anchors)
    }
}

/// Say whether the evidence is complete and sufficient
///
/// PASS (exit 0) does not mean that the assignments passed. Otherwise it is INCONCLUSIVE_COVERAGE or
/// INCONCLUSIVE_SUFFICIENCY (exit 3), or INVALID (exit 1). It replays the whole log, and writes nothing.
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
}

impl Check {
    pub fn run(self, out: &mut Output) -> Outcome {
        conclude(&claims::check(&self.reading.reader()?, &self.experiment, &self.held.anchors()?)?, out)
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
}

impl Close {
    pub fn run(self, out: &mut Output) -> Outcome {
        self.writing.on_demand_with_no_cache()?.with(|ledger| claims::close(ledger, &self.experiment))?;
        conclude(&claims::check(&self.writing.ledger.reader()?, &self.experiment, &Anchors::default())?, out)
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
}

impl Export {
    pub fn run(self, out: &mut Output) -> Outcome {
        self.reading.check_apart(&self.output)?;
        let (verdict, bundle) = claims::export(&self.reading.reader()?, &self.experiment, &self.held.anchors()?)?;
        if verdict.status != Status::Invalid {
            write_file(&self.output, |file| {
                serde_json::to_writer(&mut *file, &bundle).map_or_else(|it| Err(it.into()), |()| writeln!(file))
            })?;
            if self.output.as_os_str() == "-" {
                return Ok(exit(&verdict));
            }
        }
        conclude(&verdict, out)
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
        let anchors = self.held.anchors()?;
        conclude(&input::read_text_up_to(8192, &self.file, |json| claims::verify_bundle(json, &anchors))?, out)
    }
}

fn exit(verdict: &Verdict) -> Exit {
    match verdict.status {
        Status::Pass => Exit::Yes,
        Status::InconclusiveCoverage | Status::InconclusiveSufficiency => Exit::Inconclusive,
        Status::Invalid => Exit::No,
    }
}

fn conclude(verdict: &Verdict, out: &mut Output) -> Outcome {
    out.report(verdict, |text| {
        if verdict.assignments > 0 {
            describe(verdict, text)
        } else {
            text.line(verdict.status)
        }
        for reason in &verdict.reasons {
            match reason.rule {
                Rule::MissingAssignment => text.field("missing", reason.items.len()),
                _ => text.line(format_args!("{}: {}:", reason.status, reason.message)),
            }
            reason.items.iter().for_each(|item| text.line(format_args!("  {item}")));
        }
    })?;
    Ok(exit(verdict))
}

fn describe(verdict: &Verdict, text: &mut Text) {
    let Verdict { experiment, status, assignments, missing, counts, claim, .. } = verdict;
    let covered = assignments - missing.len() as u64;
    text.line(format_args!("{status}: {covered} of the {assignments} assignments of {experiment:?} have a result."));
    text.line("The status says whether the evidence is complete, not whether the assignments passed.");
    let outcomes = [
        (counts.passed, "passed"),
        (counts.failed, "failed"),
        (counts.errored, "errored"),
        (counts.skipped, "skipped"),
    ];
    text.field("outcomes", list(outcomes.map(|(amount, outcome)| format!("{amount} {outcome}"))));
    if !verdict.labels.is_empty() {
        text.field("reported as", list(verdict.labels.iter().map(|(label, amount)| format!("{amount} {label}"))));
    }
    let repeated = count(verdict.repeated, "assignment");
    text.field(
        "attempts",
        format_args!("{} ({repeated} with more than one; rule: {})", verdict.attempts, claim.repeats),
    );
    let basis = claim.score.as_ref().map_or(format!("{} of all {assignments} passed", counts.passed), |it| {
        let without = missing.len() + verdict.unscored.len();
        format!(
            "mean {} of all {assignments}, {} is better; {without} with no value count as {}",
            it.field, it.direction, it.worst
        )
    });
    text.field("score", format_args!("{:.4} ({basis})", verdict.score));
    if claim.score.is_some() && !verdict.unscored.is_empty() {
        text.field("with no value", list(&verdict.unscored));
    }
    text.field(
        "receipt",
        verdict.receipt.as_ref().map_or("none: still open".into(), |it| it.evidence_digest.to_string()),
    );
    text.field("anchored", if verdict.anchored { "yes" } else { "no" });
    for related in &verdict.related {
        text.field("related", format_args!("{:?} shares {}", related.experiment, count(related.shared, "assignment")));
    }
    verdict.not_shown.iter().for_each(|gap| text.field("not shown", gap));
}
