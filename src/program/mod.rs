//! Users' programs, retained in a ledger and run from there. Each reads one JSON object and prints one.
//!
//! **This is not a sandbox.** A program can do all that its user can. It gets a new directory that no
//! other user can enter, and a declared environment. No shell reads its command, and its process group ends
//! with it or at its limits.
//!
//! A host that ignores `SIGCHLD` cannot learn how its children end, so there `/bin/sh` starts the program and
//! reports its status. The shell sets variables of its own, such as `PWD`, may drop those with unusual names,
//! and reports a signal as 128 plus its number. A run whose status is lost all the same is a [`Failure`].

mod exit_status;
mod run;

use std::collections::{BTreeMap, BTreeSet};
use std::io::Read;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::sync::Arc;

pub use run::Failure;
use serde::{Deserialize, Serialize};

use crate::domain::{limit, plain_digest};
use crate::material::{self, Privacy};
use crate::{Digest, Error, Ledger, Reader, Refusal, Result, State};

const MOST_FILES: usize = 10_000;
const MOST_BYTES: u64 = 1 << 30;

/// A command, and the exact files that it runs among.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Program {
    /// The program and its arguments. A bare name is looked up in `PATH`, and is not retained.
    pub command: Vec<String>,
    /// By relative path.
    pub files: BTreeMap<String, File>,
    /// Its environment, besides `PATH`, which is inherited, and `HOME`, which is its directory.
    pub env: BTreeMap<String, String>,
    /// Variables that it inherits, such as keys. Their values are never recorded.
    pub pass_env: BTreeSet<String>,
    /// How long one run may take. The default is a minute.
    pub timeout_ms: u64,
    /// How much one run may print. The default is 16 MiB, and the most is 256 MiB.
    pub output_bytes: u64,
}

/// One file of a [`Program`].
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct File {
    /// The public material that holds it.
    pub digest: Digest,
    /// Whether it may be run.
    pub executable: bool,
}

/// A program with the bytes of its files, ready to run.
#[derive(Debug, Clone)]
pub struct Loaded {
    /// The program. Its files are those that were loaded.
    pub program: Program,
    contents: BTreeMap<Digest, Arc<[u8]>>,
}

impl Program {
    pub(crate) fn check(&self) -> Result<(), Refusal> {
        limit!(
            self.command.first().is_some_and(|name| !name.is_empty()),
            "`command` names a program, and then its arguments"
        );
        limit!(self.files.len() <= MOST_FILES, "a program has at most {MOST_FILES} files");
        limit!(self.timeout_ms > 0, "the time-out must be above zero");
        limit!((1..=256 << 20).contains(&self.output_bytes), "the limit on output is 1 byte to 256 MiB");
        for name in self.env.keys().chain(&self.pass_env) {
            limit!(!name.is_empty() && !name.contains(['=', '\0']), "{name:?} is no name for an environment variable");
        }
        self.files.keys().try_for_each(|path| check_path(path))
    }

    /// Reads its files from a ledger, and checks them.
    ///
    /// # Errors
    ///
    /// [`Error::Unavailable`] if one is missing, changed or forgotten.
    pub fn load(&self, reader: &Reader, state: &State) -> Result<Loaded> {
        let (mut contents, mut total) = (BTreeMap::new(), 0u64);
        for &File { digest, .. } in self.files.values() {
            let known =
                state.material(digest).ok_or(Error::Unavailable { digest, cause: "the ledger has no record of it" })?;
            total = total.saturating_add(known.bytes);
            if total > MOST_BYTES {
                return Err(Error::Unavailable { digest, cause: "the program's files are over the limit of 1 GiB" });
            }
            let mut bytes = Vec::new();
            known
                .open(reader)?
                .read_to_end(&mut bytes)
                .map_err(|error| Error::io("read", digest.to_string(), error))?;
            contents.insert(digest, bytes.into());
        }
        Ok(Loaded { program: self.clone(), contents })
    }
}

impl Loaded {
    /// Reads `files` from `directory`.
    ///
    /// # Errors
    ///
    /// [`Error::Invalid`] if one cannot be read, lies outside it, or takes the total past 1 GiB.
    pub fn from_directory(command: Vec<String>, directory: &Path, files: &[String]) -> Result<Self> {
        let (env, pass_env, contents) = Default::default();
        let program =
            Program { command, files: BTreeMap::new(), env, pass_env, timeout_ms: 60_000, output_bytes: 16 << 20 };
        let (mut loaded, mut total) = (Self { program, contents }, 0);
        for name in files {
            let name = name.trim_start_matches("./");
            check_path(name).map_err(Error::invalid)?;
            let path = directory.join(name);
            let unreadable = |error| Error::invalid(format_args!("could not read {}: {error}", path.display()));
            let metadata = path.metadata().map_err(unreadable)?;
            total += metadata.len();
            if !metadata.is_file() || total > MOST_BYTES {
                return Err(Error::invalid(format_args!(
                    "{} is not a regular file, or takes the files past 1 GiB",
                    path.display()
                )));
            }
            let bytes = std::fs::read(&path).map_err(unreadable)?;
            let file = File { digest: plain_digest(&bytes), executable: metadata.permissions().mode() & 0o100 != 0 };
            loaded.program.files.insert(name.into(), file);
            loaded.contents.insert(file.digest, bytes.into());
        }
        loaded.program.check().map_err(Error::invalid).map(|()| loaded)
    }

    /// Stores its files as public material, which also mends any that are missing.
    ///
    /// # Errors
    ///
    /// Those of [`material::put`].
    pub fn retain(&self, ledger: &Ledger) -> Result<()> {
        self.contents
            .values()
            .try_for_each(|bytes| material::put(ledger, "program", Privacy::Public, &**bytes).map(drop))
    }
}

fn check_path(path: &str) -> Result<(), Refusal> {
    let stays_inside =
        path.len() <= 1024 && path.split('/').all(|part| !["", ".", ".."].contains(&part) && !part.contains('\0'));
    limit!(stays_inside, "the path {path:?} must be relative, with no `..`, so that it stays in the working directory");
    Ok(())
}
