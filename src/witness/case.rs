use std::str::FromStr;

use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};

use crate::{Error, Json, Result};

const LARGEST: usize = 4 << 20;

/// An experiment on a subject: a JSON object with a list of `actions`, of at most 4 MiB.
///
/// ```
/// use sealbook::witness::Case;
///
/// let case: Case = r#"{"actions": ["deposit", "withdraw"]}"#.parse()?;
/// assert_eq!(case, Case::of(&["deposit", "withdraw"])?);
/// # Ok::<(), sealbook::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "Json")]
pub struct Case(pub(super) Json);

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
        self.0.to().map(|Actions { actions }| actions)
    }

    pub(super) fn len(&self) -> usize {
        self.actions::<IgnoredAny>().map_or(0, |actions| actions.len())
    }
}

impl TryFrom<Json> for Case {
    type Error = Error;

    fn try_from(json: Json) -> Result<Self> {
        if json.as_str().len() > LARGEST {
            return Err(Error::Invalid("a case is at most 4 MiB".into()));
        }
        let case = Self(json);
        if !case.0.as_str().starts_with('{') || case.actions::<IgnoredAny>().is_err() {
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

    fn from_str(json: &str) -> Result<Self> {
        json.parse::<Json>()?.try_into()
    }
}

impl std::fmt::Display for Case {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.0.fmt(f)
    }
}
