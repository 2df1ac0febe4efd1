//! The claim commands that add to an experiment.

use std::path::{Path, PathBuf};

use clap::Args;

use crate::claims::ops::{self, Folder, Results};
use crate::claims::{Direction, Format, Repeats};
use crate::cli::access::Writing;
use crate::cli::exit::Outcome;
use crate::cli::input;
use crate::cli::output::{Output, complain, count, list};

#[derive(Args)]
struct Layout {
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
  sealbook claim commit run eval --assignments ids.txt --score-field reward")]
pub struct Commit {
    #[command(flatten)]
    writing: Writing,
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
}

impl Commit {
    pub fn run(self, out: &mut Output) -> Outcome {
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
        };
        let planned = self.writing.caller()?.run(request)?;
        warn(&planned.warnings);
        out.show::<ops::Commit>(&planned, |text| {
            let name = &self.experiment;
            let assignments = count(planned.committed.assignments, "assignment");
            text.line(match planned.committed.seq {
                Some(seq) => format!("Committed {name:?} to {assignments}, in transaction {seq}."),
                None => format!("{name:?} is committed to these {assignments} already."),
            });
            text.field("manifest", planned.committed.manifest_digest);
        })
    }
}

/// Add result files to an experiment, all or none
#[derive(Args)]
#[command(after_help = "Examples:
  sealbook claim import run nightly shard-1.xml shard-2.xml --format junit
  sealbook claim import run eval samples.jsonl --id-field doc_id --outcome-field acc --private resps")]
pub struct Import {
    #[command(flatten)]
    writing: Writing,
    /// The experiment's name
    experiment: String,
    /// The results: files, folders of them, or - for stdin
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    #[command(flatten)]
    layout: Layout,
    /// For a table: the field that holds the outcome [default: outcome, status, result or passed]
    #[arg(long, value_name = "FIELD")]
    outcome_field: Option<String>,
    /// The field that holds the score; it must be the one that was committed, which is the default
    #[arg(long, value_name = "FIELD")]
    score_field: Option<String>,
    /// For a table: a field to keep as private, besides those that the claim requires
    #[arg(long, value_name = "FIELD", value_delimiter = ',')]
    private: Vec<String>,
    /// For junit: an attribute or element of your own, which says nothing about a test's outcome
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    harmless: Vec<String>,
}

impl Import {
    pub fn run(self, out: &mut Output) -> Outcome {
        let request = ops::Import {
            experiment: self.experiment,
            files: self.files.iter().map(|path| results_at(path)).collect::<Result<_, _>>()?,
            layout: self.layout.into(),
            outcome_field: self.outcome_field,
            score_field: self.score_field,
            private_fields: self.private,
            harmless: self.harmless,
        };
        let imported = self.writing.caller()?.run(request)?;
        warn(&imported.warnings);
        out.show::<ops::Import>(&imported, |text| {
            if let Some(seq) = imported.seq {
                let attempts = count(imported.attempts, "attempt");
                text.line(format_args!("Imported {attempts} from {}, in transaction {seq}.", list(&imported.imported)));
            }
            if !imported.duplicates.is_empty() {
                text.line(format_args!("Imported before, and left out: {}.", list(&imported.duplicates)));
            }
        })
    }
}

fn results_at(path: &Path) -> crate::operation::Outcome<Results> {
    if path != "-" && path.is_dir() {
        return Ok(Results::Folder(Folder { name: path.display().to_string(), files: input::files_in(path)? }));
    }
    input::open_when_read(path).map(Results::File)
}

fn warn(warnings: &[String]) {
    for warning in warnings {
        complain(format_args!("warning: {warning}"));
    }
}

/// Disclose private fields, print them, and have bundles hold them from now on
///
/// With no option it opens the groups that the claim requires to be opened.
#[derive(Args)]
#[command(after_help = "Example:\n  sealbook claim open run eval --group answer --id 7")]
pub struct Open {
    #[command(flatten)]
    writing: Writing,
    /// The experiment's name
    experiment: String,
    /// Only the fields of this group; may be repeated
    #[arg(long, value_delimiter = ',')]
    group: Vec<String>,
    /// Only the fields of this assignment; may be repeated
    #[arg(long)]
    id: Vec<String>,
}

impl Open {
    pub fn run(self, out: &mut Output) -> Outcome {
        let request = ops::Open { experiment: self.experiment, groups: self.group, ids: self.id };
        out.answer(&self.writing.caller()?, request, |answer, text| {
            text.line(format_args!("Opened {}.", count(answer.opened.len() as u64, "field")));
            for field in &answer.opened {
                text.line(format_args!("  {}  {}  {}", field.id, field.group, field.text));
            }
        })
    }
}
