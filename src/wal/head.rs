//! The `head` file: a lower bound on how much of the log is durable.

use wal_format::{Head, Tip};

use super::{Cursor, Files};
use crate::Result;
use crate::storage::{Access, Directory, OpenFile};

pub(crate) const FILE: &str = "head";

/// The furthest whole slot. `None` if the file is absent or neither slot is whole.
pub(crate) fn read(dir: &Directory) -> Result<Option<Head>> {
    Ok(newest_slot(dir)?.map(|(_, head)| head))
}

impl Files {
    /// The end of all that a writer has acknowledged, unless the head cannot be read. A power cut can set it back.
    pub fn acknowledged(&self) -> Result<Option<Tip>> {
        Ok(read(&self.dir)?.map(|head| head.tip))
    }
}

fn newest_slot(dir: &Directory) -> Result<Option<(usize, Head)>> {
    Ok(dir.read(FILE, Head::FILE_LEN)?.and_then(|bytes| Head::newest(&bytes)))
}

fn head_at(files: &Files, end: Cursor) -> Head {
    Head { ledger: files.ledger, place: end.place, tip: end.tip }
}

/// The bytes of a file whose slots both say `head`.
pub(crate) fn file_saying(head: Head) -> Vec<u8> {
    let mut bytes = Vec::with_capacity(Head::FILE_LEN);
    for slot in Head::SLOTS {
        bytes.resize(slot, 0);
        bytes.extend(head.encode());
    }
    bytes
}

/// Replaces the file, durably, with one that says `end`.
pub(super) fn reset(files: &Files, end: Cursor) -> Result<()> {
    files.dir.replace(FILE, &file_saying(head_at(files, end)))
}

/// Writes to one slot until the next sync, so a power cut cannot tear the slot synced last.
pub(super) struct HeadWriter {
    file: OpenFile,
    slot: usize,
    unsynced: bool,
}

impl HeadWriter {
    /// Opens the file, and makes it say `end`, durably. The log is durable that far.
    pub fn open(files: &Files, end: Cursor) -> Result<Self> {
        let newest = newest_slot(&files.dir)?;
        if newest.is_none() {
            reset(files, end)?;
        }
        // A slot that is right already may be so only in the page cache, so it is written again.
        let slot = newest.map_or(0, |(slot, head)| if head == head_at(files, end) { slot } else { other_slot(slot) });
        let mut writer = Self { file: files.dir.open(FILE, Access::Write)?, slot, unsynced: false };
        writer.write(files, end)?;
        writer.sync().map(|()| writer)
    }

    pub fn write(&mut self, files: &Files, end: Cursor) -> Result<()> {
        self.unsynced = true;
        self.file.write(self.slot as u64, &head_at(files, end).encode())
    }

    pub fn is_unsynced(&self) -> bool {
        self.unsynced
    }

    pub fn sync(&mut self) -> Result<()> {
        if self.unsynced {
            self.file.sync()?;
            self.unsynced = false;
            self.slot = other_slot(self.slot);
        }
        Ok(())
    }
}

fn other_slot(slot: usize) -> usize {
    let [first, second] = Head::SLOTS;
    if slot == first { second } else { first }
}
