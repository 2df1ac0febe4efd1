//! Where a search keeps its accounts: in the ledger, or for a gate in memory.

use std::collections::HashMap;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use parking_lot::Mutex;

use super::records::{Finding, Generation, Reserved, Sandboxed, Settled, Subject};
use super::reducer::SECOND_VERSION;
use super::{Budget, Cost, Ending, Evolutions, Run};
use crate::{Access, Digest, Ledger, Record, Result, Transaction};

/// An evaluation that has settled.
#[derive(Clone)]
pub(super) struct Measured {
    /// The transaction that reserved it.
    pub evaluation: u64,
    pub finding: Finding,
}

/// Settled evaluations, by the subject's id and the share of the items.
pub(super) type Known = HashMap<(Digest, u8), Measured>;

/// The right to make one evaluation.
pub(super) struct Reservation {
    /// The transaction that reserved it.
    pub evaluation: u64,
    /// How many evaluations are reserved, with this one.
    pub evals: u64,
}

pub(super) trait Book: Sync {
    /// What was settled before this driver began.
    fn take_known(&mut self) -> Known {
        Known::new()
    }

    /// Durably takes the cost of one evaluation. `None` if the budget cannot pay.
    fn reserve(&self, subject: &Subject, percent: u8) -> Result<Option<Reservation>>;

    fn settle(&self, evaluation: u64, cost: Cost, finding: &Finding) -> Result<()>;

    /// Returns why the search ends with this generation, if it does.
    fn record(&self, generation: Generation) -> Result<Option<Ending>>;
}

pub(super) struct LedgerBook<'a, A> {
    /// An `OnDemand` would otherwise wait for its own lock.
    access: Mutex<&'a A>,
    run: String,
    budget: Budget,
    reserve: Cost,
    kept_for_gate: Cost,
    in_flight: AtomicU64,
    known: Known,
    is_sandboxed: bool,
}

/// The transaction that pays for evaluations. It says that they are sandboxed, if they are and the ledger can record that.
pub(super) fn payment(ledger: &Ledger, record: &impl Record, is_sandboxed: bool) -> Result<Transaction> {
    let is_marked = is_sandboxed && ledger.query_state(|state| state.version_of::<Evolutions>())? >= SECOND_VERSION;
    let transaction = Transaction::from(record);
    Ok(if is_marked { transaction.with(&Sandboxed {}) } else { transaction })
}

impl<'a, A: Access> LedgerBook<'a, A> {
    pub fn new(access: &'a A, run: &Run, is_sandboxed: bool) -> Self {
        let mut known = Known::new();
        for (&number, evaluation) in run.evaluations.iter() {
            if let Some(finding) = &evaluation.finding {
                // A subject that was evaluated twice keeps its first finding.
                let key = (evaluation.subject, evaluation.percent);
                known.entry(key).or_insert_with(|| Measured { evaluation: number, finding: finding.clone() });
            }
        }
        let plan = &run.spec.plan;
        Self {
            access: Mutex::new(access),
            run: plan.name.clone(),
            budget: plan.budget,
            reserve: plan.reserve,
            kept_for_gate: plan.kept_for_gate(run.spec.references.len()),
            in_flight: AtomicU64::new(0),
            known,
            is_sandboxed,
        }
    }

    fn look<T>(&self, ledger: &Ledger, look: impl FnOnce(&Run) -> T) -> Result<T> {
        ledger.query(|all: &Evolutions| all.run(&self.run).map(look))?
    }

    /// What the next evaluation may reserve.
    fn grant(&self, run: &Run) -> Option<Cost> {
        let granted = self.budget.grant(run.spent.plus(self.kept_for_gate), self.reserve)?;
        // What the others have reserved may come back, so the last of the time is for a lone evaluation.
        let is_whole_or_alone = granted == self.reserve || self.in_flight.load(Relaxed) == 0;
        (is_whole_or_alone && !run.overrun).then_some(granted)
    }
}

impl<A: Access> Book for LedgerBook<'_, A> {
    fn take_known(&mut self) -> Known {
        std::mem::take(&mut self.known)
    }

    fn reserve(&self, subject: &Subject, percent: u8) -> Result<Option<Reservation>> {
        self.access.lock().with(|ledger| {
            let (granted, spent) = self.look(ledger, |run| (self.grant(run), run.spent))?;
            let Some(cost) = granted else { return Ok(None) };
            self.in_flight.fetch_add(1, Relaxed);
            let reserved = Reserved { run: self.run.clone(), subject: subject.clone(), percent, cost };
            let receipt = ledger.commit(payment(ledger, &reserved, self.is_sandboxed)?)?;
            Ok(Some(Reservation { evaluation: receipt.seq, evals: spent.evals + 1 }))
        })
    }

    fn settle(&self, evaluation: u64, cost: Cost, finding: &Finding) -> Result<()> {
        self.access.lock().with(|ledger| {
            self.in_flight.fetch_sub(1, Relaxed);
            ledger.commit(&Settled { run: self.run.clone(), evaluation, cost, finding: finding.clone() })?;
            Ok(())
        })
    }

    fn record(&self, mut generation: Generation) -> Result<Option<Ending>> {
        self.access.lock().with(|ledger| {
            if self.look(ledger, Run::has_overrun)? {
                generation.ending = Some(Ending::Overrun);
            }
            ledger.commit(&generation)?;
            Ok(generation.ending)
        })
    }
}

/// A gate's spending, against the one reservation that it made for all its work.
pub(super) struct GateBook {
    budget: Budget,
    reserved: Cost,
    spent: Mutex<Cost>,
}

impl GateBook {
    pub fn new(budget: Budget, reserved: Cost) -> Self {
        Self { budget, reserved, spent: Mutex::default() }
    }

    pub fn spend(&self, cost: Cost) {
        let mut spent = self.spent.lock();
        *spent = spent.plus(cost);
    }

    pub fn spent(&self) -> Cost {
        *self.spent.lock()
    }

    pub fn is_overrun(&self) -> bool {
        self.budget.is_overrun(self.reserved, self.spent())
    }
}

impl Book for &GateBook {
    fn reserve(&self, _: &Subject, _: u8) -> Result<Option<Reservation>> {
        if self.is_overrun() {
            return Ok(None);
        }
        Ok(Some(Reservation { evaluation: 0, evals: self.spent().evals + 1 }))
    }

    fn settle(&self, _: u64, cost: Cost, _: &Finding) -> Result<()> {
        self.spend(cost);
        Ok(())
    }

    fn record(&self, generation: Generation) -> Result<Option<Ending>> {
        Ok(generation.ending)
    }
}
