//! The pure reducer of one record's lifecycle.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{LifecycleEvent, SemanticKind, SemanticRecord, Transition};
use crate::Refusal;
use crate::domain::{names, require};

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
        let mut lifecycle = Self::of(record)?;
        events.iter().try_for_each(|event| lifecycle.check(event).map(|()| lifecycle.apply(event)))?;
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

    pub(in crate::fog) fn of(record: &SemanticRecord) -> Result<Self, Refusal> {
        let (kind, supported) = (record.kind, !record.evidence_refs.is_empty());
        require!(
            supported || kind == SemanticKind::Hypothesis,
            "the {kind} {:?} needs evidence in the ledger",
            record.record_id
        );
        let evidence = record.evidence_refs.iter().map(|it| (it.evidence_id.clone(), it.digest.clone())).collect();
        Ok(Self {
            supported,
            trajectory: (kind == SemanticKind::ExecutedFuture).then_some(Trajectory::Open),
            evidence,
            ..Self::default()
        })
    }

    pub(in crate::fog) fn check(&self, event: &LifecycleEvent) -> Result<(), Refusal> {
        use Transition::{Complete, Diverge, Refresh, Revoke, Stale, Supersede};
        let (id, transition) = (&event.record_id, event.transition);
        let has_news = event.evidence_refs.iter().any(|it| !self.evidence.contains_key(&it.evidence_id));
        let fault = match transition {
            _ if self.revoked => "it is revoked",
            _ if (transition == Supersede) != event.successor.is_some() => {
                "`supersede` names a successor, and nothing else does"
            }
            Revoke => return Ok(()),
            _ if self.superseded_by.is_some() => "it is superseded",
            Supersede if event.successor.as_ref() == Some(id) => "it cannot succeed itself",
            Stale if self.stale => "it is stale already",
            Refresh if !self.stale => "it is not stale",
            Complete | Diverge if self.trajectory != Some(Trajectory::Open) => "it has no open trajectory",
            Supersede | Stale => return Ok(()),
            _ if has_news => return Ok(()),
            _ => "that needs evidence which the record has not cited before",
        };
        Err(format!("`{transition}` is an illegal transition for {id:?}: {fault}").into())
    }

    pub(super) fn apply(&mut self, event: &LifecycleEvent) {
        match event.transition {
            Transition::Support => (self.supported, self.contradicted) = (true, false),
            Transition::Contradict => self.contradicted = true,
            Transition::Stale => self.stale = true,
            Transition::Refresh => self.stale = false,
            Transition::Complete => self.trajectory = Some(Trajectory::Completed),
            Transition::Diverge => self.trajectory = Some(Trajectory::Diverged),
            Transition::Supersede => self.superseded_by.clone_from(&event.successor),
            Transition::Revoke => self.revoked = true,
        }
        self.evidence.extend(event.evidence_refs.iter().map(|it| (it.evidence_id.clone(), it.digest.clone())));
    }
}
