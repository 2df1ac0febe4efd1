//! A ledger at a URL, as the engine sees it: files that can be read, and someone who takes orders.

use std::io::{self, ErrorKind};
use std::net::SocketAddr;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use super::order::{Order, Outcomes};
use crate::error::Relayed;
use crate::ledger::{Authority, Options, Reader};
use crate::storage::{self, Access, Directory, File, Lock, Process, Storage};
use crate::wal::SEGMENTS;
use crate::{Error, Result};

/// A server, or a bucket.
pub(crate) trait Remote: Send + Sync {
    /// The files hold only what is durable. Opening `head` takes in all that was acknowledged before the call.
    fn open(&self, name: &str) -> Result<Option<Box<dyn File>>>;

    fn list(&self, folder: &str) -> Result<Option<Vec<String>>>;

    /// How long to leave between two looks for something new.
    fn pause(&self) -> Duration;

    fn create(&self, options: &Options) -> Result<()>;

    /// The one authority that this program may write under, if there is such a limit.
    fn sole_authority(&self) -> Result<Option<String>>;

    fn carry_out(&self, options: &Options, authority: &Authority, order: Order) -> Outcomes;

    /// Has a server run an operation that is safe to send twice. `None` if there is no server.
    fn call(&self, _options: &Options, _operation: &str, _request: &str) -> Option<Result<String, Relayed>> {
        None
    }
}

/// A [`Remote`] in the place of a file system, so that all that only reads a ledger works unchanged.
pub(crate) struct Link {
    remote: Arc<dyn Remote>,
    made_by: Process,
}

impl Link {
    #[cfg(any(feature = "client", feature = "mirror"))]
    pub fn to(remote: impl Remote + 'static) -> Self {
        Self { remote: Arc::new(remote), made_by: Process::current() }
    }

    /// A forked child has its parent's sockets, and none of its threads.
    pub fn remote(&self) -> Result<&Arc<dyn Remote>> {
        if self.made_by.is_current() { Ok(&self.remote) } else { Err(Error::Halted(Process::inherited())) }
    }

    fn find<T>(&self, path: &Path, look: impl FnOnce(&dyn Remote, &str) -> Result<Option<T>>) -> io::Result<T> {
        let found = self.remote().and_then(|remote| look(&**remote, &path.to_string_lossy()));
        found.map_err(io::Error::other)?.ok_or(ErrorKind::NotFound.into())
    }
}

/// The server or the bucket that a ledger's files come from, if they are not on this machine.
pub(super) fn remote_of(dir: &Directory) -> Result<Option<Arc<dyn Remote>>> {
    dir.storage_as::<Link>().map(|link| link.remote().cloned()).transpose()
}

/// A new ledger in a directory named after a server would take a run's results, and nobody would find them.
pub(super) fn check_no_mangled_url(dir: &Directory) -> Result<()> {
    let path = dir.path(Directory::ROOT);
    // Python's `Path` makes one slash of two.
    let has_scheme = path.iter().any(|step| ["http:", "https:", "s3:", "file:"].iter().any(|scheme| step == *scheme));
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let is_address = name.replace("localhost:", "127.0.0.1:").parse::<SocketAddr>().is_ok();
    if (has_scheme || is_address) && dir.list(Directory::ROOT)?.is_none() {
        let how = "write a URL in full, as text, such as http://host:7325; for a directory of this name, make it first";
        return Err(Error::invalid(format_args!("{} looks like a part of a URL; {how}", path.display())));
    }
    Ok(())
}

impl Reader {
    #[cfg(feature = "ops")]
    pub(crate) fn is_remote(&self) -> bool {
        self.files.dir.storage_as::<Link>().is_some()
    }

    /// Has the ledger's server, if it has one, run an operation for which this program may lack private material.
    pub(crate) fn ask_server(&self, operation: &str, request: &str) -> Option<Result<String, Relayed>> {
        match remote_of(&self.files.dir) {
            Ok(remote) => remote?.call(&self.options, operation, request),
            Err(error) => Some(Err(error.into())),
        }
    }
}

fn needs_directory<T>() -> io::Result<T> {
    Err(io::Error::other(Error::invalid("this changes a ledger's files, so it needs a directory and not a URL")))
}

impl Storage for Link {
    fn open(&self, path: &Path, access: Access) -> io::Result<Box<dyn File>> {
        if access == Access::Read { self.find(path, |remote, name| remote.open(name)) } else { needs_directory() }
    }

    fn list(&self, dir: &Path) -> io::Result<Vec<String>> {
        self.find(dir, |remote, folder| remote.list(folder))
    }

    /// Names are relative to the URL.
    fn anchor(&self, _: &Path) -> PathBuf {
        PathBuf::new()
    }

    fn create_dir(&self, _: &Path) -> io::Result<()> {
        needs_directory()
    }

    fn sync_dir(&self, _: &Path) -> io::Result<()> {
        needs_directory()
    }

    fn rename(&self, _: &Path, _: &Path) -> io::Result<()> {
        needs_directory()
    }

    fn remove(&self, _: &Path) -> io::Result<()> {
        needs_directory()
    }

    /// No lock spans machines. The one for long work only saves work, since the rules hold without it.
    fn try_lock(&self, path: &Path) -> io::Result<Option<Lock>> {
        if path == SEGMENTS { Ok(Some(Box::new(()))) } else { needs_directory() }
    }

    fn fill_random(&self, bytes: &mut [u8]) -> io::Result<()> {
        storage::of_this_platform().ok_or(ErrorKind::Unsupported)?.fill_random(bytes)
    }

    fn is_concurrent(&self) -> bool {
        true
    }

    fn remote_pause(&self) -> Option<Duration> {
        Some(self.remote.pause())
    }
}
