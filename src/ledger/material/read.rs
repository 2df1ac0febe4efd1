use std::io::{self, Read};

use wal_format::{Digest, Hasher};

use super::leftovers::{Fate, Listing};
use super::{DRAFT, Loss, Material, Privacy, Recorded, SALT_LEN, name_of};
use crate::ledger::{Reader, State};
use crate::storage::{Draft, OpenFile};
use crate::wal::{Files, MATERIAL};
use crate::{Error, Finding, Result};

const CHANGED: &str = "its file no longer matches its digest";

/// The bytes of some material. They are checked again as they pass, and if the file has changed
/// meanwhile, the read that would deliver the last of them fails.
pub struct Contents {
    file: OpenFile,
    digest: Digest,
    hasher: Hasher,
    unread: std::ops::Range<u64>,
}

impl Read for Contents {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let len = (buffer.len() as u64).min(self.unread.end - self.unread.start);
        let (wanted, _) = buffer.split_at_mut(len as usize);
        let filled = self.file.read_into(self.unread.start, wanted).map_err(io::Error::other)?;
        self.hasher.update(wanted);
        self.unread.start += filled as u64;
        if filled < wanted.len() || (self.unread.is_empty() && self.hasher.finish() != self.digest) {
            return Err(io::Error::other(Error::Unavailable { digest: self.digest, cause: CHANGED }));
        }
        Ok(filled)
    }
}

impl Material {
    /// Like [`get`](crate::material::get), for a caller that has the state at hand.
    ///
    /// # Errors
    /// [`Error::Unavailable`] if it is forgotten, missing or changed.
    pub fn open(&self, reader: &Reader) -> Result<Contents> {
        let file = self.check(&reader.files, |_| Ok(()))?;
        let start = self.salt_len();
        let mut hasher = self.privacy().hasher();
        hasher.update(&file.read(0, start as usize)?);
        Ok(Contents { file, digest: self.digest, hasher, unread: start..start + self.bytes })
    }

    /// Reads the whole file, salt included, and shows it to `take`.
    fn check(&self, files: &Files, mut take: impl FnMut(&[u8]) -> Result<()>) -> Result<OpenFile> {
        let unavailable = |cause| Error::Unavailable { digest: self.digest, cause };
        if self.forgotten {
            return Err(unavailable("it was forgotten"));
        }
        let file = files.dir.open_if_present(&name_of(self.digest))?.ok_or(unavailable("its file is missing"))?;
        if file.len()?.checked_sub(self.salt_len()) != Some(self.bytes) {
            return Err(unavailable(CHANGED));
        }
        let mut hasher = self.privacy().hasher();
        file.read_pieces(0..u64::MAX, |piece| {
            hasher.update(piece);
            take(piece)
        })?;
        if hasher.finish() == self.digest { Ok(file) } else { Err(unavailable(CHANGED)) }
    }

    fn privacy(&self) -> Privacy {
        if self.private { Privacy::Private } else { Privacy::Public }
    }

    fn salt_len(&self) -> u64 {
        if self.private { SALT_LEN as u64 } else { 0 }
    }
}

/// Each piece that the ledger retains and cannot give.
pub(in crate::ledger) fn check_all(files: &Files, state: &State) -> Vec<(Digest, Finding)> {
    let mut faults = Vec::new();
    for material in state.all_material().filter(|material| !material.forgotten) {
        if let Err(error) = material.check(files, |_| Ok(())) {
            faults.push((material.digest, Finding::new(name_of(material.digest), 0, error)));
        }
    }
    faults
}

/// Copies the material that `recorded` retains, and returns what is unavailable. A file with no record
/// comes along, unchecked, only if the next writer would not erase it.
pub(in crate::ledger) fn copy_all(
    from: &Files,
    to: &Files,
    recorded: &Recorded,
    state: Option<&State>,
) -> Result<Vec<Digest>> {
    let mut unavailable = Vec::new();
    let Some(listing) = Listing::read(from, state, Loss::so_far(from)?)? else {
        return Ok(recorded.retained().map(|material| material.digest).collect());
    };
    to.dir.ensure_dir(MATERIAL)?;
    let new_draft = || Draft::create(&to.dir, &format!("{MATERIAL}/{DRAFT}copy"));
    for material in recorded.retained() {
        let mut draft = new_draft()?;
        match material.check(from, |piece| draft.append(piece)) {
            Ok(_) => draft.publish(&name_of(material.digest))?,
            Err(Error::Unavailable { .. }) => unavailable.push(material.digest),
            Err(error) => return Err(error),
        }
    }
    for &digest in &listing.digests {
        if recorded.get(digest).is_none()
            && listing.fate(digest, None) != Fate::Erase
            && let Some(file) = from.dir.open_if_present(&name_of(digest))?
        {
            let mut draft = new_draft()?;
            file.read_pieces(0..u64::MAX, |piece| draft.append(piece))?;
            draft.publish(&name_of(digest))?;
        }
    }
    Ok(unavailable)
}
