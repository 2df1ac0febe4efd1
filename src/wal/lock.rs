use std::io::ErrorKind::Interrupted;
use std::sync::Arc;
use std::thread;
use std::time::{Duration, Instant};

use super::line::{self, Waiter};
use crate::storage::{Access, Directory, Lock};
use crate::{Error, Result};

pub(super) const FILE: &str = "lock";
/// How often the first in line tries the lock. Those further back look less often.
const RETRY: Duration = Duration::from_millis(1);
const STALL: Duration = Duration::from_secs(1);

/// How long to wait for each writer that is ahead, and what may end any wait early.
#[derive(Clone)]
pub(crate) struct Patience {
    pub limit: Duration,
    pub is_interrupted: Option<Arc<dyn Fn() -> bool + Send + Sync>>,
}

impl Patience {
    pub fn check(&self) -> Result<()> {
        match &self.is_interrupted {
            Some(is_interrupted) if is_interrupted() => Err(Error::io("wait for", "the ledger", Interrupted.into())),
            _ => Ok(()),
        }
    }
}

/// The right to write, held by one handle at a time and released when its process dies.
///
/// The lock is on the directory, which nobody deletes by mistake. The `lock` file is the place at
/// the front of the line: holding it tells the writer that someone waits, and stops a writer that
/// steps aside from stepping straight back in.
pub(crate) struct WriterLock {
    _held: Lock,
}

impl WriterLock {
    /// Waits in line. Patience runs out only if the line stands still.
    pub fn acquire(dir: &Directory, patience: &Patience) -> Result<Self> {
        dir.open(FILE, Access::Create)?;
        let locked = || Error::Locked { path: dir.path(Directory::ROOT), waited: patience.limit };
        let may_wait = dir.is_concurrent() && !patience.limit.is_zero();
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

    fn wait_in_line(dir: &Directory, patience: &Patience) -> Result<Option<Self>> {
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
                pass_if_stopped(dir, waiter, STALL.min(patience.limit / 2))?;
            }
            if waiter.as_ref().map_or(joined, |waiter| waiter.last_moved).elapsed() >= patience.limit {
                return Ok(None);
            }
            patience.check()?;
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
