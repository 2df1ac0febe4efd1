//! The rules for revisions, manifests and views.

use crate::domain::{check_name, require};
use crate::error::code::{ALREADY_EXISTS, INVALID_RECORD, UNKNOWN_REFERENCE};
use crate::fog::Fog;
use crate::fog::world::{EpisodeView, MapManifest, PartitionRevision};
use crate::{Digest, Refusal};

impl Fog {
    pub(in crate::fog) fn check_revision(&self, revision: &PartitionRevision) -> Result<(), Refusal> {
        let PartitionRevision { map, partition, parent, entities } = revision;
        for name in [map, partition].into_iter().chain(entities) {
            check_name("a map, a partition or an entity", name)?;
        }
        let id = revision.id();
        require!(!self.world.revisions.contains_key(&id), ALREADY_EXISTS, about id, "the revision {id} exists");
        if let Some(parent) = parent {
            self.check_is_revision_of(parent, map, partition)?;
        }
        Ok(())
    }

    pub(in crate::fog) fn check_manifest(&self, manifest: &MapManifest) -> Result<(), Refusal> {
        let MapManifest { map, revisions } = manifest;
        require!(!revisions.is_empty(), INVALID_RECORD, about map, "a map's manifest names one or more partitions");
        let id = manifest.id();
        require!(!self.world.manifests.contains_key(&id), ALREADY_EXISTS, about id, "the manifest {id} exists");
        for (partition, revision) in revisions {
            self.check_is_revision_of(revision, map, partition)?;
        }
        Ok(())
    }

    pub(in crate::fog) fn check_view(&self, view: &EpisodeView) -> Result<(), Refusal> {
        let EpisodeView { episode_id, manifest, partitions } = view;
        self.require_episode(episode_id)?;
        require!(
            !self.world.views.contains_key(episode_id), ALREADY_EXISTS, about episode_id,
            "the episode {episode_id:?} has its view, which cannot change"
        );
        let Some(MapManifest { revisions, .. }) = self.world.manifests.get(manifest) else {
            return Err(UNKNOWN_REFERENCE.refusal(format!("the manifest {manifest} does not exist")).about(manifest));
        };
        require!(!partitions.is_empty(), INVALID_RECORD, about episode_id, "a view selects one or more partitions");
        for partition in partitions {
            require!(
                revisions.contains_key(partition), UNKNOWN_REFERENCE, about partition,
                "the manifest {manifest} has no partition {partition:?}"
            );
        }
        Ok(())
    }

    fn check_is_revision_of(&self, id: &Digest, map: &str, partition: &str) -> Result<(), Refusal> {
        let found = self.world.revisions.get(id);
        let belongs = found.is_some_and(|revision| revision.map == map && revision.partition == partition);
        require!(belongs, UNKNOWN_REFERENCE, about id, "the partition {partition:?} of {map:?} has no revision {id}");
        Ok(())
    }
}
