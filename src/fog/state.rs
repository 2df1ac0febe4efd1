use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::world::World;
use super::{Episode, Evidence, Footprint, Patch};
use crate::domain::some_of;
use crate::{Refusal, Result};

/// A ledger's evidence references, its episodes, and what was learned across them.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Fog {
    pub(super) evidence: BTreeMap<String, Evidence>,
    pub(super) episodes: BTreeMap<String, Episode>,
    pub(super) world: World,
}

impl Fog {
    /// The episodes, by id.
    pub fn episodes(&self) -> impl Iterator<Item = (&str, &Episode)> {
        self.episodes.iter().map(|(id, episode)| (id.as_str(), episode))
    }

    /// One episode.
    ///
    /// # Errors
    ///
    /// [`Error::Invalid`](crate::Error::Invalid) if there is none of that id.
    pub fn episode(&self, episode_id: &str) -> Result<&Episode> {
        self.named(episode_id).map_err(crate::Error::invalid)
    }

    /// One evidence reference.
    pub fn evidence(&self, evidence_id: &str) -> Option<&Evidence> {
        self.evidence.get(evidence_id)
    }

    /// The changes that apply to a worker and meet its footprint: those since its known version,
    /// and older ones that no recorded rebase has given it.
    ///
    /// # Errors
    ///
    /// [`Error::Refused`](crate::Error::Refused) if the footprint does not fit its episode.
    pub fn project(&self, footprint: &Footprint) -> Result<Patch> {
        Ok(self.named(&footprint.episode_id)?.project(footprint)?)
    }

    pub(super) fn named(&self, id: &str) -> Result<&Episode, Refusal> {
        let unknown = || {
            format!(
                "there is no episode {id:?} (the ledger has {}); `sealbook fog create` comes first",
                some_of(self.episodes.keys())
            )
        };
        Ok(self.episodes.get(id).ok_or_else(unknown)?)
    }

    /// What was learned across episodes.
    pub fn world(&self) -> &World {
        &self.world
    }
}
