use std::path::PathBuf;
use std::sync::Arc;

use parking_lot::Mutex;

use super::Ledger;
use super::close::Kept;
use crate::Result;
use crate::ledger::{Options, Reader};
use crate::storage::Directory;
use crate::wal::Files;

/// A way to a ledger, for long work that writes only now and then. A [`Ledger`] is one, and keeps
/// its lock throughout. An [`OnDemand`] lets other writers in between the writes, and a
/// [`TakingTurns`](crate::TakingTurns) whenever one waits.
pub trait Access: Sync {
    /// Runs `job` with the ledger open.
    ///
    /// # Errors
    ///
    /// Those of `job`, and of opening and closing.
    fn with<T>(&self, job: impl FnOnce(&Ledger) -> Result<T>) -> Result<T>;
}

impl Access for Ledger {
    fn with<T>(&self, job: impl FnOnce(&Ledger) -> Result<T>) -> Result<T> {
        job(self)
    }
}

/// Opens a ledger for each job, and closes it after. It keeps the state in between, so that a job costs no replay
/// unless another writer has come first.
#[derive(Clone)]
pub struct OnDemand {
    options: Options,
    /// Settled at once, since the working directory may change before the first job.
    dir: Result<Directory>,
    kept: Arc<Mutex<Option<Kept>>>,
}

impl Options {
    /// A way to the ledger at `path` that holds its lock only while it writes.
    pub fn on_demand(&self, path: impl Into<PathBuf>) -> OnDemand {
        OnDemand { options: self.clone(), dir: self.directory(&path.into()), kept: Arc::default() }
    }
}

impl OnDemand {
    pub(super) fn options(&self) -> &Options {
        &self.options
    }

    pub(super) fn reader(&self) -> Result<Reader> {
        Ok(Reader::new(self.options.clone(), Files::identify(self.dir.clone()?)?))
    }

    pub(super) fn open(&self) -> Result<Ledger> {
        let files = Files::identify(self.dir.clone()?)?;
        // It never waits, since in a forked child the thread that holds the lock may be gone.
        match self.kept.try_lock().and_then(|mut kept| kept.take()) {
            Some(kept) => Ledger::reopen(&self.options, files, kept),
            None => Ledger::open(&self.options, files),
        }
    }

    pub(super) fn close(&self, ledger: Ledger) -> Result<()> {
        let closed = ledger.close_and_keep()?;
        if let Some(mut kept) = self.kept.try_lock() {
            *kept = closed;
        }
        Ok(())
    }
}

impl Access for OnDemand {
    fn with<T>(&self, job: impl FnOnce(&Ledger) -> Result<T>) -> Result<T> {
        let ledger = self.open()?;
        let done = job(&ledger)?;
        self.close(ledger).map(|()| done)
    }
}
