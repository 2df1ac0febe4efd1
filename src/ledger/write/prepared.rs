//! The work on a transaction that needs no lock: encoding it, and hashing it.

use wal_format::{Digest, Envelope, Records, TransactionView};

use super::Transaction;
use crate::ledger::schema::format_epoch::{FormatEpoch, Sender};
use crate::ledger::state::retry_keys::{KeyId, RetryKeys};
use crate::ledger::{Authority, Options, time};
use crate::{Error, Result};

impl Transaction {
    /// The bytes to store, without a signature: the envelope, stamped with the time, and the records.
    pub(super) fn encode(
        &self,
        options: &Options,
        epoch: &FormatEpoch,
        authority: &Authority,
        sender: Sender,
    ) -> Result<Vec<u8>> {
        self.check()?;
        let envelope = Envelope {
            kind: epoch.kind_for(Records::new(&self.records), sender)?,
            time: time::to_micros((options.clock)()),
            authority: authority.name(),
            key: self.retry_key(),
        };
        if envelope.authority.is_empty() {
            return Err(Error::invalid("the name of an authority cannot be empty"));
        }
        envelope.encode(&self.records).map_err(Error::invalid)
    }
}

/// A transaction's bytes, read back just as replay will read them.
pub(super) struct Prepared<'a> {
    pub view: TransactionView<'a>,
    pub content_digest: Digest,
    pub key: Option<KeyId>,
}

impl<'a> Prepared<'a> {
    pub fn new(content: &'a [u8]) -> Result<Self> {
        let view = TransactionView::unsigned(content).map_err(Error::invalid)?;
        Ok(Self { view, content_digest: view.content_digest(), key: RetryKeys::id_of(&view.envelope) })
    }
}
