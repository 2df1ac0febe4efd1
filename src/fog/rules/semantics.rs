//! The rules for semantic records and their lifecycle events.

use crate::domain::{check_name, limit, require};
use crate::fog::Fog;
use crate::fog::world::{Class, Lifecycle, LifecycleEvent, MOST_CUES, SemanticRecord, Transition};
use crate::{Context, Refusal};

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
