//! Installing, proposing and waiving, which run nothing.

use super::records::{ForEvaluator, Reinstalled};
use super::reducer::SECOND_VERSION;
use super::{ADMISSION_AUTHORITY, Instance, Proposal, Waiver, Witnesses};
use crate::domain::{commit_once, require};
use crate::error::code::NOT_AUTHORISED;
use crate::ledger::codes::CAPABILITY_NOT_IN_FORCE;
use crate::{Digest, Ledger, Receipt, Record, Result, Transaction};

/// Ends a sentence that begins "… needs".
pub(super) const UPGRADE: &str = "the capability witness/2; run `sealbook upgrade LEDGER --enable witness/2`";

pub(super) fn as_authority(ledger: &Ledger, record: &impl Record) -> Transaction {
    Transaction::from(record).by(&ledger.acting_as(ADMISSION_AUTHORITY))
}

/// The transaction, with a second record if there is one.
pub(super) fn with_any(transaction: Transaction, record: Option<&impl Record>) -> Transaction {
    record.into_iter().fold(transaction, Transaction::with)
}

pub(super) fn has_second_version(ledger: &Ledger) -> Result<bool> {
    Ok(ledger.query_state(|state| state.version_of::<Witnesses>())? >= SECOND_VERSION)
}

pub(super) fn check_second_version(ledger: &Ledger, what: &str) -> Result<()> {
    require!(has_second_version(ledger)?, CAPABILITY_NOT_IN_FORCE, about "witness/2", "{what} needs {UPGRADE}");
    Ok(())
}

/// Comes before a long run whose end could not be recorded.
pub(super) fn check_may_admit(ledger: &Ledger) -> Result<()> {
    let writer = ledger.acting_as(ADMISSION_AUTHORITY);
    let name = writer.name();
    require!(
        name == ADMISSION_AUTHORITY,
        NOT_AUTHORISED,
        about name,
        "{name:?} may propose, and only the authority {ADMISSION_AUTHORITY:?} admits"
    );
    Ok(())
}

/// Installs a property instance under the admission authority, as the newest of its name. Returns the receipt, or `None`
/// if it is that already. Under `witness/1`, an instance that is installed cannot become the newest again.
///
/// # Errors
///
/// Those of [`Ledger::commit`].
pub fn install(ledger: &Ledger, instance: &Instance) -> Result<Option<Receipt>> {
    let id = instance.id();
    let terms = instance.terms.if_any();
    if terms.is_some() {
        check_second_version(ledger, "`persistent`, `hang_class`, `crash_class` or `any_aperture`")?;
    }
    let transaction = with_any(as_authority(ledger, instance), terms);
    let receipt = commit_once(ledger, transaction, |all: &Witnesses| all.instance(id).is_ok())?;
    if receipt.is_some() || !has_second_version(ledger)? {
        return Ok(receipt);
    }
    let is_newest = |all: &Witnesses| all.newest(&instance.name) == Some(id);
    commit_once(ledger, as_authority(ledger, &Reinstalled { instance: id }), is_newest)
}

/// Records a proposal, which anyone may do. Returns its receipt, or `None` if it exists.
///
/// # Errors
///
/// Those of [`Ledger::commit`].
pub fn propose(ledger: &Ledger, proposal: &Proposal) -> Result<Option<Receipt>> {
    commit_once(ledger, proposal, |all: &Witnesses| all.has_proposal(proposal.id()))
}

/// Lets a witness through the gate: for one successor, or with none where its property is retired.
///
/// # Errors
///
/// Those of [`Ledger::commit`]. It needs a reason.
pub fn waive(ledger: &Ledger, witness: Digest, successor: Option<Digest>, reason: &str) -> Result<Receipt> {
    ledger.commit(as_authority(ledger, &Waiver { witness, successor, reason: reason.into() }))
}

/// Likewise for one successor, whose changed evaluator cannot judge the old subject, as after a renamed function. The gate then
/// asks that of no later successor with the same evaluator. A violation still blocks those.
///
/// # Errors
///
/// Those of [`Ledger::commit`]. It needs a reason.
pub fn waive_for_evaluator(ledger: &Ledger, witness: Digest, successor: Digest, reason: &str) -> Result<Receipt> {
    check_second_version(ledger, "a waiver for an evaluator")?;
    let waiver = Waiver { witness, successor: Some(successor), reason: reason.into() };
    ledger.commit(as_authority(ledger, &waiver).with(&ForEvaluator {}))
}
