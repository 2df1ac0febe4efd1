//! What proposals, admissions and footprints are made of. The stored bytes fix these types.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use crate::domain::names;

/// The most addresses, dependencies or citations in one record.
pub(super) const MOST_ITEMS: usize = 100_000;

/// Names evidence that is held elsewhere, or as retained material. It never changes.
#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(feature = "ops", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct EvidenceRef {
    /// Its id in the ledger.
    pub evidence_id: String,
    /// `sha256:` or `blake3:`, and 64 lower-case hex digits.
    pub digest: String,
    /// Such as `application/json`.
    pub media_type: String,
    /// Who made it.
    pub producer: String,
}

names! {
    /// What an address names.
    #[non_exhaustive]
    pub enum ElementKind {
        /// A place.
        Node = "node",
        /// A step between places.
        Edge = "edge",
        /// A belief that plans rest on.
        Hypothesis = "hypothesis",
    }
}

/// One element of a topology.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "ops", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct Address {
    /// The topology.
    pub topology_ref: String,
    /// The element.
    pub element_id: String,
    /// Its kind.
    pub element_kind: ElementKind,
}

impl Address {
    /// The element of this kind and id.
    pub fn new(topology_ref: impl Into<String>, element_kind: ElementKind, element_id: impl Into<String>) -> Self {
        Self { topology_ref: topology_ref.into(), element_id: element_id.into(), element_kind }
    }

    /// What identifies it within its topology.
    pub(super) fn element(&self) -> (ElementKind, &str) {
        (self.element_kind, &self.element_id)
    }
}

/// The workers that an effect applies to.
#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(feature = "ops", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct Scope {
    /// Their environment is this.
    pub environment_fingerprint: String,
    /// Their checkpoint lineage starts with this.
    #[serde(default)]
    pub checkpoint_lineage: Vec<String>,
    /// They have all these labels.
    #[serde(default)]
    pub context_labels: BTreeSet<String>,
}

impl Scope {
    /// A scope that asks for no labels.
    pub fn new(environment: impl Into<String>, lineage: impl IntoIterator<Item = impl Into<String>>) -> Self {
        let checkpoint_lineage = lineage.into_iter().map(Into::into).collect();
        Self { environment_fingerprint: environment.into(), checkpoint_lineage, context_labels: BTreeSet::new() }
    }

    /// Whether it applies to every worker that `other` applies to.
    pub(super) fn includes(&self, other: &Self) -> bool {
        self.covers(&other.environment_fingerprint, &other.checkpoint_lineage, &other.context_labels)
    }

    pub(super) fn applies_to(&self, worker: &Footprint) -> bool {
        self.covers(&worker.environment_fingerprint, &worker.checkpoint_lineage, &worker.context_labels)
    }

    fn covers(&self, environment: &str, lineage: &[String], labels: &BTreeSet<String>) -> bool {
        self.environment_fingerprint == environment
            && lineage.starts_with(&self.checkpoint_lineage)
            && self.context_labels.is_subset(labels)
    }
}

names! {
    /// What an effect does to the plans that meet it.
    #[derive(Default)]
    #[non_exhaustive]
    pub enum EffectKind {
        /// A plan that uses one of the nodes or edges must change.
        BlockRoute = "block_route",
        /// A plan that rests on one of the hypotheses must change.
        InvalidateHypothesis = "invalidate_hypothesis",
        /// Advice against the targets. An authority may weaken either of the above to this.
        #[default]
        Warn = "warn",
        /// Advice for the targets.
        PreferRoute = "prefer_route",
        /// Ends the effects that it replaces, and all that depend on them. It needs no targets.
        Revoke = "revoke",
    }
}

impl EffectKind {
    /// Whether a plan that meets it must change.
    pub(super) fn is_binding(self) -> bool {
        matches!(self, Self::BlockRoute | Self::InvalidateHypothesis)
    }
}

/// A change to FOG.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "ops", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct EffectSpec {
    /// What it does.
    pub kind: EffectKind,
    /// The effects that it supersedes or revokes. What depends on a superseded effect stays, and
    /// rests on its successor too.
    #[serde(default)]
    pub replaces: BTreeSet<String>,
}

impl From<EffectKind> for EffectSpec {
    fn from(kind: EffectKind) -> Self {
        Self { kind, replaces: BTreeSet::new() }
    }
}

names! {
    /// An authority's answer to a proposal.
    #[derive(Default)]
    pub enum AdmissionVerdict {
        /// The effect comes into force, at the next version.
        Admitted = "admitted",
        /// Only the answer is recorded.
        #[default]
        Rejected = "rejected",
    }
}

names! {
    /// How well the evidence bears an effect out.
    #[derive(Default)]
    #[non_exhaustive]
    pub enum SupportClass {
        /// It was observed. This allows any effect.
        ReceiptSupported = "receipt_supported",
        /// It was generalised from what was observed. This neither makes nor ends a block or an invalidation.
        Inferred = "inferred",
        /// Nothing bears it out. This allows only a rejection.
        #[default]
        Unsupported = "unsupported",
    }
}

impl SupportClass {
    /// Whether it is enough to make an effect of this kind, or to end one.
    pub(super) fn allows(self, kind: EffectKind) -> bool {
        match self {
            Self::ReceiptSupported => true,
            Self::Inferred => !kind.is_binding(),
            Self::Unsupported => false,
        }
    }
}

names! {
    /// Whether a worker can take a change now.
    #[derive(Default)]
    pub enum MutationState {
        /// It is between steps.
        #[default]
        AtCheckpoint = "at_checkpoint",
        /// It is in the middle of one.
        Mutating = "mutating",
    }
}

names! {
    /// What a worker must do about a patch.
    #[non_exhaustive]
    pub enum RebaseOutcome {
        /// Nothing: the patch is empty.
        Unchanged = "unchanged",
        /// It may carry on, with advice or with news that an effect has ended.
        Advised = "advised",
        /// Its plan is blocked, or rests on an invalid hypothesis or on an effect that has ended.
        ReplanRequired = "replan_required",
        /// It is mutating, so it gets nothing now and must ask again at its next checkpoint.
        Deferred = "deferred",
    }
}

/// Where a worker is, and what it plans.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "ops", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct Footprint {
    /// The worker.
    pub worker_id: String,
    /// Its episode.
    pub episode_id: String,
    /// The version of its last rebase, or 0.
    pub known_fog_version: u64,
    /// The episode's topology.
    pub topology_ref: String,
    /// Its latest checkpoint.
    pub checkpoint_id: String,
    /// The checkpoints that lead there.
    pub checkpoint_lineage: Vec<String>,
    /// What it plans to use.
    pub planned_addresses: Vec<Address>,
    /// The hypotheses that the plan rests on.
    #[serde(default)]
    pub hypothesis_dependencies: Vec<String>,
    /// The effects that the plan rests on.
    #[serde(default)]
    pub effect_dependencies: Vec<String>,
    /// Its environment.
    pub environment_fingerprint: String,
    /// Its labels.
    #[serde(default)]
    pub context_labels: BTreeSet<String>,
    /// Whether it can take a change now.
    pub mutation_state: MutationState,
}
