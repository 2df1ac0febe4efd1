//! What qualifies an answer without changing it.

use std::fmt::Display;

use serde::Serialize;

/// Something that could flatter a result, and that its reader should know of.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[cfg_attr(feature = "ops", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Caveat {
    /// Its kind, such as `late_anchor`. A code never changes.
    pub code: &'static str,
    /// The same for people.
    pub message: String,
    /// How much of the message is our own words. Users' text may follow.
    #[serde(skip)]
    own_words: usize,
}

impl Caveat {
    pub(crate) fn new(code: &'static str, own_words: impl Into<String>) -> Self {
        let message = own_words.into();
        Self { code, own_words: message.len(), message }
    }

    pub(crate) fn naming(self, users_text: impl Display) -> Self {
        Self { message: format!("{}: {users_text}", self.message), ..self }
    }

    /// Our own words, and any users' text.
    #[cfg(feature = "cli")]
    pub(crate) fn parts(&self) -> (&str, Option<&str>) {
        let (own, rest) = self.message.split_at(self.own_words);
        (own, rest.strip_prefix(": "))
    }

    /// For a ledger that has started so many new histories, if any.
    pub(crate) fn of_new_histories(count: u64) -> Option<Self> {
        let times = if count == 1 { "once".into() } else { format!("{count} times") };
        let message = format!("the ledger was repaired or restored {times}, which may have taken records back");
        (count > 0).then(|| Self::new("new_history", message))
    }
}
