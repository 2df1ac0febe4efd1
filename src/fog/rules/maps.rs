//! The rules for revisions, manifests and views.

use crate::domain::{check_name, require};
use crate::fog::world::{EpisodeView, MapManifest, PartitionRevision, World};
use crate::{Digest, Refusal};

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
}
