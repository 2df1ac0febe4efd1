use std::sync::atomic::Ordering;

use serde::Serialize;

use super::Ledger;
use super::handle::Back;
use super::relay::Relay;

/// What a [`Ledger`] and its clones have done since it was opened.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "ops", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Counters {
    /// The transactions that were made durable, the ledger's own included.
    pub commits: u64,
    /// The batches that they were written in, each with one sync. A handle on a URL does not know of any.
    pub syncs: u64,
    /// The transactions that are waiting now, to be admitted or for the disk.
    pub queue_depth: u64,
    /// The transactions that a rule turned down, with [`Error::Refused`](crate::Error::Refused).
    pub refusals: u64,
    /// The retries that got the receipt of an earlier transaction.
    pub duplicates: u64,
}

impl Counters {
    fn of_relay(relay: &Relay) -> Self {
        Self {
            commits: relay.commits.load(Ordering::Relaxed),
            syncs: 0,
            queue_depth: relay.inbox.len(),
            refusals: relay.refusals.load(Ordering::Relaxed),
            duplicates: relay.duplicates.load(Ordering::Relaxed),
        }
    }
}

impl Ledger {
    /// The counters as they stand. It waits for no sync and for no look at the state. In a forked child they are all 0.
    pub fn counters(&self) -> Counters {
        if self.back.check_process().is_err() {
            return Counters::default();
        }
        let writer = match &self.back {
            Back::Writer(writer) => writer,
            Back::Relay(relay) => return Counters::of_relay(relay),
        };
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
