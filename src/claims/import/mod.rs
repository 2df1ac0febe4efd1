//! Reading plans and results from the files that other tools write.

mod inspect;
mod junit;
mod plan;
mod separated;
mod swebench;
mod table;
mod text;

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use serde::de::IgnoredAny;

use super::claim::MOST_GROUPS;
use super::{Attempt, Claim, Manifest, ResultFile};
use crate::define::names;
use crate::{Error, Result};

names! {
    /// The form of a file. Any gives a plan, and the first five give results too.
    #[non_exhaustive]
    pub enum Format {
        /// JUnit XML. An id is `classname::name`, or `name` where there is no class.
        Junit = "junit",
        /// The final report of a SWE-bench evaluation.
        Swebench = "swebench",
        /// An Inspect log, as `.eval` or `.json`. With several epochs an id is `SAMPLE_epoch_N`.
        Inspect = "inspect",
        /// One JSON object a line.
        Jsonl = "jsonl",
        /// Separated values, with a header.
        Csv = "csv",
        /// One id a line.
        List = "list",
        /// An array of ids, or an object keyed by id.
        Json = "json",
        /// What `pytest --collect-only -q` prints.
        Pytest = "pytest",
        /// What `cargo nextest list` prints, in any of its message formats.
        Nextest = "nextest",
    }
}

/// Reads plans and results. The default tells the format by a file's name.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct Importer {
    /// The format.
    pub format: Option<Format>,
    /// For JSON Lines and CSV: the fields whose values, joined by `::`, are the id. The default is `id`.
    pub id_fields: Vec<String>,
    /// For those: the field that gives the outcome. The default is `outcome`, `status`, `result` or `passed`.
    pub outcome_field: Option<String>,
    /// For those: fields to keep as private, besides any that the claim requires.
    pub private_fields: Vec<String>,
}

/// What a file says is to be run.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Plan {
    /// The ids.
    pub assignments: Vec<String>,
    /// The field that the file's own score comes from, if it has one.
    pub score_field: Option<String>,
}

impl Importer {
    /// The plan in a file. `name` appears in errors.
    ///
    /// # Errors
    ///
    /// [`Error::Invalid`], with the place, if the bytes are not such a file.
    pub fn plan(&self, name: &str, bytes: &[u8]) -> Result<Plan> {
        let ids = |read: fn(&str) -> Parsed<Vec<String>>| read(&text::decode(bytes)?);
        let ids = match self.format.or_else(|| guess(name, bytes)).unwrap_or(Format::List) {
            Format::Inspect => return inspect::plan(bytes).map_err(|cause| named(name, &cause)),
            Format::List => ids(plan::list),
            Format::Json => ids(plan::json),
            Format::Pytest => ids(plan::pytest),
            Format::Nextest => ids(plan::nextest),
            format => self.report(format, bytes, None).map(Report::ids),
        };
        Ok(Plan { assignments: ids.map_err(|cause| named(name, &cause))?, score_field: None })
    }

    /// The attempts in a file, with the score and the fields that `claim` asks for. `name` appears
    /// in errors, and is stored with the import.
    ///
    /// # Errors
    ///
    /// [`Error::Invalid`], with the place, if the bytes are not such a file.
    pub fn results(&self, name: &str, bytes: &[u8], claim: &Claim) -> Result<ResultFile> {
        let guessed =
            || guess(name, bytes).map(|format| if format == Format::Json { Format::Swebench } else { format });
        let format = self.format.or_else(guessed);
        let format = format.ok_or_else(|| named(name, "the name does not tell the format; give it with --format"))?;
        let report = self.report(format, bytes, Some(claim)).map_err(|cause| named(name, &cause))?;
        let read_as =
            self.outcome_field.as_ref().map_or(format.to_string(), |field| format!("{format}, outcome from {field}"));
        let mut file = ResultFile::new(name, read_as, bytes, report.attempts);
        (file.private, file.warnings) = (report.private, report.warnings);
        file.warnings.extend(file.attempts.is_empty().then(|| "it holds no attempts".into()));
        Ok(file)
    }

    /// With no claim, only the ids are wanted.
    fn report(&self, format: Format, bytes: &[u8], claim: Option<&Claim>) -> Parsed<Report> {
        match format {
            Format::Junit => junit::read(&text::decode(bytes)?),
            Format::Swebench => swebench::read(&text::decode(bytes)?),
            Format::Inspect => {
                inspect::read(bytes, claim.and_then(|claim| claim.score.as_ref()).map(|it| it.field.as_str()))
            }
            Format::Jsonl => table::Table::new(self, claim).read_json_lines(&text::decode(bytes)?),
            Format::Csv => separated::read(table::Table::new(self, claim), &text::decode(bytes)?),
            _ => Err(format!("the format {format} gives a plan, and no results")),
        }
    }
}

fn named(name: &str, cause: &str) -> Error {
    Error::Invalid(format!("{name}: {cause}"))
}

fn guess(name: &str, bytes: &[u8]) -> Option<Format> {
    Some(match Path::new(name).extension()?.to_str()?.to_ascii_lowercase().as_str() {
        "xml" => Format::Junit,
        "eval" => Format::Inspect,
        "jsonl" | "ndjson" => Format::Jsonl,
        "csv" | "tsv" => Format::Csv,
        "json" => {
            // Several tools write `.json`, and the keys of their files would pass for a plan.
            let keys = |text: &str| {
                serde_json::from_str::<BTreeMap<String, IgnoredAny>>(&crate::json::standard_json(text)).ok()
            };
            let keys = keys(&text::decode(bytes).unwrap_or_default()).unwrap_or_default();
            let marks = [
                ("eval", "plan", Format::Inspect),
                ("unresolved_ids", "error_ids", Format::Swebench),
                ("rust-suites", "test-count", Format::Nextest),
            ];
            let marked = marks.into_iter().find(|(one, other, _)| keys.contains_key(*one) && keys.contains_key(*other));
            marked.map_or(Format::Json, |(.., format)| format)
        }
        _ => return None,
    })
}

/// A value, or the cause and place of what was wrong with the file.
type Parsed<T> = Result<T, String>;

#[derive(Default)]
struct Report {
    attempts: Vec<Attempt>,
    /// By attempt and group.
    private: BTreeMap<(usize, String), String>,
    /// Ids that the file names and gives no attempt for.
    unfinished: Vec<String>,
    warnings: Vec<String>,
}

impl Report {
    fn push<'a>(&mut self, attempt: Attempt, private: impl IntoIterator<Item = (&'a str, String)>) -> Parsed<()> {
        let index = self.attempts.len();
        if index == Manifest::MOST_ASSIGNMENTS {
            return Err(format!("a file holds at most {index} attempts"));
        }
        let before = self.private.len();
        self.private.extend(private.into_iter().map(|(group, text)| ((index, group.into()), text)));
        if self.private.len() - before > MOST_GROUPS {
            return Err(format!("an attempt has at most {MOST_GROUPS} private fields"));
        }
        self.attempts.push(attempt);
        Ok(())
    }

    fn ids(self) -> Vec<String> {
        let ids = self.attempts.into_iter().map(|attempt| attempt.id).chain(self.unfinished);
        BTreeSet::from_iter(ids).into_iter().collect()
    }
}
