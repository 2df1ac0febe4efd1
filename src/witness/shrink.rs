//! Making a case as small and as plain as it can be, in the same violation class.

use std::collections::{BTreeSet, HashMap};

use wal_format::Domain;

use super::bench::{Bench, Run, Violation};
use super::simplify::{Stopped, simplify};
use super::{Budget, Case, Minimality, Outcome};
use crate::program::{Failure, Persistent};
use crate::{Digest, Json};

const CANDIDATE: Domain = Domain::new("sealbook candidate case");

/// Of the failing cases on the way down, so many at most are kept, and none that is larger than this.
pub(super) const MOST_STEPS: usize = 8;
pub(super) const LARGEST_STEP: usize = 256 << 10;

#[derive(Clone)]
pub(super) struct Shrunk {
    pub case: Case,
    pub run: Run,
    pub violation: Violation,
    pub minimality: Minimality,
    pub spent: Budget,
    pub enumerated: Option<u64>,
    /// Failing cases from all along the way, the largest first.
    pub steps: Vec<Case>,
    /// If less than all of the aperture shows the violation.
    pub least_aperture: Option<BTreeSet<String>>,
}

impl Shrunk {
    /// A failing case that is not shrunk yet.
    pub fn new(case: Case, run: Run, violation: Violation) -> Self {
        Self {
            case,
            run,
            violation,
            minimality: Minimality::LocallyIrreducible,
            spent: Budget { evaluations: 0, actions: 0 },
            enumerated: None,
            steps: Vec::new(),
            least_aperture: None,
        }
    }
}

struct Shrinker<'b, 'h, 'a> {
    bench: &'b Bench<'h, 'a>,
    /// Without one, each candidate gets a fresh host.
    process: Option<Persistent<'b>>,
    /// What each candidate gave, so that none runs twice. A violation of another class counts as holding.
    tried: HashMap<Digest, Outcome>,
    best: Shrunk,
    steps_taken: usize,
    /// One step in so many is kept.
    stride: usize,
}

pub(super) fn shrink<'b>(bench: &'b Bench<'_, '_>, process: Option<Persistent<'b>>, start: Shrunk) -> Shrunk {
    let mut shrinker = Shrinker { bench, process, tried: HashMap::new(), best: start, steps_taken: 0, stride: 1 };
    let minimality = shrinker.run().unwrap_or_else(|stopped| stopped);
    let enumerated = shrinker.best.enumerated.filter(|_| minimality == Minimality::ExhaustivelyMinimal);
    Shrunk { minimality, enumerated, ..shrinker.best }
}

