//! Creating episodes, submitting and rebasing.

use std::sync::Arc;

use serde::Serialize;
use sha2::{Digest as _, Sha256};

use crate::domain::{commit_once, digest_of, require};
use crate::fog::records::{CONTENT, Delta, EpisodeCreated};
use crate::fog::{
    Admission, Effect, Evidence, EvidenceRef, Fog, Footprint, Patch, Proposal, RebaseOutcome, Submitted, Withdrawal,
};
use crate::material::{self, Privacy};
use crate::{Digest, Error, Ledger, Receipt, Result, Transaction};

/// What a rebase gave a worker.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Rebase {
    /// What the worker must do.
    pub outcome: RebaseOutcome,
    /// Its known version from now on.
    pub version: u64,
    /// The effects that it was given.
    pub effects: Vec<Arc<Effect>>,
    /// The effects whose end it was told of.
    pub withdrawn: Vec<Arc<Withdrawal>>,
    /// The transaction that records it, if it delivered something.
    pub seq: Option<u64>,
}

/// Creates an episode at version 0. Returns its receipt, or `None` if it exists just so.
///
/// # Errors
///
/// [`Error::Refused`] if it exists in another form, and those of [`Ledger::commit`].
pub fn create(
    ledger: &Ledger,
    episode_id: &str,
    topology_ref: &str,
    authorities: impl IntoIterator<Item = impl Into<String>>,
) -> Result<Option<Receipt>> {
    let authorities = authorities.into_iter().map(Into::into).collect();
    let created = EpisodeCreated { episode_id: episode_id.into(), topology_ref: topology_ref.into(), authorities };
    commit_once(ledger, &created, |fog: &Fog| fog.named(episode_id).is_ok_and(|it| it.created == created))
}

/// Adds an evidence reference, and retains its bytes if they are given. Returns the transaction,
/// or `None` if it exists just so.
///
/// # Errors
///
/// [`Error::Refused`] if its id has other content or the bytes have another digest, and those of [`Ledger::commit`].
pub fn add_evidence(ledger: &Ledger, reference: &EvidenceRef, bytes: Option<&[u8]>) -> Result<Option<Receipt>> {
    let mut evidence = Evidence { reference: reference.clone(), material: None };
    let is_known = |fog: &Fog, it: &Evidence| {
        fog.evidence(&reference.evidence_id)
            .is_some_and(|known| known == it || (it.material.is_none() && known.reference == *reference))
    };
    if let Some(bytes) = bytes {
        let plain = crate::domain::plain_digest(bytes);
        let sha256 = || format!("sha256:{}", Digest::from_bytes(Sha256::digest(bytes).into()));
        let matches = reference.digest == format!("blake3:{plain}") || reference.digest == sha256();
        require!(
            matches,
            "the bytes of {:?} have the digest {}, and not the one that it gives",
            reference.evidence_id,
            sha256()
        );
        evidence.material = Some(plain);
        ledger.query(|fog: &Fog| if is_known(fog, &evidence) { Ok(()) } else { fog.check_evidence(reference) })??;
        material::put(ledger, "fog-evidence", Privacy::Public, bytes)?;
    }
    commit_once(ledger, &evidence, |fog: &Fog| is_known(fog, &evidence))
}

/// Commits a proposal, its admission and the delta that results, as one transaction under the
/// admission's authority. The same pair again gets its first result.
///
/// # Errors
///
/// [`Error::Refused`], naming the rule and the ids, and those of [`Ledger::commit`].
pub fn submit(ledger: &Ledger, proposal: &Proposal, admission: &Admission) -> Result<Submitted> {
    let mut transaction = Transaction::from(proposal).with(admission).by(&ledger.acting_as(&admission.authority));
    Delta::of(proposal, admission).iter().for_each(|delta| transaction.push(delta));
    let ticket = ledger.submit(transaction);
    let first = ledger.query(|fog: &Fog| {
        let known = fog.named(&proposal.episode_id).ok()?.proposals.get(&proposal.proposal_id)?;
        known.answer.map(|(answer, result)| (known.digest, answer, result))
    });
    let committed = ticket.and_then(crate::Ticket::wait);
    let is_same =
        |it: &(Digest, Digest, _)| (it.0, it.1) == (digest_of(&CONTENT, proposal), digest_of(&CONTENT, admission));
    match (committed, first) {
        (Ok(_), Ok(Some((.., result)))) => Ok(result),
        (Err(Error::Refused(_)), Ok(Some(first))) if is_same(&first) => Ok(first.2),
        (Err(error), _) | (_, Err(error)) => Err(error),
        (Ok(_), Ok(None)) => Err(Error::Invalid("the ledger has no reducer for `fog`".into())),
    }
}

/// [`Fog::project`], on an open ledger.
///
/// # Errors
///
/// As there, and those of [`Ledger::query`].
pub fn project(ledger: &Ledger, footprint: &Footprint) -> Result<Patch> {
    ledger.query(|fog: &Fog| fog.project(footprint))?
}

/// Gives a worker its patch, and records that if it holds anything and the worker can take it.
///
/// # Errors
///
/// [`Error::Refused`] if the patch was made for another worker, footprint or version, and those of [`Ledger::commit`].
pub fn rebase(ledger: &Ledger, footprint: &Footprint, patch: &Patch) -> Result<Rebase> {
    let (due, worker) = (project(ledger, footprint)?, &footprint.worker_id);
    require!(
        patch.worker_id == *worker,
        "the patch was made for the worker {:?}, and not for {worker:?}",
        patch.worker_id
    );
    require!(patch.footprint == due.footprint, "the patch was made for another footprint of {worker:?}");
    require!(
        patch.version == due.version,
        "the patch was made for version {}, and the episode is at {}; project again",
        patch.version,
        due.version
    );
    require!(*patch == due, "the patch is not what {worker:?} is due; project again");
    deliver(ledger, footprint, due)
}

/// Projects and rebases in one step, whatever others submit meanwhile.
///
/// # Errors
///
/// Those of [`project`] and [`Ledger::commit`].
pub fn catch_up(ledger: &Ledger, footprint: &Footprint) -> Result<Rebase> {
    loop {
        let patch = project(ledger, footprint)?;
        match deliver(ledger, footprint, patch.clone()) {
            Err(Error::Refused(_)) if project(ledger, footprint)? != patch => {}
            outcome => return outcome,
        }
    }
}

fn deliver(ledger: &Ledger, footprint: &Footprint, patch: Patch) -> Result<Rebase> {
    let seq = patch.delivery(footprint).map(|rebased| ledger.commit(&rebased)).transpose()?.map(|receipt| receipt.seq);
    Ok(match patch.outcome(footprint.mutation_state) {
        outcome @ RebaseOutcome::Deferred => {
            Rebase { outcome, version: footprint.known_fog_version, effects: Vec::new(), withdrawn: Vec::new(), seq }
        }
        outcome => Rebase { outcome, version: patch.version, effects: patch.effects, withdrawn: patch.withdrawn, seq },
    })
}
