//! Reproducing, admitting, reapplying and replaying. Nothing runs while the ledger is held.

use serde::Serialize;

use super::hosts::{Bench, Run};
use super::records::{Admitted, Answered, Reapplying};
use super::shrink::{Shrunk, shrink};
use super::{
    ADMISSION_AUTHORITY, Answer, Case, Counterexample, Envelope, Grade, Hosts, Instance, Minimality, Outcome, Proposal,
    Reading,
};
use super::{Reapplied, Waiver, Witnesses};
use crate::domain::{commit_once, require};
use crate::{Access, Digest, Ledger, Reader, Receipt, Record, Result, Transaction};

/// How many fresh hosts must agree.
const REPLAYS: u32 = 5;

/// What came of a proposal. The ids are there just when a witness was admitted.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Submission {
    /// `violated` just when a witness was admitted. A flaky case is a runtime fault.
    pub outcome: Outcome,
    /// The violation's class.
    pub class: Option<String>,
    /// Why there is no witness, unless the case holds.
    pub reason: Option<String>,
    /// The shrunk case, or else the proposed one.
    pub case: Case,
    /// How small it is known to be.
    pub minimality: Option<Minimality>,
    /// How many candidates shrinking evaluated.
    pub evaluations: u64,
    /// The same for every tool that reaches this case.
    pub semantic_id: Option<Digest>,
    /// That of this admission.
    pub artifact_id: Option<Digest>,
}

impl Submission {
    fn unadmitted(Reading { outcome, reason, .. }: Reading, case: &Case) -> Self {
        let (class, minimality, evaluations, semantic_id, artifact_id) = Default::default();
        Self { outcome, class, reason, case: case.clone(), minimality, evaluations, semantic_id, artifact_id }
    }
}

/// What a witness gives on its own instance today.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Replayed {
    /// The reading.
    #[serde(flatten)]
    pub reading: Reading,
    /// Whether it is the one that was admitted, byte for byte.
    pub reproduced: bool,
}

fn as_authority(ledger: &Ledger, record: &impl Record) -> Transaction {
    Transaction::from(record).by(&ledger.acting_as(ADMISSION_AUTHORITY))
}

/// Installs a property instance, under the admission authority. Returns its receipt, or `None` if it is installed.
///
/// # Errors
///
/// Those of [`Ledger::commit`].
pub fn install(ledger: &Ledger, instance: &Instance) -> Result<Option<Receipt>> {
    commit_once(ledger, as_authority(ledger, instance), |all: &Witnesses| all.instance(instance.id()).is_ok())
}

/// Records a proposal, which anyone may do. Returns its receipt, or `None` if it exists.
///
/// # Errors
///
/// Those of [`Ledger::commit`].
pub fn propose(ledger: &Ledger, proposal: &Proposal) -> Result<Option<Receipt>> {
    commit_once(ledger, proposal, |all: &Witnesses| all.has_proposal(proposal.id()))
}

/// Records a proposal, reproduces it, shrinks it, replays it on fresh hosts and, if all agree, admits it.
///
/// # Errors
///
/// [`Error::Refused`](crate::Error::Refused) if the ledger is open under another authority than the
/// admission's, and those of [`Ledger::commit`]. A case that is not admitted is no error.
pub fn submit(access: &impl Access, hosts: &Hosts<'_>, proposal: &Proposal) -> Result<Submission> {
    let bench = access.with(|ledger| {
        let writer = ledger.acting_as(ADMISSION_AUTHORITY);
        require!(
            writer.name() == ADMISSION_AUTHORITY,
            "{:?} may propose, and only the authority {ADMISSION_AUTHORITY:?} admits",
            writer.name()
        );
        let bench =
            hosts.prepare_in(ledger, ledger.query(|all: &Witnesses| all.instance(proposal.instance).cloned())??)?;
        propose(ledger, proposal).map(|_| bench)
    })?;
    let (shrunk, class) = match reproduce(&bench, &proposal.case) {
        Ok(reproduced) => reproduced,
        Err(reading) => return Ok(Submission::unadmitted(reading, &proposal.case)),
    };
    let Shrunk { case, run: Run { reading, digest, .. }, minimality, spent, enumerated } = shrunk;
    let counterexample =
        Counterexample { instance: proposal.instance, case: case.clone(), class, coordinate: reading.coordinate };
    let (posture, grade) = (reading.guard, Grade::of(&bench.instance));
    let envelope = Envelope {
        proposal: proposal.id(),
        minimality,
        spent,
        enumerated,
        reading: digest,
        replays: REPLAYS,
        posture,
        grade,
    };
    let (semantic_id, artifact_id) = (counterexample.id(), envelope.artifact_id(counterexample.id()));
    let admitted = Admitted { semantic_id, artifact_id, counterexample, envelope };
    let is_in = |all: &Witnesses| {
        all.witness(semantic_id).is_ok_and(|it| it.artifacts.iter().any(|it| it.artifact_id == artifact_id))
    };
    access.with(|ledger| commit_once(ledger, as_authority(ledger, &admitted), is_in))?;
    let (minimality, semantic_id, artifact_id) = (Some(minimality), Some(semantic_id), Some(artifact_id));
    Ok(Submission {
        outcome: reading.outcome,
        class: reading.class,
        reason: None,
        case,
        minimality,
        evaluations: spent.evaluations,
        semantic_id,
        artifact_id,
    })
}

