//! Stored transactions as JSON, for programs in other languages.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::ser::{SerializeMap, SerializeStruct};
use serde::{Serialize, Serializer};

use super::{Entry, StoredRecord};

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
