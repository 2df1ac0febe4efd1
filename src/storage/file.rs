use std::io::{self, ErrorKind};
use std::ops::Range;
use std::path::PathBuf;

use super::{File, SyncHook};
use crate::{Error, Result};

const PIECE: u64 = 1 << 20;

/// A file whose reads and writes run to completion, and whose errors name it.
pub(crate) struct OpenFile {
    file: Box<dyn File>,
    path: PathBuf,
    before_sync: Option<SyncHook>,
}

impl OpenFile {
    pub(super) fn new(file: Box<dyn File>, path: PathBuf, before_sync: Option<SyncHook>) -> Self {
        Self { file, path, before_sync }
    }

    /// Fills `buffer` as far as the file reaches, and returns how far that is.
    pub fn read_into(&self, offset: u64, buffer: &mut [u8]) -> Result<usize> {
        let mut filled = 0;
        while let Some(free @ [_, ..]) = buffer.get_mut(filled..) {
            match self.file.read_at(offset + filled as u64, free) {
                Ok(0) => break,
                Ok(count) => filled += count,
                Err(error) if error.kind() == ErrorKind::Interrupted => {}
                Err(error) => return Err(self.failed("read", error)),
            }
        }
        Ok(filled)
    }

    /// Up to `limit` bytes. No more is allocated than the file holds.
    pub fn read(&self, offset: u64, limit: usize) -> Result<Vec<u8>> {
        let available = self.len()?.saturating_sub(offset);
        let mut bytes = vec![0; available.min(limit as u64) as usize];
        let filled = self.read_into(offset, &mut bytes)?;
        bytes.truncate(filled);
        Ok(bytes)
    }

    /// Hands over `range` a piece at a time, as far as the file reaches.
    pub fn read_pieces(&self, range: Range<u64>, mut take: impl FnMut(&[u8]) -> Result<()>) -> Result<()> {
        let end = range.end.min(self.len()?);
        for offset in (range.start..end).step_by(PIECE as usize) {
            take(&self.read(offset, PIECE.min(end - offset) as usize)?)?;
        }
        Ok(())
    }

    pub fn write(&self, mut offset: u64, mut bytes: &[u8]) -> Result<()> {
        while !bytes.is_empty() {
            match self.file.write_at(offset, bytes) {
                Ok(0) => return Err(self.failed("write", ErrorKind::WriteZero.into())),
                Ok(count) => {
                    offset += count as u64;
                    bytes = bytes.get(count..).unwrap_or_default();
                }
                Err(error) if error.kind() == ErrorKind::Interrupted => {}
                Err(error) => return Err(self.failed("write", error)),
            }
        }
        Ok(())
    }

    pub fn len(&self) -> Result<u64> {
        self.file.len().map_err(|error| self.failed("measure", error))
    }

    pub fn set_len(&self, len: u64) -> Result<()> {
        self.file.set_len(len).map_err(|error| self.failed("resize", error))
    }

    pub fn reserve(&self, len: u64) -> Result<()> {
        self.file.reserve(len).map_err(|error| self.failed("reserve space in", error))
    }

    pub fn sync(&self) -> Result<()> {
        if let Some(hook) = &self.before_sync {
            hook();
        }
        self.file.sync().map_err(|error| self.failed("sync", error))
    }

    fn failed(&self, action: &'static str, error: io::Error) -> Error {
        super::failed(action, &self.path, error)
    }
}
