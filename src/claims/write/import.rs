//! Importing result files.

use std::borrow::Cow;

use serde::Serialize;

use super::intake::Intake;
use super::parts::{commit_in_parts, in_loads};
use crate::claims::evidence::private;
use crate::claims::plan::private_ids::PrivateIds;
use crate::claims::records::{self, Attempts, Measured};
use crate::claims::{Attempt, Claims, Field, Measures, ResultFile, Source, Terms};
use crate::{Digest, Error, Ledger, Result, Transaction};

/// What [`import`] did.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "ops", derive(schemars::JsonSchema, serde::Deserialize))]
#[non_exhaustive]
pub struct Imported {
    /// The names of the files that were new.
    pub imported: Vec<String>,
    /// The names of the files whose bytes had been imported before.
    pub duplicates: Vec<String>,
    /// How many attempts the new files held.
    pub attempts: u64,
    /// The transaction, or `None` if nothing was new.
    pub seq: Option<u64>,
    /// What was not understood, was left out or failed outside the plan, each after its file's name.
    pub warnings: Vec<String>,
}

/// Adds the files' attempts to an experiment, all or none. A file that was imported before is left out.
///
/// # Errors
///
/// [`Error::Refused`] if the experiment is not committed, is closed or would become invalid, and
/// those of [`Ledger::commit`].
pub fn import(ledger: &Ledger, experiment: &str, files: &[ResultFile]) -> Result<Imported> {
    let sources_so_far =
        || ledger.read(|claims: &Claims| claims.experiment(experiment).map_or(0, |found| found.sources.len()));
    loop {
        let before = sources_so_far()?;
        match try_import(ledger, experiment, files) {
            // Another thread may have imported one of the files meanwhile.
            Err(Error::Refused(_)) if sources_so_far()? != before => {}
            outcome => return outcome,
        }
    }
}

/// A file that is new to the experiment, after the id that its source gets.
type NewFile<'a> = (Digest, Cow<'a, ResultFile>);

fn try_import(ledger: &Ledger, experiment: &str, files: &[ResultFile]) -> Result<Imported> {
    let terms = ledger.query(|claims: &Claims| claims.terms(experiment).map(Option::<&Terms>::cloned))??;
    let private_ids = terms.as_ref().map(|terms| PrivateIds::of(terms, ledger.reader())).transpose()?.flatten();
    let mut intake = Intake::new(ledger, experiment)?;
    let mut outcome = Imported::default();
    let mut new = Vec::new();
    for file in files {
        let mut file = fitted(ledger, experiment, file, private_ids.as_ref())?;
        let admitted = intake.admit(&mut file)?;
        outcome.warnings.extend(file.warnings().iter().map(|warning| format!("{}: {warning}", file.name)));
        match admitted {
            Some(id) => {
                outcome.imported.push(file.name.clone());
                outcome.attempts += file.rows.len() as u64;
                new.push((id, file));
            }
            None => outcome.duplicates.push(file.name.clone()),
        }
    }
    if !new.is_empty() {
        let manifest_digest =
            ledger.query(|claims: &Claims| preflight(claims, experiment, &new, ledger.authority().name()))??;
        let last = records::Imported { experiment: experiment.into(), manifest_digest, sources: Vec::new() };
        outcome.seq = Some(store(ledger, last, &new, terms.as_ref())?);
    }
    Ok(outcome)
}

fn fitted<'a>(
    ledger: &Ledger,
    experiment: &str,
    file: &'a ResultFile,
    private_ids: Option<&PrivateIds>,
) -> Result<Cow<'a, ResultFile>> {
    let Some(ids) = private_ids else {
        return ledger.query(|claims: &Claims| claims.committed(experiment).map(|(plan, _)| file.fitted_to(plan)))?;
    };
    let mut file = file.fitted_to(&ids.manifest);
    file.to_mut().mask(ids);
    Ok(file)
}

/// Runs the rules before any material or part is stored. Returns the manifest's digest.
fn preflight(claims: &Claims, experiment: &str, files: &[NewFile<'_>], authority: &str) -> Result<Digest> {
    let found = claims.still_open(experiment)?;
    let mut review = found.review(authority);
    for (id, file) in files {
        review.source(&Source { name: file.name.clone(), ..file.public_source(*id) }, &file.notes());
        // The notes do not say which assignment names a subject.
        for ((key, value), first) in &file.subject {
            if let Some(id) = first.as_ref().filter(|_| found.terms_or_none().rules_out(key, value)) {
                review.reasons.note_other_subject(id, key, value);
            }
        }
        for attempt in file.rows.iter() {
            review.attempt(&attempt, &file.rows.measures(attempt.index as usize));
        }
    }
    review.finish().1.refuse()?;
    Ok(found.manifest_digest)
}

/// An experiment with no terms takes neither measures nor notes.
fn store(ledger: &Ledger, mut last: records::Imported, files: &[NewFile<'_>], terms: Option<&Terms>) -> Result<u64> {
    let mut attempts = Vec::new();
    for (id, file) in files {
        let (source, sealed) = seal(ledger, *id, file)?;
        last.sources.push(source);
        attempts.push(sealed);
    }
    let is_measured = terms.is_some() && files.iter().any(|(_, file)| file.rows.has_measures());
    let size = |(attempt, measures): &(Attempt, Measures)| {
        let fields = attempt.fields.iter().map(|field| 40 + field.group.len());
        32 + attempt.id.len() + fields.chain(measures.metrics.keys().map(|name| 10 + name.len())).sum::<usize>()
    };
    let add_load = |transaction: &mut Transaction, load: Vec<_>| {
        let (attempts, measures) = load.into_iter().unzip();
        transaction.push(&Attempts { attempts });
        if is_measured {
            transaction.push(&Measured { measures });
        }
    };
    let finish = |transaction: &mut Transaction| {
        transaction.push(&last);
        files.iter().filter(|_| terms.is_some()).for_each(|(_, file)| transaction.push(&file.notes()));
    };
    let series = files.first().map(|(id, _)| *id).unwrap_or_default();
    commit_in_parts(
        ledger,
        (&last.experiment, series),
        in_loads(attempts.into_iter().flatten(), size),
        add_load,
        finish,
    )
}

/// Retains a file's private fields, and gives its attempts as the log will hold them.
fn seal<'a>(
    ledger: &Ledger,
    id: Digest,
    file: &'a ResultFile,
) -> Result<(Source, impl Iterator<Item = (Attempt, Measures)> + use<'a>)> {
    let mut source = file.public_source(id);
    let mut digests = Vec::new();
    if !file.private.is_empty() || file.is_masked {
        let pack;
        (pack, digests) = private::store(ledger, file.digest, file.private.values().map(String::as_str))?;
        source.file_digest = None;
        source.private = Some(pack);
    }
    let mut fields = file.private.keys().zip(digests).peekable();
    let attempts = (0..file.rows.len()).map(move |row| {
        let mut attempt = file.rows.get(row).into_owned();
        while let Some(((_, group), digest)) = fields.next_if(|((of, _), _)| *of == row) {
            attempt.fields.push(Field { group: group.clone(), digest });
        }
        (attempt, file.rows.measures(row))
    });
    Ok((source, attempts))
}
