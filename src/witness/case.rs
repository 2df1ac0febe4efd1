use std::str::FromStr;

use serde::de::{self, IgnoredAny};
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::value::RawValue;

use crate::json::Tree;
use crate::{Error, Json, Result};

const LARGEST: usize = 4 << 20;

/// An experiment on a subject: a JSON object with a list of `actions`, of at most 4 MiB.
///
/// One that is parsed remembers the order of its keys, for a program to get. That is no part of its identity.
///
/// ```
/// use sealbook::witness::Case;
///
/// let case: Case = r#"{"actions": ["deposit", "withdraw"]}"#.parse()?;
/// assert_eq!(case, Case::of(&["deposit", "withdraw"])?);
/// # Ok::<(), sealbook::Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct Case(Forms);

#[derive(Debug, Clone)]
struct Forms {
    json: Json,
    /// The same with its keys as they were written, if that was not sorted.
    written: Option<String>,
}

#[derive(Serialize, Deserialize)]
#[serde(expecting = "an object with `actions`")]
struct Actions<T> {
    actions: T,
}

impl Case {
    /// The case with these actions.
    ///
    /// # Errors
    ///
    /// If they have no JSON form, or are too large.
    pub fn of<A: Serialize>(actions: &[A]) -> Result<Self> {
        Json::of(&Actions { actions })?.try_into()
    }

    /// Its actions.
    ///
    /// # Errors
    ///
    /// If one is not an `A`, as may happen while a case shrinks.
    pub fn actions<A: serde::de::DeserializeOwned>(&self) -> Result<Vec<A>> {
        self.0.json.to().map(|Actions { actions }| actions)
    }

    pub(super) fn len(&self) -> usize {
        self.actions::<IgnoredAny>().map_or(0, |actions| actions.len())
    }

    /// What a program gets.
    pub(super) fn text(&self) -> &str {
        self.0.written.as_deref().unwrap_or(self.0.json.as_str())
    }

    /// Its text, if the keys in that are not sorted.
    pub(super) fn unsorted_text(&self) -> Option<&str> {
        self.0.written.as_deref()
    }

    pub(super) fn sorted(&self) -> Self {
        Self(Forms { json: self.0.json.clone(), written: None })
    }

    pub(super) fn tree(&self) -> Tree {
        self.0.written.as_ref().and_then(|text| Tree::as_written(text).ok()).unwrap_or_else(|| self.0.json.tree())
    }

    /// The case that a changed copy of this one's tree stands for.
    pub(super) fn changed_to(&self, tree: &Tree) -> Result<Self> {
        if self.0.written.is_some() { tree.text().parse() } else { tree.json().try_into() }
    }
}

impl PartialEq for Case {
    fn eq(&self, other: &Self) -> bool {
        self.0.json == other.0.json
    }
}

impl Eq for Case {}

impl Serialize for Case {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        self.0.json.serialize(to)
    }
}

impl<'de> Deserialize<'de> for Case {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        if from.is_human_readable() {
            return Box::<RawValue>::deserialize(from)?.get().parse().map_err(de::Error::custom);
        }
        Json::deserialize(from)?.try_into().map_err(de::Error::custom)
    }
}

impl TryFrom<Json> for Case {
    type Error = Error;

    fn try_from(json: Json) -> Result<Self> {
        if json.as_str().len() > LARGEST {
            return Err(Error::Invalid("a case is at most 4 MiB".into()));
        }
        let case = Self(Forms { json, written: None });
        if !case.text().starts_with('{') || case.actions::<IgnoredAny>().is_err() {
            return Err(Error::Invalid("a case is a JSON object whose `actions` is a list".into()));
        }
        Ok(case)
    }
}

#[cfg(feature = "ops")]
impl schemars::JsonSchema for Case {
    fn schema_name() -> std::borrow::Cow<'static, str> {
        "Case".into()
    }

    fn json_schema(_: &mut schemars::SchemaGenerator) -> schemars::Schema {
        schemars::json_schema!({
            "description": "An object with a list of `actions` and any other keys, of at most 4 MiB.",
            "type": "object",
            "properties": {"actions": {"type": "array"}},
            "required": ["actions"],
        })
    }
}

impl FromStr for Case {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let sorted = Self::try_from(text.parse::<Json>()?)?;
        let written = Some(Tree::as_written(text)?.text()).filter(|written| written != sorted.text());
        Ok(Self(Forms { written, ..sorted.0 }))
    }
}

impl std::fmt::Display for Case {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.pad(self.text())
    }
}
