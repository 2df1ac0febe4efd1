//! Reproducing, admitting and replaying. Nothing runs while the ledger is held.

use serde::Serialize;

use super::bench::{Bench, REPLAYS, Run};
use super::records::Admitted;
use super::shrink::{Shrunk, shrink};
use super::{
    ADMISSION_AUTHORITY, Case, Counterexample, Envelope, Grade, Hosts, Instance, Minimality, Outcome, Proposal,
    Reading, Witnesses,
};
use crate::domain::{commit_once, require};
use crate::error::code::NOT_AUTHORISED;
use crate::{Access, Digest, Ledger, Reader, Receipt, Record, Result, Transaction};

/// How many fresh hosts must agree with the first, before any work goes into shrinking.
const EARLY_REPLAYS: u32 = 2;

/// What came of a proposal. The ids are there just when a witness was admitted.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "ops", derive(schemars::JsonSchema))]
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
    fn unadmitted(reading: Reading, case: &Case) -> Self {
        Self {
            outcome: reading.outcome,
            class: None,
            reason: reading.reason,
            case: case.clone(),
            minimality: None,
            evaluations: 0,
            semantic_id: None,
            artifact_id: None,
        }
    }
}

/// What a witness gives on its own instance today.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "ops", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Replayed {
    /// The reading.
    #[serde(flatten)]
    pub reading: Reading,
    /// Whether it is the one that was admitted, byte for byte.
    pub reproduced: bool,
}

pub(super) fn as_authority(ledger: &Ledger, record: &impl Record) -> Transaction {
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
        check_may_admit(ledger)?;
        let instance = ledger.query(|all: &Witnesses| all.instance(proposal.instance).cloned())??;
        let bench = hosts.prepare_in(ledger, instance)?;
        propose(ledger, proposal)?;
        Ok(bench)
    })?;
    let shrunk = match reproduce(&bench, &proposal.case) {
        Ok(shrunk) => shrunk,
        Err(reading) => return Ok(Submission::unadmitted(reading, &proposal.case)),
    };
    let admitted = admission_of(&shrunk, proposal, &bench.instance);
    let is_admitted = |all: &Witnesses| all.has_artifact(admitted.semantic_id, admitted.artifact_id);
    access.with(|ledger| commit_once(ledger, as_authority(ledger, &admitted), is_admitted))?;
    Ok(Submission {
        outcome: shrunk.run.reading.outcome,
        class: shrunk.run.reading.class,
        reason: None,
        case: shrunk.case,
        minimality: Some(shrunk.minimality),
        evaluations: shrunk.spent.evaluations,
        semantic_id: Some(admitted.semantic_id),
        artifact_id: Some(admitted.artifact_id),
    })
}

fn check_may_admit(ledger: &Ledger) -> Result<()> {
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

/// The shrunk case, or the reading that stands in the way.
fn reproduce(bench: &Bench<'_, '_>, case: &Case) -> Result<Shrunk, Reading> {
    let first = bench.evaluate(case);
    let Some(class) = bench.class_of(&first).map(str::to_owned) else { return Err(first.reading) };
    check_repeats(bench, case, &first, EARLY_REPLAYS)?;
    let shrunk = shrink(bench, case.clone(), first, class);
    check_repeats(bench, &shrunk.case, &shrunk.run, REPLAYS)?;
    Ok(shrunk)
}

fn check_repeats(bench: &Bench<'_, '_>, case: &Case, expected: &Run, times: u32) -> Result<(), Reading> {
    match (0..times).map(|_| bench.evaluate(case)).find(|run| run != expected) {
        None => Ok(()),
        Some(other) if other.failure.is_some() => Err(other.reading),
        Some(_) => Err(Reading::fault("the case is flaky: a fresh host gave another reading")),
    }
}

fn admission_of(shrunk: &Shrunk, proposal: &Proposal, instance: &Instance) -> Admitted {
    let counterexample = Counterexample {
        instance: proposal.instance,
        case: shrunk.case.clone(),
        class: shrunk.class.clone(),
        coordinate: shrunk.run.reading.coordinate.clone(),
    };
    let envelope = Envelope {
        proposal: proposal.id(),
        minimality: shrunk.minimality,
        spent: shrunk.spent,
        enumerated: shrunk.enumerated,
        reading: shrunk.run.digest,
        replays: REPLAYS,
        posture: shrunk.run.reading.guard,
        grade: Grade::of(instance),
    };
    let semantic_id = counterexample.id();
    Admitted { semantic_id, artifact_id: envelope.artifact_id(semantic_id), counterexample, envelope }
}

/// Runs a witness on its own instance again, and writes nothing.
///
/// # Errors
///
/// [`Error::Invalid`](crate::Error::Invalid) if there is no such witness, and those of [`Reader::replay`].
pub fn replay(reader: &Reader, hosts: &Hosts<'_>, witness: Digest) -> Result<Replayed> {
    let (found, bench) = reader.without_cache().look(|state| -> Result<_> {
        let all = state.get::<Witnesses>()?;
        let found = all.witness(witness)?.clone();
        let instance = all.instance(found.counterexample.instance)?.clone();
        Ok((found, hosts.prepare(reader, state, instance)?))
    })?;
    let run = bench.evaluate(&found.counterexample.case);
    let reproduced = found.artifacts.iter().any(|artifact| artifact.envelope.reading == run.digest);
    Ok(Replayed { reading: run.reading, reproduced })
}
