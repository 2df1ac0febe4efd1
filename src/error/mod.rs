//! Errors. Each has a message for people, a [`Code`] for programs, and a [`Place`].

pub(crate) mod code;
mod finding;
mod place;
mod refusal;
mod relayed;

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;
use std::{fmt, io};

use wal_format::Digest;

pub use self::code::{Code, Conclusion};
pub use self::finding::Finding;
pub use self::place::Place;
pub use self::refusal::Refusal;
pub(crate) use self::relayed::Relayed;

/// The result of whatever can fail in Sealbook.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What went wrong, where, and what to do about it. Messages may be reworded, so a program goes by
/// the variant or the [`code`](Self::code).
///
/// ```
/// use sealbook::Options;
/// use sealbook::claims;
///
/// # let directory = tempfile::tempdir()?;
/// let ledger = Options::built_in().create(directory.path())?;
/// let error = claims::close(&ledger, "nightly").unwrap_err();
/// assert_eq!(error.code().name(), "experiment_not_committed");
/// assert_eq!(error.place().id.as_deref(), Some("nightly"));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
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
         confirmed them; run `sealbook recover` on the ledger, then try again"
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

    /// What kind of error it is. A refusal has the code of the rule that it breaks.
    pub fn code(&self) -> Code {
        match self {
            Self::Refused(refusal) => refusal.code(),
            Self::Invalid(_) => code::INVALID_INPUT,
            Self::Damaged(_) => code::DAMAGED,
            Self::Inconsistent(_) => code::INCONSISTENT,
            Self::NeedsUpgrade(_) => code::NEEDS_UPGRADE,
            Self::Unconfirmed { .. } => code::UNCONFIRMED,
            Self::HistoryChanged { .. } => code::HISTORY_CHANGED,
            Self::Unavailable { .. } => code::MATERIAL_UNAVAILABLE,
            Self::NotALedger { .. } => code::NOT_A_LEDGER,
            Self::Occupied { .. } => code::OCCUPIED,
            Self::Locked { .. } => code::LOCKED,
            Self::Io { cause, .. } if cause.kind() == io::ErrorKind::StorageFull => code::STORAGE_FULL,
            Self::Io { .. } => code::IO,
            Self::OutcomeUnknown(_) => code::OUTCOME_UNKNOWN,
            Self::Halted(_) => code::HALTED,
            Self::Panicked(_) => code::PANICKED,
        }
    }

    /// Where it happened, as far as that is known.
    pub fn place(&self) -> Place {
        match self {
            Self::Refused(refusal) => refusal.place().clone(),
            Self::Damaged(finding) | Self::Inconsistent(finding) | Self::NeedsUpgrade(finding) => {
                Place { offset: Some(finding.offset), ..Place::in_file(&finding.file) }
            }
            Self::HistoryChanged { seq } => Place::about(seq),
            Self::Unavailable { digest, .. } => Place::about(digest),
            Self::NotALedger { path, .. }
            | Self::Occupied { path, .. }
            | Self::Locked { path, .. }
            | Self::Io { path, .. } => Place::in_file(path.display()),
            Self::OutcomeUnknown(cause) | Self::Halted(cause) => cause.place(),
            Self::Invalid(_) | Self::Unconfirmed { .. } | Self::Panicked(_) => Place::default(),
        }
    }

    pub(crate) fn invalid(cause: impl fmt::Display) -> Self {
        Self::Invalid(cause.to_string())
    }

    pub(crate) fn refused(reason: impl Into<String>) -> Self {
        Self::Refused(Refusal::new(reason))
    }
}

impl From<Refusal> for Error {
    fn from(refusal: Refusal) -> Self {
        if refusal.is_malformed() { Self::Invalid(refusal.to_string()) } else { Self::Refused(refusal) }
    }
}
