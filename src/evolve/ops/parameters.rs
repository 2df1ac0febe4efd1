//! The genome of a TOML spec: named real, integer and choice parameters.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::{Number, Value};

use crate::evolve::{Genome, Prng};

/// A step's standard deviation, as a share of the range.
const STEP: f64 = 0.2;
/// About 1/√2, so that two choices are as far apart as the two ends of a range.
const CHOSEN: f64 = 0.7;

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

/// A number, with the range of its parameter.
struct Ranged {
    number: f64,
    min: f64,
    max: f64,
}

impl Parameter {
    /// `None` if the value is no number, or the parameter has no proper range.
    fn ranged(&self, value: &Value) -> Option<Ranged> {
        let min = self.min.as_ref()?.as_f64()?;
        let max = self.max.as_ref()?.as_f64()?;
        let number = value.as_f64()?;
        (min <= max && (max - min).is_finite()).then_some(Ranged { number, min, max })
    }

    fn is_integer(&self) -> bool {
        self.start.is_i64() && self.min.iter().chain(&self.max).all(Number::is_i64)
    }

    pub fn allows(&self, value: &Value) -> bool {
        if let Some(choices) = &self.choices {
            return self.min.is_none() && self.max.is_none() && choices.contains(value);
        }
        let Some(Ranged { number, min, max }) = self.ranged(value) else { return false };
        (min..=max).contains(&number) && (value.is_i64() || !self.is_integer())
    }

    fn mutate(&self, value: &Value, random: &mut Prng) -> Value {
        let Some(Ranged { number, min, max }) = self.ranged(value) else {
            let others = Vec::from_iter(self.choices.iter().flatten().filter(|choice| *choice != value));
            return others.get(random.below(others.len())).copied().unwrap_or(value).clone();
        };
        let step = STEP * (max - min) * random.bell();
        if self.is_integer() {
            let whole_step = step.abs().round().max(1.0).copysign(step);
            ((number + whole_step).clamp(min, max) as i64).into()
        } else {
            (number + step).clamp(min, max).into()
        }
    }

    fn features(&self, value: &Value) -> Vec<f64> {
        match self.ranged(value) {
            Some(Ranged { number, min, max }) => vec![(number - min) / (max - min).max(f64::MIN_POSITIVE)],
            None => self.choices.iter().flatten().map(|choice| if choice == value { CHOSEN } else { 0.0 }).collect(),
        }
    }
}

impl Genome for Parameters {
    type Space = Space;

    fn start(space: &Space) -> Self {
        Self(space.iter().map(|(name, parameter)| (name.clone(), parameter.start.clone())).collect())
    }

    /// One parameter changes, and each other as often as one in their number.
    fn mutate(&self, space: &Space, random: &mut Prng) -> Self {
        let mut child = self.clone();
        let surely_changed = random.below(space.len());
        for (place, (value, parameter)) in child.0.values_mut().zip(space.values()).enumerate() {
            if place == surely_changed || random.below(space.len()) == 0 {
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
