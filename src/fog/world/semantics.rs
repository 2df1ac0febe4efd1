//! What was learned, and the rules for recording it.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::{Class, EntityRef, Lifecycle, World};
use crate::domain::{check_name, limit, names, require};
use crate::fog::{EvidenceRef, Fog};
use crate::{Context, Refusal};

/// The most cues in a record or a query.
pub(super) const MOST_CUES: usize = 64;

/// A relation triple, compared exactly.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Cue {
    /// Such as `build`.
    pub subject: String,
    /// Such as `fails_with`.
    pub relation: String,
    /// Such as `out_of_memory`.
    pub object: String,
}

impl Cue {
    /// The triple.
    pub fn new(subject: impl Into<String>, relation: impl Into<String>, object: impl Into<String>) -> Self {
        Self { subject: subject.into(), relation: relation.into(), object: object.into() }
    }
}

names! {
    /// What a semantic record is.
    #[derive(Default)]
    #[non_exhaustive]
    pub enum SemanticKind {
        /// Something that happened. It needs evidence.
        Experience = "experience",
        /// Something that may be so. With no evidence it is speculative.
        #[default]
        Hypothesis = "hypothesis",
        /// A predicted course that was really started. It needs evidence, and has a trajectory.
        ExecutedFuture = "executed_future",
    }
}

/// Something learned in an episode. It has no field for reasoning or payloads.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SemanticRecord {
    /// Its id in the ledger.
    pub record_id: String,
    /// What it is.
    pub kind: SemanticKind,
    /// Where it was learned.
    pub episode_id: String,
    /// By whom.
    pub producer: String,
    /// The episode's authority that admits it. The transaction is written under this name.
    pub authority: String,
    /// What it is about.
    #[serde(default)]
    pub entities: BTreeSet<EntityRef>,
    /// What it is found by: 1 to 64.
    pub cues: BTreeSet<Cue>,
    /// What it rests on.
    #[serde(default)]
    pub evidence_refs: Vec<EvidenceRef>,
}

names! {
    /// A step in a record's lifecycle.
    #[derive(Default)]
    #[non_exhaustive]
    pub enum Transition {
        /// New evidence is for it.
        #[default]
        Support = "support",
        /// New evidence is against it.
        Contradict = "contradict",
        /// It may be out of date.
        Stale = "stale",
        /// New evidence shows that a stale record still holds.
        Refresh = "refresh",
        /// New evidence shows that an open trajectory ended as predicted.
        Complete = "complete",
        /// New evidence shows that it went another way.
        Diverge = "diverge",
        /// Another record takes its place. Only a revocation may follow.
        Supersede = "supersede",
        /// It is withdrawn. Nothing may follow.
        Revoke = "revoke",
    }
}

/// One change to a record's standing.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct LifecycleEvent {
    /// Its id among the record's events.
    pub event_id: String,
    /// The record.
    pub record_id: String,
    /// The change.
    pub transition: Transition,
    /// The episode that makes it, which may be a later one.
    pub episode_id: String,
    /// That episode's authority. To supersede or revoke, it must be one of the record's episode too.
    pub authority: String,
    /// For `supersede`: the record that takes its place.
    pub successor: Option<String>,
    /// What the change rests on.
    #[serde(default)]
    pub evidence_refs: Vec<EvidenceRef>,
}

#[derive(Debug, Serialize, Deserialize)]
pub(super) struct History {
    pub record: SemanticRecord,
    pub events: Vec<LifecycleEvent>,
    /// The rules need these, and so need not replay the events.
    lifecycle: Lifecycle,
    event_ids: BTreeSet<String>,
}

impl Fog {
    pub(in crate::fog) fn check_semantic(&self, record: &SemanticRecord, context: &Context<'_>) -> Result<(), Refusal> {
        let SemanticRecord { record_id: id, cues, entities, .. } = record;
        let parts = cues.iter().flat_map(|it| [&it.subject, &it.relation, &it.object]);
        let places = entities.iter().flat_map(|it| [&it.map, &it.partition, &it.entity]);
        [id, &record.producer]
            .into_iter()
            .chain(parts)
            .chain(places)
            .try_for_each(|name| check_name("an id, or a part of a cue", name))?;
        limit!((1..=MOST_CUES).contains(&cues.len()), "the record {id:?} needs 1 to {MOST_CUES} cues");
        require!(
            !self.world.histories.contains_key(id),
            "the record {id:?} exists, and changes only by lifecycle events"
        );
        self.named(&record.episode_id)?.check_authority(&record.authority, context)?;
        self.check_cited(id, &record.evidence_refs)?;
        Lifecycle::of(record).map(drop)
    }

    pub(in crate::fog) fn check_event(&self, event: &LifecycleEvent, context: &Context<'_>) -> Result<(), Refusal> {
        let LifecycleEvent { event_id, record_id: id, transition, authority, .. } = event;
        let history_of =
            |id: &String| self.world.histories.get(id).ok_or_else(|| format!("the record {id:?} does not exist"));
        let history = history_of(id)?;
        check_name("an event's id", event_id)?;
        require!(!history.event_ids.contains(event_id), "the event {event_id:?} of {id:?} exists");
        self.named(&event.episode_id)?.check_authority(authority, context)?;
        if matches!(transition, Transition::Supersede | Transition::Revoke) {
            self.named(&history.record.episode_id)?.check_authority(authority, context)?;
        }
        if let Some(successor) = &event.successor {
            let is_current = !matches!(history_of(successor)?.lifecycle.class(), Class::Superseded | Class::Revoked);
            require!(is_current, "the successor {successor:?} of {id:?} is itself superseded or revoked");
        }
        self.check_cited(event_id, &event.evidence_refs)?;
        history.lifecycle.check(event)
    }
}

impl World {
    pub(in crate::fog) fn remember(&mut self, record: SemanticRecord) {
        if let Ok(lifecycle) = Lifecycle::of(&record) {
            self.histories.insert(
                record.record_id.clone(),
                History { record, events: Vec::new(), lifecycle, event_ids: BTreeSet::new() },
            );
        }
    }

    pub(in crate::fog) fn change(&mut self, event: LifecycleEvent) {
        if let Some(history) = self.histories.get_mut(&event.record_id) {
            history.lifecycle.apply(&event);
            history.event_ids.insert(event.event_id.clone());
            history.events.push(event);
        }
    }
}
