//! Running a host's code, which may panic.

use std::panic::{AssertUnwindSafe, catch_unwind};

use crate::{Error, Result};

/// For a host's code whose failure only means that there is no answer.
pub(super) fn unless_it_panics<T>(run: impl FnOnce() -> Option<T>) -> Option<T> {
    catch_unwind(AssertUnwindSafe(run)).ok().flatten()
}

/// Turns a panic in a host's code into an error. A state that it was changing is not to be used after one.
#[inline]
pub(super) fn catching_panics<T>(run: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(run)).unwrap_or_else(|panic| {
        let message = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref().copied());
        Err(Error::Panicked(message.unwrap_or("no message").into()))
    })
}
