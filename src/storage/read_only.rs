use std::io::{self, ErrorKind};

use super::File;
use crate::Result;

/// Bytes that come from another machine.
pub(crate) trait Readable: Send + Sync + Sized + 'static {
    fn len(&self) -> Result<u64>;

    /// Fills the start of `buffer`, and returns how far. That is 0 only at the end.
    fn read(&self, offset: u64, buffer: &mut [u8]) -> Result<usize>;

    fn into_file(self) -> Box<dyn File> {
        Box::new(ReadOnly(self))
    }
}

impl Readable for Vec<u8> {
    fn len(&self) -> Result<u64> {
        Ok(self.as_slice().len() as u64)
    }

    fn read(&self, offset: u64, buffer: &mut [u8]) -> Result<usize> {
        Ok(copy_from(self, offset, buffer))
    }
}

/// Copies as much as fits of what `bytes` have from `offset` on, and returns how much that is.
pub(crate) fn copy_from(bytes: &[u8], offset: u64, mut buffer: &mut [u8]) -> usize {
    let rest = usize::try_from(offset).ok().and_then(|offset| bytes.get(offset..)).unwrap_or_default();
    io::Write::write(&mut buffer, rest).unwrap_or_default()
}

struct ReadOnly<R>(R);

impl<R: Readable> File for ReadOnly<R> {
    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.read(offset, buffer).map_err(io::Error::other)
    }

    fn len(&self) -> io::Result<u64> {
        self.0.len().map_err(io::Error::other)
    }

    fn write_at(&self, _: u64, _: &[u8]) -> io::Result<usize> {
        Err(ErrorKind::ReadOnlyFilesystem.into())
    }

    fn set_len(&self, _: u64) -> io::Result<()> {
        Err(ErrorKind::ReadOnlyFilesystem.into())
    }

    fn reserve(&self, _: u64) -> io::Result<()> {
        Err(ErrorKind::ReadOnlyFilesystem.into())
    }

    fn sync(&self) -> io::Result<()> {
        Ok(())
    }
}
