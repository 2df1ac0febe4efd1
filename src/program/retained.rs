//! A program as a ledger records it, and with the bytes of its files.

use std::collections::{BTreeMap, BTreeSet};
use std::io::Read;
use std::path::Path;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::files::{FileContents, MOST_BYTES, MOST_FILES, check_path, read_files};
use crate::domain::{limit, plain_digest};
use crate::material::{self, Material, Privacy};
use crate::{Digest, Error, Ledger, Reader, Refusal, Result, State};

/// What its files are stored as.
const ROLE: &str = "program";
const DEFAULT_TIMEOUT_MS: u64 = 60_000;
const DEFAULT_OUTPUT_BYTES: u64 = 16 << 20;

/// A command, and the exact files that it runs among.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "ops", derive(schemars::JsonSchema))]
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
#[cfg_attr(feature = "ops", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct File {
    /// The public material that holds it.
    pub digest: Digest,
    /// Whether it may be run.
    pub executable: bool,
}

/// A program with the bytes of its files, ready to run. The [module's example](super) runs one.
#[derive(Debug, Clone)]
pub struct Loaded {
    /// The program. Its files are those that were loaded.
    pub program: Program,
    pub(crate) contents: BTreeMap<Digest, Arc<[u8]>>,
    pub(crate) is_sandboxed: bool,
}

impl Program {
    /// The first word of its command.
    pub(crate) fn name(&self) -> &str {
        self.command.first().map_or("", String::as_str)
    }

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
        let mut contents = BTreeMap::new();
        let mut total = 0u64;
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
        Ok(Loaded { program: self.clone(), contents, is_sandboxed: false })
    }
}

impl Loaded {
    /// Reads `files` from `directory`.
    ///
    /// # Errors
    ///
    /// [`Error::Invalid`] if one cannot be read, lies outside it, or takes the total past 1 GiB.
    pub fn from_directory(command: Vec<String>, directory: &Path, files: &[String]) -> Result<Self> {
        Self::from_contents(command, read_files(directory, files)?)
    }

    pub(crate) fn from_contents(command: Vec<String>, files: Vec<FileContents>) -> Result<Self> {
        let mut program = Program {
            command,
            files: BTreeMap::new(),
            env: BTreeMap::new(),
            pass_env: BTreeSet::new(),
            timeout_ms: DEFAULT_TIMEOUT_MS,
            output_bytes: DEFAULT_OUTPUT_BYTES,
        };
        let mut contents = BTreeMap::new();
        for FileContents { path, bytes, executable } in files {
            let digest = plain_digest(&bytes);
            program.files.insert(path, File { digest, executable });
            contents.insert(digest, bytes.into());
        }
        program.check().map_err(Error::invalid)?;
        Ok(Self { program, contents, is_sandboxed: false })
    }

    /// Stores its files as public material, which also mends any that are missing.
    ///
    /// # Errors
    ///
    /// Those of [`material::put`].
    pub fn retain(&self, ledger: &Ledger) -> Result<()> {
        for (&digest, bytes) in &self.contents {
            let known = ledger.query_state(|state| state.material(digest))?;
            let is_there =
                |known: Material| known.roles.iter().any(|role| role == ROLE) && known.open(ledger.reader()).is_ok();
            if !known.is_some_and(is_there) {
                material::put(ledger, ROLE, Privacy::Public, &**bytes)?;
            }
        }
        Ok(())
    }
}
