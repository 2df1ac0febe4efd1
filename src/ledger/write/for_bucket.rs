//! What a bucket asks of the writer that it runs on its own copy of the files.

use super::handle::Back;
use super::new_history::{Cause, NewHistory};
use super::order::{Order, Outcomes};
use super::writer::closed;
use super::{Ledger, Receipt};
use crate::ledger::schema::registry::records::{MaterialForgotten, MaterialStored};
use crate::{Digest, Result};

impl Ledger {
    /// Does the log's part of an order. The bytes of material are the caller's to store and erase.
    pub(crate) fn record(&self, order: &Order) -> Outcomes {
        let outcome = match order {
            Order::Commit { transactions, keep_going } => {
                let receipts = self.commit_each(transactions.clone(), *keep_going);
                return receipts.into_iter().map(|receipt| receipt.map(Some)).collect();
            }
            Order::Administer(transaction) => self.administer(transaction.clone()).map(Some),
            Order::Upgrade(capability) => self.upgrade(capability),
            Order::Store(upload) => self.record_stored(&upload.record),
            Order::Forget { digest, reason } => self.record_forgotten(*digest, reason),
        };
        vec![outcome]
    }

    fn record_stored(&self, record: &MaterialStored) -> Result<Option<Receipt>> {
        match self.material_to_store(record.digest)? {
            Some(known) if known.roles.contains(&record.role) => self.check_authority().map(|()| None),
            _ => self.commit_own(record).map(Some),
        }
    }

    fn record_forgotten(&self, digest: Digest, reason: &str) -> Result<Option<Receipt>> {
        match self.query_state(|state| state.material(digest))? {
            Some(known) if known.forgotten => self.check_authority().map(|()| None),
            _ => self.commit_own(&MaterialForgotten { digest, reason: reason.into() }).map(Some),
        }
    }

    /// Stops a writer whose files are about to be thrown away, so that closing it does no work on its cache.
    pub(crate) fn discard(&self) {
        if let Back::Writer(writer) = &self.back {
            writer.ordered.lock().stopped_by.get_or_insert_with(closed);
        }
    }

    /// Records a new history now, if the next commit would.
    pub(crate) fn start_any_new_history(&self) -> Result<()> {
        let Back::Writer(writer) = &self.back else { return Ok(()) };
        let mut ordered = writer.lock_ordered()?;
        if ordered.state.is_about_to_start_history {
            writer.open_writer_epoch(&mut ordered)?;
        }
        drop(ordered);
        writer.log.flush()
    }

    /// Makes these files what a backup is: a writer of them starts a new history. This handle must write no more.
    pub(crate) fn leave_as_backup(&self) -> Result<()> {
        let after = self.inspect(|state| state.tip)?;
        NewHistory { after, cause: Cause::Backup, lost: 0, cuts: Vec::new() }.save(&self.reader().files)
    }
}
