//! What a ledger stores of its witnesses.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use wal_format::Domain;

use super::{Budget, Case, Instance, Outcome, Posture, Terms};
use crate::Digest;
use crate::domain::{digest_of, names, records};

const PROPOSAL: Domain = Domain::new("sealbook witness proposal");
const SEMANTIC: Domain = Domain::new("sealbook counterexample");
const ARTIFACT: Domain = Domain::new("sealbook witness artifact");

/// A case that someone says falsifies an instance. It has no standing until it is reproduced.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Proposal {
    /// The instance.
    pub instance: Digest,
    /// The case.
    pub case: Case,
    /// Who found it. This is provenance only.
    pub tool: String,
    /// The finder's seed. So is this.
    pub seed: Option<String>,
}

impl Proposal {
    /// A proposal with no seed.
    pub fn new(instance: Digest, case: Case, tool: impl Into<String>) -> Self {
        Self { instance, case, tool: tool.into(), seed: None }
    }

    /// A digest of all of it.
    pub fn id(&self) -> Digest {
        digest_of(&PROPOSAL, self)
    }
}

names! {
    /// How small a witness is known to be.
    #[non_exhaustive]
    pub enum Minimality {
        /// Every case of fewer actions from the instance's alphabet was tried.
        ExhaustivelyMinimal = "exhaustively_minimal",
        /// No single step of the shrinker keeps the violation.
        LocallyIrreducible = "locally_irreducible",
        /// A counter of the budget ran out.
        BudgetExhausted = "budget_exhausted",
        /// A candidate ran past its time-out.
        ExternallyInterrupted = "externally_interrupted",
        /// No host could be built for a candidate.
        ReductionObstructed = "reduction_obstructed",
    }
}

names! {
    /// How much a replay shows. A defect of the evaluator is in every replay by the same evaluator.
    #[non_exhaustive]
    pub enum Grade {
        /// The same evaluator, rebuilt from retained bytes in a new directory and process.
        SameEvaluatorFreshProcess = "same_evaluator_fresh_process",
        /// The same evaluator, on a new host from a factory in this process.
        SameEvaluatorFreshHost = "same_evaluator_fresh_host",
        /// Likewise, and only if the very same callback is installed again.
        SameEvaluatorAmbientCallback = "same_evaluator_ambient_callback",
        /// A second evaluator, with no file of the first, finds it too. Only a [`Confirmation`] gives this.
        IndependentEvaluator = "independent_evaluator",
    }
}

impl Grade {
    pub(super) fn of(instance: &Instance) -> Self {
        match &instance.host {
            None => Self::SameEvaluatorFreshProcess,
            Some(host) if host.ambient_callback.is_some() => Self::SameEvaluatorAmbientCallback,
            Some(_) => Self::SameEvaluatorFreshHost,
        }
    }
}

/// What a witness says, whoever found it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "ops", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Counterexample {
    /// What it falsifies.
    pub instance: Digest,
    /// The shrunk case.
    pub case: Case,
    /// The violation's class, or the least that is equivalent.
    pub class: String,
    /// Where the evaluator saw it, if it says.
    pub coordinate: Option<String>,
}

impl Counterexample {
    /// Its semantic id.
    pub fn id(&self) -> Digest {
        digest_of(&SEMANTIC, self)
    }
}

/// How one campaign came to a counterexample, and replayed it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "ops", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Envelope {
    /// What it started from.
    pub proposal: Digest,
    /// How small the case is known to be.
    pub minimality: Minimality,
    /// What shrinking took.
    pub spent: Budget,
    /// The enumeration certificate: how many cases of fewer actions there are, all of which were tried.
    pub enumerated: Option<u64>,
    /// The digest of the reading that each replay gave.
    pub reading: Digest,
    /// How many fresh hosts gave it.
    pub replays: u32,
    /// The guard's posture in them.
    pub posture: Posture,
    /// How much that shows.
    pub grade: Grade,
}

impl Envelope {
    pub(super) fn artifact_id(&self, semantic_id: Digest) -> Digest {
        digest_of(&ARTIFACT, &(semantic_id, self))
    }
}

#[derive(Serialize, Deserialize)]
pub struct Admitted {
    pub semantic_id: Digest,
    pub artifact_id: Digest,
    pub counterexample: Counterexample,
    pub envelope: Envelope,
}

/// What else a campaign found. It comes with the admission.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "ops", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Findings {
    /// Whether every run was in the sandbox.
    pub sandboxed: bool,
    /// The shrunk case as JSON, if it fails only with its keys in this order.
    pub key_order: Option<String>,
    /// Further cases that failed in its class, each as JSON. They are reapplied with it.
    pub other_cases: Vec<String>,
    /// The least of the aperture that shows the violation, if that is less than all.
    pub least_aperture: Option<BTreeSet<String>>,
    /// The end of what the last replay wrote to standard error.
    pub stderr: String,
}

