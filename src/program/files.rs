//! Reading a program's files from a directory.

use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use crate::domain::limit;
use crate::{Error, Refusal, Result};

/// For all of one program's files.
pub(super) const MOST_BYTES: u64 = 1 << 30;
pub(super) const MOST_FILES: usize = 10_000;
const OWNER_MAY_RUN: u32 = 0o100;

/// One of a program's files, in memory.
pub(crate) struct FileContents {
    /// Relative to the directory that the program runs in.
    pub path: String,
    pub bytes: Vec<u8>,
    pub executable: bool,
}

pub(super) fn read_files(directory: &Path, listed: &[String]) -> Result<Vec<FileContents>> {
    let mut files = Vec::new();
    let mut total = 0;
    for name in listed {
        let name = recorded_path(name);
        check_path(name).map_err(Error::invalid)?;
        let path = directory.join(name);
        let shown = path.display();
        let unreadable = |error| Error::invalid(format_args!("could not read {shown}: {error}"));
        let metadata = path.metadata().map_err(unreadable)?;
        total += metadata.len();
        if !metadata.is_file() || total > MOST_BYTES {
            return Err(Error::invalid(format_args!("{shown} is not a regular file, or takes the files past 1 GiB")));
        }
        files.push(FileContents {
            path: name.into(),
            bytes: std::fs::read(&path).map_err(unreadable)?,
            executable: metadata.permissions().mode() & OWNER_MAY_RUN != 0,
        });
    }
    Ok(files)
}

/// The name that a program's record has for a path that a user wrote.
pub(super) fn recorded_path(written: &str) -> &str {
    written.trim_start_matches("./")
}

pub(super) fn check_path(path: &str) -> Result<(), Refusal> {
    let stays_inside =
        path.len() <= 1024 && path.split('/').all(|part| !["", ".", ".."].contains(&part) && !part.contains('\0'));
    limit!(stays_inside, "the path {path:?} must be relative, with no `..`, so that it stays in the working directory");
    Ok(())
}
