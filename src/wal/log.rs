//! Group commit.
//!
//! Whoever takes the [`Appender`] writes the next batch, while others fill the one after it. A
//! thread that waits for its commit takes the appender if it is free, so a lone commit never
//! changes threads. The flusher thread takes it when work is queued that nobody is waiting to do.

use std::sync::Arc;
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use parking_lot::{Condvar, Mutex, MutexGuard};
use wal_format::{Tip, TransactionView};

use super::completion::Completion;
use super::queue::Queue;
use super::{Appender, Cursor, Durable, Files};
use crate::storage::{Directory, Process};
use crate::{Error, Result};

/// The head is synced once the log has been quiet for this long.
const IDLE: Duration = Duration::from_millis(100);
/// The longest that a batch is held back for committers who are expected to join it.
const LONGEST_GATHER: Duration = Duration::from_micros(500);

/// The writing end of the log.
pub(crate) struct Log {
    shared: Arc<Shared>,
    flusher: Option<JoinHandle<()>>,
}

pub(super) struct Shared {
    inner: Mutex<Inner>,
    work: Condvar,
    pub has_flusher: bool,
    pub opened_by: Process,
}

struct Inner {
    queue: Queue,
    /// `None` while a thread is writing, and for good after a failure.
    appender: Option<Box<Appender>>,
    /// The completion of the last transaction that was queued.
    newest: Arc<Completion>,
    durable: Cursor,
    last_batch_start: Cursor,
    failure: Option<Error>,
    /// How many transactions were in flight when the last write ended, and how long it took.
    last_round: (u32, Duration),
    /// The flusher has no timer running, and must be woken to start one.
    flusher_asleep: bool,
    closing: bool,
}

impl Log {
    pub fn start(files: &Files, appender: Appender, last_batch_start: Cursor) -> Result<Self> {
        let durable = appender.end();
        let newest = Arc::<Completion>::default();
        newest.complete(Ok(()));
        let inner = Inner {
            queue: Queue::new(durable.place.offset, appender.segment_size),
            appender: Some(Box::new(appender)),
            newest,
            durable,
            last_batch_start,
            failure: None,
            last_round: (0, Duration::ZERO),
            flusher_asleep: false,
            closing: false,
        };
        let has_flusher = files.dir.is_concurrent();
        let shared = Arc::new(Shared {
            inner: Mutex::new(inner),
            work: Condvar::new(),
            has_flusher,
            opened_by: Process::current(),
        });
        let flusher = has_flusher.then(|| {
            let shared = shared.clone();
            thread::Builder::new().name("sealbook-flush".into()).spawn(move || shared.run_flusher())
        });
        let flusher = flusher
            .transpose()
            .map_err(|error| Error::io("start a thread for", files.dir.path(Directory::ROOT), error))?;
        Ok(Self { shared, flusher })
    }

    /// Fails in a forked child. It must come before any lock is taken, since a thread that the child
    /// lacks may have held that lock at the fork.
    pub fn check_process(&self) -> Result<()> {
        if self.shared.opened_by.is_current() { Ok(()) } else { Err(Error::Halted(Box::new(inherited()))) }
    }

    /// What a forked child does in place of closing. The thread is the parent's, to join or detach.
    pub fn abandon(&mut self) {
        std::mem::forget(self.flusher.take());
    }

    /// Blocks while the queue is full. Fails if the log has.
    pub fn wait_for_room(&self) -> Result<()> {
        loop {
            let inner = self.shared.inner.lock();
            inner.check_running()?;
            let Some(backlog) = inner.queue.backlog() else { return Ok(()) };
            drop(inner);
            // A failure of that batch is reported above, on the next turn.
            let _ = self.shared.wait_for(&backlog);
        }
    }

    /// Queues a transaction that takes the chain to `end`. Calls come in chain order.
    pub fn push(&self, transaction: &TransactionView<'_>, end: Tip, new_segment: bool) -> Result<Durable> {
        let mut inner = self.shared.inner.lock();
        inner.check_running()?;
        let completion = inner.queue.push(transaction, end, new_segment);
        if !Arc::ptr_eq(&inner.newest, &completion) {
            inner.newest = completion.clone();
        }
        Ok(Durable { log: self.shared.clone(), completion })
    }

    /// Waits until all that is queued is durable, and returns the end of the durable log.
    pub fn flush(&self) -> Result<Cursor> {
        self.wait_for(&self.all_queued())
    }

    /// Like [`flush`](Self::flush), for a reader. Beside a lone committer it stays awake for a moment, since
    /// taking over that thread's write, or being woken by it, would cost the committer a third of its rate.
    pub fn catch_up(&self) -> Result<Cursor> {
        let (queued, is_lone) = (self.all_queued(), self.shared.inner.lock().last_round.0 == 1);
        if is_lone && self.shared.has_flusher && !queued.is_settled() {
            let deadline = Instant::now() + 2 * LONGEST_GATHER;
            while !queued.is_settled() && Instant::now() < deadline {
                thread::yield_now();
            }
        }
        self.wait_for(&queued)
    }

    fn wait_for(&self, queued: &Durable) -> Result<Cursor> {
        let _ = queued.wait();
        let inner = self.shared.inner.lock();
        inner.check_running().map(|()| inner.durable)
    }

