//! Committing, importing, opening and closing.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use super::codes::NO_PRIVATE_FIELD;
use super::intake::Intake;
use super::private::Pack;
use super::read::read_results;
use super::reasons::Reasons;
use super::records::{self, Assignments, Attempts, Opened, Part};
use super::{Attempt, Claim, ClaimReceipt, Claims, Manifest, ResultFile};
use crate::domain::require;
use crate::{Digest, Error, Ledger, Record, Result, Transaction};

/// More than this goes in parts, which keeps the last transaction small enough for a proof to hold.
const PART_BYTES: usize = 1 << 20;

/// What [`commit`] did.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "ops", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Committed {
    /// The digest of the manifest.
    pub manifest_digest: Digest,
    /// How many assignments it holds.
    pub assignments: u64,
    /// The transaction, or `None` if the same was committed already.
    pub seq: Option<u64>,
}

/// What [`import`] did.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "ops", derive(schemars::JsonSchema))]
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

/// A private field that [`open`] disclosed.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "ops", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Disclosed {
    /// The assignment.
    pub id: String,
    /// The field's group.
    pub group: String,
    /// Its text.
    pub text: String,
}

/// Commits an experiment to its assignments and its claim. Committing the same again changes nothing.
///
/// # Errors
///
/// [`Error::Refused`] if the experiment is committed to anything else, and those of [`Ledger::commit`].
pub fn commit(ledger: &Ledger, manifest: &Manifest, claim: &Claim) -> Result<Committed> {
    claim.check()?;
    let name = manifest.experiment();
    let manifest_digest = manifest.digest();
    let last = records::Committed { experiment: name.into(), manifest_digest, claim: claim.clone() };
    let loads = in_loads(manifest.assignments().iter().cloned(), |id| id.len() + 3).map(|ids| Assignments { ids });
    let is_committed =
        || ledger.read(|claims: &Claims| claims.committed(name).is_ok_and(|earlier| earlier == (manifest, claim)));
    let seq = match commit_in_parts(ledger, name, manifest_digest, loads, &last) {
        Err(Error::Refused(_)) if is_committed()? => None,
        committed => Some(committed?),
    };
    Ok(Committed { manifest_digest, assignments: manifest.assignments().len() as u64, seq })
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

fn try_import(ledger: &Ledger, experiment: &str, files: &[ResultFile]) -> Result<Imported> {
    let mut intake = Intake::new(ledger, experiment)?;
    let mut outcome = Imported::default();
    let mut new = Vec::new();
    for file in files {
        let mut file =
            ledger.query(|claims: &Claims| claims.committed(experiment).map(|(plan, _)| file.fitted_to(plan)))??;
        let admitted = intake.admit(&mut file)?;
        outcome.warnings.extend(file.warnings.iter().map(|warning| format!("{}: {warning}", file.name)));
        match admitted {
            Some(id) => {
                outcome.imported.push(file.name.clone());
                new.push((id, file));
            }
            None => outcome.duplicates.push(file.name.clone()),
        }
    }
    let Some(&(series, _)) = new.first() else { return Ok(outcome) };
    let manifest_digest = ledger.read(|claims: &Claims| preflight(claims, experiment, &new))??;
    let sealed = new.iter().map(|(id, file)| file.seal(ledger, *id)).collect::<Result<Vec<_>>>()?;
    let (sources, attempts): (Vec<_>, Vec<_>) = sealed.into_iter().unzip();
    outcome.attempts = sources.iter().map(|source| source.attempts).sum();
    let size = |attempt: &Attempt| {
        32 + attempt.id.len() + attempt.fields.iter().map(|field| 40 + field.group.len()).sum::<usize>()
    };
    let loads = in_loads(attempts.into_iter().flatten(), size).map(|attempts| Attempts { attempts });
    let last = records::Imported { experiment: experiment.into(), manifest_digest, sources };
    Ok(Imported { seq: Some(commit_in_parts(ledger, experiment, series, loads, &last)?), ..outcome })
}

/// Runs the rules before any material or part is stored. Returns the manifest's digest.
fn preflight(claims: &Claims, experiment: &str, files: &[(Digest, Cow<'_, ResultFile>)]) -> Result<Digest> {
    let found = claims.still_open(experiment)?;
    let mut reasons = Reasons::default();
    let sources = Vec::from_iter(files.iter().map(|(id, file)| file.public_source(*id)));
    let results = sources.iter().zip(files.iter().map(|(_, file)| file.attempts.iter()));
    found.tally.judge(found.manifest(), &found.claim, results, &mut reasons);
    reasons.refuse()?;
    Ok(found.manifest_digest)
}

/// Divides items into loads of about [`PART_BYTES`].
fn in_loads<T>(mut items: impl Iterator<Item = T>, size: impl Fn(&T) -> usize) -> impl Iterator<Item = Vec<T>> {
    std::iter::from_fn(move || {
        let mut load = Vec::new();
        let mut bytes = 0;
        while bytes < PART_BYTES
            && let Some(item) = items.next()
        {
            bytes += size(&item);
            load.push(item);
        }
        Some(load).filter(|load| !load.is_empty())
    })
}

/// Commits a transaction for each load, with `last` in the last. Returns that one's sequence number.
fn commit_in_parts(
    ledger: &Ledger,
    experiment: &str,
    series: Digest,
    loads: impl Iterator<Item = impl Record>,
    last: &impl Record,
) -> Result<u64> {
    let mut loads = loads.peekable();
    let mut number = 0;
    loop {
        let load = loads.next();
        let mut transaction = Transaction::new();
        let is_last = loads.peek().is_none();
        if number > 0 || !is_last {
            transaction.push(&Part { experiment: experiment.into(), series, number });
        }
        if let Some(load) = &load {
            transaction.push(load);
        }
        if is_last {
            return Ok(ledger.commit(transaction.with(last))?.seq);
        }
        drop(ledger.submit(transaction)?);
        number += 1;
    }
}

/// Discloses the private fields that `choose` picks by assignment and group. Bundles then hold them.
/// It works after the close too.
///
/// # Errors
///
/// [`Error::Refused`] if no field is picked, [`Error::Unavailable`] if the bytes of one are gone,
/// and those of [`Ledger::commit`].
pub fn open(ledger: &Ledger, experiment: &str, choose: impl Fn(&str, &str) -> bool) -> Result<Vec<Disclosed>> {
    let imports = ledger.read(|claims: &Claims| claims.experiment(experiment).map(|found| found.imports.clone()))??;
    let mut disclosed = Vec::new();
    let mut digests = Vec::new();
    for results in read_results(ledger.reader(), &imports)? {
        let fields =
            results.attempts.iter().flat_map(|attempt| attempt.fields.iter().map(move |field| (&attempt.id, field)));
        let chosen = Vec::from_iter(fields.filter(|(id, field)| choose(id, &field.group)));
        let Some(material) = results.source.private.filter(|_| !chosen.is_empty()) else { continue };
        let wanted = BTreeSet::from_iter(chosen.iter().map(|(_, field)| field.digest));
        let texts = private_texts(ledger, material, &wanted)?;
        for (id, field) in chosen {
            let gone = Error::Unavailable { digest: material, cause: "the private fields in it are gone" };
            let text = texts.get(&field.digest).ok_or(gone)?;
            disclosed.push(Disclosed { id: id.clone(), group: field.group.clone(), text: text.clone() });
        }
        digests.extend(wanted);
    }
    require!(!disclosed.is_empty(), NO_PRIVATE_FIELD, about experiment, "the experiment {experiment:?} has no such private field");
    ledger.read(|claims: &Claims| {
        claims.experiment(experiment).map(|found| digests.retain(|digest| !found.opened.contains(digest)))
    })??;
    for fields in digests.chunks(PART_BYTES / size_of::<Digest>()) {
        ledger.commit(&Opened { experiment: experiment.into(), fields: fields.into() })?;
    }
    Ok(disclosed)
}

/// The texts of the wanted fields, as far as `material` still has them.
fn private_texts(ledger: &Ledger, material: Digest, wanted: &BTreeSet<Digest>) -> Result<BTreeMap<Digest, String>> {
    let mut texts = BTreeMap::new();
    if let Some(pack) = Pack::open(ledger.reader(), ledger.inspect(|state| state.material(material))?)? {
        pack.find(wanted, |digest, opening| drop(texts.insert(digest, opening.text)))?;
    }
    Ok(texts)
}

/// Writes the receipt, after which the experiment takes no more evidence. Closing again returns it.
///
/// # Errors
///
/// [`Error::Refused`] if the experiment is not committed, and those of [`Ledger::commit`].
pub fn close(ledger: &Ledger, experiment: &str) -> Result<ClaimReceipt> {
    loop {
        let receipt = match Closing::of(ledger, experiment)? {
            Closing::Closed(receipt) => return Ok(receipt),
            Closing::Open(receipt) => receipt,
        };
        match ledger.commit(&receipt) {
            // Evidence came in meanwhile, or another writer closed it.
            Err(Error::Refused(_)) if Closing::of(ledger, experiment)? != Closing::Open(receipt.clone()) => {}
            committed => return committed.map(|_| receipt),
        }
    }
}

#[derive(PartialEq)]
enum Closing {
    /// With the receipt that would close it now.
    Open(ClaimReceipt),
    Closed(ClaimReceipt),
}

impl Closing {
    fn of(ledger: &Ledger, experiment: &str) -> Result<Self> {
        ledger.read(|claims: &Claims| {
            let found = claims.experiment(experiment)?;
            Ok(match &found.closed {
                Some(closed) => Self::Closed(closed.receipt.clone()),
                None => Self::Open(found.receipt()),
            })
        })?
    }
}
