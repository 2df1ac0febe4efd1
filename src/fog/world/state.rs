//! The maps and semantic records of a ledger, and the lookups in them.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::{
    EntityRef, EpisodeView, Lifecycle, LifecycleEvent, MapManifest, PartitionRevision, Projection, SemanticRecord,
};
use crate::fog::codes::NO_VIEW;
use crate::ledger::Apart;
use crate::{Digest, Result, Subjects};

/// A ledger's maps and semantic records.
///
/// ```
/// use sealbook::fog::Fog;
/// use sealbook::fog::world::{self, PartitionRevision};
///
/// # let directory = tempfile::tempdir()?;
/// let ledger = sealbook::Options::built_in().create(directory.path())?;
/// let north = PartitionRevision { map: "valley".into(), partition: "north".into(), ..Default::default() };
/// world::add_revision(&ledger, &north)?;
///
/// let state = ledger.reader().state()?;
/// assert_eq!(state.get::<Fog>()?.world().revisions().get(&north.id()), Some(&north));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct World {
    pub(in crate::fog) revisions: Apart<BTreeMap<Digest, PartitionRevision>>,
    pub(in crate::fog) manifests: Apart<BTreeMap<Digest, MapManifest>>,
    pub(in crate::fog) views: Apart<BTreeMap<String, EpisodeView>>,
    pub(in crate::fog) histories: Subjects<String, History>,
}

/// A semantic record, and all that has happened to it.
#[derive(Debug, Serialize, Deserialize)]
pub(in crate::fog) struct History {
    pub record: SemanticRecord,
    pub events: Vec<LifecycleEvent>,
    /// The rules need these, and so need not replay the events.
    pub lifecycle: Lifecycle,
    pub event_ids: BTreeSet<String>,
}

impl World {
    /// The state's digest is made from this, so its shape never changes.
    pub(in crate::fog) fn summary(&self) -> impl Serialize {
        let revisions = Vec::from_iter(self.revisions.keys());
        let manifests = Vec::from_iter(self.manifests.keys());
        let views = Vec::from_iter(self.views.values());
        let histories = Vec::from_iter(self.all_histories().map(History::parts));
        (revisions, manifests, views, histories)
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
        Ok(Projection::compile(self.all_histories().map(History::parts))?)
    }

    /// The reminders of the records about an entity that an episode's view holds.
    ///
    /// # Errors
    ///
    /// [`Error::Refused`](crate::Error::Refused) if the episode has no view.
    pub fn reminders_in_view(&self, episode_id: &str) -> Result<Projection> {
        let Some(view) = self.views.get(episode_id) else {
            return Err(NO_VIEW.refusal(format!("the episode {episode_id:?} has no view")).about(episode_id).into());
        };
        let is_seen = |history: &&History| history.record.entities.iter().any(|entity| self.is_in_view(view, entity));
        Ok(Projection::compile(self.all_histories().filter(is_seen).map(History::parts))?)
    }

    fn all_histories(&self) -> impl Iterator<Item = &History> {
        self.histories.iter().map(|(_, history)| history)
    }

    fn is_in_view(&self, view: &EpisodeView, entity: &EntityRef) -> bool {
        let Some(manifest) = self.manifests.get(&view.manifest) else { return false };
        if manifest.map != entity.map || !view.partitions.contains(&entity.partition) {
            return false;
        }
        let revision = manifest.revisions.get(&entity.partition).and_then(|id| self.revisions.get(id));
        revision.is_some_and(|revision| revision.entities.contains(&entity.entity))
    }
}

/// The changes, which the rules have admitted already.
impl World {
    pub(in crate::fog) fn remember(&mut self, record: SemanticRecord) {
        if let Ok(lifecycle) = Lifecycle::start(&record) {
            let id = record.record_id.clone();
            self.histories.insert(id, History { record, events: Vec::new(), lifecycle, event_ids: BTreeSet::new() });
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
