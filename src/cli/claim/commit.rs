//! `claim commit`.

use std::path::PathBuf;

use clap::Args;

use crate::claims::ops::{self, Planned};
use crate::claims::{Direction, Format, Repeats, Scale};
use crate::cli::access::Signing;
use crate::cli::exit::Outcome;
use crate::cli::input;
use crate::cli::output::{Output, Text, complain, count, write_file};
use crate::cli::trust::Cosigners;
use crate::operation::Failure;

#[derive(Args)]
pub struct Layout {
    /// junit, trx, nunit, xunit, ctrf, gotest, tap, swebench, inspect, or a table as jsonl, json,
    /// csv, parquet or xlsx; for a plan also list, pytest or nextest [default: as the file shows]
    #[arg(long, value_parser = input::name::<Format>)]
    format: Option<Format>,
    /// For a table: the field that holds the id; several are joined by `::` [default: id]
    #[arg(long, value_name = "FIELD", value_delimiter = ',')]
    id_field: Vec<String>,
}

impl From<Layout> for ops::Layout {
    fn from(layout: Layout) -> Self {
        Self { format: layout.format, id_fields: layout.id_field }
    }
}

/// Commit an experiment to its assignments and its claim, before any results
#[derive(Args)]
#[command(after_help = "Examples:
  sealbook claim commit run nightly --assignments index.json --format json
  pytest --collect-only -q | sealbook claim commit run tests --assignments - --format pytest
  sealbook claim commit run eval --assignments ids.txt --score-field reward --best 1
  sealbook claim commit run monday --assignments ids.txt --series nightly --subject model=m1 \\
    --signing-key evals.key --anchor monday.note")]
pub struct Commit {
    #[command(flatten)]
    signing: Signing,
    /// The experiment's name
    experiment: String,
    /// The ids of all that is planned, or - for stdin
    #[arg(long, value_name = "FILE")]
    assignments: PathBuf,
    #[command(flatten)]
    layout: Layout,
    /// The version of the procedure, in your own terms
    #[arg(long, value_name = "TEXT", default_value = "")]
    protocol_version: String,
    /// A group of private fields that every attempt must carry, such as prompt, answer or log
    #[arg(long, value_name = "GROUP", value_delimiter = ',')]
    require_group: Vec<String>,
    /// A group that every attempt must carry and have opened
    #[arg(long, value_name = "GROUP", value_delimiter = ',')]
    require_opening: Vec<String>,
    /// Which of several attempts counts: worst, best, or single to allow only one
    #[arg(long, value_name = "RULE", default_value = "worst", value_parser = input::name::<Repeats>)]
    repeats: Repeats,
    /// The field or scorer that gives the score [default: an Inspect plan's first scorer, or else
    /// the share that passed]
    #[arg(long, value_name = "FIELD")]
    score_field: Option<String>,
    /// Which way that score is better: higher or lower [default: higher]
    #[arg(long, requires = "score_field", requires_if("lower", "worst"), value_parser = input::name::<Direction>)]
    direction: Option<Direction>,
    /// What an assignment with no score counts as; a worse score is invalid [default: 0]
    #[arg(long, value_name = "NUMBER", requires = "score_field", allow_negative_numbers = true)]
    worst: Option<f64>,
    /// The best score that there is; a better one is refused
    #[arg(long, value_name = "NUMBER", allow_negative_numbers = true, value_parser = input::finite)]
    best: Option<f64>,
    /// The worst mean score that is good enough; a verdict on a worse one exits 1
    #[arg(long, value_name = "NUMBER", allow_negative_numbers = true, value_parser = input::finite)]
    min_score: Option<f64>,
    /// What is evaluated, such as model=m1; evidence that gives the key another value is refused
    #[arg(long, value_name = "KEY=VALUE", value_parser = input::setting)]
    subject: Vec<(String, String)>,
    /// The run of experiments that this is one of, such as nightly
    #[arg(long, value_name = "NAME")]
    series: Option<String>,
    /// Take evidence only from this authority; may be repeated
    #[arg(long, value_name = "AUTHORITY")]
    by: Vec<String>,
    /// Take a result only after its start, and so from no file
    #[arg(long)]
    require_start: bool,
    /// A further value of each attempt, with its range, such as f1=0..1 or seconds=60..0
    #[arg(long, value_name = "NAME=WORST..BEST", value_parser = metric)]
    metric: Vec<(String, Scale)>,
    /// Give pass@K and pass^K; may be repeated
    #[arg(long, value_name = "K", value_delimiter = ',')]
    pass_at: Vec<u64>,
    /// Ids that agree up to this text are repeats of one item [default: an Inspect plan's _epoch_]
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    repeat_separator: Option<String>,
    /// Keep the ids out of the log and of bundles, which get salted digests
    #[arg(long)]
    private_ids: bool,
    /// Write the anchor here, for whoever will check the claim
    #[arg(long, value_name = "FILE", requires = "signing_key")]
    anchor: Option<PathBuf>,
    #[command(flatten)]
    cosigners: Cosigners,
}

