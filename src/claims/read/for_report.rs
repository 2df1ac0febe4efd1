//! What the audit page asks of claims.

use super::check::{judge, own_verdict};
use crate::claims::state::experiment::Experiment;
use crate::claims::{Anchors, Claims, Outcome, Status, Verdict};
use crate::{Reader, Result, State};

/// An experiment whose status is not `PASS`.
pub(crate) struct Unpassed<'a> {
    pub name: &'a str,
    pub status: Status,
    pub missing: usize,
    pub assignments: u64,
}

impl Claims {
    /// By name. No plan stays in memory for it.
    pub(crate) fn unpassed<'a>(&'a self, reader: &Reader, state: &State) -> Result<Vec<Unpassed<'a>>> {
        let unless_passed = |name: &'a String, found: &Experiment| {
            if found.settled().is_some_and(|closed| closed.receipt.status == Status::Pass) {
                return Ok(None);
            }
            let Verdict { status, missing, assignments, .. } = own_verdict(reader, state, found)?;
            Ok((status != Status::Pass).then_some(Unpassed { name, status, missing: missing.len(), assignments }))
        };
        self.experiments.map_each(unless_passed).into_iter().filter_map(Result::transpose).collect()
    }

    /// Like [`check`](crate::claims::check), with no anchors, for a caller that has just replayed `state` from `reader`.
    pub(crate) fn check_in(reader: &Reader, state: &State, experiment: &str) -> Result<Verdict> {
        Ok(judge(reader, state, experiment, &Anchors::default(), drop)?.0)
    }

    /// Each assignment, with the outcome that counts and its number of attempts.
    pub(crate) fn standings(&self, experiment: &str) -> impl Iterator<Item = (&str, Outcome, u64)> {
        let pairs = self
            .experiment(experiment)
            .into_iter()
            .flat_map(|found| found.manifest().ids().iter().zip(&found.tally.standings));
        pairs.map(|(id, standing)| (id, standing.outcome, standing.attempts.into()))
    }
}