impl Shrinker<'_, '_, '_> {
    fn run(&mut self) -> Stopped<Minimality> {
        self.descend()?;
        let minimality = self.enumerate()?;
        self.narrow_aperture()?;
        // The certificate was for the whole aperture.
        Ok(if self.best.least_aperture.is_some() { Minimality::LocallyIrreducible } else { minimality })
    }

    /// Every step makes the case strictly simpler, so no earlier best comes up again.
    fn try_case(&mut self, case: Case) -> Stopped<Outcome> {
        let key = CANDIDATE.hash(case.text().as_bytes());
        if let Some(&known) = self.tried.get(&key) {
            return Ok(known);
        }
        self.pay_for(case.len())?;
        let run = match &mut self.process {
            Some(process) => self.bench.evaluate_in(process, &case),
            None => self.bench.evaluate(&case),
        };
        let outcome = self.outcome_of(&run)?;
        if outcome == Outcome::Violated {
            let larger = std::mem::replace(&mut self.best.case, case);
            self.keep_step(larger);
            self.best.run = run;
        }
        self.tried.insert(key, outcome);
        Ok(outcome)
    }

    fn pay_for(&mut self, actions: usize) -> Stopped {
        let mut spent = self.best.spent;
        spent.evaluations += 1;
        spent.actions += actions as u64;
        if !self.bench.instance.budget.covers(spent) {
            return Err(Minimality::BudgetExhausted);
        }
        self.best.spent = spent;
        Ok(())
    }

    fn outcome_of(&self, run: &Run) -> Stopped<Outcome> {
        match (&run.failure, self.bench.violation_in(run)) {
            (Some(Failure::TimedOut), _) => Err(Minimality::ExternallyInterrupted),
            (Some(Failure::NotStarted(_)), _) => Err(Minimality::ReductionObstructed),
            (_, Some(violation)) if violation != self.best.violation => Ok(Outcome::HoldsForCase),
            _ => Ok(run.reading.outcome),
        }
    }

    /// The steps that are kept stay evenly spread: when there are too many, every other one goes.
    fn keep_step(&mut self, case: Case) {
        if case.text().len() > LARGEST_STEP {
            return;
        }
        if self.steps_taken.is_multiple_of(self.stride) {
            self.best.steps.push(case);
        }
        self.steps_taken += 1;
        if self.best.steps.len() > MOST_STEPS {
            self.best.steps = self.best.steps.drain(..).step_by(2).collect();
            self.stride *= 2;
        }
    }

    fn descend(&mut self) -> Stopped {
        // Changing a value would leave a declared alphabet.
        let depth = if self.bench.instance.alphabet.is_empty() { usize::MAX } else { 1 };
        loop {
            let before = self.best.case.clone();
            simplify(&mut before.tree(), depth, &mut |tree| match before.changed_to(tree) {
                Ok(case) => Ok(self.try_case(case)? == Outcome::Violated),
                Err(_) => Ok(false),
            })?;
            if self.best.case == before {
                return Ok(());
            }
        }
    }

    /// Takes names out of the aperture one at a time, until each that is left is needed.
    fn narrow_aperture(&mut self) -> Stopped {
        if !self.bench.instance.terms.any_aperture {
            return Ok(());
        }
        let mut least = self.bench.instance.aperture.clone();
        loop {
            let before = least.clone();
            for name in &before {
                let mut narrower = least.clone();
                narrower.remove(name);
                self.pay_for(self.best.case.len())?;
                let run = self.bench.narrowed(&narrower).evaluate(&self.best.case);
                if self.outcome_of(&run)? == Outcome::Violated {
                    least = narrower;
                    self.best.least_aperture = Some(least.clone());
                    self.best.run = run;
                }
            }
            if least == before {
                return Ok(());
            }
        }
    }

    /// Tries every case of fewer actions, the shortest first, if the budget allows for them all.
    fn enumerate(&mut self) -> Stopped<Minimality> {
        let instance = &self.bench.instance;
        let left = instance.budget.evaluations - self.best.spent.evaluations;
        let actions_alone = self.best.case.actions::<Json>().and_then(|actions| Case::of(&actions));
        let has_only_actions = actions_alone.is_ok_and(|case| case == self.best.case);
        if !has_only_actions || instance.cases_shorter_than(&self.best.case).is_none_or(|cases| cases > left) {
            return Ok(Minimality::LocallyIrreducible);
        }
        let mut shorter = vec![Vec::new()];
        // A case that gave no answer is a gap in the certificate.
        let mut has_gap = false;
        'lengths: for len in 0..self.best.case.len() {
            if len > 0 {
                shorter = one_action_longer(&shorter, &instance.alphabet);
            }
            for actions in &shorter {
                let case = Case::of(actions).map_err(|_| Minimality::ReductionObstructed)?;
                match self.try_case(case)? {
                    Outcome::Violated => break 'lengths,
                    Outcome::HoldsForCase => {}
                    Outcome::Obstructed | Outcome::RuntimeFault => has_gap = true,
                }
            }
        }
        if has_gap {
            self.descend()?;
            return Ok(Minimality::LocallyIrreducible);
        }
        self.best.enumerated = instance.cases_shorter_than(&self.best.case);
        Ok(Minimality::ExhaustivelyMinimal)
    }
}

fn one_action_longer<'a>(lists: &[Vec<&'a Json>], alphabet: &'a BTreeSet<Json>) -> Vec<Vec<&'a Json>> {
    let mut longer = Vec::new();
    for list in lists {
        for action in alphabet {
            longer.push([list.as_slice(), &[action]].concat());
        }
    }
    longer
}
