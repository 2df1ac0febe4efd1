//! Saving a snapshot, and committing the voucher for it.

use super::Transaction;
use super::writer::{Ordered, Writer};
use crate::Result;
use crate::ledger::Authority;
use crate::ledger::schema::voucher::VOUCHING_AUTHORITY;

impl Writer {
    /// Renews the cache if a busy writer is due to. Commits wait while the changed pages are written, and no longer.
    #[inline]
    pub fn renew_if_due(&self, ordered: &mut Ordered) {
        if ordered.renewal.is_due_while_busy() {
            let job = self.renew(ordered);
            ordered.renewal.start(job);
        } else if ordered.renewal.is_tree_due() {
            let job = ordered.renewal.finishing(None, &ordered.state, &self.log);
            ordered.renewal.start(job);
        }
    }

    /// Closes the log, and renews the cache on this thread if that is due.
    pub fn renew_and_close_log(&self, ordered: &mut Ordered) -> Result<()> {
        // Flushed first, so that a voucher gets a small batch of its own, and its failure is nobody else's.
        if self.log.flush().is_err() || !ordered.renewal.is_due_at_close(&ordered.state) {
            return self.log.close();
        }
        let job = self.renew(ordered);
        if self.log.flush().is_err() {
            // Only the voucher is lost, as to a full disk. All that was acknowledged is durable.
            let _ = self.log.close();
            return Ok(());
        }
        self.log.close().map(|()| job())
    }

    /// Does the part of a renewal that needs the state, and returns the rest.
    fn renew(&self, ordered: &mut Ordered) -> impl FnOnce() + use<> {
        let authority = Authority::named(VOUCHING_AUTHORITY);
        let Ordered { state, renewal, opening, .. } = ordered;
        // A writer that has stored nothing changes nothing, and one that started from an unvouched state cannot speak for it.
        let may_vouch = opening.is_none() && !state.is_unvouched && state.signer_for(&authority).is_ok();
        let new = if !state.takes_vouchers() {
            renewal.save(state, &self.log)
        } else if may_vouch {
            renewal.save(state, &self.log).filter(|new| {
                let voucher = Transaction::from(&ordered.renewal.cache.voucher_for(&new.snapshot.saved));
                self.queue_own(ordered, &voucher, &authority).is_ok()
            })
        } else {
            renewal.restore_vouched()
        };
        ordered.renewal.finishing(new, &ordered.state, &self.log)
    }
}
