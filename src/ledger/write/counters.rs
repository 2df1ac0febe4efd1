use std::sync::atomic::Ordering;

use serde::Serialize;

use super::Ledger;

/// What a [`Ledger`] and its clones have done since it was opened.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "ops", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Counters {
    /// The transactions that were made durable, the ledger's own included.
    pub commits: u64,
    /// The batches that they were written in, each with one sync.
    pub syncs: u64,
    /// The transactions that are waiting now, to be admitted or for the disk.
    pub queue_depth: u64,
    /// The transactions that a rule turned down, with [`Error::Refused`](crate::Error::Refused).
    pub refusals: u64,
    /// The retries that got the receipt of an earlier transaction.
    pub duplicates: u64,
}

impl Ledger {
    /// The counters as they stand. It waits for no sync and for no look at the state. In a forked child they are all 0.
    pub fn counters(&self) -> Counters {
        let writer = &self.writer;
        if writer.log.check_process().is_err() {
            return Counters::default();
        }
        let unadmitted = writer.inbox.len();
        let log = writer.log.totals();
        Counters {
            commits: log.durable_transactions,
            syncs: log.durable_batches,
            queue_depth: unadmitted + log.in_flight,
            refusals: writer.refusals.load(Ordering::Relaxed),
            duplicates: writer.duplicates.load(Ordering::Relaxed),
        }
    }
}
