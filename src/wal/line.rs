//! The line in which writers wait, so that they get the ledger in the order in which they came.
//!
//! Each waiter locks a file that is named for the time at which it came. A file that nobody has locked is that of a
//! waiter that died. The line only makes waiting fair: if it cannot be kept, the writer's lock is as safe as ever.

use std::time::{Instant, SystemTime, UNIX_EPOCH};

use super::layout::CACHE;
use crate::Result;
use crate::storage::{Access, Directory, Lock};

const LINE: &str = "cache/line";
/// Nothing else is ever removed, wherever a link in the place of the folder may lead.
const ENDING: &str = ".sealbook-waiter";
/// Holds the name of the last waiter that got the ledger.
const TURN: &str = "cache/turn";

/// A place in the line, which is given up when this is dropped.
pub(super) struct Waiter<'a> {
    dir: &'a Directory,
    name: String,
    _alive: Lock,
    /// The waiters that came earlier and were there at the last look, the earliest first.
    ahead: Vec<String>,
    last_turn: Option<Vec<u8>>,
    /// When a waiter last got the ledger, or else when this one came.
    pub last_moved: Instant,
    /// When the front of the line last changed in any way.
    pub last_stirred: Instant,
}

fn waiters(dir: &Directory) -> Vec<String> {
    let names = dir.list(LINE).ok().flatten().unwrap_or_default();
    names.into_iter().filter(|name| name.ends_with(ENDING)).map(|name| format!("{LINE}/{name}")).collect()
}

/// Removes the file of a waiter that is gone.
fn is_waiting(dir: &Directory, name: &str) -> bool {
    match dir.try_lock(name) {
        Ok(None) => true,
        Ok(Some(_)) | Err(_) => {
            let _ = dir.remove(name);
            false
        }
    }
}

fn last_turn(dir: &Directory) -> Option<Vec<u8>> {
    dir.read(TURN, 256).ok().flatten()
}

pub(super) fn is_empty(dir: &Directory) -> bool {
    !waiters(dir).iter().any(|name| is_waiting(dir, name))
}

impl<'a> Waiter<'a> {
    /// `None` if there can be no line, as when `cache/` cannot be written.
    pub fn join(dir: &'a Directory) -> Option<Self> {
        let now = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_nanos();
        let name = format!("{LINE}/{now:024}-{:08x}{ENDING}", u32::from_le_bytes(dir.random().ok()?));
        let take_place = || -> Result<Option<Lock>> {
            if dir.open(&name, Access::Create).is_err() {
                dir.ensure_dir(CACHE)?;
                dir.ensure_dir(LINE)?;
                dir.open(&name, Access::Create)?;
            }
            dir.try_lock(&name)
        };
        // Another waiter may take the new file for a dead one's, in the moment before it is locked.
        let alive = (0..3).find_map(|_| take_place().ok().flatten())?;
        let ahead = waiters(dir).into_iter().filter(|other| *other < name).collect();
        Some(Self {
            dir,
            name,
            _alive: alive,
            ahead,
            last_turn: last_turn(dir),
            last_moved: Instant::now(),
            last_stirred: Instant::now(),
        })
    }

    /// How many are still ahead.
    pub fn look_ahead(&mut self) -> usize {
        let gone = self.ahead.iter().take_while(|name| !is_waiting(self.dir, name)).count();
        self.ahead.drain(..gone);
        if gone > 0 {
            self.last_stirred = Instant::now();
        }
        // One that gave up has left too, and that is no progress.
        let turn = last_turn(self.dir);
        if turn != self.last_turn {
            self.last_turn = turn;
            self.last_moved = Instant::now();
        }
        self.ahead.len()
    }

    /// Takes the first waiter out of the line. It can still get the ledger, in no set order.
    pub fn pass_the_first(&self) {
        if let Some(first) = self.ahead.first() {
            let _ = self.dir.remove(first);
        }
    }

    /// Leaves the line, and tells those behind that it has moved.
    pub fn take_turn(self) {
        // Made afresh, so that a link in its place is not followed.
        let created = self.dir.remove(TURN).and_then(|()| self.dir.open(TURN, Access::Create));
        let _ = created.and_then(|file| file.write(0, self.name.as_bytes()));
    }
}

impl Drop for Waiter<'_> {
    fn drop(&mut self) {
        let _ = self.dir.remove(&self.name);
    }
}
