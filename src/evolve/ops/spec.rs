//! From a TOML spec, or from the ledger's record of one, to a search.

use std::collections::BTreeMap;
use std::path::Path;

use crate::evolve::{Budget, ControlVariate, Cost, Evolutions, Floor, Genome, Plan, ProgramEvaluator, Search, Test};
use crate::{Error, Json, Reader, Result};
use serde::Deserialize;

use super::parameters::{Objectives, Parameters, Space};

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
    fn whole(&self) -> Result<Budget, String> {
        if self.seconds.iter().chain(&self.usd).any(|amount| !(0.0..1e12).contains(amount)) {
            return Err("`seconds` and `usd` are numbers from 0".into());
        }
        let [microseconds, microdollars] =
            [self.seconds, self.usd].map(|amount| amount.map(|amount| (amount * 1e6).round() as u64));
        Ok(Budget { evals: self.evals, microseconds, microdollars, tokens: self.tokens })
    }
}

impl Keys {
    fn plan(&mut self, timeout_ms: u64) -> Result<Plan, String> {
        let start = Parameters::start(&self.parameters);
        for reference in self.references.values_mut() {
            reference.0 = start.0.clone().into_iter().chain(std::mem::take(&mut reference.0)).collect();
        }
        let genomes = [("parameters".into(), &start)]
            .into_iter()
            .chain(self.references.iter().map(|(name, it)| (format!("references.{name}"), it)));
        for (place, genome) in genomes {
            if let Some((name, _)) =
                genome.0.iter().find(|(name, value)| !self.parameters.get(*name).is_some_and(|it| it.allows(value)))
            {
                return Err(format!(
                    "{place}.{name}: a parameter has `min` and `max`, or `choices`, and its value lies within them"
                ));
            }
        }
        let (budget, each) = (self.budget.whole()?, self.reserve.whole()?);
        if start.0.is_empty() {
            return Err("`parameters` needs at least one".into());
        }
        let mut plan = Plan::new(
            &self.name,
            (self.seed, self.gate_seed),
            (self.generations, self.children),
            self.safety_floor.clone(),
        );
        // A second more than the time-out allows for starting and ending the program.
        let microseconds =
            each.microseconds.or(budget.microseconds.map(|_| timeout_ms.saturating_add(1000).saturating_mul(1000)));
        let [microseconds, microdollars, tokens] =
            [microseconds, each.microdollars, each.tokens].map(Option::unwrap_or_default);
        (plan.budget, plan.reserve) =
            (budget, Cost { evals: each.evals.unwrap_or(1), microseconds, microdollars, tokens });
        (plan.keep_for_gate, plan.control_variate) = (self.keep_for_gate, self.control_variate.take());
        (plan.successive_halving, plan.adaptive_replays) = (self.successive_halving, self.adaptive_replays);
        (plan.surrogate_pool, plan.family) =
            (self.surrogate_pool.unwrap_or(1), self.family.take().unwrap_or(plan.family));
        (plan.test, plan.calibration, plan.meta_null_replicas) = (self.test, self.calibration, self.meta_null_replicas);
        plan.safety_floors.append(&mut self.further_floors);
        Ok(plan)
    }
}

pub fn from_file<'a>(path: &Path) -> Result<(Plan, ProgramSearch<'a>)> {
    let (program, mut keys): (_, Keys) = crate::cli::spec::read(path)?;
    let plan = keys
        .plan(program.program.timeout_ms)
        .map_err(|cause| Error::Invalid(format!("{}: {cause}", path.display())))?;
    Ok((plan.clone(), Search::new(plan, keys.parameters, ProgramEvaluator::new(program, keys.references), keys.pareto)))
}

pub fn from_ledger<'a>(reader: &Reader, state: &crate::State, name: &str) -> Result<ProgramSearch<'a>> {
    let spec = state.get::<Evolutions>()?.run(name)?.spec();
    let (Some(program), Ok(space)) = (&spec.program, spec.space.to()) else {
        return Err(Error::Invalid(format!(
            "the run {name:?} belongs to a Rust program, which alone can run its gate"
        )));
    };
    let genome =
        |(name, genome): (&String, &Option<Json>)| Ok((name.clone(), genome.clone().unwrap_or_default().to()?));
    let evaluator =
        ProgramEvaluator::new(program.load(reader, state)?, spec.references.iter().map(genome).collect::<Result<_>>()?);
    Ok(Search::new(spec.plan.clone(), space, evaluator, Objectives::named(&spec.selection)))
}
