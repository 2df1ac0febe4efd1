use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll, ready};

use serde::Serialize;
use wal_format::Digest;

use crate::storage::Process;
use crate::wal::{Completion, Durable};
use crate::{Error, Result};

/// Proof that a transaction is durable: it exists only once the sync has returned.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "ops", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Receipt {
    /// The transaction's sequence number.
    pub seq: u64,
    /// Its digest, which also commits to every transaction before it.
    pub digest: Digest,
    /// Whether it was committed earlier, under the same retry key.
    pub duplicate: bool,
}

/// What admission decided about a transaction, and what must be durable before anyone learns that.
pub(super) struct Answer {
    pub outcome: Result<Receipt>,
    rests_on: Option<Durable>,
}

impl Answer {
    pub fn at_once(outcome: Result<Receipt>) -> Self {
        Self { outcome, rests_on: None }
    }

    pub fn once_durable(outcome: Result<Receipt>, rests_on: Durable) -> Self {
        Self { outcome, rests_on: Some(rests_on) }
    }

    /// For a caller that will not wait at once, and so will not do the writing itself.
    pub fn start_writing(&self) {
        if let Some(durable) = &self.rests_on {
            durable.start();
        }
    }

    pub fn wait(&self) -> Result<Receipt> {
        self.publish(self.rests_on.as_ref().map_or(Ok(()), Durable::wait))
    }

    fn is_ready(&self) -> bool {
        self.rests_on.as_ref().is_none_or(|durable| durable.outcome_now().is_some())
    }

    fn poll(&self, context: &Context<'_>) -> Poll<Result<Receipt>> {
        match &self.rests_on {
            Some(durable) => durable.poll(context).map(|written| self.publish(written)),
            None => Poll::Ready(self.outcome.clone()),
        }
    }

    fn publish(&self, written: Result<()>) -> Result<Receipt> {
        match written {
            Ok(()) => self.outcome.clone(),
            // A refused transaction was no part of the write that failed, so it is known not to be stored.
            Err(Error::OutcomeUnknown(cause)) if self.outcome.is_err() => Err(Error::Halted(cause)),
            Err(error) => Err(error),
        }
    }
}

/// A transaction on its way to the disk. Wait for it, or `.await` it on any executor. Dropping the
/// ticket does not stop the commit.
///
/// ```
/// use sealbook::Options;
/// use sealbook::events::{Body, Event};
///
/// # let directory = tempfile::tempdir()?;
/// let ledger = Options::built_in().create(directory.path())?;
/// let first = ledger.submit(&Event::new("runs", Body::of(&1)?))?;
/// let second = ledger.submit(&Event::new("runs", Body::of(&2)?))?; // they may share a sync
/// assert_eq!(first.wait()?.seq + 1, second.wait()?.seq);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[must_use = "the transaction is not durable until the ticket gives a receipt"]
pub struct Ticket {
    stage: Stage,
}

enum Stage {
    Answered(Answer),
    /// A thread of the process `admitted_by` will answer.
    InInbox {
        answer: Arc<Completion<Answer>>,
        admitted_by: Process,
    },
}

impl Ticket {
    pub(super) fn answered(answer: Answer) -> Self {
        Self { stage: Stage::Answered(answer) }
    }

    pub(super) fn in_inbox(answer: Arc<Completion<Answer>>, admitted_by: Process) -> Self {
        Self { stage: Stage::InInbox { answer, admitted_by } }
    }

    /// Blocks until the transaction is durable.
    ///
    /// # Errors
    /// [`Error::OutcomeUnknown`] if its write or sync failed, and [`Error::Halted`] if an earlier one did. A ticket
    /// from [`try_submit`](crate::Ledger::try_submit) also gives the errors of [`submit`](crate::Ledger::submit).
    pub fn wait(self) -> Result<Receipt> {
        self.check_process()?;
        match &self.stage {
            Stage::Answered(answer) => answer.wait(),
            Stage::InInbox { answer, .. } => answer.wait().wait(),
        }
    }

    /// Whether [`wait`](Self::wait) would return at once.
    pub fn is_ready(&self) -> bool {
        match &self.stage {
            Stage::Answered(answer) => answer.is_ready(),
            Stage::InInbox { answer, .. } => {
                self.check_process().is_err() || answer.get().is_some_and(Answer::is_ready)
            }
        }
    }

    /// A forked child would wait for ever for its parent's thread.
    fn check_process(&self) -> Result<()> {
        match &self.stage {
            Stage::InInbox { admitted_by, .. } if !admitted_by.is_current() => {
                Err(Error::OutcomeUnknown(Process::inherited()))
            }
            _ => Ok(()),
        }
    }
}

impl Future for Ticket {
    type Output = Result<Receipt>;

    fn poll(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Result<Receipt>> {
        self.check_process()?;
        match &self.stage {
            Stage::Answered(answer) => answer.poll(context),
            Stage::InInbox { answer, .. } => ready!(answer.poll(context)).poll(context),
        }
    }
}

impl std::fmt::Debug for Ticket {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        // The receipt stays hidden: it may not be true yet.
        f.debug_struct("Ticket").field("ready", &self.is_ready()).finish_non_exhaustive()
    }
}
