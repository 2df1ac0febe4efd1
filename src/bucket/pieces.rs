//! Pieces: the objects that an image's files are made of. Each is named by its digest.

use std::num::NonZero;
use std::ops::Range;
use std::sync::Arc;

use bytes::Bytes;
use lru::LruCache;
use parking_lot::Mutex;

use super::contents::{Run, Shared};
use crate::domain::plain_digest;
use crate::objects::checked::changed;
use crate::objects::{Store, damaged};
use crate::storage::{Readable, copy_from};
use crate::{Digest, Result};

pub(super) const PIECE_BYTES: u64 = 2 << 20;
const MOST_KEPT: NonZero<usize> = NonZero::new(32).unwrap();

pub(super) fn name_of(digest: Digest) -> String {
    format!("pieces/{digest}")
}

/// The store, and the objects that were last fetched from it.
pub(super) struct Pieces {
    pub store: Store,
    /// A lock each, so that threads which want the same one fetch it once.
    kept: Mutex<LruCache<String, Arc<Mutex<Option<Bytes>>>>>,
}

impl Pieces {
    pub fn new(store: Store) -> Self {
        Self { store, kept: Mutex::new(LruCache::new(MOST_KEPT)) }
    }

    /// An object that never changes, if it is there. It must have this digest, if one is given.
    pub fn fetch(&self, name: &str, digest: Option<Digest>) -> Result<Option<Bytes>> {
        let slot = self.kept.lock().get_or_insert(name.into(), Arc::default).clone();
        let mut kept = slot.lock();
        if kept.is_none()
            && let Some(found) = self.store.get(name)?
        {
            if digest.is_some_and(|digest| plain_digest(&found.bytes) != digest) {
                return Err(changed(name));
            }
            *kept = Some(found.bytes);
        }
        Ok(kept.clone())
    }

    /// Fills `buffer` as far as the file reaches, and returns how far that is. No lock is held for a request.
    pub fn read(&self, file: &Shared, offset: u64, buffer: &mut [u8]) -> Result<usize> {
        let contents = file.read();
        let len = contents.len().saturating_sub(offset).min(buffer.len() as u64);
        let runs = contents.runs_in(offset..offset + len);
        drop(contents);
        let (wanted, _) = buffer.split_at_mut(len as usize);
        wanted.fill(0);
        for (start, run) in runs {
            let (_, rest) = wanted.split_at_mut((start - offset) as usize);
            let (target, _) = rest.split_at_mut(run.len() as usize);
            self.copy(&run, target)?;
        }
        Ok(len as usize)
    }

    pub fn bytes_in(&self, file: &Shared, range: Range<u64>) -> Result<Vec<u8>> {
        let mut bytes = vec![0; range.end.saturating_sub(range.start) as usize];
        self.read(file, range.start, &mut bytes).map(|_| bytes)
    }

    fn copy(&self, run: &Run, target: &mut [u8]) -> Result<()> {
        match run {
            Run::InMemory(bytes) => target.copy_from_slice(bytes),
            Run::InPiece { digest, offset, .. } => {
                let name = name_of(*digest);
                let piece = self.fetch(&name, Some(*digest))?.ok_or_else(|| damaged(&name, "the object is missing"))?;
                if copy_from(&piece, *offset, target) < target.len() {
                    return Err(damaged(&name, "the object is shorter than the image says"));
                }
            }
        }
        Ok(())
    }
}

/// A file, open for reading.
pub(super) struct Opened {
    pub pieces: Arc<Pieces>,
    pub contents: Shared,
}

impl Readable for Opened {
    fn len(&self) -> Result<u64> {
        Ok(self.contents.read().len())
    }

    fn read(&self, offset: u64, buffer: &mut [u8]) -> Result<usize> {
        self.pieces.read(&self.contents, offset, buffer)
    }
}
