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
        // The heads say all that the marker does, and a history that was chosen needs no other.
        let needed = |fault: &Error| !matches!(fault, Error::Damaged(_));
        head::check_marker(store).err().filter(needed).map_or(Ok(()), Err)?;
        let heads = head::last_heads(store)?
            .into_iter()
            .filter(|it| self.chosen.is_none() || it.as_ref().err().is_none_or(needed));
        let heads = heads.collect::<Result<Vec<_>>>()?;
        let head = self.meant(&heads)?.ok_or_else(|| self.undecided(&heads))?;
        let leaves = pieces::leaves(store, &head.pieces)?;
        let (mut next, mut unmet) =
            (stream::batches(store, head, &leaves), Vec::from_iter(heads.iter().map(|it| it.end)));
        let mut copy = Restoring::begin(options, path.as_ref(), head.ledger, || {
            next().inspect(|batch| batch.iter().for_each(|batch| unmet.retain(|end| *end != batch.end())))
        })?;
        // A copy that had diverged can claim to continue a history whose last transactions it lacks.
        if self.chosen.is_none() && !unmet.is_empty() {
            return Err(self.undecided(&heads));
        }
        let private_left = material::private(&copy.state).count() as u64;
        let (held, mut unavailable) = material::sort(&copy.state, head);
        material::fetch(store, &held, |digest, part| match part {
            Ok(Some(bytes)) => copy.add_material(bytes),
            whole => {
                unavailable.extend(whole.is_err().then_some(digest));
                copy.end_material(whole.ok().map(|_| digest))
            }
        })?;
        let (tip, origin) = (head.end.tip, copy.finish()?);
        Ok(Restored {
            transactions: tip.next_seq,
            digest: tip.digest,
            previous_origin: head.origin().into(),
            origin,
            private_left,
            unavailable,
        })
    }

    fn undecided(&self, heads: &[Head]) -> Error {
        if heads.is_empty() {
            return self.empty();
        }
        let each =
            Vec::from_iter(heads.iter().map(|it| format!("{} ({} transactions)", it.origin(), it.end.tip.next_seq)));
        Error::refused(format!(
            "no history holds all that the others do; choose one with --history: {}",
            each.join(", ")
        ))
    }
}
