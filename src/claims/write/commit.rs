//! Committing a plan, and anchoring it.

use serde::Serialize;

use super::parts::{commit_in_parts, in_loads};
use crate::claims::plan::private_ids::PrivateIds;
use crate::claims::records::{self, Anchored, Assignments};
use crate::claims::state::reducer::WITH_TERMS;
use crate::claims::{Claim, Claims, Manifest, Terms};
use crate::domain::{limit, require};
use crate::ledger::codes::CAPABILITY_NOT_IN_FORCE;
use crate::proof::{self, Checkpoint};
use crate::{Access, Digest, Error, Ledger, Reader, Result, SigningKey, Transaction};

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

/// Commits an experiment to its assignments and its claim, with no terms, as the first format does. Committing the same
/// again changes nothing. Prefer [`commit_with`], whose experiment also takes attempts one at a time.
///
/// # Errors
///
/// [`Error::Refused`] if the experiment is committed to anything else, and those of [`Ledger::commit`].
pub fn commit(ledger: &Ledger, manifest: &Manifest, claim: &Claim) -> Result<Committed> {
    commit_any(ledger, manifest, claim, None)
}

/// Like [`commit`], with terms. A ledger that lacks `claims/2` takes only the default ones, and keeps none.
///
/// # Errors
///
/// As for `commit`, and [`Error::Invalid`] if the terms contradict the claim or pass a limit.
pub fn commit_with(ledger: &Ledger, manifest: &Manifest, claim: &Claim, terms: &Terms) -> Result<Committed> {
    limit!(!terms.is_private(), "these are the terms of a private plan; commit a new one with `commit_private`");
    if *terms == Terms::default() && !takes_terms(ledger)? {
        return commit(ledger, manifest, claim);
    }
    check_terms(ledger, claim, terms)?;
    commit_any(ledger, manifest, claim, Some(terms))
}

/// Like [`commit_with`], and the log and bundles get a salted digest in the place of each id. The ids go to private
/// material. Results are still given by their real ids.
///
/// # Errors
///
/// As for `commit_with`.
pub fn commit_private(ledger: &Ledger, manifest: &Manifest, claim: &Claim, terms: &Terms) -> Result<Committed> {
    check_terms(ledger, claim, terms)?;
    let name = manifest.experiment();
    let earlier =
        ledger.read(|claims: &Claims| claims.experiment(name).ok().map(|found| found.terms_or_none().clone()))?;
    let (ids, material) = match earlier {
        // Only the same salt can give the same manifest again. Anything else is refused below, with nothing stored.
        Some(earlier) => match PrivateIds::of(&earlier, ledger.reader())?.filter(|ids| ids.is_of(manifest, terms)) {
            Some(ids) => (ids, earlier.private_ids.unwrap_or_default()),
            None => (PrivateIds::new(ledger, manifest, terms)?, Digest::default()),
        },
        None => {
            let ids = PrivateIds::new(ledger, manifest, terms)?;
            let material = ids.store(ledger)?;
            (ids, material)
        }
    };
    commit_any(ledger, &ids.masked_manifest()?, claim, Some(&PrivateIds::masked_terms(terms, material)))
}

pub(in crate::claims) fn takes_terms(ledger: &Ledger) -> Result<bool> {
    Ok(ledger.query_state(|state| state.version_of::<Claims>())? >= WITH_TERMS)
}

/// Comes before anything is stored.
fn check_terms(ledger: &Ledger, claim: &Claim, terms: &Terms) -> Result<()> {
    claim.check()?;
    terms.check(claim)?;
    require!(
        takes_terms(ledger)?, CAPABILITY_NOT_IN_FORCE, about "claims/2",
        "a subject, a series and the other terms of a plan need the capability claims/2, which is not in force; \
         run `sealbook upgrade LEDGER --enable claims/2`, or call `Ledger::upgrade`"
    );
    Ok(())
}

fn commit_any(ledger: &Ledger, manifest: &Manifest, claim: &Claim, terms: Option<&Terms>) -> Result<Committed> {
    claim.check()?;
    let name = manifest.experiment();
    let manifest_digest = manifest.digest();
    let loads = in_loads(manifest.ids().iter(), |id| id.len() + 3);
    let add_load = |transaction: &mut Transaction, ids: Vec<&str>| {
        transaction.push(&Assignments { ids: ids.into_iter().collect() })
    };
    let finish = |transaction: &mut Transaction| {
        transaction.push(&records::Committed { experiment: name.into(), manifest_digest, claim: claim.clone() });
        terms.into_iter().for_each(|terms| transaction.push(terms));
    };
    let is_committed = |claims: &Claims| {
        claims.experiment(name).is_ok_and(|earlier| {
            let has_these_terms = earlier.terms_or_none() == terms.unwrap_or(&Terms::default());
            earlier.manifest_digest == manifest_digest && earlier.claim == *claim && has_these_terms
        })
    };
    let seq = match commit_in_parts(ledger, (name, manifest_digest), loads, add_load, finish) {
        Err(Error::Refused(_)) if ledger.read(is_committed)? => None,
        committed => Some(committed?),
    };
    Ok(Committed { manifest_digest, assignments: manifest.ids().len() as u64, seq })
}

/// Signs a checkpoint for an experiment that has just been committed. Give it to whoever will check the claim, before
/// the run. If the experiment has terms, the ledger keeps it too, and gives the same one when it is asked again.
///
/// # Errors
///
/// [`Error::Refused`] if the experiment is not committed, and those of [`proof::checkpoint`] and [`Ledger::commit`].
pub fn anchor(ledger: &Ledger, experiment: &str, key: &SigningKey) -> Result<Checkpoint> {
    anchor_through(ledger, ledger.reader(), experiment, key, Ok)
}

/// The same, and other writers may use the ledger while all of it is verified. `cosign` adds other signatures.
pub(in crate::claims) fn anchor_through(
    access: &impl Access,
    reader: &Reader,
    experiment: &str,
    key: &SigningKey,
    cosign: impl FnOnce(Checkpoint) -> Result<Checkpoint>,
) -> Result<Checkpoint> {
    let (kept, can_keep) = reader.query(|claims: &Claims| {
        claims
            .experiment(experiment)
            .map(|found| (found.anchor.clone(), found.terms.is_some() && found.closed.is_none()))
    })??;
    let is_under_key = |kept: &Checkpoint| kept.check(std::slice::from_ref(key.verifier())).is_ok();
    if let Some(kept) = kept.and_then(|text| text.parse().ok()).filter(is_under_key) {
        return cosign(kept);
    }
    let checkpoint = cosign(proof::checkpoint(reader, key, None)?)?;
    if can_keep {
        let record = Anchored { experiment: experiment.into(), checkpoint: checkpoint.to_string() };
        access.with(|ledger| ledger.commit(&record))?;
    }
    Ok(checkpoint)
}
