//! Recording attempts one at a time.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Deserialize;

use crate::Receipt;
use crate::claims::{self, Attempt, Measures, Recorder};
use crate::operation::{Caller, Needs, Operation, Outcome};

/// Record that an attempt at an assignment has begun. If it never finishes, the verdict says so.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Start {
    /// The experiment's name.
    pub experiment: String,
    /// The assignment.
    pub id: String,
}

impl Operation for Start {
    const NAME: &str = "claim.start";
    const NEEDS: Needs = Needs::WRITE;
    type Answer = Receipt;

    fn run(self, caller: &Caller) -> Outcome<Receipt> {
        caller.write(|ledger| ledger.commit(Recorder::new(ledger, &self.experiment)?.started(&self.id)))
    }
}

/// Record the result of one attempt. It finishes an attempt that was started, if there is one.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Record {
    /// The experiment's name.
    pub experiment: String,
    /// The assignment.
    pub id: String,
    /// How the attempt ended.
    pub outcome: claims::Outcome,
    /// Your own word for that, of up to 64 bytes.
    pub label: Option<String>,
    /// The value of the field that the claim scores by. The default is the metric of that name.
    pub score: Option<f64>,
    /// How long it took, in seconds.
    pub duration: Option<f64>,
    /// Any further values, by name.
    #[serde(default)]
    pub metrics: BTreeMap<String, f64>,
    /// What it is of. A plan that gives a key another value refuses it.
    #[serde(default)]
    pub subject: BTreeMap<String, String>,
}

impl Operation for Record {
    const NAME: &str = "claim.record";
    const NEEDS: Needs = Needs::WRITE;
    type Answer = Receipt;

    fn run(self, caller: &Caller) -> Outcome<Receipt> {
        let Self { experiment, id, outcome, label, score, duration, metrics, subject } = self;
        let attempt = Attempt { label, score, ..Attempt::new(id, outcome) };
        caller.write(|ledger| {
            let with_setting = |recorder: Recorder, (key, value)| recorder.with_subject(key, value);
            let recorder = subject.into_iter().fold(Recorder::new(ledger, &experiment)?, with_setting);
            ledger.commit(recorder.finished(attempt, Measures { duration, metrics }))
        })
    }
}
