use parking_lot::{Mutex, MutexGuard};
use wal_format::Digest;

/// Lets one thread at a time store or erase a file, so that none comes between a file and its record.
/// Digests that start with the same byte share a lock.
pub(in crate::ledger) struct FileLocks([Mutex<()>; 256]);

impl FileLocks {
    pub fn new() -> Self {
        Self([const { Mutex::new(()) }; 256])
    }

    #[expect(clippy::indexing_slicing, reason = "there is a lock for every value of a byte")]
    pub fn lock(&self, digest: Digest) -> MutexGuard<'_, ()> {
        let [first_byte, ..] = *digest.as_bytes();
        self.0[usize::from(first_byte)].lock()
    }

    pub fn lock_all(&self) -> Vec<MutexGuard<'_, ()>> {
        self.0.iter().map(Mutex::lock).collect()
    }
}
