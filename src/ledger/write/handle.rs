use std::sync::Arc;

use parking_lot::{Mutex, RwLock};
use serde::Serialize;
use wal_format::Digest;

use crate::Result;
use crate::ledger::material::FileLocks;
use crate::ledger::schema::format_epoch::FormatEpoch;
use crate::ledger::write::commit::Ordered;
use crate::ledger::{Authority, Reader, Receipt, Reducer, State, Ticket, Transaction};
use crate::wal::{Batch, Log, WriterLock};

/// A ledger that is open for writing. [`Options`](crate::Options) creates and opens one.
///
/// There is one such handle at a time, across all processes. Threads share it by reference or in
/// an `Arc`, and their commits share syncs. A forked child cannot use it: there every call that
/// would write or read the state gives [`Error::Halted`](crate::Error::Halted), and dropping it does nothing.
pub struct Ledger {
    pub(in crate::ledger) log: Log,
    pub(in crate::ledger) reader: Reader,
    /// Committers hold it shared from decoding to ordering, so an upgrade cannot come in between.
    pub(in crate::ledger) epoch: RwLock<Arc<FormatEpoch>>,
    pub(in crate::ledger) ordered: Mutex<Ordered>,
    /// The batch that answered the last retry. Retries come in runs.
    pub(in crate::ledger) last_lookup: Mutex<Option<Batch>>,
    pub(in crate::ledger) material_locks: FileLocks,
    pub(in crate::ledger) recovery: Recovery,
    /// Last, so that it is released after the log has closed.
    pub(in crate::ledger) lock: WriterLock,
}

/// What opening a ledger had to do after a crash.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "ops", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Recovery {
    /// How many unconfirmed transactions it made sure of.
    pub confirmed: u64,
    /// The files, relative to the ledger's directory, that it moved a torn tail to.
    pub quarantined: Vec<String>,
    /// The material that it erased, because it was never recorded or was forgotten.
    pub erased_material: Vec<Digest>,
    /// The files that it moved material to, because the log may have lost its record.
    pub quarantined_material: Vec<String>,
}

impl Ledger {
    /// Commits a transaction, or a single `&record`, and returns once it is durable.
    ///
    /// # Errors
    /// Those of [`submit`](Self::submit) and of [`Ticket::wait`].
    pub fn commit(&self, transaction: impl Into<Transaction>) -> Result<Receipt> {
        self.order(&transaction.into(), false)?.wait()
    }

    /// Admits a transaction and gives it its place in the log, without waiting for the disk.
    ///
    /// It blocks only while 16 MiB are queued, or when it answers with a refusal or a duplicate:
    /// those wait until the transactions that they rest on are durable.
    ///
    /// # Errors
    /// [`Error::Refused`](crate::Error::Refused) if it breaks a rule,
    /// [`Error::Invalid`](crate::Error::Invalid) if it is past a limit or could not be read back,
    /// and [`Error::Halted`](crate::Error::Halted) after a failure. Nothing is stored then.
    pub fn submit(&self, transaction: impl Into<Transaction>) -> Result<Ticket> {
        let ticket = self.order(&transaction.into(), false)?;
        ticket.durable.iter().for_each(|durable| durable.start());
        Ok(ticket)
    }

    /// Looks at one reducer's state, as in `ledger.read(|stock: &Stock| stock.count)`.
    ///
    /// # Errors
    /// Those of [`inspect`](Self::inspect) and of [`State::get`].
    pub fn read<R: Reducer, T>(&self, look: impl FnOnce(&R) -> T) -> Result<T> {
        self.inspect(|state| state.get().map(look))?
    }

    /// Like [`read`](Self::read), and does not hold up commits while it waits: `look` runs at once,
    /// and its answer is held back until all that it saw is durable. So `look` must only compute.
    ///
    /// # Errors
    ///
    /// As for `read`.
    pub fn query<R: Reducer, T>(&self, look: impl FnOnce(&R) -> T) -> Result<T> {
        self.log.check_process()?;
        let ordered = self.ordered.lock();
        ordered.check_running()?;
        let answer = ordered.state.get().map(look);
        drop(ordered);
        self.log.catch_up().and(answer)
    }

    /// The authority to write under, for a record that names its own. That is the one of the
    /// [`Options`](crate::Options) if they set any, so that a handle cannot pose as another.
    pub fn acting_as(&self, name: &str) -> Authority {
        let own = &self.reader.options.authority;
        if own.name() == Authority::default().name() && own.name() != name {
            Authority::named(name)
        } else {
            own.clone()
        }
    }

    /// Looks at the whole state. It holds every transaction submitted so far, and `look` runs only
    /// once they are all durable. Commits wait meanwhile, so `look` must not use this ledger.
    ///
    /// # Errors
    /// [`Error::Halted`](crate::Error::Halted) after a failure.
    pub fn inspect<T>(&self, look: impl FnOnce(&State) -> T) -> Result<T> {
        self.log.check_process()?;
        let ordered = self.ordered.lock();
        ordered.check_running()?;
        self.log.catch_up()?;
        Ok(look(&ordered.state))
    }

    /// Reads the ledger's durable transactions, and its state at any of them.
    pub fn reader(&self) -> &Reader {
        &self.reader
    }

    /// What opening the ledger had to do.
    pub fn recovery(&self) -> &Recovery {
        &self.recovery
    }

    /// Whether another writer is waiting for this one to close.
    pub fn is_wanted(&self) -> bool {
        self.lock.is_wanted()
    }

    /// Finishes what was submitted, tidies the files and releases the lock. Dropping the handle
    /// does the same, and cannot report an error.
    ///
    /// # Errors
    /// If a write or sync failed, now or earlier.
    pub fn close(mut self) -> Result<()> {
        self.finish()
    }

    fn finish(&mut self) -> Result<()> {
        if let Err(inherited) = self.log.check_process() {
            self.log.abandon();
            self.ordered.get_mut().renewal.abandon();
            return Err(inherited);
        }
        let closed = self.log.close();
        let Ordered { state, renewal, panic, .. } = self.ordered.get_mut();
        renewal.close(Some(&*state).filter(|_| closed.is_ok() && panic.is_none()), &self.reader.files, &self.log);
        closed
    }
}

impl Drop for Ledger {
    fn drop(&mut self) {
        // All that was acknowledged is durable already. `close` is for those who want the error.
        let _ = self.finish();
    }
}

impl std::fmt::Debug for Ledger {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Ledger").field("reader", &self.reader).finish_non_exhaustive()
    }
}
