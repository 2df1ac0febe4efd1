//! Waiting for a change that a worker meets.

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use super::records::Delta;
use super::{Fog, Footprint, Patch};
use crate::{Reader, Result, State};

const POLL: Duration = Duration::from_millis(5);

/// Waits until a footprint's patch holds something, and returns it. After `patience` it returns the
/// empty patch. It takes no lock, so it works in the writer's process or another.
///
/// # Errors
///
/// Those of [`Fog::project`], and whatever keeps the log from being read.
pub fn wait(reader: &Reader, footprint: &Footprint, patience: Duration) -> Result<Patch> {
    let started = Instant::now();
    let elements = BTreeSet::from_iter(footprint.elements());
    // Projecting again loads the state, so it is done only after a delta that may change the patch.
    let may_touch = |delta: Delta| {
        let ends_effects = !delta.effect.replaces.is_empty();
        let is_on_plan = delta.target_addresses.iter().any(|target| elements.contains(&target.element()));
        delta.episode_id == footprint.episode_id && (ends_effects || is_on_plan)
    };
    loop {
        let project = |state: &State| -> Result<_> {
            Ok((state.get::<Fog>()?.project(footprint)?, state.transactions(), state.digest()))
        };
        let (patch, transactions, digest) = reader.look(project)?;
        if !patch.is_empty() || started.elapsed() >= patience {
            return Ok(patch);
        }
        let mut follower = reader.follow_after(transactions.saturating_sub(1), digest);
        while started.elapsed() < patience {
            match follower.try_next()? {
                Some(entry) if entry.records_of().flatten().any(may_touch) => break,
                Some(_) => {}
                None => {
                    reader.check_patience()?;
                    reader.pause(POLL);
                }
            }
        }
    }
}
