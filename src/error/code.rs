//! Stable names for what can go wrong. The codes here may come from any part; each domain has a table of its own.

use std::fmt;

/// How a request ends. The command line's exit codes are these, in order, from 0.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Conclusion {
    /// It is done, or the answer is yes.
    Yes,
    /// The answer is no: refused, damaged or inconsistent.
    No,
    /// The request cannot be read as what it should be.
    BadInput,
    /// Evidence is missing, or only partly understood.
    Inconclusive,
    /// Something stood in the way, such as a lock or a full disk.
    CouldNotAct,
}

impl Conclusion {
    /// The numbers are a contract with scripts.
    #[cfg(feature = "server")]
    pub(crate) fn exit_code(self) -> u8 {
        match self {
            Self::Yes => 0,
            Self::No => 1,
            Self::BadInput => 2,
            Self::Inconclusive => 3,
            Self::CouldNotAct => 4,
        }
    }
}

/// The name of a kind of error. It never changes, and neither does its conclusion. Define your own
/// with [`codes!`](crate::domain::codes).
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Code {
    name: &'static str,
    conclusion: Conclusion,
    meaning: &'static str,
}

impl Code {
    /// A code named in lower snake case, with a sentence on when it is given.
    pub const fn new(name: &'static str, conclusion: Conclusion, meaning: &'static str) -> Self {
        Self { name, conclusion, meaning }
    }

    /// Its name, such as `locked`.
    pub fn name(self) -> &'static str {
        self.name
    }

    /// How a request that fails with it ends.
    pub fn conclusion(self) -> Conclusion {
        self.conclusion
    }

    /// When it is given.
    pub fn meaning(self) -> &'static str {
        self.meaning.trim()
    }
}

impl fmt::Display for Code {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name)
    }
}

impl serde::Serialize for Code {
    fn serialize<S: serde::Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        to.serialize_str(self.name)
    }
}

/// Defines a [`Code`] for each line, and `ALL` as the list of them. A line's doc comment is its
/// meaning. Its conclusion is [`No`](Conclusion::No), as for a refusal, unless `as` gives another.
#[doc(hidden)]
#[macro_export]
macro_rules! __codes {
    ($($(#[doc = $meaning:literal])+ $constant:ident = $name:literal $(as $conclusion:ident)?,)*) => {
        $(
            $(#[doc = $meaning])+
            #[allow(dead_code, reason = "some are given only with a feature")]
            pub const $constant: $crate::Code =
                $crate::Code::new($name, [$($crate::Conclusion::$conclusion,)? $crate::Conclusion::No][0], concat!($($meaning),+));
        )*

        /// Every code of this table.
        #[allow(dead_code, reason = "only a list of the codes needs it")]
        pub const ALL: &[$crate::Code] = &[$($constant),*];
    };
}

pub(crate) use __codes as codes;

codes! {
    /// A rule refused the request, and gave no code of its own.
    REFUSED = "refused",
    /// The id is in use already, with other content.
    ALREADY_EXISTS = "already_exists",
    /// The request refers to something that the ledger does not have.
    UNKNOWN_REFERENCE = "unknown_reference",
    /// The authority may not do this.
    NOT_AUTHORISED = "not_authorised",
    /// The server needs a token, and the request has none that it knows.
    UNAUTHENTICATED = "unauthenticated",
    /// The ledger already holds as many of these as it can.
    LIMIT_REACHED = "limit_reached",
    /// The record contradicts itself, or what replay computes for it.
    INVALID_RECORD = "invalid_record",
    /// Bytes that were once durable are wrong or missing.
    DAMAGED = "damaged",
    /// The bytes are intact, and what they say breaks the ledger's rules.
    INCONSISTENT = "inconsistent",
    /// The ledger no longer holds a transaction that a follower has seen.
    HISTORY_CHANGED = "history_changed",
    /// The directory for a new ledger is not empty.
    OCCUPIED = "occupied",
    /// The arguments of a command, or the fields of a request, are not what it takes.
    USAGE = "usage" as BadInput,
    /// A value is malformed, or past a limit.
    INVALID_INPUT = "invalid_input" as BadInput,
    /// A file cannot be opened, or cannot be read as what it should be.
    INVALID_FILE = "invalid_file" as BadInput,
    /// What the request asks about does not exist.
    NOT_FOUND = "not_found" as BadInput,
    /// The request is larger than the server takes.
    TOO_LARGE = "too_large" as BadInput,
    /// There is no ledger at the path.
    NOT_A_LEDGER = "not_a_ledger" as BadInput,
    /// The log ends with transactions that may not be durable. `recover` confirms them.
    UNCONFIRMED = "unconfirmed" as Inconclusive,
    /// Retained material is missing, changed or forgotten.
    MATERIAL_UNAVAILABLE = "material_unavailable" as Inconclusive,
    /// The ledger uses something that this program does not know.
    NEEDS_UPGRADE = "needs_upgrade" as CouldNotAct,
    /// Another writer kept the ledger for the whole waiting time.
    LOCKED = "locked" as CouldNotAct,
    /// The server has all the work that it can take, or is stopping. It stored nothing, so send the request again.
    OVERLOADED = "overloaded" as CouldNotAct,
    /// The request did not reach the server in time. It stored nothing.
    TOO_SLOW = "too_slow" as CouldNotAct,
    /// The disk is full.
    STORAGE_FULL = "storage_full" as CouldNotAct,
    /// The operating system or an object store refused or failed an operation.
    IO = "io" as CouldNotAct,
    /// A write or sync failed, so the transaction may or may not be in the ledger.
    OUTCOME_UNKNOWN = "outcome_unknown" as CouldNotAct,
    /// The handle met a failure earlier, and takes no more work.
    HALTED = "halted" as CouldNotAct,
    /// This system cannot set up the sandbox, so nothing was run.
    SANDBOX_UNAVAILABLE = "sandbox_unavailable" as CouldNotAct,
    /// A reducer, or a record's serde code, panicked.
    PANICKED = "panicked" as CouldNotAct,
}
