use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::commit::{LARGEST_FILE_MIB, Layout};
use crate::Access;
use crate::claims::codes::EXPERIMENT_COMMITTED;
use crate::claims::{self, Claim, Claims, Imported, Importer, ResultFile, Terms};
use crate::domain::require;
use crate::operation::{Caller, Failure, File, Needs, Operation, Outcome};

/// Add result files to an experiment, all or none.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Import {
    /// The experiment's name.
    pub experiment: String,
    /// The result files, and folders of them.
    pub files: Vec<Results>,
    #[serde(default)]
    pub layout: Layout,
    /// For a table: the field that holds the outcome. The default is `outcome`, `status`, `result` or `passed`.
    pub outcome_field: Option<String>,
    /// The field that holds the score. It must be the one that was committed, which is the default.
    pub score_field: Option<String>,
    /// For a table: fields to keep as private, besides those that the claim requires.
    #[serde(default)]
    pub private_fields: Vec<String>,
    /// For JUnit XML: attributes and elements of your own, which say nothing about a test's outcome.
    #[serde(default)]
    pub harmless: Vec<String>,
    /// What the results are of. A plan that gives a key another value refuses them.
    #[serde(default)]
    pub subject: BTreeMap<String, String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(
    untagged,
    expecting = "expected a file, with `name` and `text` or `base64`, or a folder, with `name` and `files`"
)]
pub enum Results {
    File(File),
    Folder(Folder),
}

/// Files among which some are result files. The others are named, and left out.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Folder {
    pub name: String,
    pub files: Vec<File>,
}

impl Operation for Import {
    const NAME: &str = "claim.import";
    const NEEDS: Needs = Needs::WRITE;
    type Answer = Imported;

    fn run(self, caller: &Caller) -> Outcome<Imported> {
        // Private fields tell a file that was imported before from a new one.
        if caller.has_server() {
            return caller.on_server(Self::NAME, &self.into_sent()?);
        }
        let (claim, terms) = committed_to(caller, &self.experiment)?;
        self.check_score_field(&claim)?;
        let importer = Importer {
            outcome_field: self.outcome_field,
            private_fields: self.private_fields,
            harmless: self.harmless,
            terms,
            ..self.layout.importer()
        };
        let mut reading = Reading { importer, claim, files: Vec::new(), left_out: Vec::new() };
        for results in self.files {
            match results {
                Results::File(file) => reading.add_file(file)?,
                Results::Folder(folder) => reading.add_folder(folder)?,
            }
        }
        let with_subject =
            |file| self.subject.iter().fold(file, |file: ResultFile, (key, value)| file.with_subject(key, value));
        let files = Vec::from_iter(reading.files.into_iter().map(with_subject));
        // A forged snapshot could say that a file was imported before.
        let access = caller.access_with_vouched_cache()?;
        let mut imported = access.with(|ledger| claims::import(ledger, &self.experiment, &files))?;
        imported
            .warnings
            .extend(reading.left_out.iter().map(|name| format!("{name}: left out, since it is no result file")));
        Ok(imported)
    }
}

impl Results {
    fn into_sent(self) -> Outcome<Value> {
        Ok(match self {
            Self::File(file) => json!(file.into_sent()?),
            Self::Folder(Folder { name, files }) => {
                json!({"name": name, "files": files.into_iter().map(File::into_sent).collect::<Outcome<Vec<_>>>()?})
            }
        })
    }
}

impl Import {
    fn into_sent(self) -> Outcome<Value> {
        let Self { experiment, files, layout, outcome_field, score_field, private_fields, harmless, subject } = self;
        let files = files.into_iter().map(Results::into_sent).collect::<Outcome<Vec<_>>>()?;
        Ok(json!({
            "experiment": experiment,
            "files": files,
            "layout": layout,
            "outcome_field": outcome_field,
            "score_field": score_field,
            "private_fields": private_fields,
            "harmless": harmless,
            "subject": subject,
        }))
    }

    fn check_score_field(&self, claim: &Claim) -> Outcome<()> {
        let committed = claim.score.as_ref().map(|score| &score.field);
        require!(
            self.score_field.is_none() || self.score_field.as_ref() == committed,
            EXPERIMENT_COMMITTED,
            about self.experiment,
            "{:?} is committed to be scored by {}, and that cannot change; a score's field is named by `claim commit --score-field`",
            self.experiment,
            committed.map_or("the share that passed".into(), |field| format!("`{field}`"))
        );
        Ok(())
    }
}

struct Reading {
    importer: Importer,
    claim: Claim,
    files: Vec<ResultFile>,
    /// The names of the files in folders that are no result files.
    left_out: Vec<String>,
}

impl Reading {
    fn add_file(&mut self, mut file: File) -> Outcome<()> {
        let bytes = file.read(LARGEST_FILE_MIB)?;
        let results = self.importer.results(&file.name, &bytes, &self.claim);
        self.files.push(results.map_err(|error| Failure::from(error).in_file(&file.name))?);
        Ok(())
    }

    fn add_folder(&mut self, folder: Folder) -> Outcome<()> {
        let before = self.files.len();
        for mut file in folder.files {
            let bytes = file.read(LARGEST_FILE_MIB)?;
            let results = self.importer.results_if_any(&file.name, &bytes, &self.claim);
            match results.map_err(|error| Failure::from(error).in_file(&file.name))? {
                Some(results) => self.files.push(results),
                None => self.left_out.push(file.name),
            }
        }
        if self.files.len() == before {
            return Err(Failure::invalid_file(&folder.name, format_args!("{} holds no result file", folder.name)));
        }
        Ok(())
    }
}

/// Read with no lock, so that shards parse their files side by side.
pub(super) fn committed_to(caller: &Caller, experiment: &str) -> Outcome<(Claim, Terms)> {
    let both = |claims: &Claims| {
        claims.experiment(experiment).map(|found| (found.claim.clone(), found.terms_or_none().clone()))
    };
    Ok(caller.reader()?.only_vouched_cache().with_unconfirmed().query(both)??)
}
