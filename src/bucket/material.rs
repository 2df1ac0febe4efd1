//! Material in a bucket. Private pieces have a folder of their own, so that a policy can keep readers out of it.

use std::sync::Arc;

use super::pieces::{PIECE_BYTES, Pieces};
use crate::ledger::{Outcomes, Upload};
use crate::objects::{Store, Transfers};
use crate::storage::{File, OpenFile, Readable, copy_from};
use crate::{Digest, Result};

pub(super) const PUBLIC: &str = "public";
pub(super) const PRIVATE: &str = "private";

fn folder_of(digest: Digest, is_private: bool) -> String {
    format!("{}/{digest}/", if is_private { PRIVATE } else { PUBLIC })
}

fn part_of(folder: &str, offset: u64) -> String {
    format!("{folder}{:08}", offset / PIECE_BYTES)
}

/// `file` holds the salt, if there is one, and the bytes.
pub(super) fn upload(store: &Store, digest: Digest, is_private: bool, file: &OpenFile) -> Result<()> {
    let folder = folder_of(digest, is_private);
    let mut uploads = Transfers::new();
    for offset in (0..file.len()?.max(1)).step_by(PIECE_BYTES as usize) {
        uploads.run(PIECE_BYTES, store.ensure(&part_of(&folder, offset), file.read(offset, PIECE_BYTES as usize)?))?;
    }
    uploads.finish()
}

/// Uploads the bytes, and then has them recorded.
pub(super) fn store(store: &Store, new: &Upload, record: impl FnOnce() -> Outcomes) -> Outcomes {
    upload(store, new.digest(), new.is_private(), &new.file).map_or_else(|error| vec![Err(error)], |()| record())
}

pub(super) fn erase_private(store: &Store, digest: Digest) -> Result<()> {
    erase(store, &folder_of(digest, true))
}

/// Erases the bytes, once their erasure is on record.
pub(super) fn erase_after(store: &Store, digest: Digest, recorded: Outcomes) -> Outcomes {
    let erase_all =
        || [true, false].into_iter().try_for_each(|is_private| erase(store, &folder_of(digest, is_private)));
    recorded.into_iter().map(|receipt| receipt.and_then(|receipt| erase_all().map(|()| receipt))).collect()
}

fn erase(store: &Store, folder: &str) -> Result<()> {
    store.list(folder, "")?.iter().try_for_each(|part| store.delete(&format!("{folder}{part}")))
}

pub(super) fn open(pieces: &Arc<Pieces>, digest: Digest) -> Result<Option<Box<dyn File>>> {
    for folder in [false, true].map(|is_private| folder_of(digest, is_private)) {
        let parts = pieces.store.list_with_sizes(&folder, "")?;
        if !parts.is_empty() {
            let len = parts.iter().map(|(_, size)| size).sum();
            return Ok(Some(InParts { pieces: pieces.clone(), folder, len }.into_file()));
        }
    }
    Ok(None)
}

/// Its reader checks it against its digest.
struct InParts {
    pieces: Arc<Pieces>,
    folder: String,
    len: u64,
}

impl Readable for InParts {
    fn len(&self) -> Result<u64> {
        Ok(self.len)
    }

    fn read(&self, offset: u64, buffer: &mut [u8]) -> Result<usize> {
        let part = self.pieces.fetch(&part_of(&self.folder, offset), None)?;
        Ok(part.map_or(0, |part| copy_from(&part, offset % PIECE_BYTES, buffer)))
    }
}
