//! Any program as the evaluator.

use std::collections::BTreeMap;
use std::marker::PhantomData;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use wal_format::Domain;

use super::{Contestant, Cost, Evaluated, Evaluator, Genome, Measurement, Metric, Split, Trial};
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
    #[serde(flatten)]
    terms: BTreeMap<&'static str, Value>,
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

#[derive(Default, Clone, Copy, Deserialize)]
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
        let terms = [
            ("percent", Some(trial.percent).filter(|&it| it < 100).map(Value::from)),
            ("bar", trial.bar.map(Value::from)),
            ("calibration", trial.calibration.map(Value::from)),
            ("null_replica", trial.null_replica.map(Value::from)),
        ];
        let terms = terms.into_iter().filter_map(|(key, value)| Some((key, value?))).collect();
        let request = serde_json::to_string(&Request { genome, seed: trial.seed, split: trial.split, terms })
            .map_err(Error::invalid)?;
        match self.program.run(&(request + "\n")) {
            Ok(printed) => Ok(read(&standard_json(&String::from_utf8_lossy(&printed)))),
            Err(Failure::NotStarted(cause)) => Err(Error::io("start", "the evaluator", std::io::Error::other(cause))),
            Err(failure) => Ok(Evaluated::failed(failure)),
        }
    }

    fn program(&self) -> Option<&Loaded> {
        Some(&self.program)
    }
}

fn read<M: Metric>(printed: &str) -> Evaluated<M> {
    let number = |value: Value| value.as_f64().or(value.as_bool().map(f64::from)).unwrap_or(f64::NAN);
    let billed = serde_json::from_str::<Billed>(printed);
    let mut evaluated = match (serde_json::from_str(printed), &billed) {
        (Ok(Answer { pruned: true, .. }), Ok(_)) => Evaluated::pruned(),
        (Ok(Answer { score, items, metrics, .. }), Ok(_)) => Evaluated::scored(M::from(&Measurement {
            score: number(score),
            items: items.into_iter().flatten().map(number).collect(),
            metrics: metrics.into_iter().flatten().map(|(name, value)| (name, number(value))).collect(),
        })),
        (Err(ref error), _) | (_, &Err(ref error)) => {
            Evaluated::failed(format_args!("the program's answer is out of form: {error}"))
        }
    };
    let Bill { usd, tokens } = billed.ok().and_then(|billed| billed.cost).unwrap_or_default();
    evaluated.cost = Cost {
        microdollars: (usd.unwrap_or(0.0) * 1e6).round() as u64,
        tokens: tokens.unwrap_or(0.0).ceil() as u64,
        ..Cost::default()
    };
    evaluated
}
