use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::{
    EntityRef, EpisodeView, Lifecycle, LifecycleEvent, MapManifest, PartitionRevision, Projection, SemanticRecord,
};
use crate::{Digest, Refusal, Result};

/// A ledger's maps and semantic records.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct World {
    pub(in crate::fog) revisions: BTreeMap<Digest, PartitionRevision>,
    pub(in crate::fog) manifests: BTreeMap<Digest, MapManifest>,
    pub(in crate::fog) views: BTreeMap<String, EpisodeView>,
    pub(in crate::fog) histories: BTreeMap<String, History>,
}

#[derive(Debug, Serialize, Deserialize)]
pub(in crate::fog) struct History {
    pub record: SemanticRecord,
    pub events: Vec<LifecycleEvent>,
    /// The rules need these, and so need not replay the events.
    pub lifecycle: Lifecycle,
    pub event_ids: BTreeSet<String>,
}

impl World {
    pub(in crate::fog) fn summary(&self) -> impl Serialize {
        let (revisions, manifests) = (Vec::from_iter(self.revisions.keys()), Vec::from_iter(self.manifests.keys()));
        (
            revisions,
            manifests,
            Vec::from_iter(self.views.values()),
            Vec::from_iter(self.histories.values().map(History::parts)),
        )
    }

    /// The partition revisions, by id.
    pub fn revisions(&self) -> &BTreeMap<Digest, PartitionRevision> {
        &self.revisions
    }

    /// The map manifests, by id.
    pub fn manifests(&self) -> &BTreeMap<Digest, MapManifest> {
        &self.manifests
    }

    /// The views, by episode.
    pub fn views(&self) -> &BTreeMap<String, EpisodeView> {
        &self.views
    }

    /// One semantic record, with its events.
    pub fn history(&self, record_id: &str) -> Option<(&SemanticRecord, &[LifecycleEvent])> {
        self.histories.get(record_id).map(History::parts)
    }

    /// The reminders of every record.
    ///
    /// # Errors
    ///
    /// Those of [`Projection::compile`], which a replayed state never has.
    pub fn reminders(&self) -> Result<Projection> {
        Ok(Projection::compile(self.histories.values().map(History::parts))?)
    }

    /// The reminders of the records about an entity that an episode's view holds.
    ///
    /// # Errors
    ///
    /// [`Error::Refused`](crate::Error::Refused) if the episode has no view.
    pub fn reminders_in_view(&self, episode_id: &str) -> Result<Projection> {
        let view = self
            .views
            .get(episode_id)
            .ok_or_else(|| Refusal::new(format!("the episode {episode_id:?} has no view")))?;
        let seen =
            self.histories.values().filter(|it| it.record.entities.iter().any(|entity| self.is_in_view(view, entity)));
        Ok(Projection::compile(seen.map(History::parts))?)
    }

    fn is_in_view(&self, view: &EpisodeView, entity: &EntityRef) -> bool {
        let manifest = self
            .manifests
            .get(&view.manifest)
            .filter(|it| it.map == entity.map && view.partitions.contains(&entity.partition));
        let revision = manifest.and_then(|it| self.revisions.get(it.revisions.get(&entity.partition)?));
        revision.is_some_and(|it| it.entities.contains(&entity.entity))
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

impl History {
    fn parts(&self) -> (&SemanticRecord, &[LifecycleEvent]) {
        (&self.record, &self.events)
    }
}
