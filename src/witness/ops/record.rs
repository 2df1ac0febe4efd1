//! Admitting, reapplying and waiving.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::find;
use crate::operation::{Caller, Needs, Operation, Outcome, Recorded};
use crate::witness::{self, Answer, Case, Hosts, Proposal, Reapplied, Submission, Witnesses};
use crate::{Conclusion, Digest};

/// For finding ids. The write that follows confirms any unconfirmed transactions, so they count here too.
fn before_writing<T>(caller: &Caller, find: impl FnOnce(&Witnesses) -> Outcome<T>) -> Outcome<T> {
    caller.reader()?.with_unconfirmed().query(find)?
}

/// Reproduce a case, shrink it, and admit it as a witness. The answer is yes if a witness is admitted,
/// no if the case holds, and otherwise inconclusive.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Submit {
    /// What it is said to falsify: an instance's id, six or more of its first digits, or a property's name for its newest.
    pub instance: String,
    /// The case.
    pub case: Case,
    /// Who found it, as provenance only. The default is `unnamed`.
    pub tool: Option<String>,
    /// The finder's seed, as provenance only.
    pub seed: Option<String>,
}

impl Operation for Submit {
    const NAME: &str = "witness.submit";
    const NEEDS: Needs = Needs::WRITE.running_a_program();
    type Answer = Submission;

    fn run(self, caller: &Caller) -> Outcome<Submission> {
        let instance = before_writing(caller, |all| find::instance(all, &self.instance))?;
        let tool = self.tool.unwrap_or_else(|| "unnamed".into());
        let proposal = Proposal { instance, case: self.case, tool, seed: self.seed };
        Ok(witness::submit(&caller.access()?, &Hosts::default().allow_exec(), &proposal)?)
    }

    fn conclusion(submission: &Submission) -> Conclusion {
        match submission.outcome {
            witness::Outcome::Violated => Conclusion::Yes,
            witness::Outcome::HoldsForCase => Conclusion::No,
            witness::Outcome::Obstructed | witness::Outcome::RuntimeFault => Conclusion::Inconclusive,
        }
    }
}

/// Put a witness to a successor instance, and record the answer. That is yes for `no_longer_falsifies`,
/// no for `still_falsifies`, and otherwise inconclusive.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Reapply {
    /// The witness's semantic id, or six or more of its first digits.
    pub semantic_id: String,
    /// The successor: its id, six or more of its first digits, or a property's name for its newest.
    pub instance: String,
}

#[derive(Serialize, JsonSchema)]
pub struct Answered {
    #[serde(flatten)]
    pub answer: Answer,
    /// The same as `witness`, under the name that other answers give it.
    pub semantic_id: Digest,
}

impl Operation for Reapply {
    const NAME: &str = "witness.reapply";
    const NEEDS: Needs = Needs::WRITE.running_a_program();
    type Answer = Answered;

    fn run(self, caller: &Caller) -> Outcome<Answered> {
        let (semantic_id, successor) = before_writing(caller, |all| {
            Ok((find::witness(all, &self.semantic_id)?, find::instance(all, &self.instance)?))
        })?;
        let answer = witness::reapply(&caller.access()?, &Hosts::default().allow_exec(), semantic_id, successor)?;
        Ok(Answered { answer, semantic_id })
    }

    fn conclusion(answered: &Answered) -> Conclusion {
        match answered.answer.outcome {
            Reapplied::NoLongerFalsifies => Conclusion::Yes,
            Reapplied::StillFalsifies => Conclusion::No,
            Reapplied::Inapplicable | Reapplied::Obstructed => Conclusion::Inconclusive,
        }
    }
}

/// Let a witness through the gate, for a reason that the gate gives.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Waive {
    /// The witness's semantic id, or six or more of its first digits.
    pub semantic_id: String,
    /// The successor to waive it for: its id, six or more of its first digits, or a property's name for its
    /// newest. Leave it out if the property is retired.
    pub instance: Option<String>,
    /// Why, for the log.
    pub reason: String,
}

#[derive(Serialize, JsonSchema)]
pub struct Waived {
    #[serde(flatten)]
    pub recorded: Recorded,
    #[serde(skip)]
    pub semantic_id: Digest,
}

impl Operation for Waive {
    const NAME: &str = "witness.waive";
    const NEEDS: Needs = Needs::WRITE;
    type Answer = Waived;

    fn run(self, caller: &Caller) -> Outcome<Waived> {
        let (semantic_id, successor) = before_writing(caller, |all| {
            let semantic_id = find::witness(all, &self.semantic_id)?;
            Ok((semantic_id, self.instance.map(|text| find::instance(all, &text)).transpose()?))
        })?;
        let receipt = caller.write(|ledger| witness::waive(ledger, semantic_id, successor, &self.reason))?;
        Ok(Waived { recorded: Some(receipt).into(), semantic_id })
    }
}