/// The shrunk case and its class, or the reading that stands in the way.
fn reproduce(bench: &Bench<'_, '_>, case: &Case) -> Result<(Shrunk, String), Reading> {
    let replay = |case, expected: &Run, times| {
        let Some(other) = (0..times).map(|_| bench.evaluate(case)).find(|run| run != expected) else { return Ok(()) };
        let flaky = || Reading::fault("the case is flaky: a fresh host gave another reading");
        Err(if other.failure.is_some() { other.reading } else { flaky() })
    };
    let first = bench.evaluate(case);
    let class = bench.class_of(&first).ok_or(first.reading.clone())?.to_owned();
    replay(case, &first, 2)?;
    let shrunk = shrink(bench, case.clone(), first);
    replay(&shrunk.case, &shrunk.run, REPLAYS)?;
    Ok((shrunk, class))
}

/// Puts a witness to a successor of its instance, and records the answer. Once that is
/// `still_falsifies`, it is returned again and nothing runs.
///
/// # Errors
///
/// [`Error::Refused`](crate::Error::Refused) if that is no successor, and those of [`Ledger::commit`].
pub fn reapply(access: &impl Access, hosts: &Hosts<'_>, witness: Digest, successor: Digest) -> Result<Answer> {
    let begun = access.with(|ledger| {
        let (found, old, new) = ledger.query(|all: &Witnesses| {
            all.witness(witness).and(all.instance(successor))?;
            Ok::<_, crate::Error>(
                all.succession(witness, successor)
                    .map(|(found, old, new)| (found.clone(), old.clone(), new.clone()))?,
            )
        })??;
        let mut answers = found.reapplications.into_iter().filter_map(|it| it.answer);
        if let Some(standing) = answers.find(|it| it.successor == successor && it.outcome == Reapplied::StillFalsifies)
        {
            return Ok(Err(standing));
        }
        let control =
            new.changes_evaluator_of(&old).then(|| hosts.prepare_in(ledger, new.on_subject_of(&old))).transpose()?;
        let bench = hosts.prepare_in(ledger, new)?;
        let started = ledger.commit(as_authority(ledger, &Reapplying { witness, successor }))?.seq;
        Ok(Ok((found.counterexample, bench, control, started)))
    })?;
    let (Counterexample { case, class, .. }, bench, control, started) = match begun {
        Ok(begun) => begun,
        Err(standing) => return Ok(standing),
    };
    // One violation among the replays is enough, and the first that gives no answer ends them.
    let exception = (0..REPLAYS).map(|_| bench.evaluate(&case).reading).find(|it| it.outcome != Outcome::HoldsForCase);
    let is_fault = exception.as_ref().is_some_and(|reading| reading.outcome == Outcome::RuntimeFault);
    let (outcome, detail) = judge(exception, &bench.instance, &class);
    let faulted = is_fault && outcome == Reapplied::Obstructed;
    let finds_it = |control: Bench<'_, '_>| {
        (0..REPLAYS).all(|_| control.class_of(&control.evaluate(&case)) == Some(control.instance.canonical(&class)))
    };
    let reproduces_on_old_subject = control.filter(|_| outcome == Reapplied::NoLongerFalsifies).map(finds_it);
    let answer = Answer { witness, successor, started, outcome, reproduces_on_old_subject, faulted, detail };
    access.with(|ledger| ledger.commit(as_authority(ledger, &Answered(answer.clone())))).map(|_| answer)
}

fn judge(exception: Option<Reading>, successor: &Instance, class: &str) -> (Reapplied, Option<String>) {
    match exception {
        Some(reading) if reading.outcome == Outcome::Violated => (Reapplied::StillFalsifies, reading.class),
        _ if !successor.classes.contains(class) => {
            (Reapplied::Inapplicable, Some(format!("the class {class:?} is not declared")))
        }
        Some(reading) => (Reapplied::Obstructed, reading.reason),
        None => (Reapplied::NoLongerFalsifies, None),
    }
}

/// Lets a witness through the gate: for one successor, or with none where its property is retired.
///
/// # Errors
///
/// Those of [`Ledger::commit`]. It needs a reason.
pub fn waive(ledger: &Ledger, witness: Digest, successor: Option<Digest>, reason: &str) -> Result<Receipt> {
    ledger.commit(as_authority(ledger, &Waiver { witness, successor, reason: reason.into() }))
}

/// Runs a witness on its own instance again, and writes nothing.
///
/// # Errors
///
/// [`Error::Invalid`](crate::Error::Invalid) if there is no such witness, and those of [`Reader::replay`].
pub fn replay(reader: &Reader, hosts: &Hosts<'_>, witness: Digest) -> Result<Replayed> {
    let state = reader.replay()?;
    let all = state.get::<Witnesses>()?;
    let found = all.witness(witness)?;
    let run = hosts
        .prepare(reader, &state, all.instance(found.counterexample.instance)?.clone())?
        .evaluate(&found.counterexample.case);
    Ok(Replayed {
        reproduced: found.artifacts.iter().any(|it| it.envelope.reading == run.digest),
        reading: run.reading,
    })
}
