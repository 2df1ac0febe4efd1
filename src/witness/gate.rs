//! The release gate.

use serde::Serialize;

use super::caveats::of_clear_line;
use super::state::Succession;
use super::{Reapplication, Reapplied, Waiver, Witness, Witnesses};
use crate::{Caveat, Digest, Result};

const BLIND_EVALUATOR: &str = "the evaluator changed, and does not find the violation in the old subject; if that is meant, waive it --for-evaluator";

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
    /// The class or the reason that the last reapplication gave.
    pub detail: Option<String>,
    /// Whether the last reapplication was in the sandbox, if that is recorded.
    pub sandboxed: Option<bool>,
    /// The files in which the successor differs from the witness's instance.
    pub changed_files: Vec<String>,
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
        let mut caveats = self.caveats_of_release(&released);
        for (&semantic_id, witness) in self.witnesses() {
            let old = self.instance(witness.origin())?;
            let without_successor = GateLine {
                semantic_id,
                property: old.name.clone(),
                successor: None,
                obstacle: Some("no successor of its property is named"),
                waiver: newest_waiver(witness, None),
                detail: None,
                sandboxed: None,
                changed_files: Vec::new(),
            };
            let successors: Vec<_> = released.iter().filter(|(_, new)| *new == old || new.succeeds(old)).collect();
            if successors.is_empty() {
                lines.push(without_successor);
                continue;
            }
            for &(id, new) in successors {
                let succession = Succession { witness, old, new };
                let latest = witness.reapplications.iter().rfind(|reapplication| reapplication.successor == id);
                let obstacle = self.lasting_obstacle(&succession).or_else(|| self.obstacle_in(latest, &succession));
                if let (None, Some(latest)) = (obstacle, latest) {
                    caveats.extend(of_clear_line(semantic_id, &succession, latest));
                }
                lines.push(GateLine {
                    successor: Some(id),
                    obstacle,
                    waiver: obstacle.and_then(|obstacle| self.waiver_of(obstacle, id, &succession)),
                    detail: latest.and_then(|latest| latest.answer.as_ref()?.detail.clone()),
                    sandboxed: latest.and_then(|latest| latest.trial).map(|trial| trial.sandboxed),
                    changed_files: new.files_changed_since(old),
                    ..without_successor.clone()
                });
            }
        }
        let passed = lines.iter().all(|line| line.obstacle.is_none() || line.waiver.is_some());
        Ok(Gate { passed, witnesses: lines, caveats })
    }

    fn waiver_of(
        &self,
        obstacle: &str,
        successor: Digest,
        &Succession { witness, new, .. }: &Succession<'_>,
    ) -> Option<String> {
        let has_this_evaluator = |waiver: &&Waiver| {
            let waived = waiver.successor.and_then(|id| self.instance(id).ok());
            obstacle == BLIND_EVALUATOR && waived.is_some_and(|waived| !new.changes_evaluator_of(waived))
        };
        let for_evaluator = || Some(witness.evaluator_waivers.iter().rfind(has_this_evaluator)?.reason.clone());
        newest_waiver(witness, Some(successor)).or_else(for_evaluator)
    }

    /// What no later reapplication can clear.
    fn lasting_obstacle(&self, &Succession { witness, old, new }: &Succession<'_>) -> Option<&'static str> {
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
            Some(
                "a reapplication never finished, and may have been stopped for its answer; it takes a new subject or a waiver",
            )
        } else if answers.iter().flatten().any(|answer| answer.faulted) {
            Some(
                "a reapplication ended in a runtime fault, which may hide the violation; it takes a new subject or a waiver",
            )
        } else {
            None
        }
    }

    fn obstacle_in(
        &self,
        latest: Option<&Reapplication>,
        &Succession { witness, old, new }: &Succession<'_>,
    ) -> Option<&'static str> {
        let Some(Reapplication { answer: Some(answer), trial, .. }) = latest else {
            return Some("it has not been reapplied; run `sealbook witness reapply`");
        };
        match answer.outcome {
            Reapplied::Inapplicable => Some("the successor no longer declares its class"),
            Reapplied::Obstructed | Reapplied::StillFalsifies => Some("the reapplication was obstructed"),
            _ if trial.is_some_and(|trial| (trial.other_cases as usize) < self.other_cases(witness).len()) => {
                Some("it has gained cases since it was reapplied; run `sealbook witness reapply`")
            }
            _ if answer.reproduces_on_old_subject == Some(false) => Some(BLIND_EVALUATOR),
            _ if !new.changes_subject_of(old) => Some("the subject has not changed, so the evaluator is flaky"),
            Reapplied::NoLongerFalsifies => None,
        }
    }
}

fn newest_waiver(witness: &Witness, successor: Option<Digest>) -> Option<String> {
    let waiver = witness.waivers.iter().rfind(|waiver| waiver.successor == successor)?;
    Some(waiver.reason.clone())
}
