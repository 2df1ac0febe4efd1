//! Any program as the evaluator.

use std::collections::BTreeMap;
use std::marker::PhantomData;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use wal_format::Domain;

use super::plan::ALL_ITEMS;
use super::{Contestant, Evaluated, Evaluator, Genome, Measurement, Metric, Split, Trial};
use crate::domain::digest_of;
use crate::json::standard_json;
use crate::program::{Failure, Loaded};
use crate::{Digest, Error, Result};

const PROGRAM: Domain = Domain::new("sealbook evaluator program");

/// Runs a program for each evaluation. It reads `{"genome": …, "seed": N, "split": "select" | "gate"}`,
/// and any other terms of the [`Trial`] that apply. It prints `{"score": X, "items": […], "metrics": {…}}`,
/// perhaps with `"cost": {"usd": X, "tokens": N}`, or `{"pruned": true}`.
#[derive(Debug)]
pub struct ProgramEvaluator<G, M = Measurement> {
    program: Loaded,
    fingerprint: Digest,
    references: BTreeMap<String, G>,
    metric: PhantomData<fn() -> M>,
}

#[derive(Serialize)]
struct Request<'a, G> {
    genome: &'a G,
    seed: u64,
    split: Split,
    #[serde(skip_serializing_if = "Option::is_none")]
    bar: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    calibration: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    null_replica: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    percent: Option<u8>,
}

/// Python's `NaN` arrives as a string and JavaScript's as null, so numbers are taken loosely.
#[derive(Deserialize)]
struct Answer {
    #[serde(default)]
    score: Value,
    items: Option<Vec<Value>>,
    metrics: Option<BTreeMap<String, Value>>,
    #[serde(default)]
    pruned: bool,
}

/// Read apart, so that an answer out of form still pays.
#[derive(Deserialize)]
struct Billed {
    cost: Option<Bill>,
}

#[derive(Deserialize)]
struct Bill {
    usd: Option<f64>,
    tokens: Option<f64>,
}

impl<G, M> ProgramEvaluator<G, M> {
    /// The evaluator, with its references besides the start.
    pub fn new(program: Loaded, references: BTreeMap<String, G>) -> Self {
        Self { fingerprint: digest_of(&PROGRAM, &program.program), program, references, metric: PhantomData }
    }
}

impl<G: Genome, M: Metric> Evaluator for ProgramEvaluator<G, M> {
    type Genome = G;
    type Metric = M;

    fn fingerprint(&self) -> Digest {
        self.fingerprint
    }

    fn references(&self) -> BTreeMap<String, Option<G>> {
        self.references.iter().map(|(name, genome)| (name.clone(), Some(genome.clone()))).collect()
    }

    fn evaluate(&self, contestant: Contestant<'_, G>, trial: &Trial) -> Result<Evaluated<M>> {
        let Contestant::Genome(genome) = contestant else {
            return Ok(Evaluated::failed("a program judges only genomes"));
        };
        let request = Request {
            genome,
            seed: trial.seed,
            split: trial.split,
            bar: trial.bar,
            calibration: trial.calibration,
            null_replica: trial.null_replica,
            percent: (trial.percent < ALL_ITEMS).then_some(trial.percent),
        };
        let request = serde_json::to_string(&request).map_err(Error::invalid)?;
        match self.program.run(&(request + "\n")) {
            Ok(printed) => Ok(read_answer(&standard_json(&String::from_utf8_lossy(&printed)))),
            Err(Failure::NotStarted(cause)) => Err(Error::io("start", "the evaluator", std::io::Error::other(cause))),
            Err(failure) => Ok(Evaluated::failed(failure)),
        }
    }

    fn program(&self) -> Option<&Loaded> {
        Some(&self.program)
    }
}

fn read_answer<M: Metric>(printed: &str) -> Evaluated<M> {
    let answer = serde_json::from_str::<Answer>(printed);
    let billed = serde_json::from_str::<Billed>(printed);
    let mut evaluated = match (&answer, &billed) {
        (Err(error), _) | (_, Err(error)) => {
            Evaluated::failed(format_args!("the program's answer is out of form: {error}"))
        }
        (Ok(answer), _) if answer.pruned => Evaluated::pruned(),
        (Ok(answer), _) => Evaluated::scored(M::from(&answer.measurement())),
    };
    if let Ok(Billed { cost: Some(bill) }) = billed {
        evaluated.cost.microdollars = (bill.usd.unwrap_or(0.0) * 1e6).round() as u64;
        evaluated.cost.tokens = bill.tokens.unwrap_or(0.0).ceil() as u64;
    }
    evaluated
}

impl Answer {
    fn measurement(&self) -> Measurement {
        Measurement {
            score: number(&self.score),
            items: self.items.iter().flatten().map(number).collect(),
            metrics: self.metrics.iter().flatten().map(|(name, value)| (name.clone(), number(value))).collect(),
        }
    }
}

/// A boolean counts as 0 or 1, and anything else that is no number as NaN.
fn number(value: &Value) -> f64 {
    value.as_f64().or(value.as_bool().map(f64::from)).unwrap_or(f64::NAN)
}
