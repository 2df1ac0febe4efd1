use std::path::PathBuf;

use super::Ledger;
use crate::Result;
use crate::ledger::Options;
use crate::storage::Directory;
use crate::wal::Files;

/// A way to a ledger, for long work that writes only now and then. A [`Ledger`] is one, and keeps
/// its lock throughout. An [`OnDemand`] lets other writers in between the writes.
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

/// Opens a ledger for each job, and closes it after.
#[derive(Clone)]
pub struct OnDemand {
    options: Options,
    /// Settled at once, since the working directory may change before the first job.
    dir: Result<Directory>,
}

impl Options {
    /// A way to the ledger at `path` that holds its lock only while it writes.
    pub fn on_demand(&self, path: impl Into<PathBuf>) -> OnDemand {
        OnDemand { options: self.clone(), dir: self.directory(&path.into()) }
    }
}

impl Access for OnDemand {
    fn with<T>(&self, job: impl FnOnce(&Ledger) -> Result<T>) -> Result<T> {
        let ledger = Ledger::open(&self.options, Files::identify(self.dir.clone()?)?)?;
        let done = job(&ledger)?;
        ledger.close().map(|()| done)
    }
}
