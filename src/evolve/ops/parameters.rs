//! The genome of a TOML spec: named real, integer and choice parameters.

use std::collections::BTreeMap;

use crate::evolve::{Elitist, Genome, Measurement, Metric, Pareto, Prng, Selection};
use serde::{Deserialize, Serialize};
use serde_json::{Number, Value};

/// A step's standard deviation, as a share of the range.
const STEP: f64 = 0.2;

#[derive(Clone, Serialize, Deserialize)]
pub struct Parameters(pub BTreeMap<String, Value>);

pub type Space = BTreeMap<String, Parameter>;

/// With `choices` it is a choice. With whole numbers for the rest it is an integer, and otherwise real.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Parameter {
    min: Option<Number>,
    max: Option<Number>,
    choices: Option<Vec<Value>>,
    start: Value,
}

impl Parameter {
    fn range(&self) -> Option<(f64, f64)> {
        self.min
            .as_ref()?
            .as_f64()
            .zip(self.max.as_ref()?.as_f64())
            .filter(|(min, max)| min <= max && (max - min).is_finite())
    }

    fn is_integer(&self) -> bool {
        self.start.is_i64() && self.min.iter().chain(&self.max).all(Number::is_i64)
    }

    pub fn allows(&self, value: &Value) -> bool {
        match (&self.choices, self.range().zip(value.as_f64())) {
            (Some(choices), _) => self.min.is_none() && self.max.is_none() && choices.contains(value),
            (None, within) => {
                within.is_some_and(|((min, max), number)| (min..=max).contains(&number))
                    && (value.is_i64() || !self.is_integer())
            }
        }
    }

    fn mutate(&self, value: &Value, random: &mut Prng) -> Value {
        let Some(((min, max), now)) = self.range().zip(value.as_f64()) else {
            let others = Vec::from_iter(self.choices.iter().flatten().filter(|choice| *choice != value));
            return others.get(random.below(others.len())).map_or(value, |other| other).clone();
        };
        let step = STEP * (max - min) * random.bell();
        if self.is_integer() {
            ((now + step.abs().round().max(1.0).copysign(step)).clamp(min, max) as i64).into()
        } else {
            (now + step).clamp(min, max).into()
        }
    }

    /// A choice is as far from any other as the two ends of a range.
    fn features(&self, value: &Value) -> Vec<f64> {
        match self.range().zip(value.as_f64()) {
            Some(((min, max), number)) => vec![(number - min) / (max - min).max(f64::MIN_POSITIVE)],
            None => self.choices.iter().flatten().map(|choice| 0.7 * f64::from(choice == value)).collect(),
        }
    }
}

impl Genome for Parameters {
    type Space = Space;

    fn start(space: &Space) -> Self {
        Self(space.iter().map(|(name, it)| (name.clone(), it.start.clone())).collect())
    }

    /// One parameter changes, and each other as often as one in their number.
    fn mutate(&self, space: &Space, random: &mut Prng) -> Self {
        let (mut child, surely) = (self.clone(), random.below(space.len()));
        for (place, (value, parameter)) in child.0.values_mut().zip(space.values()).enumerate() {
            if place == surely || random.below(space.len()) == 0 {
                *value = parameter.mutate(value, random);
            }
        }
        child
    }

    fn is_feasible(&self, _: &Space) -> bool {
        true
    }

    fn features(&self, space: &Space) -> Vec<f64> {
        self.0.values().zip(space.values()).flat_map(|(value, parameter)| parameter.features(value)).collect()
    }
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Better {
    Higher,
    Lower,
}

/// Metrics that count beside the score, for Pareto selection. With none, selection is elitist.
#[derive(Default, Serialize, Deserialize)]
pub struct Objectives(BTreeMap<String, Better>);

impl Objectives {
    /// Reads what [`Selection::name`] gave.
    pub fn named(name: &str) -> Self {
        name.strip_prefix("pareto ").and_then(|json| serde_json::from_str(json).ok()).unwrap_or_default()
    }
}

impl Selection for Objectives {
    fn name(&self) -> String {
        if self.0.is_empty() { Elitist.name() } else { format!("pareto {}", serde_json::json!(self)) }
    }

    fn parents<M: Metric>(&self, pool: &[&Measurement]) -> Vec<usize> {
        if self.0.is_empty() {
            return Elitist.parents::<M>(pool);
        }
        let merit = |it: &Measurement, name, better| {
            it.metrics.get(name).map_or(f64::MIN, |&value| if better == Better::Lower { -value } else { value })
        };
        let merits =
            Vec::from_iter(pool.iter().map(|it| {
                Vec::from_iter(self.0.iter().map(|(name, &better)| merit(it, name, better)).chain([it.score]))
            }));
        let dominates = |(one, other): (&Vec<f64>, &Vec<f64>)| {
            one != other && one.iter().zip(other).all(|(ours, theirs)| ours >= theirs)
        };
        Pareto::front(pool, |one, other| merits.get(one).zip(merits.get(other)).is_some_and(dominates))
    }
}
