//! The records that the ledger writes about itself.

use serde::{Deserialize, Serialize};
use wal_format::{Digest, LedgerId};

use crate::ledger::schema::declaration::Declaration;
use crate::ledger::{CapabilityId, VerifierKey};
use crate::wal::Quarantined;

/// Codes below this are the registry's.
pub(crate) const FIRST_DOMAIN_KIND: u32 = 32;

/// Transaction kinds of the registry that admission singles out.
pub(in crate::ledger) const CREATE: u32 = 1;
pub(in crate::ledger) const OPEN_WRITER: u32 = 2;
pub(in crate::ledger) const UPGRADE: u32 = 3;

/// Defines each record, and the enum that the registry takes them as.
macro_rules! records {
    ($(
        $(#[$doc:meta])* $kind:literal $name:literal $type:ident
        { $($(#[$about:meta])* $field:ident: $of:ty),* $(,)? }
    )*) => {
        $(
            $(#[$doc])*
            #[derive(Debug, Clone, Serialize, Deserialize)]
            pub(in crate::ledger) struct $type { $($(#[$about])* pub $field: $of),* }
        )*

        crate::macros::records! { pub(in crate::ledger) enum RegistryRecord { $($kind $name $type)* } }
    };
}

records! {
    /// Transaction 0.
    1 "ledger_created" LedgerCreated {
        ledger: LedgerId,
        origin: String,
        segment_size: u64,
        root_key: Option<VerifierKey>,
        capabilities: Vec<Declaration>,
    }
    /// A writer is about to write for the first time since it took the lock.
    2 "writer_opened" WriterOpened { epoch: u64 }
    /// Recovery moved a torn tail to quarantine.
    3 "tail_cut" TailCut { cut: Cut }
    /// From here on, sequence numbers may be in use in another copy of the ledger too.
    4 "history_started" HistoryStarted {
        origin: String,
        previous_origin: String,
        /// `repair`, `backup` or `restore`.
        cause: String,
        /// How many transactions are known to be lost.
        lost: u64,
        cuts: Vec<Cut>,
    }
    /// A new format epoch.
    5 "upgraded" Upgraded { capability: Declaration }
    6 "reader_registered" ReaderRegistered { name: String, capabilities: Vec<CapabilityId> }
    7 "reader_retired" ReaderRetired { name: String }
    8 "material_stored" MaterialStored { digest: Digest, bytes: u64, role: String, private: bool }
    9 "material_forgotten" MaterialForgotten { digest: Digest, reason: String }
    10 "authority_granted" AuthorityGranted { name: String, key: VerifierKey }
    11 "authority_rotated" AuthorityRotated { name: String, key: VerifierKey }
    12 "authority_revoked" AuthorityRevoked { name: String }
}

/// Bytes that were moved from a segment to a file in `quarantine/`.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(in crate::ledger) struct Cut {
    pub file: String,
    pub segment: u64,
    pub offset: u64,
    pub bytes: u64,
    pub digest: Digest,
}

impl From<Quarantined> for Cut {
    fn from(Quarantined { file, place, bytes, digest }: Quarantined) -> Self {
        Self { file, segment: place.segment, offset: place.offset, bytes, digest }
    }
}
