//! Putting a witness to a successor, or waiving it. Nothing runs while the ledger is held.

use super::bench::{Bench, REPLAYS};
use super::campaign::as_authority;
use super::records::{Answered, Reapplying};
use super::reducer::Succession;
use super::{Answer, Counterexample, Hosts, Instance, Outcome, Reading, Reapplied, Waiver, Witnesses};
use crate::{Access, Digest, Ledger, Receipt, Result};

enum Beginning<'h, 'a> {
    Begun(Box<Begun<'h, 'a>>),
    /// An earlier `still_falsifies`, which no later answer may replace.
    Standing(Answer),
}

/// A reapplication that is recorded, and has no answer yet.
struct Begun<'h, 'a> {
    reapplying: Reapplying,
    started: u64,
    counterexample: Counterexample,
    bench: Bench<'h, 'a>,
    /// If the evaluator changed: the new one, on the old subject.
    control: Option<Bench<'h, 'a>>,
}

/// Puts a witness to a successor of its instance, and records the answer. Once that is
/// `still_falsifies`, it is returned again and nothing runs.
///
/// # Errors
///
/// [`Error::Refused`](crate::Error::Refused) if that is no successor, and those of [`Ledger::commit`].
pub fn reapply(access: &impl Access, hosts: &Hosts<'_>, witness: Digest, successor: Digest) -> Result<Answer> {
    let answer = match access.with(|ledger| begin(ledger, hosts, Reapplying { witness, successor }))? {
        Beginning::Standing(answer) => return Ok(answer),
        Beginning::Begun(begun) => begun.answer(),
    };
    access.with(|ledger| ledger.commit(as_authority(ledger, &Answered(answer.clone()))))?;
    Ok(answer)
}

fn begin<'h, 'a>(ledger: &Ledger, hosts: &'h Hosts<'a>, reapplying: Reapplying) -> Result<Beginning<'h, 'a>> {
    let successor = reapplying.successor;
    let (witness, old, new) = ledger.query(|all: &Witnesses| -> Result<_> {
        // An unknown id is bad input here, where the rule of succession would refuse it.
        all.witness(reapplying.witness)?;
        all.instance(successor)?;
        let Succession { witness, old, new } = all.succession(reapplying.witness, successor)?;
        Ok((witness.clone(), old.clone(), new.clone()))
    })??;
    for answer in witness.reapplications.into_iter().filter_map(|reapplication| reapplication.answer) {
        if answer.successor == successor && answer.outcome == Reapplied::StillFalsifies {
            return Ok(Beginning::Standing(answer));
        }
    }
    let control =
        if new.changes_evaluator_of(&old) { Some(hosts.prepare_in(ledger, new.on_subject_of(&old))?) } else { None };
    let bench = hosts.prepare_in(ledger, new)?;
    let started = ledger.commit(as_authority(ledger, &reapplying))?.seq;
    let begun = Begun { reapplying, started, counterexample: witness.counterexample, bench, control };
    Ok(Beginning::Begun(Box::new(begun)))
}

impl Begun<'_, '_> {
    fn answer(&self) -> Answer {
        let Counterexample { case, class, .. } = &self.counterexample;
        // One violation among the replays is enough, and the first that gives no answer ends them.
        let mut readings = (0..REPLAYS).map(|_| self.bench.evaluate(case).reading);
        let exception = readings.find(|reading| reading.outcome != Outcome::HoldsForCase);
        let is_fault = exception.as_ref().is_some_and(|reading| reading.outcome == Outcome::RuntimeFault);
        let (outcome, detail) = judge(exception, &self.bench.instance, class);
        let reproduces_on_old_subject = match &self.control {
            Some(control) if outcome == Reapplied::NoLongerFalsifies => Some(self.is_found_by(control)),
            _ => None,
        };
        Answer {
            witness: self.reapplying.witness,
            successor: self.reapplying.successor,
            started: self.started,
            outcome,
            reproduces_on_old_subject,
            faulted: is_fault && outcome == Reapplied::Obstructed,
            detail,
        }
    }

    fn is_found_by(&self, control: &Bench<'_, '_>) -> bool {
        let class = control.instance.canonical(&self.counterexample.class);
        (0..REPLAYS).all(|_| control.class_of(&control.evaluate(&self.counterexample.case)) == Some(class))
    }
}

/// The outcome and its detail. `exception` is the first reading in which the case did not hold.
fn judge(exception: Option<Reading>, successor: &Instance, class: &str) -> (Reapplied, Option<String>) {
    match exception {
        Some(reading) if reading.outcome == Outcome::Violated => (Reapplied::StillFalsifies, reading.class),
        _ if !successor.classes.contains(class) => {
            (Reapplied::Inapplicable, Some(format!("the class {class:?} is not declared")))
        }
        Some(reading) => (Reapplied::Obstructed, reading.reason),
        None => (Reapplied::NoLongerFalsifies, None),
    }
}

/// Lets a witness through the gate: for one successor, or with none where its property is retired.
///
/// # Errors
///
/// Those of [`Ledger::commit`]. It needs a reason.
pub fn waive(ledger: &Ledger, witness: Digest, successor: Option<Digest>, reason: &str) -> Result<Receipt> {
    ledger.commit(as_authority(ledger, &Waiver { witness, successor, reason: reason.into() }))
}