/// The end of a campaign that admitted nothing.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "ops", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Unadmitted {
    /// What it started from.
    pub proposal: Digest,
    /// Any but `violated`.
    pub outcome: Outcome,
    /// For an obstruction or a fault: why.
    pub reason: Option<String>,
    /// Whether every run was in the sandbox.
    pub sandboxed: bool,
}

/// Makes an instance the newest of its property again, as when a fix is reverted.
#[derive(Serialize, Deserialize)]
pub struct Reinstalled {
    pub instance: Digest,
}

/// What a second evaluator made of a witness's case, on the witness's own subject.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "ops", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Confirmation {
    /// The witness's semantic id.
    pub witness: Digest,
    /// The instance that the second evaluator is from.
    pub evaluator: Digest,
    /// Whether it gave the witness's class on every replay.
    pub confirmed: bool,
    /// What it gave, or the first reading that was not that class.
    pub outcome: Outcome,
    /// The class, or the reason.
    pub detail: Option<String>,
    /// Whether every run was in the sandbox.
    pub sandboxed: bool,
}

names! {
    /// What a successor makes of a witness.
    pub enum Reapplied {
        /// The case violates it, in any class.
        StillFalsifies = "still_falsifies",
        /// It holds for the case, on every replay.
        NoLongerFalsifies = "no_longer_falsifies",
        /// It does not declare the witness's class.
        Inapplicable = "inapplicable",
        /// It gave no answer, or its guard is off.
        Obstructed = "obstructed",
    }
}

/// Written before anything runs, so that an unwelcome answer cannot be dropped.
#[derive(Serialize, Deserialize)]
pub struct Reapplying {
    pub witness: Digest,
    pub successor: Digest,
}

/// The end of a reapplication.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "ops", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Answer {
    /// The witness's semantic id.
    pub witness: Digest,
    /// The successor.
    pub successor: Digest,
    /// The transaction that began it.
    pub started: u64,
    /// What the successor answered.
    pub outcome: Reapplied,
    /// If its evaluator is a changed one: whether that finds the violation in the old subject.
    pub reproduces_on_old_subject: Option<bool>,
    /// Whether it is `obstructed` by a runtime fault, such as a crash, that may hide a violation.
    pub faulted: bool,
    /// The class, or the reason.
    pub detail: Option<String>,
}

names! {
    /// What the successor's evaluator made of the old subject.
    #[non_exhaustive]
    pub enum Control {
        /// It found the violation there.
        Found = "found",
        /// It did not.
        NotFound = "not_found",
        /// It did so only without the subject files that the successor adds.
        HiddenByAddedFiles = "hidden_by_added_files",
        /// It was not asked, or the old subject is not at hand.
        NotRun = "not_run",
    }
}

/// How a reapplication came to its answer.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "ops", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Trial {
    /// Whether every run was in the sandbox.
    pub sandboxed: bool,
    /// How many other cases the witness had: the proposed ones, and those of its findings.
    pub other_cases: u32,
    /// How many of those were obstructed, or failed in another class, which may hide this one.
    pub unjudged: u32,
    /// What the old subject gave.
    pub control: Control,
}

/// The stored form is private, so that only a reapplication writes one.
#[derive(Serialize, Deserialize)]
#[serde(transparent)]
pub struct Answered(pub(super) Answer);

/// Lets a witness through the gate, for a reason that the gate prints.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "ops", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Waiver {
    /// The witness's semantic id.
    pub witness: Digest,
    /// The successor that it is for. With none it holds only where the gate names no successor of the witness.
    pub successor: Option<Digest>,
    /// Why.
    pub reason: String,
}

/// Follows a waiver that also holds for later successors with the same evaluator, where that cannot judge the old subject.
#[derive(Serialize, Deserialize)]
pub struct ForEvaluator {}

records! {
    pub enum WitnessRecord {
        128 "witness_instance" Instance
        129 "witness_proposal" Proposal
        130 "witness_admitted" Admitted
        131 "witness_reapplying" Reapplying
        132 "witness_reapplied" Answered
        133 "witness_waiver" Waiver
        134 "witness_terms" Terms
        135 "witness_reinstalled" Reinstalled
        136 "witness_findings" Findings
        137 "witness_trial" Trial
        138 "witness_unadmitted" Unadmitted
        139 "witness_confirmation" Confirmation
        140 "witness_for_evaluator" ForEvaluator
    }
}
