//! The claim commands that look at experiments, and give no verdict.

use std::path::{Path, PathBuf};

use clap::Args;

use super::markdown;
use super::verdict::{IN_JSON, some_of};
use super::words;
use crate::claims::ops::{self, Compared, Experiments, Only, Shift, TableFormat};
use crate::cli::access::Reading;
use crate::cli::exit::Outcome;
use crate::cli::input;
use crate::cli::markdown::{check_one_form, code};
use crate::cli::output::{Output, Text, count, write_file};
use crate::operation::Failure;

/// List the experiments, oldest first, each with its status, score and subject
#[derive(Args)]
#[command(after_help = "Example:\n  sealbook claim list run --series nightly")]
pub struct List {
    #[command(flatten)]
    reading: Reading,
    /// Only those of this series
    #[arg(long, value_name = "NAME")]
    series: Option<String>,
}

impl List {
    pub fn run(self, out: &mut Output) -> Outcome {
        let none = self.series.as_ref().map_or(String::new(), |series| format!(" in the series {series:?}"));
        out.answer(&self.reading.caller(), ops::List { series: self.series }, |listed, text| {
            if listed.experiments.is_empty() {
                text.line(format_args!("No experiment is committed{none}."));
            }
            describe_list(listed, text);
        })
    }
}

fn describe_list(listed: &Experiments, text: &mut Text) {
    let widest = listed.experiments.iter().map(|one| one.experiment.chars().count()).max().unwrap_or_default().min(40);
    for one in &listed.experiments {
        let stage = if one.closed { "closed" } else { "open" };
        let subject =
            if one.subject.is_empty() { String::new() } else { format!("  {}", words::subject(&one.subject)) };
        let (figures, name) = (one.headline, &one.experiment);
        let failed = format!("{} of {} failed", figures.failed, figures.assignments);
        text.line(format_args!(
            "{:<24}  {:>8.4}  {stage:<6}  {name:<widest$}  {failed}{subject}",
            one.status, figures.score
        ));
    }
}

/// Print an experiment's assignments, one id a line, or save them as a table
///
/// With --json, or in a table, each has its outcome, attempts, score, duration and metrics.
#[derive(Args)]
#[command(after_help = "Examples:
  sealbook claim items run nightly --only failed
  sealbook claim items run nightly --output items.parquet")]
pub struct Items {
    #[command(flatten)]
    reading: Reading,
    /// The experiment's name
    experiment: String,
    /// Only those that are missing, failed (or errored), errored, passed, skipped, flaky or unfinished
    #[arg(long, value_name = "KIND", value_delimiter = ',', value_parser = input::name::<Only>)]
    only: Vec<Only>,
    /// Write them to a .csv or .parquet file, or as CSV to - for stdout
    #[arg(long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// For a private plan: give the ids, and not their salted digests
    #[arg(long)]
    reveal: bool,
}

impl Items {
    pub fn run(self, out: &mut Output) -> Outcome {
        let table = self.output.as_deref().map(table_format).transpose()?;
        let mut caller = self.reading.caller();
        if let Some(path) = self.output {
            self.reading.check_apart(&path)?;
            caller = caller.on_document(move |fill| write_file(&path, fill).map(|()| path.display().to_string()));
        }
        let request = ops::Items { experiment: self.experiment, only: self.only, reveal: self.reveal, table };
        out.answers(&caller, request, |item, text| text.line(&item.id))
    }
}

fn table_format(path: &Path) -> Result<TableFormat, Failure> {
    let extension = if path == "-" { "csv".into() } else { path.extension().unwrap_or_default().to_string_lossy() };
    input::name(&extension).map_err(|_| Failure::usage("--output takes a file whose name ends in .csv or .parquet"))
}

/// Compare two experiments: what was fixed and broken, and how far the score moved
#[derive(Args)]
#[command(after_help = "Example:\n  sealbook claim diff run monday tuesday")]
pub struct Diff {
    #[command(flatten)]
    reading: Reading,
    /// The experiment to compare with
    old: String,
    /// The other
    new: String,
    /// For private plans: compare and give the ids, and not their salted digests
    #[arg(long)]
    reveal: bool,
    /// Print Markdown, for a job's summary or a pull request
    #[arg(long)]
    markdown: bool,
}

impl Diff {
    pub fn run(self, out: &mut Output) -> Outcome {
        check_one_form(self.markdown, out)?;
        let describe = if self.markdown { diff_as_markdown } else { describe_diff };
        out.answer(&self.reading.caller(), ops::Compare { old: self.old, new: self.new, reveal: self.reveal }, describe)
    }
}

fn headline(Compared { diff, .. }: &Compared) -> String {
    format!(
        "{} broken and {} fixed, of {}",
        diff.broken.len(),
        diff.fixed.len(),
        count(diff.shared, "shared assignment")
    )
}

fn shift(shift: &Shift) -> String {
    match (shift.delta, shift.interval) {
        (None, _) => "cannot be compared".into(),
        (Some(delta), None) => format!("{delta:+.4}"),
        (Some(delta), Some([low, high])) => {
            let remark = if delta != 0.0 && (low..=high).contains(&0.0) { ", which includes no change" } else { "" };
            format!("{delta:+.4}, 95% interval {low:+.4} to {high:+.4}{remark}")
        }
    }
}

fn changed_subject(Compared { diff, .. }: &Compared) -> impl Iterator<Item = String> {
    let shown = |value: &Option<String>| value.clone().unwrap_or("nothing".into());
    diff.subject.iter().map(move |(key, [old, new])| format!("{key} was {}, and is {}", shown(old), shown(new)))
}

fn lists(Compared { diff, .. }: &Compared) -> impl Iterator<Item = (&'static str, &Vec<String>)> {
    let all = [
        ("broken", &diff.broken),
        ("no longer run", &diff.lost),
        ("run and failed", &diff.exposed),
        ("fixed", &diff.fixed),
        ("added", &diff.added),
        ("removed", &diff.removed),
    ];
    all.into_iter().filter(|(_, ids)| !ids.is_empty())
}

fn describe_diff(compared: &Compared, text: &mut Text) {
    let Compared { old, new, diff } = compared;
    text.line(format_args!("From {old:?} to {new:?}: {}.", headline(compared)));
    changed_subject(compared).for_each(|change| text.field("subject", change));
    diff.differences.iter().for_each(|difference| text.field("differs", difference));
    text.field("score", shift(&diff.score));
    diff.metrics.iter().for_each(|(name, change)| text.field("metric", format_args!("{name} {}", shift(change))));
    for (name, ids) in lists(compared) {
        text.field(name, ids.len());
        some_of(ids, ids.len() as u64, IN_JSON, text);
    }
}

fn diff_as_markdown(compared: &Compared, text: &mut Text) {
    let Compared { old, new, diff } = compared;
    text.line(format_args!("### From {} to {}: {}", code(old), code(new), headline(compared)));
    text.line("");
    let mut fact = |name: &str, value: String| text.line(format_args!("- **{name}:** {value}"));
    changed_subject(compared).for_each(|change| fact("Subject", code(&change)));
    diff.differences.iter().for_each(|difference| fact("Differs", code(difference)));
    fact("Score", shift(&diff.score));
    diff.metrics.iter().for_each(|(name, change)| fact("Metric", format!("{} {}", code(name), shift(change))));
    for (name, ids) in lists(compared) {
        markdown::section(name, ids, ids.len() as u64, None, text);
    }
}
