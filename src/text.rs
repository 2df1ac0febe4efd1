//! Users' text, and amounts, in messages.

use std::borrow::Cow;

/// A user's text in quotes, for a message. A long one is cut.
pub fn quoted(text: &str) -> String {
    format!("{:?}", shortened(text, 300))
}

/// A text of at most about `bytes`, with its middle left out.
pub(crate) fn shortened(text: &str, bytes: usize) -> Cow<'_, str> {
    if text.len() <= bytes {
        return text.into();
    }
    let (start, _) = text.split_at(text.floor_char_boundary(bytes / 2));
    let (_, end) = text.split_at(text.ceil_char_boundary(text.len() - bytes / 2));
    format!("{start}…{end}").into()
}

/// `"a", "b", and 7 more`, for a message.
pub fn some_of(ids: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    let mut ids = ids.into_iter();
    let named: Vec<_> = ids.by_ref().take(20).map(|id| quoted(id.as_ref())).collect();
    match ids.count() {
        0 if named.is_empty() => "none".into(),
        0 => named.join(", "),
        more => format!("{}, and {more} more", named.join(", ")),
    }
}

/// `1 segment`, `2 segments`.
#[cfg(feature = "ops")]
pub(crate) fn count(amount: u64, noun: &str) -> String {
    format!("{amount} {noun}{}", if amount == 1 { "" } else { "s" })
}
