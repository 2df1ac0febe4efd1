//! Waiting without the GIL, in a way that Ctrl-C ends.

use std::cell::RefCell;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use pyo3::prelude::*;
use sealbook::{Error, Result};

use crate::errors::{raised, without_panic};

/// What the current thread does when the engine asks whether to go on waiting.
#[derive(Default)]
enum Waiter {
    #[default]
    Nobody,
    /// A thread of Python's, with what a signal's handler has raised.
    Python(Option<PyErr>),
    /// Python is running the handlers of signals.
    InHandler,
    /// A thread of ours, with the flag that calls its work off.
    Helper(Arc<AtomicBool>),
}

thread_local!(static WAITER: RefCell<Waiter> = RefCell::default());

pub fn is_interrupted() -> bool {
    let waiter = match WAITER.replace(Waiter::InHandler) {
        Waiter::Python(None) => Waiter::Python(Python::try_attach(|py| py.check_signals().err()).flatten()),
        other => other,
    };
    let is_interrupted = match &waiter {
        Waiter::Python(exception) => exception.is_some(),
        Waiter::Helper(is_called_off) => is_called_off.load(Ordering::Relaxed),
        Waiter::Nobody | Waiter::InHandler => false,
    };
    WAITER.set(waiter);
    is_interrupted
}

pub fn until_called_off(flag: Arc<AtomicBool>) {
    WAITER.set(Waiter::Helper(flag));
}

/// What an iterator waits for, a forked child does not have.
pub fn check_same_process(maker: u32) -> Result<()> {
    if maker == std::process::id() {
        return Ok(());
    }
    Err(Error::Invalid("this iterator was made before a fork; make a new one in this process".into()))
}

/// Does a job on this thread, while Python's others run.
pub fn detached<T: Send>(py: Python<'_>, job: impl FnOnce() -> Result<T> + Send) -> PyResult<T> {
    // The handler's own thread has the place in the line, so it would wait for itself.
    if WAITER.with_borrow(|waiter| matches!(waiter, Waiter::InHandler)) {
        let advice = "a signal's handler cannot use a ledger while the program waits for one; raise an exception in it";
        return Err(raised(py, Error::Invalid(advice.into())));
    }
    WAITER.set(Waiter::Python(None));
    let outcome = py.detach(|| without_panic(job));
    match WAITER.take() {
        Waiter::Python(Some(interruption)) => Err(interruption),
        _ => outcome.map_err(|error| raised(py, error)),
    }
}
