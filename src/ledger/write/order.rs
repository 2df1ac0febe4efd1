//! All that a handle can ask of a ledger at a URL.

#![cfg_attr(not(all(feature = "client", feature = "mirror")), allow(dead_code, reason = "only a remote reads one"))]

use std::io::Read;
use std::iter;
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
            Self::Commit { transactions, .. } => transactions.iter().map(weight_of).sum(),
            _ => 1024,
        }
    }

    /// Has it carried out in parts that keep within a weight and a count, unless one transaction alone is heavier.
    pub fn in_parts(self, most_bytes: usize, most: usize, mut carry_out: impl FnMut(Self) -> Outcomes) -> Outcomes {
        let Self::Commit { transactions, keep_going } = self else { return carry_out(self) };
        let mut rest = transactions.into_iter().peekable();
        let mut outcomes = Outcomes::new();
        while let Some(first) = rest.next() {
            let mut weight = weight_of(&first);
            let fitting = iter::from_fn(|| {
                rest.next_if(|next| {
                    weight += weight_of(next);
                    weight <= most_bytes
                })
            });
            let transactions = iter::once(first).chain(fitting).take(most).collect();
            outcomes.extend(carry_out(Self::Commit { transactions, keep_going }));
            if !keep_going && outcomes.last().is_some_and(Result::is_err) {
                break;
            }
        }
        outcomes
    }

    /// Its outcomes, if all of it fails.
    pub fn failing(&self, error: Error) -> Outcomes {
        match self {
            Self::Commit { transactions, .. } => vec![Err(error); transactions.len()],
            _ => vec![Err(error)],
        }
    }
}

/// Its key, its authority and its framing take less than the second term.
fn weight_of(transaction: &Transaction) -> usize {
    transaction.records.len() + 1024
}
