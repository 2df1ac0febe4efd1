//! Learning how a program ended, even in a host that ignores `SIGCHLD`.
//!
//! The kernel discards the exit status of such a host's children. To stop ignoring the signal would leave
//! the host's other children as zombies, so there a shell starts the program, and writes its status down.

use std::ffi::OsString;
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::{Child, ExitStatus};
use std::{fs, io};

use rustix::fs::{Access, access};
use rustix::io::Errno;
use rustix::process::{Pid, Signal, WaitId, WaitIdOptions, waitid};
use tempfile::NamedTempFile;

/// Its arguments are the file for the status, and then the command. The shell reads none of them as code.
const RUN_AND_NOTE_STATUS: &str = r#"(shift; exec "$@"); echo "$?" > "$1""#;

/// Who tells how a program ended.
pub(super) enum StatusSource {
    Kernel,
    Shell { note: NamedTempFile },
}

impl StatusSource {
    pub fn for_this_host() -> io::Result<Self> {
        if !host_ignores_sigchld() {
            return Ok(Self::Kernel);
        }
        Ok(Self::Shell { note: tempfile::Builder::new().prefix("sealbook-status-").tempfile()? })
    }

    /// The words that run `executable` with whatever arguments are added.
    pub fn words(&self, executable: &Path) -> io::Result<Vec<OsString>> {
        let Some(note) = self.note() else { return Ok(vec![executable.into()]) };
        // The shell would make a program that cannot start look like one that failed.
        access(executable, Access::EXEC_OK)?;
        let shell = ["/bin/sh", "-c", RUN_AND_NOTE_STATUS, "sh"].map(OsString::from);
        Ok(shell.into_iter().chain([note.into(), executable.into()]).collect())
    }

    /// The file that the shell writes, if there is one.
    pub fn note(&self) -> Option<&Path> {
        match self {
            Self::Kernel => None,
            Self::Shell { note } => Some(note.path()),
        }
    }

    /// Ends `child`. `None` if its status was lost.
    pub fn finish(&self, mut child: Child) -> io::Result<Option<ExitStatus>> {
        if !has_exited(&child)? {
            // It may have left its group. If it has just gone, there is nothing to end.
            let _ = child.kill();
        }
        let waited = match child.wait() {
            Err(error) if Errno::from_io_error(&error) == Some(Errno::CHILD) => None,
            waited => Some(waited?),
        };
        match self {
            Self::Kernel => Ok(waited),
            Self::Shell { note } => Ok(read_note(note.path())),
        }
    }
}

/// Looks at `child` without reaping it.
pub(super) fn has_exited(child: &Child) -> io::Result<bool> {
    let look = WaitIdOptions::EXITED | WaitIdOptions::NOHANG | WaitIdOptions::NOWAIT;
    match waitid(WaitId::Pid(Pid::from_child(child)), look) {
        // The kernel or the host has reaped it already.
        Err(Errno::CHILD) => Ok(true),
        looked => Ok(looked?.is_some()),
    }
}

fn read_note(note: &Path) -> Option<ExitStatus> {
    let code: u8 = fs::read_to_string(note).ok()?.strip_suffix('\n')?.parse().ok()?;
    // `wait` keeps the code in the second byte.
    Some(ExitStatus::from_raw(i32::from(code) << 8))
}

/// Linux lists the ignored signals as a mask in hex, whose lowest bit is signal 1.
fn host_ignores_sigchld() -> bool {
    let status = fs::read("/proc/self/status").unwrap_or_default();
    let status = String::from_utf8_lossy(&status);
    let mask = status.lines().find_map(|line| line.strip_prefix("SigIgn:"));
    let ignored = mask.and_then(|mask| u128::from_str_radix(mask.trim(), 16).ok()).unwrap_or(0);
    ignored & (1 << (Signal::CHILD.as_raw() - 1)) != 0
}
