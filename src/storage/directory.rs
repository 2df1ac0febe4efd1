use std::any::Any;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use super::{Access, Lock, OpenFile, Storage, SyncHook, failed};
use crate::{Error, Result};

/// A directory on some storage. Names are relative to it, and errors carry the whole path.
#[derive(Clone)]
pub(crate) struct Directory {
    storage: Arc<dyn Storage>,
    /// As the caller wrote it, for messages.
    root: Arc<Path>,
    /// What the storage is given: the same place, whatever the working directory becomes.
    anchored_root: Arc<Path>,
    owner: Owner,
    before_sync: Option<SyncHook>,
}

/// Whose the files and folders are that get created in a directory.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Owner {
    CurrentUser,
    OwnerOfLedger,
}

impl Directory {
    /// The name of the directory itself.
    pub const ROOT: &str = "";

    pub fn new(storage: Arc<dyn Storage>, root: &Path) -> Self {
        let anchored_root = storage.anchor(root).into();
        Self { storage, root: root.into(), anchored_root, owner: Owner::CurrentUser, before_sync: None }
    }

    /// A ledger's directory. What is created in it is for the directory's owner, whoever creates it.
    pub fn of_ledger(storage: Arc<dyn Storage>, root: &Path, before_sync: Option<SyncHook>) -> Self {
        Self { owner: Owner::OwnerOfLedger, before_sync, ..Self::new(storage, root) }
    }

    /// The path to show for `name`.
    pub fn path(&self, name: &str) -> PathBuf {
        join(&self.root, name)
    }

    /// The path to reach `name` by.
    pub fn anchored_path(&self, name: &str) -> PathBuf {
        join(&self.anchored_root, name)
    }

    pub fn is_concurrent(&self) -> bool {
        self.storage.is_concurrent()
    }

    pub fn remote_pause(&self) -> Option<Duration> {
        self.storage.remote_pause()
    }

    /// The storage, if it is of this type.
    pub fn storage_as<S: Storage>(&self) -> Option<&S> {
        (&*self.storage as &dyn Any).downcast_ref()
    }

    pub fn open(&self, name: &str, access: Access) -> Result<OpenFile> {
        let path = self.path(name);
        let opened = match (access, self.owner) {
            (Access::Create, Owner::OwnerOfLedger) => self.storage.create_file_in(&self.anchored_root, name),
            _ => self.storage.open(&self.anchored_path(name), access),
        };
        match opened {
            Ok(file) => Ok(OpenFile::new(file, path, self.before_sync.clone())),
            Err(error) => Err(failed("open", &path, error)),
        }
    }

    pub fn open_if_present(&self, name: &str) -> Result<Option<OpenFile>> {
        if_present(self.open(name, Access::Read))
    }

    /// The first `limit` bytes of a file, if there is one.
    pub fn read(&self, name: &str, limit: usize) -> Result<Option<Vec<u8>>> {
        self.open_if_present(name)?.map(|file| file.read(0, limit)).transpose()
    }

    /// The sorted names in a directory, if there is one.
    pub fn list(&self, name: &str) -> Result<Option<Vec<String>>> {
        let mut names = if_present(self.attempt("list", name, |path| self.storage.list(path)))?;
        if let Some(names) = &mut names {
            names.sort_unstable();
        }
        Ok(names)
    }

    /// Makes sure that a directory exists, durably, with any parents that it lacks.
    pub fn ensure_dir(&self, name: &str) -> Result<()> {
        let path = self.anchored_path(name);
        let parent = match path.parent() {
            None => return Ok(()),
            Some(parent) if parent.as_os_str().is_empty() => Self::new(self.storage.clone(), Path::new(".")),
            Some(parent) => Self::new(self.storage.clone(), parent),
        };
        let create = || {
            if self.owner == Owner::OwnerOfLedger && name != Self::ROOT {
                self.storage.create_dir_in(&self.anchored_root, name)
            } else {
                self.storage.create_dir(&path)
            }
        };
        let mut created = create();
        // Another thread or process may be making the parent at this very moment.
        if created.as_ref().is_err_and(|error| error.kind() == ErrorKind::NotFound) {
            parent.ensure_dir(Self::ROOT)?;
            created = create();
        }
        match created {
            Err(error) if error.kind() != ErrorKind::AlreadyExists => Err(Error::io("create", self.path(name), error)),
            _ => parent.sync_dir(Self::ROOT),
        }
    }

    pub fn sync_dir(&self, name: &str) -> Result<()> {
        self.attempt("sync", name, |path| self.storage.sync_dir(path))
    }

    pub fn rename(&self, from: &str, to: &str) -> Result<()> {
        self.attempt("rename", from, |path| self.storage.rename(path, &self.anchored_path(to)))
    }

    /// Removes a file or directory, if there is one.
    pub fn remove(&self, name: &str) -> Result<()> {
        if_present(self.attempt("remove", name, |path| self.storage.remove(path))).map(drop)
    }

    pub fn try_lock(&self, name: &str) -> Result<Option<Lock>> {
        self.attempt("lock", name, |path| self.storage.try_lock(path))
    }

    pub fn random<const N: usize>(&self) -> Result<[u8; N]> {
        let mut bytes = [0; N];
        self.attempt("get random bytes for", Self::ROOT, |_| self.storage.fill_random(&mut bytes))?;
        Ok(bytes)
    }

    fn attempt<T>(
        &self,
        action: &'static str,
        name: &str,
        operation: impl FnOnce(&Path) -> io::Result<T>,
    ) -> Result<T> {
        operation(&self.anchored_path(name)).map_err(|error| failed(action, &self.path(name), error))
    }
}

fn join(root: &Path, name: &str) -> PathBuf {
    let mut path = PathBuf::with_capacity(root.as_os_str().len() + 1 + name.len());
    path.push(root);
    if name != Directory::ROOT {
        path.push(name);
    }
    path
}

fn if_present<T>(result: Result<T>) -> Result<Option<T>> {
    match result {
        Err(error) if matches!(error.io_kind(), Some(ErrorKind::NotFound | ErrorKind::NotADirectory)) => Ok(None),
        other => other.map(Some),
    }
}
