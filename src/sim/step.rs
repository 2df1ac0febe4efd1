use std::sync::Arc;

use crate::{Entry, Ledger, Result, Transaction};

/// One thing that a workload does. A step that a crash cut off is done again.
#[derive(Clone)]
pub struct Step(pub(super) Action);

#[derive(Clone)]
pub(super) enum Action {
    Commit(Transaction),
    Job(Arc<Job>),
}

type Job = dyn Fn(&Ledger) -> Result<()> + Send + Sync;

impl Step {
    /// Commits a transaction, or a single `&record`. It may be refused, and must not be invalid.
    /// The checker chooses how many are in flight, gives some a retry key, and sends some twice.
    pub fn commit(transaction: impl Into<Transaction>) -> Self {
        Self(Action::Commit(transaction.into()))
    }

    /// Does anything else with the ledger, such as an upgrade or an import. What it has committed
    /// when it returns must survive. It may be refused, and any other error needs a fault as its excuse.
    pub fn job(job: impl Fn(&Ledger) -> Result<()> + Send + Sync + 'static) -> Self {
        Self(Action::Job(Arc::new(job)))
    }

    /// Commits a stored transaction again, unsigned. `None` for one that the ledger wrote about itself.
    pub fn copy_of(entry: &Entry) -> Option<Self> {
        Transaction::copy_of(entry).map(Self::commit)
    }
}
