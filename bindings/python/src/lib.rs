//! The native half of the Python package. It only translates, and is no public interface: `python/sealbook` is.

mod call;
mod errors;
mod events;
mod handle;
mod steps;
mod waiting;

use std::ffi::OsString;

use pyo3::prelude::*;

/// Runs the `sealbook` command, and gives its exit code.
#[pyfunction]
fn main(py: Python<'_>, arguments: Vec<OsString>) -> u8 {
    py.detach(|| sealbook::cli::run(&arguments))
}

#[pymodule]
mod _native {
    #[pymodule_export]
    #[allow(non_upper_case_globals, reason = "it is Python's name")]
    const __version__: &str = env!("CARGO_PKG_VERSION");

    #[pymodule_export]
    use super::call::Call;
    #[pymodule_export]
    use super::events::{Found, Store};
    #[pymodule_export]
    use super::handle::Handle;
    #[pymodule_export]
    use super::main;
    #[pymodule_export]
    use super::steps::{Pending, Recorder, Step};
}
