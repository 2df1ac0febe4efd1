//! Where a search keeps its accounts: in the ledger, or for a gate in memory.

use std::collections::HashMap;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use parking_lot::Mutex;

use super::records::{Finding, Generation, Reserved, Settled, Subject};
use super::{Budget, Cost, Ending, Evolutions, Run};
use crate::{Access, Digest, Result};

/// Settled evaluations with their numbers, by subject and share of the items.
pub(super) type Known = HashMap<(Digest, u8), (u64, Finding)>;

pub(super) trait Book: Sync {
    /// What was settled before this driver began.
    fn take_known(&mut self) -> Known {
        Known::new()
    }

    /// Durably takes the cost of one evaluation, and returns its number and the evaluations so far.
    /// `None` if the budget cannot pay.
    fn reserve(&self, subject: &Subject, percent: u8) -> Result<Option<(u64, u64)>>;

    fn settle(&self, evaluation: u64, cost: Cost, finding: &Finding) -> Result<()>;

    /// Returns whether the search goes on.
    fn record(&self, generation: Generation) -> Result<bool>;
}

pub(super) struct LedgerBook<'a, A> {
    /// An `OnDemand` would otherwise wait for its own lock.
    access: Mutex<&'a A>,
    run: String,
    budget: Budget,
    reserve: Cost,
    kept: Cost,
    in_flight: AtomicU64,
    known: Known,
}

impl<'a, A: Access> LedgerBook<'a, A> {
    pub fn new(access: &'a A, run: &Run) -> Self {
        let plan = &run.spec.plan;
        let settled = run
            .evaluations
            .iter()
            .rev()
            .filter_map(|(&number, it)| Some(((it.subject, it.percent), (number, it.finding.clone()?))));
        Self {
            access: Mutex::new(access),
            run: plan.name.clone(),
            budget: plan.budget,
            reserve: plan.reserve,
            kept: plan.kept_for_gate(run.spec.references.len()),
            in_flight: AtomicU64::new(0),
            known: settled.collect(),
        }
    }

    fn standing(&self, ledger: &crate::Ledger) -> Result<(Cost, bool)> {
        ledger.query(|all: &Evolutions| all.run(&self.run).map(|run| (run.spent, run.overrun)))?
    }
}

impl<A: Access> Book for LedgerBook<'_, A> {
    fn take_known(&mut self) -> Known {
        std::mem::take(&mut self.known)
    }

    fn reserve(&self, subject: &Subject, percent: u8) -> Result<Option<(u64, u64)>> {
        self.access.lock().with(|ledger| {
            let (spent, overrun) = self.standing(ledger)?;
            // What the others have reserved may come back, so the last of the time is for a lone evaluation.
            let is_due = |cost: &Cost| !overrun && (*cost == self.reserve || self.in_flight.load(Relaxed) == 0);
            let granted = self.budget.grant(spent.plus(self.kept), self.reserve).filter(is_due);
            self.in_flight.fetch_add(granted.is_some().into(), Relaxed);
            let reserve =
                |cost| ledger.commit(&Reserved { run: self.run.clone(), subject: subject.clone(), percent, cost });
            Ok(granted.map(reserve).transpose()?.map(|receipt| (receipt.seq, spent.evals + 1)))
        })
    }

    fn settle(&self, evaluation: u64, cost: Cost, finding: &Finding) -> Result<()> {
        self.access.lock().with(|ledger| {
            self.in_flight.fetch_sub(1, Relaxed);
            ledger.commit(&Settled { run: self.run.clone(), evaluation, cost, finding: finding.clone() }).map(drop)
        })
    }

    fn record(&self, mut generation: Generation) -> Result<bool> {
        self.access.lock().with(|ledger| {
            if self.standing(ledger)?.1 {
                generation.ending = Some(Ending::Overrun);
            }
            ledger.commit(&generation).map(|_| generation.ending.is_none())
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
    fn reserve(&self, _: &Subject, _: u8) -> Result<Option<(u64, u64)>> {
        Ok((!self.is_overrun()).then(|| (0, self.spent().evals + 1)))
    }

    fn settle(&self, _: u64, cost: Cost, _: &Finding) -> Result<()> {
        self.spend(cost);
        Ok(())
    }

    fn record(&self, generation: Generation) -> Result<bool> {
        Ok(generation.ending.is_none())
    }
}