    pub fn durable(&self) -> Cursor {
        self.shared.durable()
    }

    /// The start of the last batch that is durable.
    pub fn last_batch_start(&self) -> Cursor {
        self.shared.inner.lock().last_batch_start
    }

    /// A way to learn that all that is queued now is durable.
    pub fn all_queued(&self) -> Durable {
        Durable { log: self.shared.clone(), completion: self.shared.inner.lock().newest.clone() }
    }

    /// Writes what is queued, trims the segment and syncs the head.
    pub fn close(&mut self) -> Result<()> {
        let flushed = self.flush();
        self.shared.inner.lock().closing = true;
        self.shared.work.notify_one();
        if let Some(flusher) = self.flusher.take() {
            let _ = flusher.join();
        }
        flushed?;
        let mut inner = self.shared.inner.lock();
        inner.check_running()?;
        inner.appender.take().map_or(Ok(()), |mut appender| appender.close())
    }
}

/// Why a forked child gets nothing from its parent's log.
pub(super) fn inherited() -> Error {
    Error::invalid("the handle was inherited through a fork, and works only in the process that opened it")
}

impl Shared {
    pub fn wait_for(&self, completion: &Completion) -> Result<()> {
        while completion.outcome.get().is_none() {
            let mut inner = self.inner.lock();
            if completion.outcome.get().is_some() || !self.write_next(&mut inner, true) {
                break;
            }
        }
        completion.outcome.wait().clone()
    }

    pub fn durable(&self) -> Cursor {
        self.inner.lock().durable
    }

    pub fn wake_flusher(&self) {
        if self.inner.lock().appender.is_some() {
            self.work.notify_one();
        }
    }

    /// Writes the next batch, if there is one and the appender is free. A thread that is only
    /// `visiting` will not stay for the batches after it.
    fn write_next(&self, inner: &mut MutexGuard<'_, Inner>, visiting: bool) -> bool {
        if inner.queue.is_empty() {
            return false;
        }
        let Some(mut appender) = inner.appender.take() else { return false };
        self.gather(inner);
        let Some(mut batch) = inner.queue.pop() else {
            inner.appender = Some(appender);
            return false;
        };
        let started = Instant::now();
        let outcome = MutexGuard::unlocked(inner, || appender.append(&mut batch));
        inner.last_round = (batch.count + inner.queue.transactions(), started.elapsed());
        let starts_segment = batch.starts_segment;
        let completion = inner.queue.recycle(batch);
        if outcome.is_ok() {
            let start = if starts_segment { Cursor::new_segment(inner.durable.tip) } else { inner.durable };
            (inner.last_batch_start, inner.durable) = (start, appender.end());
        }
        let outcome = Self::give_back(inner, appender, outcome);
        if visiting && (inner.flusher_asleep || !inner.queue.is_empty()) {
            inner.flusher_asleep = false;
            self.work.notify_one();
        }
        MutexGuard::unlocked(inner, || completion.complete(outcome));
        true
    }

    /// Committers whom the last sync released are about to come back. Without this pause they
    /// would split into two groups that take turns, and each sync would carry half of them.
    fn gather(&self, inner: &mut MutexGuard<'_, Inner>) {
        let (expected, last_write) = inner.last_round;
        let incomplete = |queue: &Queue| queue.next_is_filling() && queue.transactions() < expected;
        if self.has_flusher && incomplete(&inner.queue) {
            let deadline = Instant::now() + last_write.min(LONGEST_GATHER);
            while incomplete(&inner.queue) && Instant::now() < deadline {
                MutexGuard::unlocked(inner, thread::yield_now);
            }
        }
    }

    /// A failed write or sync is never retried: nobody knows what reached the disk.
    fn give_back(inner: &mut MutexGuard<'_, Inner>, appender: Box<Appender>, outcome: Result<()>) -> Result<()> {
        let Err(cause) = outcome else {
            inner.appender = Some(appender);
            return Ok(());
        };
        inner.failure = Some(cause.clone());
        while let Some(unwritten) = inner.queue.pop() {
            let halted = Error::Halted(Box::new(cause.clone()));
            MutexGuard::unlocked(inner, || unwritten.completion.complete(Err(halted)));
        }
        Err(Error::OutcomeUnknown(Box::new(cause)))
    }

    fn run_flusher(&self) {
        let mut inner = self.inner.lock();
        while !inner.closing && inner.failure.is_none() {
            if self.write_next(&mut inner, false) {
                continue;
            }
            if inner.appender.as_ref().is_some_and(|appender| !appender.head_is_unsynced()) {
                inner.flusher_asleep = true;
                self.work.wait(&mut inner);
                inner.flusher_asleep = false;
                continue;
            }
            let before = inner.durable;
            if self.work.wait_for(&mut inner, IDLE).timed_out()
                && (inner.durable == before && inner.queue.is_empty())
                && let Some(mut appender) = inner.appender.take()
            {
                let outcome = MutexGuard::unlocked(&mut inner, || appender.sync_head());
                // The failure is kept, and the next caller hears of it.
                let _ = Self::give_back(&mut inner, appender, outcome);
            }
        }
    }
}

impl Inner {
    fn check_running(&self) -> Result<()> {
        self.failure.as_ref().map_or(Ok(()), |cause| Err(Error::Halted(Box::new(cause.clone()))))
    }
}
