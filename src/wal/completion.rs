use std::sync::{Arc, OnceLock};
use std::task::{Context, Poll, Waker};

use parking_lot::Mutex;

use super::Cursor;
use super::log::{Shared, inherited};
use crate::{Error, Result};

/// The outcome of one batch, shared by all who wait for it. One system call wakes every thread.
#[derive(Default)]
pub(super) struct Completion {
    pub outcome: OnceLock<Result<()>>,
    tasks: Mutex<Vec<Waker>>,
}

impl Completion {
    pub fn complete(&self, outcome: Result<()>) {
        self.outcome.get_or_init(|| outcome);
        let tasks = std::mem::take(&mut *self.tasks.lock());
        tasks.into_iter().for_each(Waker::wake);
    }
}

/// A way to learn that some transaction, and so every one before it, is durable.
#[derive(Clone)]
pub(crate) struct Durable {
    pub(super) log: Arc<Shared>,
    pub(super) completion: Arc<Completion>,
}

impl Durable {
    /// Blocks until the outcome is known. If nobody is writing, this thread does.
    pub fn wait(&self) -> Result<()> {
        self.outcome_now().unwrap_or_else(|| self.log.wait_for(&self.completion))
    }

    /// Has the log's own thread do the writing, for a caller that will not wait at once.
    pub fn start(&self) {
        if !self.is_settled() {
            self.log.wake_flusher();
        }
    }

    /// How far the log is durable now.
    pub fn end_of_log(&self) -> Cursor {
        self.log.durable()
    }

    pub fn is_settled(&self) -> bool {
        self.completion.outcome.get().is_some()
    }

    /// The outcome, unless it must be waited for. A forked child would wait for ever: only its parent learns it.
    pub fn outcome_now(&self) -> Option<Result<()>> {
        match self.completion.outcome.get() {
            Some(outcome) => Some(outcome.clone()),
            None if self.log.opened_by.is_current() => None,
            None => Some(Err(Error::OutcomeUnknown(Box::new(inherited())))),
        }
    }

    pub fn poll(&self, context: &mut Context<'_>) -> Poll<Result<()>> {
        if let Some(outcome) = self.outcome_now() {
            return Poll::Ready(outcome);
        }
        if !self.log.has_flusher {
            return Poll::Ready(self.wait());
        }
        let mut tasks = self.completion.tasks.lock();
        if let Some(outcome) = self.completion.outcome.get() {
            return Poll::Ready(outcome.clone());
        }
        if !tasks.last().is_some_and(|task| task.will_wake(context.waker())) {
            tasks.push(context.waker().clone());
        }
        Poll::Pending
    }
}
