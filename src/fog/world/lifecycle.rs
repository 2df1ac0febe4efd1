//! The pure reducer of one record's lifecycle.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{LifecycleEvent, SemanticKind, SemanticRecord, Transition};
use crate::Refusal;
use crate::domain::{names, require};
use crate::fog::EvidenceRef;
use crate::fog::codes::{ILLEGAL_TRANSITION, INSUFFICIENT_SUPPORT};

names! {
    /// How a record stands, for a query to select by. The last that applies is its class.
    #[non_exhaustive]
    pub enum Class {
        /// Supported, fresh and current.
        Active = "active",
        /// A hypothesis with no evidence.
        Speculative = "speculative",
        /// It may be out of date.
        Stale = "stale",
        /// The latest evidence is against it.
        Contradicted = "contradicted",
        /// Another has taken its place.
        Superseded = "superseded",
        /// It is withdrawn.
        Revoked = "revoked",
    }
}

names! {
    /// How an executed future has gone.
    #[non_exhaustive]
    pub enum Trajectory {
        /// It has not ended.
        Open = "open",
        /// It ended as predicted.
        Completed = "completed",
        /// It went another way.
        Diverged = "diverged",
    }
}

/// Where a record's events have brought it.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "ops", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Lifecycle {
    /// Whether any evidence was for it.
    pub supported: bool,
    /// Whether the latest evidence was against it.
    pub contradicted: bool,
    /// Whether it may be out of date.
    pub stale: bool,
    /// The record that took its place.
    pub superseded_by: Option<String>,
    /// Whether it is withdrawn.
    pub revoked: bool,
    /// For an executed future.
    pub trajectory: Option<Trajectory>,
    /// The digest of all the evidence that it or its events cite, by id.
    pub evidence: BTreeMap<String, String>,
}

impl Lifecycle {
    /// Runs a record's events from its start.
    ///
    /// # Errors
    ///
    /// If the record lacks evidence that it needs, or a transition is illegal.
    pub fn replay(record: &SemanticRecord, events: &[LifecycleEvent]) -> Result<Self, Refusal> {
        let mut lifecycle = Self::start(record)?;
        for event in events {
            lifecycle.check(event)?;
            lifecycle.apply(event);
        }
        Ok(lifecycle)
    }

    /// Its class.
    pub fn class(&self) -> Class {
        match self {
            Self { revoked: true, .. } => Class::Revoked,
            Self { superseded_by: Some(_), .. } => Class::Superseded,
            Self { contradicted: true, .. } => Class::Contradicted,
            Self { stale: true, .. } => Class::Stale,
            Self { supported: false, .. } => Class::Speculative,
            _ => Class::Active,
        }
    }

    /// Where a record stands before its first event.
    pub(in crate::fog) fn start(record: &SemanticRecord) -> Result<Self, Refusal> {
        let SemanticRecord { record_id: id, kind, evidence_refs, .. } = record;
        let supported = !evidence_refs.is_empty();
        require!(
            supported || *kind == SemanticKind::Hypothesis, INSUFFICIENT_SUPPORT, about id,
            "the {kind} {id:?} needs evidence in the ledger"
        );
        let trajectory = (*kind == SemanticKind::ExecutedFuture).then_some(Trajectory::Open);
        let mut lifecycle = Self { supported, trajectory, ..Self::default() };
        lifecycle.cite(evidence_refs);
        Ok(lifecycle)
    }

    pub(in crate::fog) fn check(&self, event: &LifecycleEvent) -> Result<(), Refusal> {
        let LifecycleEvent { record_id: id, transition, .. } = event;
        let Some(obstacle) = self.obstacle_to(event) else { return Ok(()) };
        let reason = format!("`{transition}` is an illegal transition for {id:?}: {obstacle}");
        Err(ILLEGAL_TRANSITION.refusal(reason).about(id))
    }

    /// Why the event cannot happen now, if it cannot.
    fn obstacle_to(&self, event: &LifecycleEvent) -> Option<&'static str> {
        use Transition::{Complete, Diverge, Refresh, Revoke, Stale, Supersede};
        if self.revoked {
            return Some("it is revoked");
        }
        if (event.transition == Supersede) != event.successor.is_some() {
            return Some("`supersede` names a successor, and nothing else does");
        }
        if self.superseded_by.is_some() && event.transition != Revoke {
            return Some("it is superseded");
        }
        let has_new_evidence = event.evidence_refs.iter().any(|cited| !self.evidence.contains_key(&cited.evidence_id));
        match event.transition {
            Supersede if event.successor.as_ref() == Some(&event.record_id) => Some("it cannot succeed itself"),
            Stale if self.stale => Some("it is stale already"),
            Refresh if !self.stale => Some("it is not stale"),
            Complete | Diverge if self.trajectory != Some(Trajectory::Open) => Some("it has no open trajectory"),
            Revoke | Supersede | Stale => None,
            _ if has_new_evidence => None,
            _ => Some("that needs evidence which the record has not cited before"),
        }
    }

    pub(super) fn apply(&mut self, event: &LifecycleEvent) {
        match event.transition {
            Transition::Support => {
                self.supported = true;
                self.contradicted = false;
            }
            Transition::Contradict => self.contradicted = true,
            Transition::Stale => self.stale = true,
            Transition::Refresh => self.stale = false,
            Transition::Complete => self.trajectory = Some(Trajectory::Completed),
            Transition::Diverge => self.trajectory = Some(Trajectory::Diverged),
            Transition::Supersede => self.superseded_by.clone_from(&event.successor),
            Transition::Revoke => self.revoked = true,
        }
        self.cite(&event.evidence_refs);
    }

    fn cite(&mut self, references: &[EvidenceRef]) {
        for EvidenceRef { evidence_id, digest, .. } in references {
            self.evidence.insert(evidence_id.clone(), digest.clone());
        }
    }
}
