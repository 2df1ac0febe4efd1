//! Waiting for a writer that may be in another process, by looking again a little later.

use std::task::Waker;
use std::thread;
use std::time::Duration;

use parking_lot::Mutex;

use crate::{Error, Result};

/// How often an idle follower or replica reads the head.
pub(super) const POLL: Duration = Duration::from_millis(10);

/// The tasks to wake at the next tick. `None` while no thread is ticking.
static WAITING: Mutex<Option<Vec<Waker>>> = Mutex::new(None);

/// One thread serves all waiting tasks, and ends when there are none.
pub(super) fn wake_later(task: &Waker) -> Result<()> {
    let mut waiting = WAITING.lock();
    if waiting.is_none() {
        let timer = thread::Builder::new().name("sealbook-follow".into()).spawn(tick_while_tasks_wait);
        timer.map_err(|error| Error::io("start a thread for", "a follower", error))?;
    }
    waiting.get_or_insert_default().push(task.clone());
    Ok(())
}

fn tick_while_tasks_wait() {
    loop {
        thread::sleep(POLL);
        let mut waiting = WAITING.lock();
        let tasks = waiting.take().unwrap_or_default();
        if tasks.is_empty() {
            return;
        }
        *waiting = Some(Vec::new());
        drop(waiting);
        for task in tasks {
            task.wake();
        }
    }
}
