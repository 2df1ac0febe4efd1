//! All that a handle can ask of a ledger at a URL.

#![cfg_attr(not(all(feature = "client", feature = "mirror")), allow(dead_code, reason = "only a remote reads one"))]

use std::io::Read;
use std::sync::Arc;

use wal_format::Digest;

use super::{Receipt, Transaction};
use crate::ledger::material::copy_and_describe;
use crate::ledger::schema::registry::records::MaterialStored;
use crate::storage::{self, OpenFile};
use crate::{Error, Result};

pub(crate) enum Order {
    /// In this order. Unless it is to keep going, none is tried after one that fails.
    Commit {
        transactions: Vec<Transaction>,
        keep_going: bool,
    },
    /// Records of the ledger's own.
    Administer(Transaction),
    Upgrade(String),
    Store(Arc<Upload>),
    Forget {
        digest: Digest,
        reason: String,
    },
}

/// One for each transaction that was tried, or just one. It has no receipt if there was nothing to do.
pub(crate) type Outcomes = Vec<Result<Option<Receipt>>>;

/// Material that waits in a temporary file, from which it can be sent more than once.
pub(crate) struct Upload {
    /// The salt, if there is one, and the bytes.
    pub file: OpenFile,
    pub(super) record: MaterialStored,
}

impl Upload {
    pub(super) fn receive(role: &str, salt: &[u8], bytes: impl Read) -> Result<Self> {
        let file = storage::scratch_file()?;
        let record = copy_and_describe(role, salt, bytes, |piece| file.write(file.len()?, piece))?;
        Ok(Self { file, record })
    }

    pub fn digest(&self) -> Digest {
        self.record.digest
    }

    pub fn role(&self) -> &str {
        &self.record.role
    }

    pub fn is_private(&self) -> bool {
        self.record.private
    }
}

impl Order {
    /// How many bytes of log it makes, roughly.
    pub fn weight(&self) -> usize {
        match self {
            Self::Commit { transactions, .. } => transactions.iter().map(|one| one.records.len() + 256).sum(),
            _ => 1024,
        }
    }

    /// Its outcomes, if all of it fails.
    pub fn failing(&self, error: Error) -> Outcomes {
        match self {
            Self::Commit { transactions, .. } => vec![Err(error); transactions.len()],
            _ => vec![Err(error)],
        }
    }
}
