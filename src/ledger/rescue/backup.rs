use std::path::Path;

use serde::Serialize;
use wal_format::{Digest, Tip};

use crate::ledger::material::{self, Recorded};
use crate::ledger::write::new_history::{Cause, NewHistory};
use crate::ledger::{Health, Reader, Verification};
use crate::wal::{self, Staging};
use crate::{Finding, Result};

/// What a backup holds.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "ops", derive(schemars::JsonSchema))]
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
    /// The first transaction that breaks a rule, if one does. The copy is whole, and breaks it too.
    pub inconsistent: Option<Finding>,
}

impl Reader {
    /// Copies the ledger and its material to a new or empty directory, beside a writer if there is one. It verifies
    /// each batch and writes those same bytes. Until the copy is whole, it does not open as a ledger.
    ///
    /// The first writer of the copy starts a new history, since the original may have gone on.
    ///
    /// Intact bytes are copied even if they break a rule, so look at [`Backup::inconsistent`].
    ///
    /// # Errors
    /// [`Error::Occupied`](crate::Error::Occupied), or whatever else keeps the ledger from verifying.
    pub fn backup(&self, destination: impl AsRef<Path>) -> Result<Backup> {
        let dir = self.options.directory(destination.as_ref())?;
        let mut staging = Staging::begin(dir, self.files.ledger, &self.options.patience)?;
        let mut found = Verification::clean();
        let mut material = Recorded::default();
        let verified = self.verify_into(&mut found, &mut |batch| {
            material.add(batch);
            staging.copy(batch)
        })?;
        let inconsistent = match found.status {
            Health::Inconsistent => found.findings.first().cloned(),
            _ => found.sound().map(|()| None)?,
        };
        let mut after = Tip { next_seq: found.transactions, digest: found.digest };
        if let Some(batch) = &verified.unconfirmed {
            staging.copy_unconfirmed(batch)?;
            material.add_unconfirmed(batch);
            after = batch.end().tip;
        }
        let unavailable = material::copy_all(&self.files, &staging.files, &material, verified.state.as_ref())?;
        wal::copy_quarantine(&self.files, &staging.files)?;
        NewHistory { after, cause: Cause::Backup, lost: 0, cuts: Vec::new() }.save(&staging.files)?;
        staging.finish()?;
        Ok(Backup {
            transactions: found.transactions,
            digest: found.digest,
            unconfirmed: found.unconfirmed,
            unavailable,
            inconsistent,
        })
    }
}
