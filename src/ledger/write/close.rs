//! Closing a ledger, for all the clones of its handle.

use std::sync::atomic::Ordering;

use super::Ledger;
use super::handle::Back;
use super::writer::{Tenure, Writer, closed};
use crate::ledger::State;
use crate::ledger::cache::Renewal;
use crate::ledger::state::purpose::Purpose;
use crate::wal::Cursor;
use crate::{Result, trace};

impl Ledger {
    /// Finishes what was submitted, tidies the files and releases the lock. Dropping the last clone of
    /// the handle does the same, and cannot report an error.
    ///
    /// It closes the ledger for every clone. Their commits and their looks at the state then give
    /// [`Error::Halted`](crate::Error::Halted), and their `close` gives what this one gave.
    ///
    /// # Errors
    /// If a write or sync failed, now or earlier.
    pub fn close(self) -> Result<()> {
        self.back.check_process()?;
        self.back.close()
    }
}

/// What a writer knew when it closed. The next one can start from it, if nobody else has written since.
pub(super) struct Kept {
    pub state: State,
    pub last_batch_start: Cursor,
    pub renewal: Renewal,
}

impl Ledger {
    /// Like [`close`](Self::close). It gives nothing if the state is in doubt, or is ahead of the log.
    pub(super) fn close_and_keep(self) -> Result<Option<Kept>> {
        let Back::Writer(writer) = self.back.clone() else { return self.close().map(|()| None) };
        writer.log.check_process()?;
        let was_running = writer.lock_ordered().is_ok();
        self.close()?;
        let ordered = &mut *writer.ordered.lock();
        if !was_running || ordered.state.tip != writer.log.durable().tip {
            return Ok(None);
        }
        let cache = writer.reader.cache();
        Ok(Some(Kept {
            state: std::mem::replace(&mut ordered.state, State::empty(&cache.options.schema, Purpose::Looking)),
            last_batch_start: writer.log.last_batch_start(),
            renewal: std::mem::replace(&mut ordered.renewal, Renewal::after_whole_log(cache, 0, None)),
        }))
    }
}

impl Drop for Ledger {
    fn drop(&mut self) {
        if self.back.check_process().is_err() {
            if let Back::Writer(writer) = &self.back {
                writer.abandon();
            }
        } else if self.back.handles().fetch_sub(1, Ordering::AcqRel) == 1 {
            // All that was acknowledged is durable already. `close` is for those who want the error.
            let _ = self.back.close();
        }
    }
}

impl Back {
    fn close(&self) -> Result<()> {
        match self {
            Self::Writer(writer) => writer.close(),
            Self::Relay(relay) => {
                relay.close();
                Ok(())
            }
        }
    }
}

impl Writer {
    fn close(&self) -> Result<()> {
        let mut tenure = self.tenure.lock();
        if let Tenure::Closed(outcome) = &*tenure {
            return outcome.clone();
        }
        trace::span!(INFO, "close");
        self.inbox.close();
        while self.admit_from_inbox() {}
        let is_state_sound = self.stop();

        let ordered = &mut *self.ordered.lock();
        ordered.renewal.wait();
        let outcome = if is_state_sound { self.renew_and_close_log(ordered) } else { self.log.close() };
        // This releases the lock, so it comes last.
        *tenure = Tenure::Closed(outcome.clone());
        outcome
    }

    /// Turns all further work away. Returns false if a panic had done so, which leaves the state in doubt.
    fn stop(&self) -> bool {
        // A clone that is storing or erasing material finishes first, while the files are still this writer's.
        let _no_material_in_motion = self.material_locks.lock_all();
        let mut ordered = self.ordered.lock();
        let was_running = ordered.stopped_by.is_none() && ordered.state.check_loaded().is_ok();
        ordered.stopped_by.get_or_insert_with(closed);
        was_running
    }

    /// What a forked child does in place of closing. It waits for no lock, since a thread that the child
    /// lacks may have held one at the fork.
    fn abandon(&self) {
        self.log.abandon();
        if let Some(mut ordered) = self.ordered.try_lock() {
            ordered.renewal.abandon();
        }
        if let Some(mut tenure) = self.tenure.try_lock() {
            // This closes the child's copy of the lock's file, and leaves the parent's lock alone.
            *tenure = Tenure::Closed(Ok(()));
        }
    }
}
