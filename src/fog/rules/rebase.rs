//! The rule for a recorded rebase.

use crate::Refusal;
use crate::domain::require;
use crate::fog::codes::STALE_PATCH;
use crate::fog::records::Rebased;
use crate::fog::{Fog, Patch};

impl Fog {
    /// A rebase must deliver just what its footprint meets now. Its version may be behind the
    /// episode's, since changes that do not touch the footprint may have come in after its patch was made.
    pub(in crate::fog) fn check_rebase(&self, rebased: &Rebased) -> Result<(), Refusal> {
        let footprint = &rebased.footprint;
        let patch = self.require_episode(&footprint.episode_id)?.project(footprint)?;

        let made = patch.effects.iter().map(|effect| effect.version);
        let ended = patch.withdrawn.iter().map(|end| end.version);
        let least_version = made.chain(ended).fold(footprint.known_fog_version, u64::max);
        let version_fits = (least_version..=patch.version).contains(&rebased.version);

        let due = Patch { version: rebased.version, ..patch }.delivery(footprint);
        let worker = &footprint.worker_id;
        require!(
            version_fits && due.as_ref() == Some(rebased), STALE_PATCH, about worker,
            "the rebase of {worker:?} is not what its footprint meets now; project again"
        );
        Ok(())
    }
}
