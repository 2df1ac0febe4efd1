//! Reproducing a case, shrinking it and admitting it. Nothing runs while the ledger is held.

use std::collections::BTreeSet;

use serde::Serialize;

use super::bench::{Bench, REPLAYS, Run};
use super::records::Admitted;
use super::rules::MOST_OTHER_CASES;
use super::shrink::{LARGEST_STEP, MOST_STEPS, Shrunk, shrink};
use super::write::{UPGRADE, as_authority, check_may_admit, has_second_version, propose, with_any};
use super::{
    Case, Counterexample, Envelope, Findings, Grade, Hosts, Instance, Minimality, Outcome, Proposal, Reading,
    Unadmitted, Witnesses,
};
use crate::domain::commit_once;
use crate::{Access, Digest, Error, Ledger, Result};

/// How many fresh hosts must agree with the first, before any slow work goes into shrinking.
const EARLY_REPLAYS: u32 = 2;
/// Failing cases that the finder may give besides the proposed one.
const MOST_FURTHER_CASES: usize = MOST_OTHER_CASES / 2;
const _: () = assert!(MOST_FURTHER_CASES + MOST_STEPS <= MOST_OTHER_CASES);

/// What came of a proposal. The ids are there just when a witness was admitted.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "ops", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Submission {
    /// `violated` just when a witness was admitted, or in a dry run would be. A flaky case is a runtime fault.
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
    /// The least of the aperture that shows the violation, if that is less than all.
    pub least_aperture: Option<BTreeSet<String>>,
    /// Whether every run was in the sandbox.
    pub sandboxed: bool,
    /// The end of what the last run wrote to standard error.
    pub stderr: String,
}

/// How a campaign ends: with a shrunk case, or with the run that stands in the way.
type Ending = Result<Shrunk, Box<Run>>;

impl Submission {
    /// As it is before anything is recorded.
    fn of(ending: &Ending, proposed: &Case, bench: &Bench<'_, '_>) -> Self {
        let shrunk = ending.as_ref().ok();
        let Run { reading, stderr, .. } = match ending {
            Ok(shrunk) => &shrunk.run,
            Err(run) => run,
        };
        Self {
            outcome: reading.outcome,
            class: shrunk.and(reading.class.clone()),
            reason: reading.reason.clone().filter(|_| shrunk.is_none()),
            case: shrunk.map_or(proposed, |shrunk| &shrunk.case).clone(),
            minimality: shrunk.map(|shrunk| shrunk.minimality),
            evaluations: shrunk.map_or(0, |shrunk| shrunk.spent.evaluations),
            semantic_id: None,
            artifact_id: None,
            least_aperture: shrunk.and_then(|shrunk| shrunk.least_aperture.clone()),
            sandboxed: bench.is_sandboxed(),
            stderr: stderr.clone(),
        }
    }
}

/// Records a proposal, reproduces it, shrinks it, replays it on fresh hosts and, if all agree, admits it.
///
/// # Errors
///
/// [`Error::Refused`](crate::Error::Refused) if the ledger is open under another authority than the
/// admission's, and those of [`Ledger::commit`]. A case that is not admitted is no error.
pub fn submit(access: &impl Access, hosts: &Hosts<'_>, proposal: &Proposal) -> Result<Submission> {
    submit_with(access, hosts, proposal, &[])
}

/// Those of `further_cases` that fail in the same class are kept with the witness.
pub(crate) fn submit_with(
    access: &impl Access,
    hosts: &Hosts<'_>,
    proposal: &Proposal,
    further_cases: &[Case],
) -> Result<Submission> {
    if further_cases.len() > MOST_FURTHER_CASES || further_cases.iter().any(|case| case.text().len() > LARGEST_STEP) {
        let kib = LARGEST_STEP >> 10;
        return Err(Error::invalid(format_args!(
            "there are at most {MOST_FURTHER_CASES} further cases, each of at most {kib} KiB"
        )));
    }
    let (bench, keeps_findings) = access.with(|ledger| {
        check_may_admit(ledger)?;
        let instance = ledger.query(|all: &Witnesses| all.instance(proposal.instance).cloned())??;
        let bench = hosts.prepare_in(ledger, instance)?;
        propose(ledger, proposal)?;
        Ok((bench, has_second_version(ledger)?))
    })?;
    let ending = match reproduce(&bench, &proposal.case) {
        Ok(shrunk) if shrunk.case.unsorted_text().is_some() && !keeps_findings => {
            let reason = format!("it fails only with its keys in this order, and to record that needs {UPGRADE}");
            Err(Box::new(Run { reading: Reading::obstructed(reason), ..shrunk.run }))
        }
        ending => ending,
    };
    let submission = Submission::of(&ending, &proposal.case, &bench);
    let Ok(shrunk) = ending else {
        if keeps_findings {
            access.with(|ledger| admit_nothing(ledger, proposal.id(), &submission))?;
        }
        return Ok(submission);
    };
    let admitted = admission_of(&shrunk, proposal, &bench.instance);
    let findings = keeps_findings.then(|| findings_of(shrunk, &bench, further_cases));
    let is_admitted = |all: &Witnesses| all.has_artifact(admitted.semantic_id, admitted.artifact_id);
    access.with(|ledger| {
        commit_once(ledger, with_any(as_authority(ledger, &admitted), findings.as_ref()), is_admitted)
    })?;
    Ok(Submission { semantic_id: Some(admitted.semantic_id), artifact_id: Some(admitted.artifact_id), ..submission })
}

