//! Recording attempts one at a time.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::claims::{self, Attempt, Measures, Recorder};
use crate::operation::{Caller, Needs, Operation, Outcome, new_retry_key};
use crate::{Digest, Receipt, Transaction};

/// Record that an attempt at an assignment has begun. If it never finishes, the verdict says so.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Start {
    /// The experiment's name.
    pub experiment: String,
    /// The assignment.
    pub id: String,
    /// A retry key. The same request under the same key is recorded once.
    pub key: Option<String>,
}

impl Operation for Start {
    const NAME: &str = "claim.start";
    const NEEDS: Needs = Needs::WRITE;
    type Answer = Receipt;

    fn run(self, caller: &Caller) -> Outcome<Receipt> {
        if caller.has_server() {
            return on_server(caller, self.key.clone(), |key| Self { key, ..self });
        }
        caller
            .write(|ledger| ledger.commit(keyed(Recorder::new(ledger, &self.experiment)?.started(&self.id), self.key)))
    }
}

/// Record the result of one attempt. It finishes an attempt that was started, if there is one.
#[derive(Serialize, Deserialize, JsonSchema)]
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
    /// A retry key. The same request under the same key is recorded once.
    pub key: Option<String>,
}

impl Operation for Record {
    const NAME: &str = "claim.record";
    const NEEDS: Needs = Needs::WRITE;
    type Answer = Receipt;

    fn run(self, caller: &Caller) -> Outcome<Receipt> {
        if caller.has_server() {
            return on_server(caller, self.key.clone(), |key| Self { key, ..self });
        }
        let Self { experiment, id, outcome, label, score, duration, metrics, subject, key } = self;
        let attempt = Attempt { label, score, ..Attempt::new(id, outcome) };
        caller.write(|ledger| {
            let with_setting = |recorder: Recorder, (key, value)| recorder.with_subject(key, value);
            let recorder = subject.into_iter().fold(Recorder::new(ledger, &experiment)?, with_setting);
            ledger.commit(keyed(recorder.finished(attempt, Measures { duration, metrics }), key))
        })
    }
}

fn keyed(transaction: Transaction, key: Option<String>) -> Transaction {
    key.into_iter().fold(transaction, Transaction::key)
}

/// The ids of a private plan are private material. The request gets a retry key, unless it has its `own`.
fn on_server<O: Operation + Serialize>(
    caller: &Caller,
    own: Option<String>,
    with_key: impl FnOnce(Option<String>) -> O,
) -> Outcome<Receipt> {
    #[derive(Deserialize)]
    struct Told {
        seq: u64,
        digest: Digest,
        duplicate: bool,
    }
    let has_own = own.is_some();
    let Told { seq, digest, duplicate } =
        caller.on_server(O::NAME, &with_key(Some(own.map_or_else(new_retry_key, Ok)?)))?;
    Ok(Receipt { seq, digest, duplicate: duplicate && has_own })
}
