use std::collections::HashMap;
use std::panic::{RefUnwindSafe, UnwindSafe};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

use wal_format::Digest;

use super::file::PageFile;
use super::page::{Address, Page};
use crate::{Error, Result};

/// A state keeps this many bytes of pages in memory before it is worth dropping them.
const LIGHT: u64 = 4 << 20;

/// Makes a state's pages again from the log. It gives their file, and the address of the top one.
pub(in crate::ledger) type Rebuild = Box<dyn Fn() -> Result<(Arc<PageFile>, Address)> + Send + Sync>;

/// Where one state's pages come from.
pub(in crate::ledger) struct Source {
    pub file: Arc<PageFile>,
    rebuild: Option<Rebuild>,
    rebuilt: OnceLock<Result<Rebuilt>>,
    failure: OnceLock<Error>,
    /// The bytes of the pages that were read since [`take_read`](Self::take_read).
    read: AtomicU64,
    /// The bytes of those whose values then changed, since [`take_changed`](Self::take_changed).
    changed: AtomicU64,
    /// The bytes of the pages that the state holds in memory, and the largest of them.
    held: AtomicU64,
    largest: AtomicU64,
}

// A panic leaves each field whole, and released types that now hold a source had these traits.
impl UnwindSafe for Source {}
impl RefUnwindSafe for Source {}

struct Rebuilt {
    file: Arc<PageFile>,
    addresses: HashMap<Digest, Address>,
}

impl Source {
    pub fn new(file: Arc<PageFile>, rebuild: Option<Rebuild>) -> Arc<Self> {
        Arc::new(Self {
            file,
            rebuild,
            rebuilt: OnceLock::new(),
            failure: OnceLock::new(),
            read: 0.into(),
            changed: 0.into(),
            held: 0.into(),
            largest: 0.into(),
        })
    }

    /// A page with this digest. If the file lacks it, all pages are rebuilt from the log, once.
    pub(super) fn read(&self, address: Address) -> Result<Page> {
        let from_rebuilt = |rebuilt: &Rebuilt| rebuilt.file.get(*rebuilt.addresses.get(&address.digest)?);
        // The links of a rebuilt page are right, and those of the file's may not be.
        let preferred = self.rebuilt.get().and_then(|rebuilt| from_rebuilt(rebuilt.as_ref().ok()?));
        if let Some(page) = preferred.or_else(|| self.file.get(address)) {
            return Ok(page);
        }
        let rebuild = self.rebuild.as_ref().ok_or_else(unreadable)?;
        let rebuilt = self.rebuilt.get_or_init(|| Rebuilt::of(rebuild)).as_ref().map_err(Error::clone)?;
        from_rebuilt(rebuilt).ok_or_else(unreadable)
    }

    /// Whether the file has turned out to be bad.
    pub fn was_rebuilt(&self) -> bool {
        self.rebuilt.get().is_some()
    }

    /// Copies the pages from `top` down to an empty file, and returns where `top` is there.
    pub fn copy(&self, top: Address, to: &PageFile) -> Result<Address> {
        let copied = self.copy_below(top, to, &mut HashMap::new())?;
        to.mark_tidy();
        Ok(copied)
    }

    fn copy_below(&self, address: Address, to: &PageFile, done: &mut HashMap<Digest, Address>) -> Result<Address> {
        if let Some(&copied) = done.get(&address.digest) {
            return Ok(copied);
        }
        let mut page = self.read(address)?;
        for link in &mut page.links {
            *link = self.copy_below(*link, to, done)?;
        }
        let copied = to.add_with_digest(&page, address.digest);
        done.insert(address.digest, copied);
        Ok(copied)
    }

    /// Notes that a value could not be loaded. Its user got a default in its place, which must reach nobody.
    pub(super) fn fail(&self, error: Error) {
        let _ = self.failure.set(error);
    }

    /// Fails if any value could not be loaded. Whatever was worked out from the state is then to be thrown away.
    #[inline]
    pub fn check(&self) -> Result<()> {
        self.failure.get().map_or(Ok(()), |error| Err(error.clone()))
    }

    pub(super) fn count_read(&self, bytes: u64) {
        self.read.fetch_add(bytes, Relaxed);
    }

    pub(super) fn count_changed(&self, bytes: u64) {
        self.changed.fetch_add(bytes, Relaxed);
    }

    pub(super) fn count_held(&self, bytes: u64) {
        self.held.fetch_add(bytes, Relaxed);
        self.largest.fetch_max(bytes, Relaxed);
    }

    pub fn take_read(&self) -> u64 {
        self.read.swap(0, Relaxed)
    }

    pub fn take_changed(&self) -> u64 {
        self.changed.swap(0, Relaxed)
    }

    /// Whether the state should let go of its pages. One large subject that is in use is not loaded over and over.
    pub fn is_heavy(&self) -> bool {
        self.held.load(Relaxed) > LIGHT.max(4 * self.largest.load(Relaxed))
    }
}

impl Rebuilt {
    fn of(rebuild: &Rebuild) -> Result<Self> {
        let (file, top) = rebuild()?;
        let mut addresses = HashMap::new();
        let mut unread = vec![top];
        while let Some(address) = unread.pop() {
            if addresses.insert(address.digest, address).is_none() {
                unread.extend(file.get(address).ok_or_else(unreadable)?.links);
            }
        }
        Ok(Self { file, addresses })
    }
}

fn unreadable() -> Error {
    Error::io("read back", "a page of the state", std::io::ErrorKind::InvalidData.into())
}
