//! The server's way to the ledger. Programs on its machine can still write between its turns.

use std::sync::Arc;

use super::bell::Bell;
use crate::error::code::{HALTED, OUTCOME_UNKNOWN, PANICKED};
use crate::{Access, Code, Error, Ledger, Receipt, Result, TakingTurns, Transaction};

#[derive(Clone)]
pub(super) struct Writer {
    pub turns: TakingTurns,
    pub bell: Arc<Bell>,
}

impl Writer {
    pub fn new(turns: TakingTurns) -> Self {
        Self { turns, bell: Arc::default() }
    }

    pub fn with<T>(&self, job: impl FnOnce(&Ledger) -> Result<T>) -> Result<T> {
        let done = self.turns.with(job);
        self.after_writing(done.as_ref().err().map(Error::code));
        done
    }

    /// Like [`Ledger::commit_each`], for transactions that may take a ledger to make.
    pub fn commit_each(
        &self,
        make: impl FnOnce(&Ledger) -> Vec<Transaction>,
        keep_going: bool,
    ) -> Result<Vec<Result<Receipt>>> {
        let outcomes = self.turns.with(|ledger| Ok(ledger.commit_each(make(ledger), keep_going)))?;
        self.after_writing(outcomes.iter().filter_map(|outcome| Some(outcome.as_ref().err()?.code())));
        Ok(outcomes)
    }

    /// Wakes the subscribers. A handle that has stopped is closed, so that the next job opens another.
    pub fn after_writing(&self, failures: impl IntoIterator<Item = Code>) {
        self.bell.ring();
        if failures.into_iter().any(|code| matches!(code, HALTED | OUTCOME_UNKNOWN | PANICKED)) {
            // Closing fails for the reason that the client is about to be told.
            let _ = self.turns.release();
        }
    }
}
