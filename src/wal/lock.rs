use std::thread;
use std::time::{Duration, Instant};

use crate::storage::{Access, Directory, Lock};
use crate::{Error, Result};

pub(super) const FILE: &str = "lock";
const RETRY: Duration = Duration::from_millis(2);

/// The right to write, held by one handle at a time and released when its process dies.
///
/// The lock is on the directory, which nobody deletes by mistake. The `lock` file is the place at
/// the front of the line: holding it tells the writer that someone waits, and stops a writer that
/// steps aside from stepping straight back in.
pub(crate) struct WriterLock {
    _held: Lock,
}

impl WriterLock {
    pub fn acquire(dir: &Directory, patience: Duration) -> Result<Self> {
        let started = Instant::now();
        let wait_for = |name| loop {
            match dir.try_lock(name)? {
                Some(lock) => return Ok(lock),
                None if started.elapsed() < patience && dir.is_concurrent() => thread::sleep(RETRY),
                None => return Err(Error::Locked { path: dir.path(Directory::ROOT), waited: patience }),
            }
        };
        dir.open(FILE, Access::Create)?;
        let _first_in_line = wait_for(FILE)?;
        Ok(Self { _held: wait_for(Directory::ROOT)? })
    }

    /// Whether another writer is waiting.
    pub fn is_wanted(dir: &Directory) -> bool {
        matches!(dir.try_lock(FILE), Ok(None))
    }
}
