//! The release gate.

use serde::Serialize;

use super::{Answer, Instance, Reapplied, Witness, Witnesses};
use crate::{Caveat, Digest, Result};

/// Whether a release may go out.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "ops", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Gate {
    /// Whether every line is clear or waived.
    pub passed: bool,
    /// Every witness in the ledger, against each named successor of its instance.
    pub witnesses: Vec<GateLine>,
    /// What could flatter the answer.
    pub caveats: Vec<Caveat>,
}

/// One witness against one successor.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "ops", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct GateLine {
    /// The witness.
    pub semantic_id: Digest,
    /// Its property.
    pub property: String,
    /// `None` if no successor of it was named.
    pub successor: Option<Digest>,
    /// What is in the way, if anything.
    pub obstacle: Option<&'static str>,
    /// The reason that it is let through all the same.
    pub waiver: Option<String>,
}

impl Witnesses {
    /// Holds every witness to the instances that are about to be released.
    ///
    /// # Errors
    ///
    /// [`Error::Invalid`](crate::Error::Invalid) if one of those is not installed.
    pub fn gate(&self, released: &[Digest]) -> Result<Gate> {
        let released = released.iter().map(|&id| Ok((id, self.instance(id)?))).collect::<Result<Vec<_>>>()?;
        let mut lines = Vec::new();
        for (&semantic_id, witness) in self.witnesses() {
            let old = self.instance(witness.counterexample.instance)?;
            let line = |successor: Option<Digest>, obstacle: Option<&'static str>| {
                let waiver = obstacle.and_then(|_| newest_waiver(witness, successor));
                GateLine { semantic_id, property: old.name.clone(), successor, obstacle, waiver }
            };
            let successors: Vec<_> = released.iter().filter(|(_, new)| *new == old || new.succeeds(old)).collect();
            if successors.is_empty() {
                lines.push(line(None, Some("no successor of its property is named")));
            }
            for &(id, new) in successors {
                let obstacle = self.lasting_obstacle(witness, old, new);
                let obstacle = obstacle.or_else(|| obstacle_in(latest_answer(witness, id), old, new));
                lines.push(line(Some(id), obstacle));
            }
        }
        let passed = lines.iter().all(|line| line.obstacle.is_none() || line.waiver.is_some());
        Ok(Gate { passed, witnesses: lines, caveats: Vec::new() })
    }

    /// What no later reapplication can clear.
    fn lasting_obstacle(&self, witness: &Witness, old: &Instance, new: &Instance) -> Option<&'static str> {
        // Installing the same thing under another name or other limits is no fresh start.
        let mut answers = Vec::new();
        for reapplication in &witness.reapplications {
            if self.instance(reapplication.successor).is_ok_and(|other| other.runs_like(new)) {
                answers.push(reapplication.answer.as_ref());
            }
        }
        if new.runs_like(old) || answers.iter().flatten().any(|answer| answer.outcome == Reapplied::StillFalsifies) {
            Some("it still falsifies this instance")
        } else if answers.contains(&None) {
            Some("a reapplication never finished, and may have been stopped for its answer")
        } else if answers.iter().flatten().any(|answer| answer.faulted) {
            Some("a reapplication ended in a runtime fault, which may hide the violation")
        } else {
            None
        }
    }
}

fn newest_waiver(witness: &Witness, successor: Option<Digest>) -> Option<String> {
    let waiver = witness.waivers.iter().rfind(|waiver| waiver.successor == successor)?;
    Some(waiver.reason.clone())
}

fn latest_answer(witness: &Witness, successor: Digest) -> Option<&Answer> {
    witness.reapplications.iter().rfind(|reapplication| reapplication.successor == successor)?.answer.as_ref()
}

fn obstacle_in(latest: Option<&Answer>, old: &Instance, new: &Instance) -> Option<&'static str> {
    let Some(answer) = latest else { return Some("it has not been reapplied; run `sealbook witness reapply`") };
    match answer.outcome {
        Reapplied::NoLongerFalsifies if answer.reproduces_on_old_subject == Some(false) => {
            Some("the evaluator changed, and does not find the violation in the old subject")
        }
        Reapplied::NoLongerFalsifies if new.on_subject_of(old) == *new => {
            Some("the subject has not changed, so the evaluator is flaky")
        }
        Reapplied::NoLongerFalsifies => None,
        Reapplied::Inapplicable => Some("the successor no longer declares its class"),
        Reapplied::Obstructed | Reapplied::StillFalsifies => Some("the reapplication was obstructed"),
    }
}
