//! JSON in one canonical form, so that equal values have equal digests.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fmt;
use std::str::FromStr;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de, ser};
use serde_json::value::RawValue;

use crate::{Error, Result, limits};

/// One JSON value with no spacing, sorted keys and the fewest escapes. Numbers keep their digits.
/// Make one with `parse`, or with [`Json::of`]. The default is null.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Json(String);

impl Json {
    /// The JSON of any serialisable value.
    ///
    /// # Errors
    ///
    /// If the value has no JSON form, or nests too deeply.
    pub fn of(value: &(impl Serialize + ?Sized)) -> Result<Self> {
        serde_json::to_string(value).map_err(Error::invalid)?.parse()
    }

    /// The text.
    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// The value, as a `T`.
    ///
    /// # Errors
    ///
    /// If the JSON does not fit `T`.
    pub fn to<T: DeserializeOwned>(&self) -> Result<T> {
        serde_json::from_str(&self.0).map_err(Error::invalid)
    }

    pub(crate) fn tree(&self) -> Tree {
        Tree::parse(&self.0, Keys::Sorted, 0).unwrap_or(Tree::Atom("null".into()))
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Keys {
    Sorted,
    AsWritten,
}

/// A value, taken apart.
#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Tree {
    /// A number, a boolean or null, as it was written.
    Atom(String),
    Text(String),
    List(Vec<Tree>),
    Object(Vec<(String, Tree)>),
}

impl Tree {
    /// With the keys of each object in the order of the text.
    pub fn as_written(text: &str) -> Result<Self> {
        Self::parse(text, Keys::AsWritten, 0).map_err(Error::invalid)
    }

    fn parse(text: &str, keys: Keys, depth: usize) -> serde_json::Result<Self> {
        let inner = |raw: &RawValue| Self::parse(raw.get(), keys, depth + 1);
        Ok(match text.trim_start().bytes().next() {
            Some(b'[' | b'{') if depth == limits::NESTING => {
                return Err(de::Error::custom(format_args!("it nests deeper than {depth} levels")));
            }
            Some(b'[') => {
                Self::List(serde_json::from_str::<Vec<_>>(text)?.into_iter().map(inner).collect::<Result<_, _>>()?)
            }
            Some(b'{') => {
                let mut members = Vec::from_iter(serde_json::from_str::<BTreeMap<String, &RawValue>>(text)?);
                if keys == Keys::AsWritten {
                    // Each value is a slice of the text.
                    members.sort_by_key(|(_, raw)| raw.get().as_ptr());
                }
                let members = members.into_iter().map(|(key, raw)| Ok((key, inner(raw)?)));
                Self::Object(members.collect::<serde_json::Result<_>>()?)
            }
            Some(b'"') => Self::Text(serde_json::from_str(text)?),
            _ => Self::Atom(serde_json::from_str::<&RawValue>(text)?.get().into()),
        })
    }

    /// For a tree whose keys are sorted.
    pub fn json(&self) -> Json {
        Json(self.text())
    }

    pub fn text(&self) -> String {
        let mut text = String::new();
        self.write(&mut text);
        text
    }

    fn write(&self, out: &mut String) {
        let quoted = |text: &str| serde_json::Value::from(text).to_string();
        let (brackets, members): (_, Vec<_>) = match self {
            Self::Atom(text) => return out.push_str(text),
            Self::Text(text) => return out.push_str(&quoted(text)),
            Self::List(items) => (['[', ']'], items.iter().map(|item| (None, item)).collect()),
            Self::Object(members) => (['{', '}'], members.iter().map(|(key, value)| (Some(key), value)).collect()),
        };
        let [open, close] = brackets;
        out.push(open);
        for (index, (key, value)) in members.into_iter().enumerate() {
            out.extend((index > 0).then_some(','));
            out.extend(key.map(|key| quoted(key) + ":"));
            value.write(out);
        }
        out.push(close);
    }
}

impl Default for Json {
    fn default() -> Self {
        Self("null".into())
    }
}

impl FromStr for Json {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        // Taken apart, a value needs many times its size.
        if text.len() > limits::RECORD_BYTES {
            return Err(Error::invalid(format_args!(
                "the JSON is larger than the limit of {} MiB",
                limits::RECORD_BYTES >> 20
            )));
        }
        Tree::parse(text, Keys::Sorted, 0)
            .map(|tree| tree.json())
            .map_err(|error| Error::invalid(format_args!("not valid JSON: {error}")))
    }
}

impl fmt::Display for Json {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}

impl Serialize for Json {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        if !to.is_human_readable() {
            return to.serialize_str(&self.0);
        }
        serde_json::from_str::<&RawValue>(&self.0).map_err(ser::Error::custom)?.serialize(to)
    }
}

#[cfg(feature = "ops")]
impl schemars::JsonSchema for Json {
    fn schema_name() -> Cow<'static, str> {
        "Json".into()
    }

    fn json_schema(_: &mut schemars::SchemaGenerator) -> schemars::Schema {
        schemars::json_schema!({"description": "Any JSON value."})
    }
}

impl<'de> Deserialize<'de> for Json {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        if from.is_human_readable() {
            return Box::<RawValue>::deserialize(from)?.get().parse().map_err(de::Error::custom);
        }
        let stored = <&str>::deserialize(from)?;
        stored
            .parse()
            .ok()
            .filter(|json: &Self| json.0 == stored)
            .ok_or_else(|| de::Error::custom("the JSON is not canonical"))
    }
}

/// Python writes `NaN` and `Infinity` bare, which JSON does not allow. This puts them in quotes.
pub(crate) fn standard_json(text: &str) -> Cow<'_, str> {
    if !text.contains("NaN") && !text.contains("Infinity") {
        return text.into();
    }
    let (mut mended, mut copied, mut in_string, mut escaped) = (String::new(), 0, false, false);
    for (at, byte) in text.bytes().enumerate() {
        match byte {
            _ if escaped => escaped = false,
            b'\\' => escaped = true,
            b'"' => in_string = !in_string,
            b'N' | b'I' | b'-' if !in_string && at >= copied => {
                let (before, rest) = text.split_at(at);
                if let Some(word) = ["NaN", "Infinity", "-Infinity"].into_iter().find(|word| rest.starts_with(word)) {
                    mended.extend([before.split_at(copied).1, "\"", word, "\""]);
                    copied = at + word.len();
                }
            }
            _ => {}
        }
    }
    (mended + text.split_at(copied).1).into()
}
