//! Who gets to be a parent.

use super::{Measurement, Metric};

/// A front keeps its best so many.
const LARGEST_FRONT: usize = 64;

/// A rule for choosing parents.
pub trait Selection: Sync {
    /// Its name, with any settings. It is committed with the run.
    fn name(&self) -> String;

    /// The next parents, as places in `pool`, which holds the last parents and then their scored
    /// children. Children go to them in turn.
    fn parents<M: Metric>(&self, pool: &[&Measurement]) -> Vec<usize>;
}

/// (1+λ): the best so far is the one parent, and keeps its place in a tie.
#[derive(Debug, Clone, Copy, Default)]
pub struct Elitist;

impl Selection for Elitist {
    fn name(&self) -> String {
        "elitist".into()
    }

    fn parents<M: Metric>(&self, pool: &[&Measurement]) -> Vec<usize> {
        by_score(pool).into_iter().take(1).collect()
    }
}

/// Every candidate that no other [dominates](Metric::dominates) is a parent, up to the 64 of the highest score.
#[derive(Debug, Clone, Copy, Default)]
pub struct Pareto;

impl Pareto {
    /// The front under any order, for a rule of a host's own.
    pub fn front(pool: &[&Measurement], dominates: impl Fn(usize, usize) -> bool) -> Vec<usize> {
        let is_earlier_twin = |other: usize, one: usize| other < one && pool.get(other) == pool.get(one);
        let is_beaten =
            |&one: &usize| (0..pool.len()).any(|other| dominates(other, one) || is_earlier_twin(other, one));
        by_score(pool).into_iter().filter(|one| !is_beaten(one)).take(LARGEST_FRONT).collect()
    }
}

impl Selection for Pareto {
    fn name(&self) -> String {
        "pareto".into()
    }

    fn parents<M: Metric>(&self, pool: &[&Measurement]) -> Vec<usize> {
        let metrics = Vec::from_iter(pool.iter().map(|&measurement| M::from(measurement)));
        Self::front(pool, |one, other| match (metrics.get(one), metrics.get(other)) {
            (Some(one), Some(other)) => one.dominates(other),
            _ => false,
        })
    }
}

/// The best first, and of equals the earliest.
pub(super) fn by_score(pool: &[&Measurement]) -> Vec<usize> {
    let mut places = Vec::from_iter(pool.iter().map(|measurement| measurement.score).enumerate());
    places.sort_by(|(_, one), (_, other)| other.total_cmp(one));
    places.into_iter().map(|(place, _)| place).collect()
}
