//! One process's way to a ledger, with the writes that are too frequent or too large to go through JSON requests.

use std::fs::File;
use std::path::PathBuf;
use std::time::Duration;

use pyo3::prelude::*;
use sealbook::claims::Claims;
use sealbook::events::{Body, Event};
use sealbook::material::{self, Privacy};
use sealbook::ops::Caller;
use sealbook::{Access, Authority, Error, Ledger, Options, Receipt, Result, SigningKey, TakingTurns, Transaction};

use crate::errors::raised;
use crate::waiting::{self, detached};

/// A sequence number, a digest, and whether it is a duplicate.
pub type ReceiptParts = (u64, String, bool);

pub fn parts_of(receipt: Receipt) -> ReceiptParts {
    (receipt.seq, receipt.digest.to_string(), receipt.duplicate)
}

pub fn options() -> Options {
    Options::built_in().interrupt_when(waiting::is_interrupted)
}

#[pyclass(frozen, module = "sealbook._native")]
pub struct Handle {
    options: Options,
    path: PathBuf,
    pub turns: TakingTurns,
}

impl Handle {
    pub fn write<T: Send>(&self, py: Python<'_>, job: impl FnOnce(&Ledger) -> Result<T> + Send) -> PyResult<T> {
        detached(py, || self.turns.with(job))
    }

    pub fn caller(&self) -> Caller {
        Caller::new(self.options.clone()).at(&self.path).taking_turns(self.turns.clone())
    }
}

#[pymethods]
impl Handle {
    /// It touches no file. `secret` is the text of the authority's key.
    #[new]
    fn new(py: Python<'_>, path: PathBuf, authority: Option<&str>, secret: Option<&str>, wait: f64) -> PyResult<Self> {
        let configured = || {
            let wait = Duration::try_from_secs_f64(wait);
            let wait = wait.map_err(|_| Error::Invalid("`wait` is a number of seconds, such as 30 or 0.5".into()))?;
            let key = secret.map(|secret| secret.trim().parse::<SigningKey>()).transpose()?;
            let authority = authority.map(|name| key.into_iter().fold(Authority::named(name), Authority::with_key));
            Ok(options().lock_wait(wait).authority(authority.unwrap_or_default()))
        };
        let options = configured().map_err(|error: Error| raised(py, error))?;
        Ok(Self { turns: options.taking_turns(&path), options, path })
    }

    /// A ledger that exists is neither locked nor changed.
    fn find(&self, py: Python<'_>, create: bool) -> PyResult<()> {
        detached(py, || match self.options.read(&self.path) {
            Err(Error::NotALedger { .. }) if create => self.options.open_or_create(&self.path)?.close(),
            found => found.map(drop),
        })
    }

    fn release(&self, py: Python<'_>) -> PyResult<()> {
        detached(py, || self.turns.release())
    }

    /// `bodies` is a JSON array, which becomes one transaction.
    fn append(
        &self,
        py: Python<'_>,
        stream: &str,
        bodies: &str,
        expected_version: Option<u64>,
        key: Option<String>,
    ) -> PyResult<ReceiptParts> {
        detached(py, || {
            let transaction = key.into_iter().fold(events_of(stream, bodies, expected_version)?, Transaction::key);
            self.turns.with(|ledger| ledger.commit(transaction)).map(parts_of)
        })
    }

    /// `line` is one of those that `sealbook append` takes.
    fn commit(&self, py: Python<'_>, line: &str) -> PyResult<ReceiptParts> {
        self.write(py, |ledger| ledger.commit(ledger.parse_json(line)?)).map(parts_of)
    }

    fn has_experiment(&self, py: Python<'_>, name: &str) -> PyResult<bool> {
        detached(py, || {
            self.options.read(&self.path)?.with_unconfirmed().query(|claims: &Claims| claims.terms(name).is_ok())
        })
    }

    fn put_bytes(&self, py: Python<'_>, bytes: &[u8], role: &str, private: bool) -> PyResult<String> {
        self.write(py, |ledger| Ok(material::put(ledger, role, privacy(private), bytes)?.to_string()))
    }

    fn put_file(&self, py: Python<'_>, path: PathBuf, role: &str, private: bool) -> PyResult<String> {
        let file = File::open(path)?;
        self.write(py, |ledger| Ok(material::put(ledger, role, privacy(private), file)?.to_string()))
    }
}

fn privacy(private: bool) -> Privacy {
    if private { Privacy::Private } else { Privacy::Public }
}

fn events_of(stream: &str, bodies: &str, mut expected_version: Option<u64>) -> Result<Transaction> {
    let bodies: Vec<Body> = serde_json::from_str(bodies).map_err(|error| Error::Invalid(error.to_string()))?;
    let mut transaction = Transaction::new();
    for body in bodies {
        let mut event = Event::new(stream, body);
        event.expected_version = expected_version.take();
        transaction.push(&event);
    }
    Ok(transaction)
}
