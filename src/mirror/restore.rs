//! Rebuilding a ledger from its mirror.

use std::path::Path;

use serde::Serialize;

use super::head::{self, Head};
use super::{Mirror, material, pieces, stream};
use crate::ledger::Restoring;
use crate::{Digest, Error, Options, Result};

/// What a restore took from the mirror.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "ops", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Restored {
    /// How many transactions. One more follows them, and records the new history.
    pub transactions: u64,
    /// The digest of the last of them.
    pub digest: Digest,
    /// The history that they belong to.
    pub previous_origin: String,
    /// The new history.
    pub origin: String,
    /// How many pieces of private material the ledger lacks, since no mirror holds any.
    pub private_left: u64,
    /// Public material that the mirror could not give.
    pub unavailable: Vec<Digest>,
}

impl Mirror {
    /// Rebuilds the ledger in a new or empty directory, checking every byte and rule, and starts a new
    /// history in it, since the mirror may have been behind. Until it is whole, it does not open as a ledger.
    ///
    /// # Errors
    /// [`Error::Occupied`], [`Error::Refused`] if the mirror's histories have parted and none was
    /// [chosen](Self::history), or whatever keeps the log from verifying.
    pub fn restore(&self, options: &Options, path: impl AsRef<Path>) -> Result<Restored> {
        let store = &self.store;
        let heads = self.heads_to_restore_from()?;
        let head = self.meant(&heads)?.ok_or_else(|| self.undecided(&heads))?;
        let leaves = pieces::leaves(store, &head.pieces)?;
        let mut next_batch = stream::batches(store, head, &leaves);
        let mut unmet_ends = Vec::from_iter(heads.iter().map(|head| head.end));
        let mut copy = Restoring::begin(options, path.as_ref(), head.ledger, || {
            let batch = next_batch()?;
            if let Some(batch) = &batch {
                unmet_ends.retain(|end| *end != batch.end());
            }
            Ok(batch)
        })?;
        // A copy that had diverged can claim to continue a history whose last transactions it lacks.
        if self.chosen.is_none() && !unmet_ends.is_empty() {
            return Err(self.undecided(&heads));
        }
        let private_left = material::private(&copy.state).count() as u64;
        let (held, mut unavailable) = material::held_and_unsent(&copy.state, head);
        material::fetch(store, &held, |digest, part| match part {
            Ok(Some(bytes)) => copy.add_material(bytes),
            Ok(None) => copy.end_material(Some(digest)),
            Err(_) => {
                unavailable.push(digest);
                copy.end_material(None)
            }
        })?;
        let tip = head.end.tip;
        let origin = copy.finish()?;
        Ok(Restored {
            transactions: tip.next_seq,
            digest: tip.digest,
            previous_origin: head.origin().into(),
            origin,
            private_left,
            unavailable,
        })
    }

    /// The last head of each history. Damage to what a restore can do without is passed over.
    fn heads_to_restore_from(&self) -> Result<Vec<Head>> {
        match head::check_marker(&self.store) {
            // The heads say all that the marker does.
            Ok(()) | Err(Error::Damaged(_)) => {}
            Err(error) => return Err(error),
        }
        let mut heads = Vec::new();
        for head in head::last_heads(&self.store)? {
            match head {
                // A history that was chosen needs no other.
                Err(Error::Damaged(_)) if self.chosen.is_some() => {}
                head => heads.push(head?),
            }
        }
        Ok(heads)
    }

    fn undecided(&self, heads: &[Head]) -> Error {
        if heads.is_empty() {
            return self.empty();
        }
        let each = Vec::from_iter(
            heads.iter().map(|head| format!("{} ({} transactions)", head.origin(), head.end.tip.next_seq)),
        );
        Error::refused(format!(
            "no history holds all that the others do; choose one with --history: {}",
            each.join(", ")
        ))
    }
}