fn metric(text: &str) -> Result<(String, Scale), &'static str> {
    let expected = "expected NAME=WORST..BEST, such as f1=0..1";
    let (name, range) = text.rsplit_once('=').ok_or(expected)?;
    let (worst, best) = range.split_once("..").ok_or(expected)?;
    Ok((name.into(), Scale::new(input::finite(worst)?, input::finite(best)?)))
}

impl Commit {
    pub fn run(self, out: &mut Output) -> Outcome {
        if let Some(path) = &self.anchor {
            self.signing.ledger.check_apart(path)?;
            if path == "-" {
                return Err(Failure::usage(
                    "--anchor takes the name of a file; with --json the answer holds the anchor",
                ));
            }
        }
        let request = ops::Commit {
            experiment: self.experiment.clone(),
            assignments: input::open(&self.assignments)?,
            layout: self.layout.into(),
            protocol_version: self.protocol_version,
            required_groups: self.require_group.into_iter().collect(),
            required_openings: self.require_opening.into_iter().collect(),
            repeats: self.repeats,
            score_field: self.score_field,
            direction: self.direction,
            worst: self.worst,
            best: self.best,
            min_score: self.min_score,
            subject: input::by_key("--subject", self.subject)?,
            series: self.series,
            by: self.by.into_iter().collect(),
            require_start: self.require_start,
            metrics: input::by_key("--metric", self.metric)?,
            pass_at: self.pass_at.into_iter().collect(),
            repeat_separator: self.repeat_separator,
            private_ids: self.private_ids,
            sign: self.signing.has_key_for_checkpoints() || self.anchor.is_some() || self.cosigners.are_named(),
        };
        let planned = self.cosigners.asked_by(self.signing.caller()?)?.run(request)?;
        warn(&planned.warnings);
        if let Some((path, anchor)) = self.anchor.as_ref().zip(planned.anchor.as_ref()) {
            write_file(path, |file| write!(file, "{anchor}"))?;
        }
        out.show::<ops::Commit>(&planned, |text| describe(&self.experiment, &planned, self.anchor, text))
    }
}

fn describe(name: &str, planned: &Planned, anchor_file: Option<PathBuf>, text: &mut Text) {
    let assignments = count(planned.committed.assignments, "assignment");
    text.line(match planned.committed.seq {
        Some(seq) => format!("Committed {name:?} to {assignments}, in transaction {seq}."),
        None => format!("{name:?} is committed to these {assignments} already."),
    });
    text.field("manifest", planned.committed.manifest_digest);
    match (anchor_file, &planned.anchor) {
        (Some(path), _) => {
            text.field("anchor", format_args!("give {} to whoever will check, before the run", path.display()))
        }
        (None, Some(anchor)) => {
            text.field("anchor", "give these lines to whoever will check, before the run; --anchor FILE saves them");
            text.verbatim(anchor);
        }
        (None, None) => {}
    }
}

pub fn warn(warnings: &[String]) {
    for warning in warnings {
        complain(format_args!("warning: {warning}"));
    }
}
