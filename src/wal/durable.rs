use std::sync::Arc;
use std::task::{Context, Poll};

use super::Cursor;
use super::group_commit::GroupCommit;
use super::queue::BatchOutcome;
use crate::storage::Process;
use crate::{Error, Result};

/// A way to learn that some transaction, and so every one before it, is durable.
#[derive(Clone)]
pub(crate) struct Durable {
    pub(super) log: Arc<GroupCommit>,
    pub(super) outcome: Arc<BatchOutcome>,
}

impl Durable {
    /// Blocks until the outcome is known. If nobody is writing, this thread does.
    pub fn wait(&self) -> Result<()> {
        self.outcome_now().unwrap_or_else(|| self.log.wait_for(&self.outcome))
    }

    /// Has the log's own thread do the writing, for a caller that will not wait at once.
    pub fn start(&self) {
        if !self.is_settled() {
            self.log.wake_flusher();
        }
    }

    /// How far the log is durable now.
    pub fn end_of_log(&self) -> Cursor {
        self.log.inner.lock().durable
    }

    pub fn is_settled(&self) -> bool {
        self.outcome.get().is_some()
    }

    /// The outcome, unless it must be waited for. A forked child would wait for ever: only its parent learns it.
    pub fn outcome_now(&self) -> Option<Result<()>> {
        match self.outcome.get() {
            Some(outcome) => Some(outcome.clone()),
            None if self.log.opened_by.is_current() => None,
            None => Some(Err(Error::OutcomeUnknown(Process::inherited()))),
        }
    }

    pub fn poll(&self, context: &Context<'_>) -> Poll<Result<()>> {
        if let Some(outcome) = self.outcome_now() {
            return Poll::Ready(outcome);
        }
        if !self.log.has_flusher {
            return Poll::Ready(self.wait());
        }
        self.outcome.poll(context).map(Clone::clone)
    }
}
