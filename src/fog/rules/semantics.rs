//! The rules for semantic records and their lifecycle events.

use crate::domain::{check_name, limit, require};
use crate::error::code::{ALREADY_EXISTS, UNKNOWN_REFERENCE};
use crate::fog::Fog;
use crate::fog::codes::ILLEGAL_TRANSITION;
use crate::fog::world::{Class, History, Lifecycle, LifecycleEvent, MOST_CUES, SemanticRecord, Transition};
use crate::{Context, Refusal};

impl Fog {
    pub(in crate::fog) fn check_semantic(&self, record: &SemanticRecord, context: &Context<'_>) -> Result<(), Refusal> {
        let SemanticRecord { record_id: id, producer, cues, entities, .. } = record;
        let in_cues = cues.iter().flat_map(|cue| [&cue.subject, &cue.relation, &cue.object]);
        let in_entities = entities.iter().flat_map(|entity| [&entity.map, &entity.partition, &entity.entity]);
        for name in [id, producer].into_iter().chain(in_cues).chain(in_entities) {
            check_name("an id, or a part of a cue", name)?;
        }
        limit!((1..=MOST_CUES).contains(&cues.len()), "the record {id:?} needs 1 to {MOST_CUES} cues");
        require!(
            !self.world.histories.contains_key(id), ALREADY_EXISTS, about id,
            "the record {id:?} exists, and changes only by lifecycle events"
        );
        self.require_episode(&record.episode_id)?.check_authority(&record.authority, context)?;
        self.check_cited(id, &record.evidence_refs)?;
        Lifecycle::start(record)?;
        Ok(())
    }

    pub(in crate::fog) fn check_event(&self, event: &LifecycleEvent, context: &Context<'_>) -> Result<(), Refusal> {
        let LifecycleEvent { event_id, record_id: id, transition, authority, .. } = event;
        let history = self.require_history(id)?;
        check_name("an event's id", event_id)?;
        require!(
            !history.event_ids.contains(event_id), ALREADY_EXISTS, about event_id,
            "the event {event_id:?} of {id:?} exists"
        );
        self.require_episode(&event.episode_id)?.check_authority(authority, context)?;
        if matches!(transition, Transition::Supersede | Transition::Revoke) {
            self.require_episode(&history.record.episode_id)?.check_authority(authority, context)?;
        }
        if let Some(successor) = &event.successor {
            let class = self.require_history(successor)?.lifecycle.class();
            require!(
                !matches!(class, Class::Superseded | Class::Revoked), ILLEGAL_TRANSITION, about id,
                "the successor {successor:?} of {id:?} is itself superseded or revoked"
            );
        }
        self.check_cited(event_id, &event.evidence_refs)?;
        history.lifecycle.check(event)
    }

    fn require_history(&self, id: &str) -> Result<&History, Refusal> {
        let unknown = || UNKNOWN_REFERENCE.refusal(format!("the record {id:?} does not exist")).about(id);
        self.world.histories.get(id).ok_or_else(unknown)
    }
}
