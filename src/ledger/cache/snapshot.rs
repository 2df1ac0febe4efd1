//! The file that holds a state: a header, and then its pages.
//!
//! A writer adds the pages that have changed, and then writes the header again. Once most of the file is of no more
//! use, it copies the rest to a new file, which takes the old one's name.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use wal_format::{Digest, Tip};

use super::file::{create_draft, pack_front, publish_draft, unpack_front};
use crate::ledger::paging::{Address, PageFile, Rebuild, Source};
use crate::ledger::schema::voucher::Voucher;
use crate::ledger::state::stored::Saved;
use crate::ledger::{Options, State};
use crate::storage::Access;
use crate::wal::{CACHE, Cursor, Durable, Files};
use crate::{Error, Finding, Result};

/// Replays the log in memory, up to but not including a transaction.
type ReplayTo = fn(&Options, &Files, u64) -> Result<State>;

/// One program's view of `cache/`.
#[derive(Clone)]
pub(in crate::ledger) struct Cache {
    pub options: Options,
    pub files: Files,
    /// Replay uses the cache, so it is handed in here.
    pub replay_to: ReplayTo,
}

/// A saved state, and its place in the log.
#[derive(Clone)]
pub(in crate::ledger) struct Snapshot {
    pub saved: Saved,
    /// The start of a batch at or before the one that holds the transaction which it is checked against.
    pub from: Cursor,
    /// Whether that is a voucher that follows the state. Otherwise it is the state's own last transaction.
    pub has_voucher: bool,
}

#[derive(Serialize, Deserialize)]
struct Header {
    tip: Tip,
    top: Address,
    from: Cursor,
    has_voucher: bool,
    tidy_len: u64,
}

impl Cache {
    pub(super) fn snapshot_name(&self) -> String {
        format!("{CACHE}/{:.16}.snapshot", self.options.schema.layout())
    }

    pub fn voucher_for(&self, saved: &Saved) -> Voucher {
        Voucher { layout: self.options.schema.layout(), state: saved.top.digest }
    }

    /// What the file says that it holds. Nothing is checked against the log yet.
    pub(super) fn open_snapshot(&self, access: Access) -> Option<Snapshot> {
        let name = self.snapshot_name();
        let file = self.files.dir.open(&name, access).or_else(|_| self.files.dir.open(&name, Access::Read)).ok()?;
        let Header { tip, top, from, has_voucher, tidy_len } = unpack_front(&self.files, &name, &file)?;
        let source = Source::new(Arc::new(PageFile::over(file, tidy_len).ok()?), self.rebuild(tip, top.digest, None));
        Some(Snapshot { saved: Saved { source, top, tip }, from, has_voucher })
    }

    /// The way to make a state's pages again. A writer gives the means to wait until the log holds that state.
    pub(super) fn rebuild(&self, tip: Tip, top: Digest, durable: Option<Durable>) -> Option<Rebuild> {
        let cache = self.clone();
        Some(Box::new(move || {
            durable.as_ref().map_or(Ok(()), Durable::wait)?;
            let (rebuilt, _) = (cache.replay_to)(&cache.options, &cache.files, tip.next_seq)?.save()?;
            if rebuilt.top.digest != top {
                let message = "the snapshot disagrees with the log; delete cache/, and run `sealbook verify`";
                return Err(Error::Inconsistent(Finding::new(cache.snapshot_name(), 0, message)));
            }
            Ok((rebuilt.source.file.clone(), rebuilt.top))
        }))
    }

    /// Whether all of a state's pages are in the file that has the snapshot's name, and that file is fit to stay.
    pub(super) fn holds(&self, saved: &Saved) -> bool {
        let file = &saved.source.file;
        let slack = self.options.snapshot_after.saturating_mul(4);
        let named_len = || self.files.dir.open_if_present(&self.snapshot_name()).ok()??.len().ok();
        let is_fit = !file.is_scratch() && !saved.source.was_rebuilt() && !file.is_worth_copying(slack);
        is_fit && file.flush().is_ok() && named_len() == Some(file.len())
    }

    /// Copies a state to a new file, which gets the snapshot's name when it is published.
    pub(super) fn draft(&self, saved: &Saved, rebuild: Option<Rebuild>) -> Result<Saved> {
        let file = PageFile::over(create_draft(&self.files, &self.snapshot_name())?, 0)?;
        let copied = saved.copy_to(file, rebuild)?;
        copied.source.file.flush().map(|()| copied)
    }

    /// Makes a snapshot the one that programs find. The log must hold it durably by now.
    pub(super) fn publish(&self, snapshot: &Snapshot, is_draft: bool) -> Result<()> {
        let Snapshot { saved: Saved { source, top, tip }, from, has_voucher } = snapshot.clone();
        let name = self.snapshot_name();
        let header = Header { tip, top, from, has_voucher, tidy_len: source.file.tidy_len() };
        source.file.write_front(&pack_front(&self.files, &name, &header)?)?;
        if is_draft { publish_draft(&self.files, &name) } else { Ok(()) }
    }
}
