//! Files outside a ledger that appear whole or not at all, and leave no litter if the writer is killed.

mod named;
mod unnamed;

use std::fs::{File, Permissions};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

/// A file that is being written, and appears at its path only once it is whole and durable.
///
/// Dropping it leaves nothing. Where the file system has files with no name, a kill during the writing
/// leaves nothing either. Any hidden draft that a kill does leave is removed by the next `PendingFile`
/// in that directory.
#[derive(Debug)]
pub struct PendingFile {
    path: PathBuf,
    /// Where the draft goes, if it needs a name.
    drafts: PathBuf,
    draft: Draft,
}

#[derive(Debug)]
enum Draft {
    Unnamed(File),
    Named(NamedTempFile),
}

impl PendingFile {
    /// Starts a file for `path`. The umask applies to `permissions`.
    ///
    /// # Errors
    /// If no file can be made in the directory of `path`.
    pub fn new(path: &Path, permissions: Permissions) -> io::Result<Self> {
        Self::with_drafts_in(directory_of(path), path, permissions)
    }

    /// For a tree of large directories, where only `drafts` should be searched for what a kill left.
    pub(crate) fn with_drafts_in(drafts: &Path, path: &Path, permissions: Permissions) -> io::Result<Self> {
        named::remove_abandoned(drafts);
        let draft = match unnamed::create(directory_of(path), &permissions) {
            Some(file) => Draft::Unnamed(file),
            None => Draft::Named(named::create(drafts, &permissions)?),
        };
        Ok(Self { path: path.into(), drafts: drafts.into(), draft })
    }

    /// Puts the file at its path, in place of any that is there.
    ///
    /// # Errors
    /// If it cannot be synced or named.
    pub fn publish(self) -> io::Result<()> {
        self.file().sync_all()?;
        match self.draft {
            Draft::Named(draft) => drop(draft.persist(&self.path)?),
            Draft::Unnamed(file) => match unnamed::link(&file, &self.path) {
                // Only a rename replaces a file, and it needs a name to start from.
                Err(error) if error.kind() == ErrorKind::AlreadyExists => {
                    named::adopt(&self.drafts, &file)?.persist(&self.path)?;
                }
                linked => linked?,
            },
        }
        File::open(directory_of(&self.path))?.sync_all()
    }

    /// Puts the file at its path, unless something is there.
    ///
    /// # Errors
    /// [`ErrorKind::AlreadyExists`] if something is, and otherwise as for [`publish`](Self::publish).
    pub fn publish_new(self) -> io::Result<()> {
        self.file().sync_all()?;
        match self.draft {
            Draft::Named(draft) => drop(draft.persist_noclobber(&self.path)?),
            Draft::Unnamed(file) => unnamed::link(&file, &self.path)?,
        }
        File::open(directory_of(&self.path))?.sync_all()
    }

    fn file(&self) -> &File {
        match &self.draft {
            Draft::Unnamed(file) => file,
            Draft::Named(draft) => draft.as_file(),
        }
    }
}

impl Write for PendingFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.file().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file().flush()
    }
}

fn directory_of(path: &Path) -> &Path {
    path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

#[cfg(test)]
mod tests {
    use std::fs;
    use std::os::unix::fs::PermissionsExt;

    use super::*;

    /// As on a file system that has no unnamed files.
    fn with_named_draft(path: &Path, text: &str) -> PendingFile {
        let drafts = directory_of(path);
        let draft = Draft::Named(named::create(drafts, &Permissions::from_mode(0o600)).unwrap());
        let mut pending = PendingFile { path: path.into(), drafts: drafts.into(), draft };
        pending.write_all(text.as_bytes()).unwrap();
        pending
    }

    #[test]
    fn a_named_draft_outlasts_a_clearing_and_is_gone_once_it_is_published_or_refused() {
        let directory = tempfile::tempdir().unwrap();
        let path = directory.path().join("file");
        let [first, second, third] = ["first", "second", "third"].map(|text| with_named_draft(&path, text));
        named::remove_abandoned(directory.path());

        first.publish_new().unwrap();
        assert_eq!(second.publish_new().unwrap_err().kind(), ErrorKind::AlreadyExists);
        assert_eq!(fs::read_to_string(&path).unwrap(), "first");
        third.publish().unwrap();
        assert_eq!(fs::read_to_string(&path).unwrap(), "third");
        assert_eq!(path.metadata().unwrap().permissions().mode() & 0o777, 0o600);
        assert_eq!(fs::read_dir(directory.path()).unwrap().count(), 1);
    }
}
