//! How a TOML spec chooses parents.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::evolve::{Elitist, Measurement, Metric, Pareto, Selection};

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

    /// One number for each objective, and then the score. Higher is better in all, and a missing metric is worst.
    fn merits(&self, measurement: &Measurement) -> Vec<f64> {
        let mut merits = Vec::new();
        for (name, better) in &self.0 {
            merits.push(match (measurement.metrics.get(name), better) {
                (Some(&value), Better::Higher) => value,
                (Some(&value), Better::Lower) => -value,
                (None, _) => f64::MIN,
            });
        }
        merits.push(measurement.score);
        merits
    }
}

impl Selection for Objectives {
    fn name(&self) -> String {
        if self.0.is_empty() {
            return Elitist.name();
        }
        format!("pareto {}", serde_json::to_string(self).unwrap_or_default())
    }

    fn parents<M: Metric>(&self, pool: &[&Measurement]) -> Vec<usize> {
        if self.0.is_empty() {
            return Elitist.parents::<M>(pool);
        }
        let merits: Vec<_> = pool.iter().map(|measurement| self.merits(measurement)).collect();
        Pareto::front(pool, |one, other| match (merits.get(one), merits.get(other)) {
            (Some(one), Some(other)) => one != other && one.iter().zip(other).all(|(ours, theirs)| ours >= theirs),
            _ => false,
        })
    }
}
