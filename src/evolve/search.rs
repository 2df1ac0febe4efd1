//! A search, and how it evaluates one subject. `start.rs` runs it, and `gate.rs` judges its winner.

use std::collections::BTreeMap;
use std::time::Instant;

use super::codes::EVALUATOR_CHANGED;
use super::plan::ALL_ITEMS;
use super::records::{Finding, MOST_ITEMS, Subject};
use super::{
    Contestant, Cost, Elitist, Evaluated, Evaluator, Evolutions, Genome, Measurement, Plan, Run, Selection, Spec,
    Split, Trial,
};
use crate::domain::require;
use crate::text::shortened;
use crate::{Json, Ledger, Result};

/// How many bytes of an evaluator's reason for a failure are recorded. The middle of a longer one is left out, since a
/// traceback has its point at the end.
const LONGEST_REASON: usize = 2000;

/// A plan, with all that it takes to carry it out. The [module's example](super) runs one and its gate.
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

    /// Comes before anything is spent that cannot be had back: a run's name, or a gate's α and seed.
    pub(super) fn check_can_succeed(&self, ledger: &Ledger) -> Result<()> {
        if let Some(program) = self.evaluator.program() {
            program.check_startable()?;
        }
        if let Some(family) = ledger.query(|all: &Evolutions| all.families().get(&self.plan.family).copied())? {
            self.plan.check_passable(&family)?;
        }
        Ok(())
    }

    pub(super) fn is_sandboxed(&self) -> bool {
        self.evaluator.program().is_some_and(|program| program.is_sandboxed)
    }

    /// Looks at the ledger's record of this search.
    pub(super) fn look<T>(&self, ledger: &Ledger, look: impl FnOnce(&Run) -> T) -> Result<T> {
        ledger.query(|all: &Evolutions| all.run(&self.plan.name).map(look))?
    }

    pub(super) fn spec(&self) -> Result<Spec> {
        self.plan.check()?;
        let mut references = BTreeMap::new();
        for (name, genome) in self.evaluator.references() {
            references.insert(name, genome.as_ref().map(Json::of).transpose()?);
        }
        Ok(Spec {
            plan: self.plan.clone(),
            space: Json::of(&self.space)?,
            start: Json::of(&E::Genome::start(&self.space))?,
            selection: self.selection.name(),
            fingerprint: self.evaluator.fingerprint(),
            references,
            program: self.evaluator.program().map(|loaded| loaded.program.clone()),
        })
    }

    pub(super) fn check_frozen(&self, spec: &Spec) -> Result<()> {
        let name = &self.plan.name;
        let is_frozen = self.evaluator.fingerprint() == spec.fingerprint;
        require!(is_frozen, EVALUATOR_CHANGED, about name, "the evaluator of {name:?} changed while it ran");
        Ok(())
    }

    /// The plain terms, which the accelerators and the gate vary.
    pub(super) fn selection_trial(&self) -> Trial {
        Trial {
            split: Split::Select,
            seed: self.plan.seed,
            percent: ALL_ITEMS,
            bar: None,
            calibration: None,
            null_replica: None,
        }
    }

    /// Always from the genome's JSON, so that a resumed run sees just what a fresh one does.
    pub(super) fn evaluate(&self, subject: &Subject, trial: &Trial) -> Result<(Finding, Cost)> {
        let genome: Option<E::Genome> = subject.genome.as_ref().map(Json::to).transpose()?;
        let contestant = match &genome {
            Some(genome) => Contestant::Genome(genome),
            None => Contestant::Reference(subject.reference.as_deref().unwrap_or_default()),
        };
        let started = Instant::now();
        let Evaluated { outcome, mut cost } = self.evaluator.evaluate(contestant, trial)?;
        cost.evals = 1;
        if cost.microseconds == 0 {
            cost.microseconds = started.elapsed().as_micros() as u64;
        }
        let finding = match outcome {
            Ok(Some(metric)) => self.finding_of(metric.into(), trial.split),
            Ok(None) => Finding::default(),
            Err(reason) => failed(&reason),
        };
        Ok((finding, cost))
    }

    /// What is recorded of a measurement. One that no record could hold is a failure.
    fn finding_of(&self, mut measurement: Measurement, split: Split) -> Finding {
        measurement.metrics.retain(|_, value| value.is_finite());
        if split == Split::Select {
            measurement.items = Vec::new();
            if let Some(variate) = &self.plan.control_variate {
                let observed = measurement.metrics.get(&variate.metric).unwrap_or(&f64::NAN);
                measurement.score -= variate.beta * (observed - variate.mean);
            }
        }
        let finding = Finding { measurement: Some(measurement), failure: None };
        match finding.check(MOST_ITEMS) {
            Ok(()) => finding,
            Err(refusal) => failed(&refusal.to_string()),
        }
    }
}

fn failed(reason: &str) -> Finding {
    Finding { measurement: None, failure: Some(shortened(reason, LONGEST_REASON).into()) }
}
