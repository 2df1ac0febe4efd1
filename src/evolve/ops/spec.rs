//! From a TOML spec, or from the ledger's record of one, to a search.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::objectives::Objectives;
use super::parameters::{Parameters, Space};
use crate::evolve::{Budget, ControlVariate, Cost, Floor, Genome, Plan, ProgramEvaluator, Search, Spec, Test};
use crate::operation::{Caller, Failure, Outcome};
use crate::program::spec::SpecFile;
use crate::{Error, Reader, Result, State};

/// How much more than the time-out an evaluation reserves, for starting and ending the program.
const STARTING_MS: u64 = 1000;

pub type ProgramSearch<'a> = Search<'a, ProgramEvaluator<Parameters>, Objectives>;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Keys {
    name: String,
    seed: u64,
    gate_seed: u64,
    generations: u32,
    children: u32,
    parameters: Space,
    budget: Amounts,
    safety_floor: Floor,
    #[serde(default)]
    further_floors: Vec<Floor>,
    #[serde(default)]
    reserve: Amounts,
    #[serde(default)]
    keep_for_gate: bool,
    #[serde(default)]
    references: BTreeMap<String, Parameters>,
    #[serde(default)]
    pareto: Objectives,
    control_variate: Option<ControlVariate>,
    #[serde(default)]
    successive_halving: bool,
    #[serde(default)]
    adaptive_replays: bool,
    surrogate_pool: Option<u32>,
    family: Option<String>,
    #[serde(default)]
    test: Test,
    calibration: Option<u32>,
    #[serde(default)]
    meta_null_replicas: u32,
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
struct Amounts {
    evals: Option<u64>,
    seconds: Option<f64>,
    usd: Option<f64>,
    tokens: Option<u64>,
}

impl Amounts {
    fn in_whole_units(&self) -> Result<Budget> {
        Ok(Budget {
            evals: self.evals,
            microseconds: self.seconds.map(millionths).transpose()?,
            microdollars: self.usd.map(millionths).transpose()?,
            tokens: self.tokens,
        })
    }
}

fn millionths(amount: f64) -> Result<u64> {
    if !(0.0..1e12).contains(&amount) {
        return Err(Error::invalid("`seconds` and `usd` are numbers from 0"));
    }
    Ok((amount * 1e6).round() as u64)
}

impl Keys {
    /// A reference has the start's value of each parameter that it does not set.
    fn complete_references(&mut self) {
        let start = Parameters::start(&self.parameters);
        for reference in self.references.values_mut() {
            for (name, value) in &start.0 {
                reference.0.entry(name.clone()).or_insert_with(|| value.clone());
            }
        }
    }

    /// `key` is where the genome is in the spec.
    fn check_genome(&self, key: &str, genome: &Parameters) -> Result<()> {
        for (name, value) in &genome.0 {
            if !self.parameters.get(name).is_some_and(|parameter| parameter.allows(value)) {
                return Err(Error::invalid(format_args!(
                    "{key}.{name}: a parameter has `min` and `max`, or `choices`, and its value lies within them"
                )));
            }
        }
        Ok(())
    }

    /// What one evaluation reserves. Under a budget of time, that is by default the time-out.
    fn reserve(&self, timeout_ms: u64) -> Result<Cost> {
        let each = self.reserve.in_whole_units()?;
        let by_default = match self.budget.seconds {
            Some(_) => timeout_ms.saturating_add(STARTING_MS).saturating_mul(1000),
            None => 0,
        };
        Ok(Cost {
            evals: each.evals.unwrap_or(1),
            microseconds: each.microseconds.unwrap_or(by_default),
            microdollars: each.microdollars.unwrap_or(0),
            tokens: each.tokens.unwrap_or(0),
        })
    }

    fn plan(&self, timeout_ms: u64) -> Result<Plan> {
        self.check_genome("parameters", &Parameters::start(&self.parameters))?;
        for (name, reference) in &self.references {
            self.check_genome(&format!("references.{name}"), reference)?;
        }
        let budget = self.budget.in_whole_units()?;
        let reserve = self.reserve(timeout_ms)?;
        if self.parameters.is_empty() {
            return Err(Error::invalid("`parameters` needs at least one"));
        }
        let seeds = (self.seed, self.gate_seed);
        let mut plan = Plan::new(&self.name, seeds, (self.generations, self.children), self.safety_floor.clone());
        plan.safety_floors.extend_from_slice(&self.further_floors);
        Ok(Plan {
            budget,
            reserve,
            keep_for_gate: self.keep_for_gate,
            control_variate: self.control_variate.clone(),
            successive_halving: self.successive_halving,
            adaptive_replays: self.adaptive_replays,
            surrogate_pool: self.surrogate_pool.unwrap_or(plan.surrogate_pool),
            family: self.family.clone().unwrap_or(plan.family),
            test: self.test,
            calibration: self.calibration,
            meta_null_replicas: self.meta_null_replicas,
            ..plan
        })
    }
}

pub fn from_file<'a>(file: SpecFile, caller: &Caller) -> Outcome<ProgramSearch<'a>> {
    let name = file.name.clone();
    let (loaded, mut keys) = file.read::<Keys>()?;
    keys.complete_references();
    let plan = keys.plan(loaded.program.timeout_ms).map_err(|error| Failure::from(error).in_file(&name))?;
    Ok(Search::new(
        plan,
        keys.parameters,
        ProgramEvaluator::new(loaded.confined_by(caller)?, keys.references),
        keys.pareto,
    ))
}

pub fn from_ledger<'a>(spec: &Spec, reader: &Reader, state: &State, caller: &Caller) -> Result<ProgramSearch<'a>> {
    let (Some(program), Ok(space)) = (&spec.program, spec.space.to()) else {
        let name = &spec.plan.name;
        return Err(Error::Invalid(format!(
            "the run {name:?} belongs to a Rust program, which alone can run its gate"
        )));
    };
    let loaded = program.load(reader, state)?.confined_by(caller)?;
    let mut references = BTreeMap::new();
    for (name, genome) in &spec.references {
        references.insert(name.clone(), genome.clone().unwrap_or_default().to()?);
    }
    let evaluator = ProgramEvaluator::new(loaded, references);
    Ok(Search::new(spec.plan.clone(), space, evaluator, Objectives::named(&spec.selection)))
}