/// All of a campaign but its records.
#[cfg(feature = "ops")]
pub(super) fn dry_run(bench: &Bench<'_, '_>, case: &Case) -> Submission {
    Submission::of(&reproduce(bench, case), case, bench)
}

fn reproduce(bench: &Bench<'_, '_>, case: &Case) -> Ending {
    let start = first_violation(bench, case)?;
    // An enumeration is a certificate, and so must not rest on what a process remembers.
    if let Some(process) = bench.persistent().filter(|_| bench.instance.alphabet.is_empty())
        && let shrunk = shrink(bench, Some(process), start.clone())
        // A program that waits for the end of its input times out at once.
        && shrunk.minimality != Minimality::ExternallyInterrupted
        && let Ok(shrunk) = confirmed(bench, shrunk)
    {
        return Ok(shrunk);
    }
    check_repeats(bench, &start, EARLY_REPLAYS)?;
    confirmed(bench, shrink(bench, None, start))
}

/// Runs the case just as it was submitted. It goes on with sorted keys if that changes nothing, so that finders agree.
fn first_violation(bench: &Bench<'_, '_>, case: &Case) -> Ending {
    let first = bench.evaluate(case);
    let Some(violation) = bench.violation_in(&first) else { return Err(Box::new(first)) };
    if case.unsorted_text().is_some() {
        let sorted = bench.evaluate(&case.sorted());
        if bench.shows(&sorted, &violation) {
            return Ok(Shrunk::new(case.sorted(), sorted, violation));
        }
    }
    Ok(Shrunk::new(case.clone(), first, violation))
}

fn confirmed(bench: &Bench<'_, '_>, shrunk: Shrunk) -> Ending {
    if shrunk.run.is_crash_or_hang && shrunk.case.text() == r#"{"actions":[]}"# {
        let reason = format!("it crashes or hangs with no actions too, so its set-up is broken: {}", shrunk.run.stderr);
        return Err(Box::new(Run { reading: Reading::fault(reason), ..shrunk.run }));
    }
    let aperture = shrunk.least_aperture.as_ref().unwrap_or(&bench.instance.aperture);
    check_repeats(&bench.narrowed(aperture), &shrunk, REPLAYS)?;
    Ok(shrunk)
}

fn check_repeats(bench: &Bench<'_, '_>, expected: &Shrunk, times: u32) -> Result<(), Box<Run>> {
    match (0..times).map(|_| bench.evaluate(&expected.case)).find(|run| run.digest != expected.run.digest) {
        None => Ok(()),
        Some(other) if other.failure.is_some() => Err(Box::new(other)),
        Some(other) => Err(Box::new(Run {
            reading: Reading::fault("the case is flaky: a fresh host gave another reading"),
            ..other
        })),
    }
}

fn admit_nothing(ledger: &Ledger, proposal: Digest, submission: &Submission) -> Result<()> {
    let Submission { outcome, reason, sandboxed, .. } = submission.clone();
    let unadmitted = Unadmitted { proposal, outcome, reason, sandboxed };
    let is_recorded = |all: &Witnesses| {
        all.proposals.get(&proposal).is_some_and(|proposed| proposed.unadmitted.as_ref() == Some(&unadmitted))
    };
    commit_once(ledger, as_authority(ledger, &unadmitted), is_recorded).map(drop)
}

fn findings_of(shrunk: Shrunk, bench: &Bench<'_, '_>, further_cases: &[Case]) -> Findings {
    let failing = further_cases.iter().filter(|case| bench.shows(&bench.evaluate(case), &shrunk.violation));
    Findings {
        sandboxed: bench.is_sandboxed(),
        key_order: shrunk.case.unsorted_text().map(String::from),
        other_cases: failing.chain(&shrunk.steps).map(|case| case.text().into()).collect(),
        least_aperture: shrunk.least_aperture,
        stderr: shrunk.run.stderr,
    }
}

fn admission_of(shrunk: &Shrunk, proposal: &Proposal, instance: &Instance) -> Admitted {
    let counterexample = Counterexample {
        instance: shrunk.least_aperture.as_ref().map_or(proposal.instance, |least| instance.narrowed(least).id()),
        case: shrunk.case.sorted(),
        class: shrunk.violation.class.clone(),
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
