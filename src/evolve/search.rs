//! The public face of the driver and the gate.

use std::time::Instant;

use serde::Serialize;

use super::book::{GateBook, LedgerBook};
use super::driver::Driver;
use super::lineage::MOST_ITEMS;
use super::records::{Finding, GateClosed, GateOpened, Subject};
use super::{
    Candidate, Contestant, Cost, Elitist, Ending, Evaluated, Evaluator, Evolutions, GateReceipt, Genome, Measurement,
};
use super::{Plan, Run, Selection, Spec, Split, Trial};
use crate::domain::{commit_once, require};
use crate::{Access, Digest, Error, Json, Ledger, Result};

/// A plan, with all that it takes to carry it out.
pub struct Search<'a, E: Evaluator, S = Elitist> {
    pub(super) plan: Plan,
    pub(super) space: <E::Genome as Genome>::Space,
    pub(super) evaluator: E,
    pub(super) selection: S,
    pub(super) threads: usize,
    pub(super) cache: bool,
    pub(super) progress: Box<dyn Fn(&Progress) + Sync + 'a>,
}

/// How far a search has come.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct Progress {
    /// The generation that is being evaluated.
    pub generation: u32,
    /// How many evaluations the run has reserved.
    pub evals: u64,
    /// The best score of the generations before it.
    pub best: Option<f64>,
}

/// Where a search stands. It has promoted nothing.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Summary {
    /// The winner, unless nothing was scored.
    pub best: Option<Candidate>,
    /// How many candidates there are.
    pub candidates: u64,
    /// See [`Run::lineage_digest`].
    pub lineage_digest: Digest,
    /// Why it ended, if it has.
    pub ending: Option<Ending>,
    /// See [`Run::spent`].
    pub spent: Cost,
}

impl Run {
    /// Where it stands.
    pub fn summary(&self) -> Summary {
        let (best, candidates) = (self.best().cloned(), self.candidates().len() as u64);
        Summary { best, candidates, lineage_digest: self.lineage_digest(), ending: self.ending, spent: self.spent }
    }
}

impl<'a, E: Evaluator, S: Selection> Search<'a, E, S> {
    /// A search on one thread.
    pub fn new(plan: Plan, space: <E::Genome as Genome>::Space, evaluator: E, selection: S) -> Self {
        Self { plan, space, evaluator, selection, threads: 1, cache: true, progress: Box::new(|_| ()) }
    }

    /// How many candidates to evaluate at once. It changes no result.
    #[must_use]
    pub fn threads(self, threads: usize) -> Self {
        Self { threads: threads.clamp(1, 1024), ..self }
    }

    /// Whether a genome that comes up again keeps its first score, as by default. That changes no
    /// result of an evaluator that is deterministic in its seed.
    #[must_use]
    pub fn cache(self, cache: bool) -> Self {
        Self { cache, ..self }
    }

    /// Is called after each evaluation.
    #[must_use]
    pub fn progress(self, report: impl Fn(&Progress) + Sync + 'a) -> Self {
        Self { progress: Box::new(report), ..self }
    }

    /// Commits the spec and runs the search, or resumes it with no settled work repeated. It never promotes.
    ///
    /// # Errors
    ///
    /// [`Error::Refused`] if the run has another spec or evaluator, or a seed is taken, and those of
    /// the evaluator and of [`Ledger::commit`].
    pub fn run(&self, access: &impl Access) -> Result<Summary> {
        let spec = self.spec()?;
        let (book, resumed) = access.with(|ledger| {
            if ledger.query(|all: &Evolutions| all.run(&self.plan.name).is_err())? {
                // A run keeps its name for good, so one that could not work is not started.
                self.plan.check_affordable(spec.references.len())?;
                self.check_can_succeed(ledger)?;
            }
            commit_once(ledger, &spec, |all: &Evolutions| all.run(&self.plan.name).is_ok_and(|run| run.spec == spec))?;
            self.evaluator.program().iter().try_for_each(|program| program.retain(ledger))?;
            self.look(ledger, |run| {
                (LedgerBook::new(access, run), run.ending.is_none().then(|| run.candidates().to_vec()))
            })
        })?;
        if let Some(candidates) = resumed {
            Driver::new(self, &spec, book, None).drive(&candidates)?;
        }
        access.with(|ledger| self.look(ledger, Run::summary))
    }

    /// Spends a share of α and the gate seed, scores the winner and every reference on it, and records
    /// the verdict. Asking again returns that verdict, which is `retain` if the gate was cut off or
    /// overran. A second call cannot tell a running gate from a killed one, so make one at a time.
    ///
    /// # Errors
    ///
    /// [`Error::Refused`] if the search has not ended, the budget cannot pay, the seed has served or
    /// no result could pass, and as for [`run`](Self::run).
    pub fn gate(&self, access: &impl Access) -> Result<GateReceipt> {
        let (spec, name) = (self.spec()?, &self.plan.name);
        let opened = access.with(|ledger| {
            let (is_same, earlier, spent, winner) = self.look(ledger, |run| {
                (
                    run.spec == spec,
                    run.gate.as_ref().map(|gate| gate.reserved),
                    run.spent,
                    run.best().map(|best| best.genome.clone()),
                )
            })?;
            require!(is_same, "the run {name:?} is committed to another spec or evaluator");
            if let Some(reserved) = earlier {
                return Ok(Err(reserved));
            }
            self.check_can_succeed(ledger)?;
            let wanted = self.plan.gate_cost(spec.references.len());
            let cost = self.plan.budget.grant(spent, wanted).unwrap_or(wanted);
            ledger.commit(&GateOpened { run: name.clone(), cost })?;
            Ok(Ok((winner.unwrap_or_default(), cost)))
        })?;
        let mut closed = opened.map_or_else(
            |reserved| Ok(GateClosed::cut_off(name, reserved)),
            |(winner, reserved)| self.score_for_gate(&spec, &winner, &GateBook::new(self.plan.budget, reserved)),
        )?;
        access.with(|ledger| {
            let judged = self.look(ledger, |run| {
                run.gate.as_ref().filter(|it| it.judgement.is_none()).map(|it| run.judge(it.alpha, &closed))
            })?;
            if let Some(judgement) = judged {
                closed.verdict = judgement.verdict;
                ledger.commit(&closed)?;
            }
            ledger
                .query(|all: &Evolutions| all.receipt(name))?
                .ok_or_else(|| Error::Invalid("the gate is not open".into()))
        })
    }

