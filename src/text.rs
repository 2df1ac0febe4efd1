//! Users' text in messages, and types that are stored as text.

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

/// Makes a type serialise through `Display` and `FromStr`. `$names` are its only values, if it has few.
#[doc(hidden)]
#[macro_export]
macro_rules! __serde_as_text {
    ($type:ty $(, $names:literal)*) => {
        impl serde::Serialize for $type {
            fn serialize<S: serde::Serializer>(&self, to: S) -> std::result::Result<S::Ok, S::Error> {
                to.collect_str(self)
            }
        }

        impl<'de> serde::Deserialize<'de> for $type {
            fn deserialize<D: serde::Deserializer<'de>>(from: D) -> std::result::Result<Self, D::Error> {
                <String as serde::Deserialize>::deserialize(from)?.parse().map_err(serde::de::Error::custom)
            }
        }

        $crate::__schema_of_text!($type $(, $names)*);
    };
}
pub(crate) use __serde_as_text as serde_as_text;

// A macro's own `cfg` would be read in the crate that calls it, so there are two.
#[cfg(feature = "ops")]
#[doc(hidden)]
#[macro_export]
macro_rules! __schema_of_text {
    ($type:ty $(, $names:literal)*) => {
        impl $crate::__schemars::JsonSchema for $type {
            fn schema_name() -> std::borrow::Cow<'static, str> {
                stringify!($type).into()
            }

            fn schema_id() -> std::borrow::Cow<'static, str> {
                std::any::type_name::<Self>().into()
            }

            fn json_schema(_: &mut $crate::__schemars::SchemaGenerator) -> $crate::__schemars::Schema {
                match <&[&str]>::from(&[$($names),*][..]) {
                    [] => $crate::__schemars::json_schema!({"type": "string"}),
                    names => $crate::__schemars::json_schema!({"type": "string", "enum": names}),
                }
            }
        }
    };
}

#[cfg(not(feature = "ops"))]
#[doc(hidden)]
#[macro_export]
macro_rules! __schema_of_text {
    ($($any:tt)*) => {};
}
