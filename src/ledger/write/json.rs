//! Transactions as JSON, for programs in other languages.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::ser::{SerializeMap, SerializeStruct};
use serde::{Deserialize, Serialize, Serializer};
use serde_json::value::RawValue;

use crate::ledger::schema::record::json_cause;
use crate::ledger::{Entry, Ledger, StoredRecord, Transaction};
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
        self.log.check_process()?;
        let epoch = self.epoch.read();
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

impl Serialize for Entry {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        let stored = self.stored();
        let envelope = stored.view.envelope;
        let time = jiff::Timestamp::from_microsecond(envelope.time).ok().map(|time| format!("{time:.6}"));
        let mut object = to.serialize_struct("Entry", 7)?;
        object.serialize_field("seq", &self.seq())?;
        object.serialize_field("digest", &stored.digest)?;
        object.serialize_field("time", &time)?;
        object.serialize_field("authority", envelope.authority)?;
        object.serialize_field("signed", &!stored.view.signature.is_empty())?;
        object.serialize_field("key", &envelope.key)?;
        object.serialize_field("records", &self.records().collect::<Vec<_>>())?;
        object.end()
    }
}

/// A record that this program cannot interpret has null for `data`, and its `bytes` in base64.
impl Serialize for StoredRecord<'_> {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        let data = self.raw_json();
        let mut object = to.serialize_map(None)?;
        object.serialize_entry("type", self.name())?;
        if self.view.version != 1 {
            object.serialize_entry("version", &self.view.version)?;
        }
        object.serialize_entry("data", &data)?;
        if data.is_none() {
            object.serialize_entry("kind", &self.view.kind)?;
            object.serialize_entry("bytes", &BASE64_STANDARD.encode(self.view.payload))?;
        }
        object.end()
    }
}
