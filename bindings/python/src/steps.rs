//! Recording an experiment's attempts as they happen.

use std::collections::BTreeMap;

use parking_lot::Mutex;
use pyo3::prelude::*;
use sealbook::claims::{self, Attempt, Claim, Claims, Format, Importer, Measures, ResultFile};
use sealbook::{Ledger, Result, Ticket, Transaction};

use crate::errors::raised;
use crate::handle::{Handle, ReceiptParts, parts_of};
use crate::waiting::detached;

/// Makes the steps of one experiment. It holds nothing open, so it may cross a fork.
#[pyclass(frozen, module = "sealbook._native")]
pub struct Recorder {
    recorder: claims::Recorder,
    claim: Claim,
    inspect: Importer,
}

#[pymethods]
impl Recorder {
    #[new]
    fn new(py: Python<'_>, handle: &Handle, experiment: &str, subject: BTreeMap<String, String>) -> PyResult<Self> {
        handle.write(py, |ledger| {
            let with_setting = |recorder: claims::Recorder, (key, value)| recorder.with_subject(key, value);
            let recorder = subject.into_iter().fold(claims::Recorder::new(ledger, experiment)?, with_setting);
            let mut inspect = Importer::default();
            inspect.format = Some(Format::Inspect);
            ledger.query(|claims: &Claims| {
                inspect.terms = claims.terms(experiment)?.cloned().unwrap_or_default();
                Ok(Self { recorder, claim: claims.committed(experiment)?.1.clone(), inspect })
            })?
        })
    }

    fn started(&self, id: &str) -> Step {
        Step(self.recorder.started(id))
    }

    #[pyo3(signature = (id, outcome, *, label=None, duration=None, score=None, metrics=None))]
    fn finished(
        &self,
        id: &str,
        outcome: &str,
        label: Option<String>,
        duration: Option<f64>,
        score: Option<f64>,
        metrics: Option<BTreeMap<String, f64>>,
    ) -> PyResult<Step> {
        let outcome = outcome.parse().map_err(|error| Python::attach(|py| raised(py, error as sealbook::Error)))?;
        let mut attempt = score.into_iter().fold(Attempt::new(id, outcome), Attempt::scored);
        attempt.label = label;
        let with_metric = |measures: Measures, (name, value)| measures.with(name, value);
        let mut measures = metrics.into_iter().flatten().fold(Measures::default(), with_metric);
        measures.duration = duration;
        Ok(Step(self.recorder.finished(attempt, measures)))
    }

    /// `log` is an Inspect log with only the samples in question.
    fn started_in_inspect_log(&self, py: Python<'_>, log: &str) -> PyResult<Vec<Step>> {
        Ok(self.read(py, log)?.attempts().iter().map(|attempt| self.started(&attempt.id)).collect())
    }

    fn finished_in_inspect_log(&self, py: Python<'_>, log: &str) -> PyResult<Vec<Step>> {
        Ok(self.recorder.finished_in(&self.read(py, log)?).map(Step).collect())
    }
}

impl Recorder {
    fn read(&self, py: Python<'_>, log: &str) -> PyResult<ResultFile> {
        detached(py, || self.inspect.results("the sample", log.as_bytes(), &self.claim))
    }
}

/// The start of an attempt, or its end.
#[pyclass(frozen, module = "sealbook._native")]
pub struct Step(Transaction);

#[pymethods]
impl Step {
    fn commit(&self, py: Python<'_>, handle: &Handle) -> PyResult<ReceiptParts> {
        handle.write(py, |ledger| ledger.commit(self.0.clone())).map(parts_of)
    }
}

/// Steps on their way to the disk.
#[pyclass(frozen, module = "sealbook._native")]
pub struct Pending(Mutex<Vec<Ticket>>);

#[pymethods]
impl Pending {
    /// Submits the steps, which are likely to share a sync. It raises at the first that is refused.
    #[new]
    fn new(py: Python<'_>, handle: &Handle, steps: Vec<Py<Step>>) -> PyResult<Self> {
        let submit_all =
            |ledger: &Ledger| -> Result<_> { steps.iter().map(|step| ledger.submit(step.get().0.clone())).collect() };
        Ok(Self(Mutex::new(handle.write(py, submit_all)?)))
    }

    fn is_ready(&self) -> bool {
        self.0.lock().iter().all(Ticket::is_ready)
    }

    fn wait(&self, py: Python<'_>) -> PyResult<()> {
        let tickets = std::mem::take(&mut *self.0.lock());
        detached(py, || tickets.into_iter().try_for_each(|ticket| ticket.wait().map(drop)))
    }
}
