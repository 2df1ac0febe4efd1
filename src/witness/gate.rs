//! The release gate.

use serde::Serialize;

use super::{Instance, Reapplied, Witness, Witnesses};
use crate::{Digest, Result};

/// Whether a release may go out.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Gate {
    /// Whether every line is clear or waived.
    pub passed: bool,
    /// Every witness in the ledger, against each named successor of its instance.
    pub witnesses: Vec<GateLine>,
}

/// One witness against one successor.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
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
            let successors = released.iter().filter(|(_, new)| *new == old || new.succeeds(old));
            let mut judged =
                Vec::from_iter(successors.map(|&(id, new)| (Some(id), self.obstacle(witness, old, (id, new)))));
            judged.extend(judged.is_empty().then_some((None, Some("no successor of its property is named"))));
            lines.extend(judged.into_iter().map(|(successor, obstacle)| {
                let waiver = witness.waivers.iter().rfind(|it| obstacle.is_some() && it.successor == successor);
                GateLine {
                    semantic_id,
                    property: old.name.clone(),
                    successor,
                    obstacle,
                    waiver: waiver.map(|it| it.reason.clone()),
                }
            }));
        }
        Ok(Gate { passed: lines.iter().all(|line| line.obstacle.is_none() || line.waiver.is_some()), witnesses: lines })
    }

    fn obstacle(&self, witness: &Witness, old: &Instance, (id, new): (Digest, &Instance)) -> Option<&'static str> {
        // Installing the same thing under another name or other limits is no fresh start.
        let same = witness
            .reapplications
            .iter()
            .filter(|it| self.instance(it.successor).is_ok_and(|other| other.runs_like(new)));
        let answers = Vec::from_iter(same.map(|it| it.answer.as_ref()));
        let latest = witness.reapplications.iter().rfind(|it| it.successor == id).and_then(|it| it.answer.as_ref());
        Some(match latest.map(|answer| (answer.outcome, answer.reproduces_on_old_subject)) {
            _ if new.runs_like(old) || answers.iter().flatten().any(|it| it.outcome == Reapplied::StillFalsifies) => {
                "it still falsifies this instance"
            }
            _ if answers.contains(&None) => "a reapplication never finished, and may have been stopped for its answer",
            _ if answers.iter().flatten().any(|it| it.faulted) => {
                "a reapplication ended in a runtime fault, which may hide the violation"
            }
            None => "it has not been reapplied; run `sealbook witness reapply`",
            Some((Reapplied::NoLongerFalsifies, Some(false))) => {
                "the evaluator changed, and does not find the violation in the old subject"
            }
            Some((Reapplied::NoLongerFalsifies, _)) if new.on_subject_of(old) == *new => {
                "the subject has not changed, so the evaluator is flaky"
            }
            Some((Reapplied::NoLongerFalsifies, _)) => return None,
            Some((Reapplied::Inapplicable, _)) => "the successor no longer declares its class",
            Some(_) => "the reapplication was obstructed",
        })
    }
}