    fn score_for_gate(&self, spec: &Spec, winner: &Json, book: &GateBook) -> Result<GateClosed> {
        let (mut findings, mut null_scores) = (Vec::new(), Vec::new());
        let trial =
            Trial { split: Split::Gate, seed: self.plan.gate_seed, calibration: self.plan.calibration, ..self.trial() };
        let subjects = [winner, &spec.start]
            .map(Subject::genome)
            .into_iter()
            .chain(spec.references.iter().map(Subject::reference));
        for subject in subjects.take_while(|_| !book.is_overrun()) {
            let (finding, cost) = self.evaluate(&subject, &trial)?;
            findings.push(finding);
            book.spend(cost);
        }
        for replica in (0..self.plan.meta_null_replicas).take_while(|_| !book.is_overrun()) {
            null_scores.push(Driver::new(self, spec, book, Some(replica)).drive(&[])?);
        }
        self.check_frozen(spec)?;
        let cut_off = GateClosed::cut_off(&self.plan.name, book.spent());
        Ok(if book.is_overrun() { cut_off } else { GateClosed { findings, null_scores, ..cut_off } })
    }

    /// Comes before anything is spent that cannot be had back: a run's name, or a gate's α and seed.
    fn check_can_succeed(&self, ledger: &Ledger) -> Result<()> {
        self.evaluator.program().iter().try_for_each(|program| program.check_startable())?;
        let family = ledger.query(|all: &Evolutions| all.families().get(&self.plan.family).copied())?;
        Ok(family.iter().try_for_each(|family| self.plan.check_passable(family))?)
    }

    fn look<T>(&self, ledger: &Ledger, look: impl FnOnce(&Run) -> T) -> Result<T> {
        ledger.query(|all: &Evolutions| all.run(&self.plan.name).map(look))?
    }

    fn spec(&self) -> Result<Spec> {
        self.plan.check()?;
        let in_json =
            |(name, genome): (String, Option<E::Genome>)| Ok((name, genome.as_ref().map(Json::of).transpose()?));
        Ok(Spec {
            plan: self.plan.clone(),
            space: Json::of(&self.space)?,
            start: Json::of(&E::Genome::start(&self.space))?,
            selection: self.selection.name(),
            fingerprint: self.evaluator.fingerprint(),
            references: self.evaluator.references().into_iter().map(in_json).collect::<Result<_>>()?,
            program: self.evaluator.program().map(|loaded| loaded.program.clone()),
        })
    }

    pub(super) fn check_frozen(&self, spec: &Spec) -> Result<()> {
        require!(
            self.evaluator.fingerprint() == spec.fingerprint,
            "the evaluator of {:?} changed while it ran",
            self.plan.name
        );
        Ok(())
    }

    pub(super) fn trial(&self) -> Trial {
        Trial {
            split: Split::Select,
            seed: self.plan.seed,
            percent: 100,
            bar: None,
            calibration: None,
            null_replica: None,
        }
    }

    /// Always from the genome's JSON, so that a resumed run sees just what a fresh one does.
    pub(super) fn evaluate(&self, subject: &Subject, trial: &Trial) -> Result<(Finding, Cost)> {
        let (genome, started) = (subject.genome.as_ref().map(Json::to).transpose()?, Instant::now());
        let contestant = genome
            .as_ref()
            .map_or(Contestant::Reference(subject.reference.as_deref().unwrap_or_default()), Contestant::Genome);
        let Evaluated { outcome, cost } = self.evaluator.evaluate(contestant, trial)?;
        let microseconds = if cost.microseconds > 0 { cost.microseconds } else { started.elapsed().as_micros() as u64 };
        let cost = Cost { evals: 1, microseconds, ..cost };
        let finding = outcome.and_then(|metric| {
            let measurement = metric.map(|metric| self.tidy(metric.into(), trial.split));
            let finding = Finding { measurement, failure: None };
            finding.check(MOST_ITEMS).map(|()| finding).map_err(|fault| fault.to_string())
        });
        Ok((
            finding.unwrap_or_else(|reason| Finding {
                measurement: None,
                failure: Some(reason.chars().take(1000).collect()),
            }),
            cost,
        ))
    }

    fn tidy(&self, mut measurement: Measurement, split: Split) -> Measurement {
        measurement.metrics.retain(|_, value| value.is_finite());
        if split == Split::Select {
            measurement.items = Vec::new();
            if let Some(it) = &self.plan.control_variate {
                measurement.score -= it.beta * (measurement.metrics.get(&it.metric).unwrap_or(&f64::NAN) - it.mean);
            }
        }
        measurement
    }
}
