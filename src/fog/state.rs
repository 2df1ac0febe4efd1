//! The whole of FOG's state, and the lookups in it.

use serde::{Deserialize, Serialize};

use super::codes::UNKNOWN_EPISODE;
use super::world::World;
use super::{Episode, Evidence, Footprint, Patch};
use crate::domain::some_of;
use crate::{Refusal, Result, Subjects};

/// A ledger's evidence references, its episodes, and what was learned across them.
///
/// ```
/// use sealbook::fog::{self, Fog};
///
/// # let directory = tempfile::tempdir()?;
/// let ledger = sealbook::Options::built_in().create(directory.path())?;
/// fog::create(&ledger, "crossing", "valley", ["harness"])?;
///
/// let state = ledger.reader().state()?;
/// let fog = state.get::<Fog>()?;
/// assert_eq!(fog.episodes().count(), 1);
/// assert!(!fog.explain("crossing", "bridge", None)?.blocked);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Fog {
    pub(super) evidence: Subjects<String, Evidence>,
    pub(super) episodes: Subjects<String, Episode>,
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
        self.require_episode(episode_id).map_err(crate::Error::invalid)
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
        Ok(self.require_episode(&footprint.episode_id)?.project(footprint)?)
    }

    /// The episode that a record or a footprint names.
    pub(super) fn require_episode(&self, id: &str) -> Result<&Episode, Refusal> {
        self.episodes.get(id).ok_or_else(|| {
            let known = some_of(self.episodes.keys());
            let reason =
                format!("there is no episode {id:?} (the ledger has {known}); `sealbook fog create` comes first");
            UNKNOWN_EPISODE.refusal(reason).about(id)
        })
    }

    /// What was learned across episodes.
    pub fn world(&self) -> &World {
        &self.world
    }
}
