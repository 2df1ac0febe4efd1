//! Transactions from JSON, for programs in other languages.

use serde::Deserialize;
use serde_json::value::RawValue;

use super::{Ledger, Transaction};
use crate::ledger::schema::record::json_cause;
use crate::{Error, Result};

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "an object with `type` and `data`, or with `records`")]
struct Line<'a> {
    key: Option<String>,
    #[serde(borrow)]
    records: Option<Vec<RecordJson<'a>>>,
    #[serde(rename = "type")]
    name: Option<String>,
    version: Option<u8>,
    #[serde(borrow)]
    data: Option<&'a RawValue>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "an object with `type` and `data`")]
struct RecordJson<'a> {
    #[serde(rename = "type")]
    name: String,
    version: Option<u8>,
    #[serde(borrow)]
    data: &'a RawValue,
}

impl Ledger {
    /// Reads a transaction from the JSON that `sealbook append` takes: one record as
    /// `{"type": …, "data": …}`, or several as `{"records": […]}`, either with an optional `"key"`.
    ///
    /// # Errors
    /// [`Error::Invalid`] if the JSON is malformed, names an unknown type or does not fit its type.
    pub fn parse_json(&self, json: &str) -> Result<Transaction> {
        let line: Line<'_> = serde_json::from_str(json)
            .map_err(|error| Error::invalid(format_args!("{} at column {}", json_cause(&error), error.column())))?;
        let records = match (line.records, line.name, line.data) {
            (Some(records), None, None) if line.version.is_none() => records,
            (None, Some(name), Some(data)) => vec![RecordJson { name, version: line.version, data }],
            _ => return Err(Error::invalid("expected either `type` and `data`, or `records`")),
        };
        self.writer.log.check_process()?;
        let epoch = self.writer.epoch.read().clone();
        let mut transaction = Transaction::new();
        transaction.key = line.key;
        for RecordJson { name, version, data } in records {
            let record = epoch.record_named(&name, version).ok_or_else(|| {
                let which = version.map(|version| format!(" of version {version}")).unwrap_or_default();
                Error::invalid(format_args!("unknown record type {name:?}{which}"))
            })?;
            transaction
                .push_encoded(record.kind, record.version, record.name, |out| (record.from_json)(data.get(), out));
        }
        transaction.check().map(|()| transaction)
    }
}
