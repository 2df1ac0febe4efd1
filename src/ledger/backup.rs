use std::path::Path;

use serde::Serialize;
use wal_format::{Digest, Tip};

use super::new_history::{Cause, NewHistory};
use super::{Reader, Verification, retained};
use crate::Result;
use crate::wal::{self, Staging};

/// What a backup holds.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Backup {
    /// How many confirmed transactions.
    pub transactions: u64,
    /// The digest of the last of them.
    pub digest: Digest,
    /// How many follow them, unconfirmed in the copy as they were in the ledger.
    pub unconfirmed: u64,
    /// Material that the ledger could not give, and that the copy lacks too.
    pub unavailable: Vec<Digest>,
}

impl Reader {
    /// Copies the ledger and its material to a new or empty directory, beside a writer if there is one. It verifies
    /// each batch and writes those same bytes. Until the copy is whole, it does not open as a ledger.
    ///
    /// The first writer of the copy starts a new history, since the original may have gone on.
    ///
    /// # Errors
    /// [`Error::Occupied`](crate::Error::Occupied), or whatever keeps the ledger from verifying.
    pub fn backup(&self, destination: impl AsRef<Path>) -> Result<Backup> {
        let dir = self.options.directory(destination.as_ref())?;
        let mut staging = Staging::begin(dir, self.files.ledger, self.options.lock_wait)?;
        let mut found = Verification::clean();
        let verified = self.verify_into(&mut found, &mut |batch| staging.copy(batch))?;
        found.sound()?;
        let mut after = Tip { next_seq: found.transactions, digest: found.digest };
        if let Some(batch) = &verified.unconfirmed {
            staging.copy_unconfirmed(batch)?;
            after = batch.end().tip;
        }
        let copy_material = |state| retained::copy_all(&self.files, &staging.files, state);
        let unavailable = verified.state.as_ref().map_or(Ok(Vec::new()), copy_material)?;
        wal::copy_quarantine(&self.files, &staging.files)?;
        NewHistory { after, cause: Cause::Backup, lost: 0, cuts: Vec::new() }.save(&staging.files)?;
        staging.finish()?;
        Ok(Backup {
            transactions: found.transactions,
            digest: found.digest,
            unconfirmed: found.unconfirmed,
            unavailable,
        })
    }
}
