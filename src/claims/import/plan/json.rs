//! A plan as JSON: an array of ids, or an object keyed by id.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use serde::de::{self, Deserialize, Deserializer, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde_json::value::RawValue;

use super::super::{Parsed, text};
use crate::domain::quoted;

/// Keys that only the reports of test runners have at their top.
const KEYS_OF_REPORTS: [&str; 8] =
    ["testResults", "numTotalTests", "exitcode", "stats", "suites", "summary", "n-samples", "summary_line"];
/// Keys that name a part of a file far more often than an item.
const KEYS_OF_PARTS: [&str; 16] = [
    "id",
    "ids",
    "assignments",
    "cases",
    "columns",
    "config",
    "data",
    "instances",
    "items",
    "metadata",
    "results",
    "rows",
    "samples",
    "tasks",
    "tests",
    "version",
];

/// Why the keys of an object are not taken for ids.
pub enum NotIds {
    /// It is the report of some other tool.
    Surely(String),
    /// It is taken for a plan only if the caller says that it is one.
    Perhaps(String),
}

impl fmt::Display for NotIds {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Surely(why) => write!(f, "it is a report of a kind that is not known here, and no plan: {why}"),
            Self::Perhaps(why) => write!(f, "its keys do not look like ids: {why}; if they are, give --format json"),
        }
    }
}

pub fn why_keys_are_not_ids(object: &BTreeMap<String, &RawValue>) -> Option<NotIds> {
    let shapes = BTreeSet::from_iter(object.values().filter_map(|value| shape(value)));
    let has_key = |keys: &[&str]| {
        let key = keys.iter().find(|key| object.contains_key(**key))?;
        Some(format!("it has the key {}", quoted(key)))
    };
    let known_key = has_key(&KEYS_OF_REPORTS).or_else(|| has_key(&KEYS_OF_PARTS));
    let holds_list = |key: &&str| object.get(*key).is_some_and(|value| shape(value) == Some(b'['));
    let wraps_list = object.len() == 1 && KEYS_OF_PARTS.iter().any(holds_list);
    match known_key {
        Some(why) if shapes.len() > 1 || wraps_list => Some(NotIds::Surely(why)),
        Some(why) if object.len() <= KEYS_OF_PARTS.len() => Some(NotIds::Perhaps(why)),
        _ if shapes.len() > 1 => Some(NotIds::Perhaps("their values are of different kinds".into())),
        _ => None,
    }
}

/// Whether a value is an object, an array or something plain. Null fits any.
fn shape(value: &RawValue) -> Option<u8> {
    match value.get().bytes().next()? {
        b'n' => None,
        bracket @ (b'{' | b'[') => Some(bracket),
        _ => Some(b'"'),
    }
}

pub fn json(text: &str) -> Parsed<Vec<String>> {
    text::json(text).map(|Ids(ids)| ids)
}

/// Read by hand so that a repeated key is seen, and the values are skipped rather than built.
struct Ids(Vec<String>);

impl<'de> Deserialize<'de> for Ids {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        from.deserialize_any(Self(Vec::new()))
    }
}

impl<'de> Visitor<'de> for Ids {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an array of ids, or an object keyed by id")
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut items: A) -> Result<Self, A::Error> {
        while let Some(item) = items.next_element::<&RawValue>()? {
            self.0.push(match item.get().as_bytes() {
                [b'"', ..] => serde_json::from_str(item.get()).map_err(de::Error::custom)?,
                // A number's digits are its id, just as they are written.
                [b'-' | b'0'..=b'9', ..] => item.get().to_owned(),
                _ => return Err(de::Error::custom("expected an id, as a string or a number,")),
            });
        }
        Ok(self)
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut entries: A) -> Result<Self, A::Error> {
        while let Some((id, IgnoredAny)) = entries.next_entry()? {
            self.0.push(id);
        }
        Ok(self)
    }
}
