//! Looking into a JSON object without parsing its values.

use std::collections::BTreeMap;
use std::fmt;

use serde::Deserializer;
use serde::de::{IgnoredAny, MapAccess, Visitor};
use serde_json::value::RawValue;

/// `None` if the value is no object.
pub(super) fn entries(object: &RawValue) -> Option<BTreeMap<String, &RawValue>> {
    serde_json::from_str(object.get()).ok()
}

pub(super) fn value_at<'a>(object: &'a RawValue, key: &str) -> Option<&'a RawValue> {
    entries(object)?.remove(key)
}

/// The first as it is written, which a sorted map would not tell.
pub(super) fn first_entry(object: &RawValue) -> Option<(String, &RawValue)> {
    serde_json::Deserializer::from_str(object.get()).deserialize_map(FirstEntry).ok()?
}

struct FirstEntry;

impl<'de> Visitor<'de> for FirstEntry {
    type Value = Option<(String, &'de RawValue)>;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<Self::Value, A::Error> {
        let first = entries.next_entry()?;
        while entries.next_entry::<IgnoredAny, IgnoredAny>()?.is_some() {}
        Ok(first)
    }
}
