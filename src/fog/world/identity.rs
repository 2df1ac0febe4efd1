//! Map identities. They cite, and establish no truth.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use wal_format::Domain;

use super::World;
use crate::domain::{check_name, digest_of, require};
use crate::{Digest, Refusal};

const IDENTITY: Domain = Domain::new("sealbook map identity");

/// Names an entity in every revision of its partition.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct EntityRef {
    /// The map.
    pub map: String,
    /// The partition.
    pub partition: String,
    /// The entity.
    pub entity: String,
}

/// One state of one part of a map. A change is a new revision.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct PartitionRevision {
    /// The map.
    pub map: String,
    /// The partition.
    pub partition: String,
    /// The revision that it follows.
    pub parent: Option<Digest>,
    /// What it holds.
    pub entities: BTreeSet<String>,
}

/// One state of a whole map.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct MapManifest {
    /// The map.
    pub map: String,
    /// The revision of each partition.
    pub revisions: BTreeMap<String, Digest>,
}

/// The partitions that one episode works in. It is chosen once.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct EpisodeView {
    /// The episode.
    pub episode_id: String,
    /// The manifest.
    pub manifest: Digest,
    /// Some of its partitions.
    pub partitions: BTreeSet<String>,
}

macro_rules! identified {
    ($($type:ident $kind:literal)*) => {$(
        impl $type {
            /// Its logical id, which follows from its content alone and is the same in any ledger.
            pub fn id(&self) -> Digest {
                digest_of(&IDENTITY, &($kind, self))
            }
        }
    )*};
}
identified!(EntityRef "entity" PartitionRevision "revision" MapManifest "manifest" EpisodeView "view");

impl World {
    pub(in crate::fog) fn check_revision(&self, revision: &PartitionRevision) -> Result<(), Refusal> {
        let PartitionRevision { map, partition, parent, entities } = revision;
        [map, partition]
            .into_iter()
            .chain(entities)
            .try_for_each(|name| check_name("a map, a partition or an entity", name))?;
        require!(!self.revisions.contains_key(&revision.id()), "the revision {} exists", revision.id());
        parent.iter().try_for_each(|parent| self.check_is_of(parent, map, partition))
    }

    pub(in crate::fog) fn check_manifest(&self, manifest: &MapManifest) -> Result<(), Refusal> {
        require!(!manifest.revisions.is_empty(), "a map's manifest names one or more partitions");
        require!(!self.manifests.contains_key(&manifest.id()), "the manifest {} exists", manifest.id());
        manifest.revisions.iter().try_for_each(|(partition, id)| self.check_is_of(id, &manifest.map, partition))
    }

    pub(in crate::fog) fn check_view(
        &self,
        EpisodeView { episode_id, manifest, partitions }: &EpisodeView,
    ) -> Result<(), Refusal> {
        require!(!self.views.contains_key(episode_id), "the episode {episode_id:?} has its view, which cannot change");
        let found = self.manifests.get(manifest).ok_or_else(|| format!("the manifest {manifest} does not exist"))?;
        require!(!partitions.is_empty(), "a view selects one or more partitions");
        for partition in partitions {
            require!(found.revisions.contains_key(partition), "the manifest {manifest} has no partition {partition:?}");
        }
        Ok(())
    }

    fn check_is_of(&self, id: &Digest, map: &str, partition: &str) -> Result<(), Refusal> {
        let is_there = self.revisions.get(id).is_some_and(|it| it.map == map && it.partition == partition);
        require!(is_there, "the partition {partition:?} of {map:?} has no revision {id}");
        Ok(())
    }

    pub(super) fn is_in_view(&self, view: &EpisodeView, entity: &EntityRef) -> bool {
        let manifest = self
            .manifests
            .get(&view.manifest)
            .filter(|it| it.map == entity.map && view.partitions.contains(&entity.partition));
        let revision = manifest.and_then(|it| self.revisions.get(it.revisions.get(&entity.partition)?));
        revision.is_some_and(|it| it.entities.contains(&entity.entity))
    }
}
