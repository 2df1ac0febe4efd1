//! Failures and panics, as the exceptions of `sealbook.errors`.

use std::panic::{AssertUnwindSafe, catch_unwind};

use pyo3::prelude::*;
use sealbook::ops::Failure;
use sealbook::{Conclusion, Error};

pub fn raised(py: Python<'_>, failure: impl Into<Failure>) -> PyErr {
    let failure = failure.into();
    let class = match failure.code().conclusion() {
        Conclusion::No => "Refused",
        Conclusion::BadInput => "BadInput",
        Conclusion::Inconclusive => "Inconclusive",
        _ => "CouldNotAct",
    };
    let place = failure.place();
    let arguments = (failure.to_string(), failure.code().name(), &place.file, place.offset, place.line, &place.id);
    let exception = py.import("sealbook.errors").and_then(|errors| errors.getattr(class)?.call1(arguments));
    exception.map_or_else(|error| error, PyErr::from_value)
}

/// Left alone, a panic would reach Python as an exception that `except Exception` does not catch.
pub fn without_panic<T, E: From<Error>>(job: impl FnOnce() -> Result<T, E>) -> Result<T, E> {
    let bug = || Error::Panicked("or else Sealbook has a bug; stderr has the place".into());
    catch_unwind(AssertUnwindSafe(job)).unwrap_or_else(|_| Err(bug().into()))
}
