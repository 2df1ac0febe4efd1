//! The note that a repair or a backup leaves for the next writer: start a new history.
//!
//! It names the tip that it applies to. Recording the history moves the tip, so a note that
//! outlives its purpose is ignored.

use serde::{Deserialize, Serialize};
use wal_format::Tip;

use crate::ledger::schema::registry::Registry;
use crate::ledger::schema::registry::records::{Cut, HistoryStarted};
use crate::wal::Files;
use crate::{Error, Finding, Result};

pub(in crate::ledger) const FILE: &str = crate::wal::NEW_HISTORY;

/// An origin has at most 255 bytes, and a new one ends with a slash and 16 digits.
const LONGEST_STEM: usize = 238;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(in crate::ledger) struct NewHistory {
    pub after: Tip,
    pub cause: Cause,
    pub lost: u64,
    pub cuts: Vec<Cut>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(in crate::ledger) enum Cause {
    Backup,
    Restore,
    Repair,
}

impl NewHistory {
    /// The note, if there is one for `tip`.
    pub fn load(files: &Files, tip: Tip) -> Result<Option<Self>> {
        let Some(bytes) = files.dir.read(FILE, wal_format::limits::RECORD_BYTES)? else { return Ok(None) };
        let note: Self = serde_json::from_slice(&bytes).map_err(|error| {
            let message = format_args!("the note of a backup or repair is unreadable ({error}); see `sealbook repair`");
            Error::Damaged(Finding::new(FILE, 0, message))
        })?;
        Ok(Some(note).filter(|note| note.after == tip))
    }

    pub fn save(&self, files: &Files) -> Result<()> {
        files.dir.replace(FILE, &serde_json::to_vec_pretty(self).map_err(Error::invalid)?)
    }

    pub fn discard(files: &Files) -> Result<()> {
        files.dir.remove(FILE)
    }

    /// The origin is drawn only now, so that two copies of one backup do not share it.
    pub fn into_record(self, files: &Files, registry: &Registry) -> Result<HistoryStarted> {
        let first = registry.origins.first().map_or("", String::as_str);
        let (stem, _) = first.split_at(first.floor_char_boundary(LONGEST_STEM));
        let cause = match self.cause {
            Cause::Backup => "backup",
            Cause::Restore => "restore",
            Cause::Repair => "repair",
        };
        Ok(HistoryStarted {
            origin: format!("{stem}/{:016x}", u64::from_le_bytes(files.dir.random()?)),
            previous_origin: registry.origin().into(),
            cause: cause.into(),
            lost: self.lost,
            cuts: self.cuts,
        })
    }
}
