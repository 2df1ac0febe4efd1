//! The macros that [`crate::domain`] offers. The engine uses them too, so they stand below it.

/// Gives record types their kinds and names, and defines the enum that a reducer takes them as.
/// A host's kinds start at [`FIRST_HOST_KIND`](crate::FIRST_HOST_KIND).
///
/// It sets [`CANONICAL`](crate::Record::CANONICAL). For a `VERSION` or a `TOPIC`, write `Record`, the enum and `From` by hand.
#[doc(hidden)]
#[macro_export]
macro_rules! __records {
    ($(#[$about:meta])* $visibility:vis enum $all:ident { $($kind:literal $name:literal $type:ident)* }) => {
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

        $(#[$about])*
        #[allow(clippy::large_enum_variant, reason = "it lives for one transaction")]
        $visibility enum $all { $(#[doc = $name] $type($type)),* }
    };
}
pub(crate) use __records as records;

/// Returns a [`Refusal`](crate::Refusal) unless the condition holds. It takes the condition, a [`Code`](crate::Code),
/// perhaps `about` and an id, and then a reason as `format!` does.
#[doc(hidden)]
#[macro_export]
macro_rules! __require {
    ($condition:expr, $code:path, about $id:expr, $($reason:tt)*) => {
        let holds: bool = $condition;
        if !holds {
            return Err($code.refusal(format!($($reason)*)).about(&$id).into());
        }
    };
    ($condition:expr, $code:path, $($reason:tt)*) => {
        let holds: bool = $condition;
        if !holds {
            return Err($code.refusal(format!($($reason)*)).into());
        }
    };
}

/// Like [`require!`](crate::domain::require), for a limit on a value itself, whatever the state. It takes the condition and
/// a reason, and the error is [`Error::Invalid`](crate::Error::Invalid).
#[doc(hidden)]
#[macro_export]
macro_rules! __limit {
    ($condition:expr, $($reason:tt)*) => {
        let holds: bool = $condition;
        if !holds {
            return Err($crate::Refusal::malformed(format!($($reason)*)).into());
        }
    };
}

/// Defines an enum that is stored, shown and parsed by name, so that the order of its variants is
/// no part of the format.
#[doc(hidden)]
#[macro_export]
macro_rules! __names {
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

        impl serde::Serialize for $type {
            fn serialize<S: serde::Serializer>(&self, to: S) -> std::result::Result<S::Ok, S::Error> {
                to.serialize_str(self.name())
            }
        }

        $crate::__deserialize_from_text!($type $(, $name)*);
    };
}
pub(crate) use __names as names;

/// Makes a type serialise through `Display` and `FromStr`.
macro_rules! serde_as_text {
    ($type:ty) => {
        impl serde::Serialize for $type {
            fn serialize<S: serde::Serializer>(&self, to: S) -> std::result::Result<S::Ok, S::Error> {
                to.collect_str(self)
            }
        }

        $crate::__deserialize_from_text!($type);
    };
}
pub(crate) use serde_as_text;

/// `$names` are the type's only values, if it has few.
#[doc(hidden)]
#[macro_export]
macro_rules! __deserialize_from_text {
    ($type:ty $(, $names:literal)*) => {
        impl<'de> serde::Deserialize<'de> for $type {
            fn deserialize<D: serde::Deserializer<'de>>(from: D) -> std::result::Result<Self, D::Error> {
                $crate::__parse_text(from)
            }
        }

        $crate::__schema_of_text!($type $(, $names)*);
    };
}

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
