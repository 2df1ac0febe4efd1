//! Whether a snapshot may be used.
//!
//! In a ledger with the capability `vouched-cache`, only if the log holds its voucher. In any other, if the log holds
//! its last transaction, and then never for a verdict.

use wal_format::Tip;

use super::snapshot::{Cache, Snapshot};
use crate::ledger::schema::declared::{declared_in, may_declare};
use crate::ledger::schema::voucher::{Voucher, Vouchers};
use crate::ledger::state::purpose::Purpose;
use crate::ledger::{Reducer, State};
use crate::storage::Access;
use crate::wal::{Cursor, Scan};
use crate::{Error, Result};

/// Where a replay can start.
pub(in crate::ledger) struct Resumed {
    pub state: State,
    /// The start of a batch at or before the one that holds the next transaction.
    pub start: Cursor,
    /// What the state was loaded from, with the bytes that every load of it reads.
    pub snapshot: Option<(Snapshot, u64)>,
}

impl Cache {
    /// Runs `replay` from the snapshot if that may be used, and otherwise from the start.
    pub fn resume<T>(&self, purpose: Purpose, replay: impl Fn(Resumed) -> Result<T>) -> Result<T> {
        match self.load(purpose).map(&replay) {
            // Whether the log or the snapshot is at fault, only the log can say.
            None | Some(Err(Error::Damaged(_) | Error::Inconsistent(_) | Error::Panicked(_))) => {
                // A replay of the whole log saves the state as it goes, to keep memory small.
                let purpose = if purpose == Purpose::Looking { Purpose::Writing } else { purpose };
                let state = State::empty(&self.options.schema, purpose);
                replay(Resumed { state, start: Cursor::default(), snapshot: None })
            }
            Some(outcome) => outcome,
        }
    }

    fn load(&self, purpose: Purpose) -> Option<Resumed> {
        let snapshot = self.trusted(if purpose == Purpose::Writing { Access::Write } else { Access::Read })?;
        let (mut state, bytes) = snapshot.saved.load(&self.options.schema, purpose)?;
        state.is_unvouched = !snapshot.has_voucher;
        Some(Resumed { state, start: snapshot.from, snapshot: Some((snapshot, bytes)) })
    }

    /// The snapshot, if it may be used and the log has all the segments before it.
    pub(super) fn trusted(&self, access: Access) -> Option<Snapshot> {
        if !self.options.trust_cache {
            return None;
        }
        let snapshot = self.open_snapshot(access)?;
        let from = if snapshot.has_voucher { self.find_voucher(&snapshot) } else { self.find_tip(&snapshot) }?;
        self.files.is_sealed_up_to(from.place).ok()?.then_some(Snapshot { from, ..snapshot })
    }

    /// The start of the batch that vouches for the snapshot.
    fn find_voucher(&self, Snapshot { saved, from, .. }: &Snapshot) -> Option<Cursor> {
        let seq = saved.tip.next_seq;
        let batch = Scan::new(&self.files, *from).ok()?.skipping_to(seq).next().ok()??;
        let stored = batch.find(seq).filter(|stored| stored.before == saved.tip)?;
        (Voucher::in_transaction(&stored.view)? == self.voucher_for(saved)).then_some(batch.start)
    }

    /// The start of the batch that holds the last transaction of a snapshot that has no voucher and needs none.
    fn find_tip(&self, Snapshot { saved, from, .. }: &Snapshot) -> Option<Cursor> {
        if self.options.needs_voucher || self.log_takes_vouchers().ok()? {
            return None;
        }
        let Tip { next_seq, digest } = saved.tip;
        let last = next_seq.checked_sub(1)?;
        let batch = Scan::new(&self.files, *from).ok()?.skipping_to(last).next().ok()??;
        (batch.find(last)?.digest == digest).then_some(batch.start)
    }

    /// Asks the log itself, since a forged snapshot would say no.
    fn log_takes_vouchers(&self) -> Result<bool> {
        for segment in self.files.segments()? {
            if may_declare(&self.files, segment)?
                && declared_in(&self.files, segment)?.iter().any(|declared| declared.id.name == Vouchers::NAME)
            {
                return Ok(true);
            }
        }
        Ok(false)
    }
}
