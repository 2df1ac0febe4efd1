use std::fmt::Display;

use crate::{Error, Finding};

/// The error for an object that is missing or wrong.
pub(crate) fn damaged(name: &str, message: impl Display) -> Error {
    Error::Damaged(Finding::new(name, 0, format_args!("in the object store, {message}")))
}
