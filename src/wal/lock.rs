use std::thread;
use std::time::{Duration, Instant};

use super::line::{self, Waiter};
use crate::storage::{Access, Directory, Lock};
use crate::{Error, Result};

pub(super) const FILE: &str = "lock";
/// How often the first in line tries the lock. Those further back look less often.
const RETRY: Duration = Duration::from_millis(1);
const STALL: Duration = Duration::from_secs(1);

/// The right to write, held by one handle at a time and released when its process dies.
///
/// The lock is on the directory, which nobody deletes by mistake. The `lock` file is the place at
/// the front of the line: holding it tells the writer that someone waits, and stops a writer that
/// steps aside from stepping straight back in.
pub(crate) struct WriterLock {
    _held: Lock,
}

impl WriterLock {
    /// Waits in line. `patience` is for each writer that is ahead, so it runs out only if the line stands still.
    pub fn acquire(dir: &Directory, patience: Duration) -> Result<Self> {
        dir.open(FILE, Access::Create)?;
        let locked = || Error::Locked { path: dir.path(Directory::ROOT), waited: patience };
        let may_wait = dir.is_concurrent() && !patience.is_zero();
        if !may_wait || line::is_empty(dir) {
            if let Some(_first_in_line) = dir.try_lock(FILE)?
                && let Some(held) = dir.try_lock(Directory::ROOT)?
            {
                return Ok(Self { _held: held });
            }
            if !may_wait {
                return Err(locked());
            }
        }

        Self::wait_in_line(dir, patience)?.ok_or_else(locked)
    }

    fn wait_in_line(dir: &Directory, patience: Duration) -> Result<Option<Self>> {
        let joined = Instant::now();
        // Declared first, so that the place in the line is given up before it.
        let mut first_in_line = None;
        let mut waiter = Waiter::join(dir);
        loop {
            let ahead = waiter.as_mut().map_or(0, Waiter::look_ahead);
            if ahead == 0 && first_in_line.is_none() {
                first_in_line = dir.try_lock(FILE)?;
            }
            if first_in_line.is_some()
                && let Some(held) = dir.try_lock(Directory::ROOT)?
            {
                if let Some(waiter) = waiter {
                    waiter.take_turn();
                }
                return Ok(Some(Self { _held: held }));
            }
            if let Some(waiter) = waiter.as_mut().filter(|_| ahead > 0) {
                pass_if_stopped(dir, waiter, STALL.min(patience / 2))?;
            }
            if waiter.as_ref().map_or(joined, |waiter| waiter.last_moved).elapsed() >= patience {
                return Ok(None);
            }
            thread::sleep(RETRY * ahead.clamp(1, 16) as u32);
        }
    }

    /// Whether another writer is waiting.
    pub fn is_wanted(dir: &Directory) -> bool {
        matches!(dir.try_lock(FILE), Ok(None))
    }
}

/// The first waiter holds the `lock` file, if it is running. One that has left it free for so long is stopped.
fn pass_if_stopped(dir: &Directory, waiter: &mut Waiter<'_>, stall: Duration) -> Result<()> {
    if waiter.last_stirred.elapsed() >= stall && dir.try_lock(FILE)?.is_some() {
        // It may only just have had its turn.
        waiter.look_ahead();
        if waiter.last_stirred.elapsed() >= stall {
            waiter.pass_the_first();
        }
    }
    Ok(())
}
