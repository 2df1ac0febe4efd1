//! The claim commands that add to an experiment.

use std::path::{Path, PathBuf};

use crate::claims::{self, Claim, Claims, Direction, Format, Importer, Manifest, Repeats, ResultFile, Scoring};
use crate::{Error, Result};
use clap::Args;
use serde_json::json;

use crate::cli::access::Writing;
use crate::cli::exit::{Exit, Outcome};
use crate::cli::input::{self, Input};
use crate::cli::output::{self, Output, count, list};

const LARGEST_FILE_MIB: u64 = 2048;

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

impl Layout {
    fn importer(&self) -> Importer {
        let mut importer = Importer::default();
        (importer.format, importer.id_fields) = (self.format, self.id_field.clone());
        importer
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
        let mut input = Input::open(&self.assignments)?;
        let plan = self.layout.importer().plan(&input.name.clone(), &input.read(LARGEST_FILE_MIB)?)?;
        let manifest = Manifest::new(&self.experiment, plan.assignments)
            .map_err(|error| Error::Invalid(format!("{}: {error}", input.name)))?;
        let mut claim = Claim::default();
        (claim.protocol_version, claim.repeats) = (self.protocol_version, self.repeats);
        claim.required_groups.extend(self.require_group);
        claim.required_openings.extend(self.require_opening);
        let scoring =
            |field| Scoring::new(field, self.direction.unwrap_or(Direction::Higher), self.worst.unwrap_or(0.0));
        claim.score = self.score_field.or(plan.score_field).map(scoring);

        let warnings = Vec::from_iter(plan.warnings.iter().map(|warning| format!("{}: {warning}", input.name)));
        warnings.iter().for_each(|warning| output::complain(format_args!("warning: {warning}")));

        let committed = self.writing.with(|ledger| claims::commit(ledger, &manifest, &claim))?;
        out.report(&output::with(&committed, json!({"warnings": warnings})), |text| {
            let (name, assignments) = (&self.experiment, count(committed.assignments, "assignment"));
            text.line(match committed.seq {
                Some(seq) => format!("Committed {name:?} to {assignments}, in transaction {seq}."),
                None => format!("{name:?} is committed to these {assignments} already."),
            });
            text.field("manifest", committed.manifest_digest);
        })?;
        Ok(Exit::Yes)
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
        let claim = committed_claim(&self.writing, &self.experiment)?;
        let committed = claim.score.as_ref().map(|score| &score.field);
        if self.score_field.is_some() && self.score_field.as_ref() != committed {
            let basis = committed.map_or("the share that passed".into(), |field| format!("`{field}`"));
            let advice = "that cannot change; a score's field is named by `claim commit --score-field`";
            return Err(Error::Refused(
                format!("{:?} is committed to be scored by {basis}, and {advice}", self.experiment).into(),
            ));
        }
        let mut importer = self.layout.importer();
        importer.outcome_field = self.outcome_field;
        importer.private_fields = self.private;
        importer.harmless = self.harmless;
        let mut files = Vec::new();
        let mut others = Vec::new();
        for path in &self.files {
            if path != "-" && path.is_dir() {
                files.extend(read_folder(path, &importer, &claim, &mut others)?);
            } else {
                let mut input = Input::open(path)?;
                files.push(importer.results(&input.name.clone(), &input.read(LARGEST_FILE_MIB)?, &claim)?);
            }
        }

        let mut imported = self.writing.with(|ledger| claims::import(ledger, &self.experiment, &files))?;
        imported.warnings.extend(others.iter().map(|name| format!("{name}: left out, since it is no result file")));
        imported.warnings.iter().for_each(|warning| output::complain(format_args!("warning: {warning}")));
        out.report(&imported, |text| {
            if let Some(seq) = imported.seq {
                let (attempts, names) = (count(imported.attempts, "attempt"), list(&imported.imported));
                text.line(format_args!("Imported {attempts} from {names}, in transaction {seq}."));
            }
            if !imported.duplicates.is_empty() {
                text.line(format_args!("Imported before, and left out: {}.", list(&imported.duplicates)));
            }
        })?;
        Ok(Exit::Yes)
    }
}

/// The result files in a folder. The names of its other files go to `others`.
fn read_folder(folder: &Path, importer: &Importer, claim: &Claim, others: &mut Vec<String>) -> Result<Vec<ResultFile>> {
    let mut files = Vec::new();
    for path in input::files_in(folder)? {
        let mut input = Input::open(&path)?;
        match importer.results_if_any(&input.name.clone(), &input.read(LARGEST_FILE_MIB)?, claim)? {
            Some(file) => files.push(file),
            None => others.push(input.name),
        }
    }
    if files.is_empty() {
        return Err(Error::Invalid(format!("{} holds no result file", folder.display())));
    }
    Ok(files)
}

/// Read with no lock, so that shards parse their files side by side.
fn committed_claim(writing: &Writing, experiment: &str) -> Result<Claim> {
    Ok(writing.ledger.reader()?.with_unconfirmed().state()?.get::<Claims>()?.committed(experiment)?.1.clone())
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
    pub fn run(mut self, out: &mut Output) -> Outcome {
        if self.group.is_empty() && self.id.is_empty() {
            self.group.extend(committed_claim(&self.writing, &self.experiment)?.required_openings);
            if self.group.is_empty() {
                return Err(Error::Invalid("the claim requires no opening; choose fields with --group or --id".into()));
            }
        }
        let among = |chosen: &[String], name: &str| chosen.is_empty() || chosen.iter().any(|it| it == name);
        let choose = |id: &str, group: &str| among(&self.id, id) && among(&self.group, group);
        let opened = self.writing.with(|ledger| claims::open(ledger, &self.experiment, choose))?;
        out.report(&json!({"opened": opened}), |text| {
            text.line(format_args!("Opened {}.", count(opened.len() as u64, "field")));
            opened.iter().for_each(|it| text.line(format_args!("  {}  {}  {}", it.id, it.group, it.text)));
        })?;
        Ok(Exit::Yes)
    }
}
