//! Making a case as small and as plain as it can be, in the same violation class.

use std::collections::{BTreeSet, HashMap};

use wal_format::Domain;

use super::bench::{Bench, Run};
use super::simplify::{Stopped, simplify};
use super::{Budget, Case, Minimality, Outcome};
use crate::program::Failure;
use crate::{Digest, Json};

const CANDIDATE: Domain = Domain::new("sealbook candidate case");

pub(super) struct Shrunk {
    pub case: Case,
    pub run: Run,
    /// The violation's class, or the least that is equivalent.
    pub class: String,
    pub minimality: Minimality,
    pub spent: Budget,
    pub enumerated: Option<u64>,
}

struct Shrinker<'b, 'h, 'a> {
    bench: &'b Bench<'h, 'a>,
    /// What each candidate gave, so that none runs twice. A violation of another class counts as holding.
    tried: HashMap<Digest, Outcome>,
    best: Shrunk,
}

/// `run` is the violation that `case` gives, in `class`.
pub(super) fn shrink(bench: &Bench<'_, '_>, case: Case, run: Run, class: String) -> Shrunk {
    let spent = Budget { evaluations: 0, actions: 0 };
    let best = Shrunk { case, run, class, minimality: Minimality::LocallyIrreducible, spent, enumerated: None };
    let mut shrinker = Shrinker { bench, tried: HashMap::new(), best };
    let minimality = shrinker.descend().and_then(|()| shrinker.enumerate()).unwrap_or_else(|stopped| stopped);
    Shrunk { minimality, ..shrinker.best }
}

impl Shrinker<'_, '_, '_> {
    /// Every step makes the case strictly simpler, so no earlier best comes up again.
    fn try_case(&mut self, json: Json) -> Stopped<Outcome> {
        let key = CANDIDATE.hash(json.as_str().as_bytes());
        if let Some(&known) = self.tried.get(&key) {
            return Ok(known);
        }
        let Ok(case) = Case::try_from(json) else { return Ok(Outcome::Obstructed) };
        let mut spent = self.best.spent;
        spent.evaluations += 1;
        spent.actions += case.len() as u64;
        if !self.bench.instance.budget.covers(spent) {
            return Err(Minimality::BudgetExhausted);
        }
        self.best.spent = spent;
        let run = self.bench.evaluate(&case);
        let outcome = match (&run.failure, self.bench.class_of(&run)) {
            (Some(Failure::TimedOut), _) => return Err(Minimality::ExternallyInterrupted),
            (Some(Failure::NotStarted(_)), _) => return Err(Minimality::ReductionObstructed),
            (_, Some(class)) if class != self.best.class => Outcome::HoldsForCase,
            _ => run.reading.outcome,
        };
        if outcome == Outcome::Violated {
            self.best.case = case;
            self.best.run = run;
        }
        self.tried.insert(key, outcome);
        Ok(outcome)
    }

    fn descend(&mut self) -> Stopped {
        // Changing a value would leave a declared alphabet.
        let depth = if self.bench.instance.alphabet.is_empty() { usize::MAX } else { 1 };
        loop {
            let before = self.best.case.clone();
            simplify(&mut before.0.tree(), depth, &mut |tree| Ok(self.try_case(tree.json())? == Outcome::Violated))?;
            if self.best.case == before {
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
                match self.try_case(case.0)? {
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
