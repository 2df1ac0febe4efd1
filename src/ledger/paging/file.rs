//! A file of pages. They are only ever added, so a reader in another process keeps what it saw.
//!
//! It is read and never mapped. Nothing can stop another process from cutting it short, which would kill a host
//! that had it mapped, or from changing a mapped page after its digest was checked.

use parking_lot::Mutex;
use wal_format::Digest;

use super::page::{Address, Page};
use crate::storage::{self, OpenFile};
use crate::{Error, Result};

/// New pages wait in memory until there are this many bytes of them.
const MOST_PENDING: usize = 4 << 20;
/// A length may be forged, and room is made before the digest is checked. A larger page is rebuilt from the log.
const LARGEST_UNTRUSTED: usize = 1 << 30;

pub(in crate::ledger) struct PageFile(Mutex<Inner>);

struct Inner {
    /// A scratch file is made only once it is needed.
    file: Option<OpenFile>,
    is_scratch: bool,
    /// How long the file is. `pending` comes after that.
    written: u64,
    pending: Vec<u8>,
    /// Once a write has failed, new pages stay in memory.
    failure: Option<Error>,
    /// How long it was when it last held no page but those in use.
    tidy_len: u64,
}

impl PageFile {
    /// A file that has no name, and is gone once this is dropped.
    pub fn scratch() -> Self {
        Self(Mutex::new(Inner {
            file: None,
            is_scratch: true,
            written: 0,
            pending: Vec::new(),
            failure: None,
            tidy_len: 0,
        }))
    }

    /// New pages go after all that `file` holds.
    pub fn over(file: OpenFile, tidy_len: u64) -> Result<Self> {
        let written = file.len()?;
        Ok(Self(Mutex::new(Inner {
            file: Some(file),
            is_scratch: false,
            written,
            pending: Vec::new(),
            failure: None,
            tidy_len: tidy_len.min(written),
        })))
    }

    pub fn add(&self, page: &Page) -> Address {
        self.add_with_digest(page, page.digest())
    }

    pub(super) fn add_with_digest(&self, page: &Page, digest: Digest) -> Address {
        let inner = &mut *self.0.lock();
        let offset = inner.len();
        // A large page goes straight to the file, so that it is not in memory twice.
        if page.content.len() < MOST_PENDING || inner.flush().and_then(|()| inner.write(&page.content)).is_err() {
            inner.pending.extend_from_slice(&page.content);
        }
        page.append_ending_to(&mut inner.pending);
        let len = inner.len() - offset;
        if inner.pending.len() >= MOST_PENDING {
            // The failure is kept for whoever needs the pages in the file.
            let _ = inner.flush();
        }
        Address { digest, offset, len }
    }

    /// `None` unless the page is there, and has its digest.
    pub fn get(&self, address: Address) -> Option<Page> {
        let bytes = self.0.lock().read(address.offset, usize::try_from(address.len).ok()?)?;
        Page::parse(bytes).filter(|page| page.digest() == address.digest)
    }

    pub fn flush(&self) -> Result<()> {
        self.0.lock().flush()
    }

    /// Writes into the room that was left before the first page.
    pub fn write_front(&self, bytes: &[u8]) -> Result<()> {
        self.0.lock().file.as_ref().map_or(Ok(()), |file| file.write(0, bytes))
    }

    pub fn len(&self) -> u64 {
        self.0.lock().len()
    }

    pub fn is_scratch(&self) -> bool {
        self.0.lock().is_scratch
    }

    pub fn tidy_len(&self) -> u64 {
        self.0.lock().tidy_len
    }

    pub(super) fn mark_tidy(&self) {
        let mut inner = self.0.lock();
        inner.tidy_len = inner.len();
    }

    /// Whether it has doubled since it was tidy, and grown by `slack` besides. So copying costs no more than writing did.
    pub fn is_worth_copying(&self, slack: u64) -> bool {
        let inner = self.0.lock();
        inner.len() > inner.tidy_len.saturating_mul(2).saturating_add(slack)
    }
}

impl Inner {
    fn len(&self) -> u64 {
        self.written + self.pending.len() as u64
    }

    /// A large page may start in the file, and end in `pending`.
    fn read(&self, offset: u64, len: usize) -> Option<Vec<u8>> {
        let in_file = usize::try_from(self.written.saturating_sub(offset)).map_or(len, |there| there.min(len));
        let mut bytes = match in_file {
            0 => Vec::new(),
            _ if in_file > LARGEST_UNTRUSTED && !self.is_scratch => return None,
            _ => self.file.as_ref()?.read(offset, in_file).ok()?,
        };
        let into_pending = usize::try_from(offset.saturating_sub(self.written)).ok()?;
        bytes.extend_from_slice(self.pending.get(into_pending..)?.get(..len - in_file)?);
        Some(bytes)
    }

    fn flush(&mut self) -> Result<()> {
        let pending = std::mem::take(&mut self.pending);
        let written = self.write(&pending);
        self.pending = pending;
        if written.is_ok() {
            self.pending.clear();
            self.pending.shrink_to(2 * MOST_PENDING);
        }
        written
    }

    /// Adds to the file, unless that has ever failed.
    fn write(&mut self, bytes: &[u8]) -> Result<()> {
        if self.failure.is_none() {
            self.failure = self.try_to_write(bytes).err();
        }
        self.failure.clone().map_or(Ok(()), Err)
    }

    fn try_to_write(&mut self, bytes: &[u8]) -> Result<()> {
        let file = match &mut self.file {
            Some(file) => file,
            absent => absent.insert(storage::scratch_file()?),
        };
        if file.len()? != self.written {
            return Err(Error::invalid("another program has changed the snapshot"));
        }
        file.write(self.written, bytes)?;
        self.written += bytes.len() as u64;
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pages_of_any_size_are_read_back_before_and_after_a_flush() -> Result<()> {
        let file = PageFile::scratch();
        let lens = [10, MOST_PENDING, 20, MOST_PENDING - 1, MOST_PENDING + 1, 30];
        let addresses = lens.map(|len| file.add(&Page::new(vec![len as u8; len], Vec::new())));
        for _ in 0..2 {
            assert_eq!(addresses.map(|address| file.get(address).map(|page| page.content.len())), lens.map(Some));
            file.flush()?;
        }
        Ok(())
    }
}
