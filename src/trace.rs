//! Spans and events for the `tracing` crate. Without the feature of that name, they compile to nothing.
//!
//! They name sequence numbers, sizes, authorities and codes, and never what a record holds.

/// Opens a span that lasts to the end of the enclosing block: `span!(DEBUG, "sync", bytes = 12)`.
macro_rules! span {
    ($level:ident, $($name_and_fields:tt)*) => {
        #[cfg(feature = "tracing")]
        let _entered = tracing::span!(target: "sealbook", tracing::Level::$level, $($name_and_fields)*).entered();
    };
}

/// Reports an event: `event!(DEBUG, seq = 7, "admitted")`.
macro_rules! event {
    ($level:ident, $($fields_and_message:tt)*) => {
        #[cfg(feature = "tracing")]
        tracing::event!(target: "sealbook", tracing::Level::$level, $($fields_and_message)*);
    };
}

pub(crate) use {event, span};
