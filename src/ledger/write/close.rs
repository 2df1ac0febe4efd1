//! Closing a ledger, for all the clones of its handle.

use std::sync::atomic::Ordering;

use super::Ledger;
use super::writer::{Tenure, Writer, closed};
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
        self.writer.log.check_process()?;
        self.writer.close()
    }
}

impl Drop for Ledger {
    fn drop(&mut self) {
        if self.writer.log.check_process().is_err() {
            self.writer.abandon();
        } else if self.writer.handles.fetch_sub(1, Ordering::AcqRel) == 1 {
            // All that was acknowledged is durable already. `close` is for those who want the error.
            let _ = self.writer.close();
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
        let outcome = self.log.close();

        let ordered = &mut *self.ordered.lock();
        ordered.renewal.wait();
        if is_state_sound && outcome.is_ok() {
            ordered.renewal.before_closing(&ordered.state, &self.reader.files, &self.log);
        }
        // This releases the lock, so it comes last.
        *tenure = Tenure::Closed(outcome.clone());
        outcome
    }

    /// Turns all further work away. Returns false if a panic had done so, which leaves the state in doubt.
    fn stop(&self) -> bool {
        // A clone that is storing or erasing material finishes first, while the files are still this writer's.
        let _no_material_in_motion = self.material_locks.lock_all();
        let mut ordered = self.ordered.lock();
        let was_running = ordered.stopped_by.is_none();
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
