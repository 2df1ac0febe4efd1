use std::pin::Pin;
use std::task::{Context, Poll};

use serde::Serialize;
use wal_format::Digest;

use crate::Result;
use crate::wal::Durable;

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

/// A transaction that is admitted and on its way to the disk. Wait for it, or `.await` it on any
/// executor. Dropping the ticket does not stop the commit.
#[must_use = "the transaction is not durable until the ticket gives a receipt"]
pub struct Ticket {
    pub(in crate::ledger) receipt: Receipt,
    /// `None` for a duplicate, which is durable already.
    pub(in crate::ledger) durable: Option<Durable>,
}

impl Ticket {
    /// Blocks until the transaction is durable.
    ///
    /// # Errors
    /// [`Error::OutcomeUnknown`](crate::Error::OutcomeUnknown) if its write or sync failed, and
    /// [`Error::Halted`](crate::Error::Halted) if an earlier one did.
    pub fn wait(self) -> Result<Receipt> {
        self.durable.as_ref().map_or(Ok(()), Durable::wait).map(|()| self.receipt)
    }

    /// Whether [`wait`](Self::wait) would return at once.
    pub fn is_ready(&self) -> bool {
        self.durable.as_ref().is_none_or(|durable| durable.outcome_now().is_some())
    }
}

impl Future for Ticket {
    type Output = Result<Receipt>;

    fn poll(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Result<Receipt>> {
        self.durable.as_ref().map_or(Poll::Ready(Ok(())), |durable| durable.poll(context)).map_ok(|()| self.receipt)
    }
}

impl std::fmt::Debug for Ticket {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        // The receipt stays hidden: it may not be true yet.
        f.debug_struct("Ticket").field("ready", &self.is_ready()).finish_non_exhaustive()
    }
}
