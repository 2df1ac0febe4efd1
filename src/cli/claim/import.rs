//! `claim import`.

use std::path::{Path, PathBuf};

use clap::Args;

use super::commit::{Layout, warn};
use crate::claims::ops::{self, Folder, Results};
use crate::cli::access::Writing;
use crate::cli::exit::Outcome;
use crate::cli::input;
use crate::cli::output::{Output, count, list};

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
    /// What the results are of; a plan that gives the key another value refuses them
    #[arg(long, value_name = "KEY=VALUE", value_parser = input::setting)]
    subject: Vec<(String, String)>,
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
            subject: input::by_key("--subject", self.subject)?,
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
