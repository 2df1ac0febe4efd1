//! What a record is about, for finding the transactions that concern one stream or account.

use wal_format::{TransactionView, payload};

use crate::ledger::Record;
use crate::ledger::schema::record::RecordType;
use crate::ledger::state::admission::unless_it_panics;

/// Reads the [`Record::TOPIC`] from a payload.
pub(in crate::ledger) type TopicOf = fn(&[u8]) -> Option<String>;

pub(in crate::ledger) fn reader_for<R: Record>() -> Option<TopicOf> {
    R::TOPIC.and(Some(|bytes| unless_it_panics(|| Some(R::TOPIC?(&payload::decode::<R>(bytes).ok()?).to_owned()))))
}

/// One topic of one record type.
pub(in crate::ledger) struct Topic {
    pub code: (u32, u8),
    pub name: String,
    of: Option<TopicOf>,
}

impl Topic {
    pub fn new<R: Record>(name: &str) -> Self {
        Self { code: (R::KIND, R::VERSION), name: name.into(), of: reader_for::<R>() }
    }

    pub fn of(record: &RecordType, payload: &[u8]) -> Option<Self> {
        Some(Self { code: record.code(), name: record.topic?(payload)?, of: record.topic })
    }

    /// A record that cannot be decoded counts, so that whoever reads it gets the error.
    pub fn is_in(&self, transaction: &TransactionView<'_>) -> bool {
        let mut records = transaction.records().filter(|record| (record.kind, record.version) == self.code);
        self.of.is_some_and(|of| records.any(|record| of(record.payload).is_none_or(|name| name == self.name)))
    }
}
