use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;
use std::{fmt, io};

use serde::Serialize;
use wal_format::Digest;

/// The result of whatever can fail in Sealbook.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What went wrong, where, and what to do about it.
#[derive(Debug, Clone, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The request breaks a rule of the ledger. Nothing was stored.
    #[error("refused: {0}")]
    Refused(Refusal),

    /// The input cannot be read as what it should be, or is past a limit. Nothing was stored.
    #[error("{0}")]
    Invalid(String),

    /// Bytes that were once durable are wrong or missing. Nothing was changed.
    #[error("damaged: {0}")]
    Damaged(Finding),

    /// The bytes are intact, and what they say breaks the ledger's rules.
    #[error("the ledger is inconsistent: {0}")]
    Inconsistent(Finding),

    /// The ledger uses something that this program does not know. Nothing was changed.
    #[error("a newer program is needed: {0}")]
    NeedsUpgrade(Finding),

    /// The log ends with transactions that a reader cannot know to be durable.
    #[error(
        "the last {count} transaction(s) are unconfirmed, because a writer stopped before it \
         vouched for them; run `sealbook recover` on the ledger, then try again"
    )]
    #[non_exhaustive]
    Unconfirmed {
        /// How many transactions.
        count: u64,
    },

    /// The ledger no longer holds a transaction that a follower has seen.
    #[error(
        "the history has changed: transaction {seq} is gone or is another one now, as after a repair or a \
         restore; follow again from a point that both histories share"
    )]
    #[non_exhaustive]
    HistoryChanged {
        /// The last transaction that the follower saw.
        seq: u64,
    },

    /// Retained material cannot be given. The log is none the worse for that.
    #[error("the material {digest} is unavailable: {cause}")]
    #[non_exhaustive]
    Unavailable {
        /// The material.
        digest: Digest,
        /// Why.
        cause: &'static str,
    },

    /// There is no ledger at the path.
    #[error("{} is not a ledger: {cause}", path.display())]
    #[non_exhaustive]
    NotALedger {
        /// The path.
        path: PathBuf,
        /// What was found instead.
        cause: &'static str,
    },

    /// A new ledger needs a new or empty directory.
    #[error("{} {cause}; choose a new or empty directory", path.display())]
    #[non_exhaustive]
    Occupied {
        /// The path.
        path: PathBuf,
        /// What is there.
        cause: &'static str,
    },

    /// Another writer kept the ledger for the whole waiting time.
    #[error("another writer holds {} (waited {waited:.1?}); stop it, or wait longer", path.display())]
    #[non_exhaustive]
    Locked {
        /// The ledger's directory.
        path: PathBuf,
        /// The waiting time.
        waited: Duration,
    },

    /// The operating system refused or failed an operation.
    #[error("could not {action} {}: {cause}", path.display())]
    #[non_exhaustive]
    Io {
        /// What was tried, such as `read` or `sync`.
        action: &'static str,
        /// The file or directory.
        path: PathBuf,
        /// The operating system's error.
        cause: Arc<io::Error>,
    },

    /// A write or sync failed, so the transaction may or may not be in the ledger. Open the ledger
    /// again and look, or send the transaction again under the same retry key.
    #[error("the outcome of the commit is unknown: {0}; open the ledger again to learn it")]
    OutcomeUnknown(Box<Error>),

    /// The handle met a failure earlier, or was inherited through a fork, and takes no more work.
    /// This request stored nothing.
    #[error("this handle stopped after a failure ({0}); open the ledger again")]
    Halted(Box<Error>),

    /// A reducer, or a record's serde code, panicked.
    #[error("a reducer, or a record's serde code, panicked: {0}")]
    Panicked(String),
}

impl Error {
    /// An [`Error::Io`]: `action` on `path` failed.
    pub fn io(action: &'static str, path: impl Into<PathBuf>, cause: io::Error) -> Self {
        Self::Io { action, path: path.into(), cause: Arc::new(cause) }
    }

    /// The kind of the I/O error behind this one, such as [`io::ErrorKind::StorageFull`].
    pub fn io_kind(&self) -> Option<io::ErrorKind> {
        match self {
            Self::Io { cause, .. } => Some(cause.kind()),
            Self::OutcomeUnknown(cause) | Self::Halted(cause) => cause.io_kind(),
            _ => None,
        }
    }

    pub(crate) fn invalid(cause: impl fmt::Display) -> Self {
        Self::Invalid(cause.to_string())
    }

    pub(crate) fn refused(reason: impl Into<String>) -> Self {
        Self::Refused(Refusal::new(reason))
    }
}

/// The reason that a rule gives for turning a transaction down.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{reason}")]
pub struct Refusal {
    reason: String,
    is_malformed: bool,
}

impl Refusal {
    /// A refusal for `reason`, which should name the rule and the values that break it.
    pub fn new(reason: impl Into<String>) -> Self {
        Self { reason: reason.into(), is_malformed: false }
    }

    /// For a value that no state would admit, such as a name past its limit. It becomes
    /// [`Error::Invalid`], where any other refusal becomes [`Error::Refused`].
    pub fn malformed(reason: impl Into<String>) -> Self {
        Self { reason: reason.into(), is_malformed: true }
    }
}

impl From<Refusal> for Error {
    fn from(refusal: Refusal) -> Self {
        if refusal.is_malformed { Self::Invalid(refusal.reason) } else { Self::Refused(refusal) }
    }
}

impl From<&str> for Refusal {
    fn from(reason: &str) -> Self {
        Self::new(reason)
    }
}

impl From<String> for Refusal {
    fn from(reason: String) -> Self {
        Self::new(reason)
    }
}

/// Something noticed at a place in a ledger's files.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Finding {
    /// The file, relative to the ledger's directory.
    pub file: String,
    /// Bytes from the start of the file.
    pub offset: u64,
    /// What was noticed.
    pub message: String,
}

impl Finding {
    pub(crate) fn new(file: impl Into<String>, offset: u64, message: impl fmt::Display) -> Self {
        Self { file: file.into(), offset, message: message.to_string() }
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} at offset {}: {}", self.file, self.offset, self.message)
    }
}
