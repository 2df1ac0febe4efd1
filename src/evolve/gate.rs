//! Running a gate: take a turn, open it, score on the gate seed, and close it.
//!
//! In the log, a gate that is running looks just like one that was killed, which the next caller closes
//! as `retain`. So a ledger's gates take turns, by a lock that ends with its holder's process.

use std::thread;
use std::time::Duration;

use super::book::{GateBook, payment};
use super::codes::RUN_COMMITTED;
use super::driver::Driver;
use super::records::{GateClosed, GateOpened, Subject};
use super::{Cost, Evaluator, Evolutions, GateReceipt, Run, Search, Selection, Spec, Split, Trial};
use crate::domain::require;
use crate::storage::Lock;
use crate::{Access, Error, Json, Ledger, Reader, Result};

const RETRY: Duration = Duration::from_millis(10);

/// How far a gate got with the ledger open.
#[allow(clippy::large_enum_variant, reason = "there is one for each gate")]
enum Attempt {
    /// Another gate of this ledger is running.
    MustWait(Reader),
    Begun {
        stage: Stage,
        turn: Option<Lock>,
    },
}

enum Stage {
    /// This call opened it.
    Opened {
        winner: Json,
        reserved: Cost,
    },
    /// An earlier call opened it, and was cut off.
    Abandoned {
        reserved: Cost,
    },
    Closed(Box<GateReceipt>),
}

impl<'a, E: Evaluator, S: Selection> Search<'a, E, S> {
    /// Spends a share of α and the gate seed, scores the winner and every reference on it, and records
    /// the verdict. Asking again returns that verdict, which is `retain` if the gate was cut off or overran.
    ///
    /// A ledger's gates take turns: this waits while another thread or process runs one. So an
    /// evaluator must not run a gate of the same ledger.
    ///
    /// # Errors
    ///
    /// [`Error::Refused`] if the search has not ended, the budget cannot pay, the seed has served or
    /// no result could pass, and as for [`run`](Self::run).
    pub fn gate(&self, access: &impl Access) -> Result<GateReceipt> {
        self.gate_in_turn(access, || ())
    }

    /// As [`gate`](Self::gate), and calls `on_wait` if another gate has the turn.
    pub(super) fn gate_in_turn(&self, access: &impl Access, on_wait: impl Fn()) -> Result<GateReceipt> {
        let spec = self.spec()?;
        let mut turn = None;
        let (stage, _turn) = loop {
            match access.with(|ledger| self.begin_gate(ledger, &spec, turn.take()))? {
                Attempt::Begun { stage, turn } => break (stage, turn),
                // The other gate needs the ledger to finish, so the waiting is done outside `with`.
                Attempt::MustWait(reader) => {
                    on_wait();
                    turn = Some(wait_for_turn(&reader)?);
                }
            }
        };
        let closed = match stage {
            Stage::Opened { winner, reserved } => self.score_for_gate(&spec, &winner, reserved)?,
            Stage::Abandoned { reserved } => GateClosed::cut_off(&self.plan.name, reserved),
            Stage::Closed(receipt) => return Ok(*receipt),
        };
        access.with(|ledger| self.close_gate(ledger, closed))
    }

    fn begin_gate(&self, ledger: &Ledger, spec: &Spec, mut turn: Option<Lock>) -> Result<Attempt> {
        let name = &self.plan.name;
        let is_same = self.look(ledger, |run| run.spec == *spec)?;
        require!(is_same, RUN_COMMITTED, about name, "the run {name:?} is committed to another spec or evaluator");
        // A verdict never changes, so it needs no turn.
        if self.look(ledger, Run::has_verdict)? {
            return Ok(Attempt::Begun { stage: Stage::Closed(Box::new(self.receipt(ledger)?)), turn });
        }
        if turn.is_none() {
            turn = ledger.reader().files.try_lock_segments()?;
        }
        if turn.is_none() {
            return Ok(Attempt::MustWait(ledger.reader().clone()));
        }
        let stage = match self.look(ledger, |run| run.gate.as_ref().map(|gate| gate.reserved))? {
            Some(reserved) => Stage::Abandoned { reserved },
            None => self.open_gate(ledger, spec)?,
        };
        Ok(Attempt::Begun { stage, turn })
    }

    fn open_gate(&self, ledger: &Ledger, spec: &Spec) -> Result<Stage> {
        self.check_can_succeed(ledger)?;
        let wanted = self.plan.gate_cost(spec.references.len());
        let spent = self.look(ledger, Run::spent)?;
        // If the budget cannot pay, the reducer says so.
        let reserved = self.plan.budget.grant(spent, wanted).unwrap_or(wanted);
        let opened = GateOpened { run: self.plan.name.clone(), cost: reserved };
        ledger.commit(payment(ledger, &opened, self.is_sandboxed())?)?;
        let winner = self.look(ledger, |run| run.best().map(|best| best.genome.clone()))?;
        Ok(Stage::Opened { winner: winner.unwrap_or_default(), reserved })
    }

    fn score_for_gate(&self, spec: &Spec, winner: &Json, reserved: Cost) -> Result<GateClosed> {
        let plan = &self.plan;
        let book = GateBook::new(plan.budget, reserved);
        let trial =
            Trial { split: Split::Gate, seed: plan.gate_seed, calibration: plan.calibration, ..self.selection_trial() };
        let mut subjects = vec![Subject::genome(winner), Subject::genome(&spec.start)];
        subjects.extend(spec.references.iter().map(Subject::reference));

        let mut findings = Vec::new();
        for subject in subjects.iter().take_while(|_| !book.is_overrun()) {
            let (finding, cost) = self.evaluate(subject, &trial)?;
            findings.push(finding);
            book.spend(cost);
        }
        let mut null_scores = Vec::new();
        for replica in (0..plan.meta_null_replicas).take_while(|_| !book.is_overrun()) {
            null_scores.push(Driver::new(self, spec, &book).for_null_replica(replica).drive(&[])?);
        }
        self.check_frozen(spec)?;
        let cut_off = GateClosed::cut_off(&plan.name, book.spent());
        Ok(if book.is_overrun() { cut_off } else { GateClosed { findings, null_scores, ..cut_off } })
    }

    fn close_gate(&self, ledger: &Ledger, mut closed: GateClosed) -> Result<GateReceipt> {
        let judgement = self.look(ledger, |run| run.unclosed_gate().map(|gate| run.judge(gate, &closed)))?;
        if let Some(judgement) = judgement {
            closed.verdict = judgement.verdict;
            ledger.commit(&closed)?;
        }
        self.receipt(ledger)
    }

    fn receipt(&self, ledger: &Ledger) -> Result<GateReceipt> {
        let receipt = ledger.query(|all: &Evolutions| all.receipt(&self.plan.name))?;
        receipt.ok_or_else(|| Error::invalid("the gate is not open"))
    }
}

fn wait_for_turn(reader: &Reader) -> Result<Lock> {
    loop {
        match reader.files.try_lock_segments()? {
            Some(turn) => return Ok(turn),
            None => thread::sleep(RETRY),
        }
    }
}
