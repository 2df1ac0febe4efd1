//! What every domain defines in the same way.

use std::borrow::Cow;

use serde::Serialize;
use wal_format::{Digest, Domain, Hasher, payload};

use crate::{Error, Ledger, Receipt, Reducer, Transaction};

/// Gives record types their codes and names, and defines the enum that a reducer takes them as.
macro_rules! records {
    ($visibility:vis enum $all:ident { $($kind:literal $name:literal $type:ident)* }) => {
        $(
            impl $crate::Record for $type {
                const KIND: u32 = $kind;
                const NAME: &'static str = $name;
                const CANONICAL: bool = true;
            }

            impl From<$type> for $all {
                fn from(record: $type) -> Self {
                    Self::$type(record)
                }
            }
        )*

        #[allow(clippy::large_enum_variant, reason = "it lives for one transaction")]
        $visibility enum $all { $($type($type)),* }
    };
}

/// Defines an enum that is stored, shown and parsed by name, so that the order of its variants is
/// no part of the format.
macro_rules! names {
    ($(#[$about:meta])* $visibility:vis enum $type:ident { $($(#[$doc:meta])* $variant:ident = $name:literal,)* }) => {
        #[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
        $(#[$about])*
        $visibility enum $type { $($(#[$doc])* $variant,)* }

        impl $type {
            /// The name that it is stored and shown by.
            pub fn name(self) -> &'static str {
                match self { $(Self::$variant => $name,)* }
            }
        }

        impl std::fmt::Display for $type {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.pad(self.name())
            }
        }

        impl std::str::FromStr for $type {
            type Err = $crate::Error;

            fn from_str(name: &str) -> $crate::Result<Self> {
                match name {
                    $($name => Ok(Self::$variant),)*
                    _ => Err($crate::Error::Invalid(format!("{name:?} is not one of {}", [$($name),*].join(", ")))),
                }
            }
        }

        $crate::domain::serde_as_text!($type);
    };
}

/// Makes a type serialise through `Display` and `FromStr`.
macro_rules! serde_as_text {
    ($type:ty) => {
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
    };
}

/// Refuses, with a formatted reason, unless the condition holds.
macro_rules! require {
    ($condition:expr, $($reason:tt)*) => {
        let holds: bool = $condition;
        if !holds {
            return Err($crate::Refusal::new(format!($($reason)*)).into());
        }
    };
}

/// Like `require`, for a limit on a value itself, whatever the state.
macro_rules! limit {
    ($condition:expr, $($reason:tt)*) => {
        let holds: bool = $condition;
        if !holds {
            return Err($crate::Refusal::malformed(format!($($reason)*)).into());
        }
    };
}

pub(crate) use {limit, names, records, require, serde_as_text};

/// The payload encoding of a value of one of our own types, all of which can be encoded.
pub(crate) fn encoded(value: &(impl Serialize + ?Sized)) -> Vec<u8> {
    let mut bytes = Vec::new();
    let outcome = payload::encode(value, &mut bytes);
    debug_assert_eq!(outcome, Ok(()));
    bytes
}

pub(crate) fn digest_of(domain: &Domain, value: &(impl Serialize + ?Sized)) -> Digest {
    domain.hash(&encoded(value))
}

/// What `b3sum` prints.
pub(crate) fn plain_digest(bytes: &[u8]) -> Digest {
    let mut hasher = Hasher::plain();
    hasher.update(bytes);
    hasher.finish()
}

/// A user's text in quotes, for a message. A long one is cut.
pub(crate) fn quoted(text: &str) -> String {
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
pub(crate) fn some_of(ids: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    let mut ids = ids.into_iter();
    let named: Vec<_> = ids.by_ref().take(20).map(|id| quoted(id.as_ref())).collect();
    match ids.count() {
        0 if named.is_empty() => "none".into(),
        0 => named.join(", "),
        more => format!("{}, and {more} more", named.join(", ")),
    }
}

/// The rule for every name and id that a domain takes from its users.
pub(crate) fn check_name(what: &str, name: &str) -> Result<(), crate::Refusal> {
    limit!((1..=1024).contains(&name.len()), "{what} is 1 to 1024 bytes, and this one has {}", name.len());
    Ok(())
}

/// Commits. A refusal gives `None` if the state shows that the same is done already.
pub(crate) fn commit_once<R: Reducer>(
    ledger: &Ledger,
    transaction: impl Into<Transaction>,
    is_done: impl FnOnce(&R) -> bool,
) -> crate::Result<Option<Receipt>> {
    match ledger.commit(transaction) {
        Err(Error::Refused(_)) if ledger.query(is_done)? => Ok(None),
        committed => committed.map(Some),
    }
}
