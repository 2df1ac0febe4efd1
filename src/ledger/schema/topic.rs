//! What a record is about, for finding the transactions that concern one stream or account.

use wal_format::TransactionView;

use crate::ledger::Record;
use crate::ledger::schema::record::{RecordType, TopicOf, topic_reader};

/// One topic of one record type.
pub(in crate::ledger) struct Topic {
    pub code: (u32, u8),
    pub name: String,
    of: Option<TopicOf>,
}

impl Topic {
    pub fn new<R: Record>(name: &str) -> Self {
        Self { code: (R::KIND, R::VERSION), name: name.into(), of: topic_reader::<R>() }
    }

    pub fn of(record: &RecordType, payload: &[u8]) -> Option<Self> {
        Some(Self { code: record.code(), name: record.topic?(payload)?, of: record.topic })
    }

    /// A record that cannot be decoded counts, so that whoever reads it gets the error.
    pub fn is_in(&self, transaction: &TransactionView<'_>) -> bool {
        let Some(topic_of) = self.of else { return false };
        let mut records = transaction.records().filter(|record| (record.kind, record.version) == self.code);
        records.any(|record| topic_of(record.payload).is_none_or(|name| name == self.name))
    }
}
