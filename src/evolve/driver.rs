//! The search loop. It evaluates and records, and knows nothing of the gate.

use std::collections::{HashSet, VecDeque};
use std::{panic, thread};

use parking_lot::Mutex;

use super::book::{Book, Known, Measured};
use super::plan::{ALL_ITEMS, RUNGS};
use super::records::{Child, Generation, Subject};
use super::selection::by_score;
use super::surrogate::Surrogate;
use super::{Candidate, Ending, Evaluator, Genome, Measurement, Prng, Progress, Search, Selection, Spec, Trial};
use crate::{Json, Result};

pub(super) struct Driver<'s, 'a, E: Evaluator, S, B> {
    search: &'s Search<'a, E, S>,
    spec: &'s Spec,
    book: B,
    null_replica: Option<u32>,
    known: Known,
    parents: Vec<Parent<E::Genome>>,
    surrogate: Surrogate,
    candidates: u64,
    generation: u32,
    best: Option<f64>,
}

#[derive(Clone)]
struct Parent<G> {
    /// Its place in the lineage.
    place: u64,
    genome: G,
    measurement: Measurement,
}

/// A child, while its generation is evaluated.
struct Entrant {
    child: Child,
    is_feasible: bool,
    /// Only one on all the items counts.
    measurement: Option<Measurement>,
}

/// Whether the budget paid for all of some work.
#[derive(PartialEq)]
enum Paid {
    InFull,
    InPart,
}

impl<'s, 'a, E: Evaluator, S: Selection, B: Book> Driver<'s, 'a, E, S, B> {
    pub fn new(search: &'s Search<'a, E, S>, spec: &'s Spec, mut book: B) -> Self {
        Self {
            search,
            spec,
            known: book.take_known(),
            book,
            null_replica: None,
            parents: Vec::new(),
            surrogate: Surrogate::default(),
            candidates: 0,
            generation: 0,
            best: None,
        }
    }

    /// Makes it one search of the meta-null, in which the evaluator destroys the signal.
    pub fn for_null_replica(self, replica: u32) -> Self {
        Self { null_replica: Some(replica), ..self }
    }

    /// Goes on from the generations that are `recorded`, and returns the best score.
    pub fn drive(mut self, recorded: &[Candidate]) -> Result<Option<f64>> {
        for generation in recorded.chunk_by(|one, next| one.generation == next.generation) {
            for candidate in generation {
                self.take_in(&candidate.genome, candidate.measurement())?;
            }
            self.choose_parents();
        }
        while self.run_generation()?.is_none() {}
        Ok(self.best)
    }

    /// Returns why the search ends with this generation, if it does.
    fn run_generation(&mut self) -> Result<Option<Ending>> {
        let plan = &self.search.plan;
        let mut entrants = self.propose()?;
        let race = self.race(&mut entrants)?;
        let references = self.references_due();
        let measured_references = self.measure(&references, ALL_ITEMS)?;
        let ending = if race == Paid::InPart || measured_references.len() < references.len() {
            Some(Ending::BudgetExhausted)
        } else {
            (self.generation == plan.generations).then_some(Ending::Completed)
        };
        self.search.check_frozen(self.spec)?;
        let ending = self.book.record(Generation {
            run: plan.name.clone(),
            number: self.generation,
            children: entrants.iter().map(|entrant| entrant.child.clone()).collect(),
            references: measured_references.iter().map(|measured| measured.evaluation).collect(),
            ending,
        })?;
        for entrant in entrants {
            self.take_in(&entrant.child.genome, entrant.measurement)?;
        }
        self.choose_parents();
        Ok(ending)
    }

    /// The references are scored once, beside the start.
    fn references_due(&self) -> Vec<Subject> {
        if self.generation > 0 || self.null_replica.is_some() {
            return Vec::new();
        }
        self.spec.references.iter().map(Subject::reference).collect()
    }

    fn propose(&self) -> Result<Vec<Entrant>> {
        let Search { plan, space, .. } = self.search;
        let start = E::Genome::start(space);
        if self.generation == 0 {
            return Ok(vec![self.entrant(&start, None)?]);
        }
        let mut entrants = Vec::new();
        for number in 0..plan.children {
            // The parents take turns. Until one has a score, the start stands in.
            let (place, parent) = match self.parents.get(number as usize % self.parents.len().max(1)) {
                Some(parent) => (parent.place, &parent.genome),
                None => (0, &start),
            };
            let mut random = Prng::at(plan.seed, self.generation, number);
            let pool = (0..plan.surrogate_pool).map(|_| parent.mutate(space, &mut random)).collect();
            let genome = self.surrogate.choose(pool, space).unwrap_or_else(|| parent.clone());
            entrants.push(self.entrant(&genome, Some(place))?);
        }
        Ok(entrants)
    }

    fn entrant(&self, genome: &E::Genome, parent: Option<u64>) -> Result<Entrant> {
        let is_feasible = genome.is_feasible(&self.search.space);
        let child = Child { parent, genome: Json::of(genome)?, evaluation: None };
        Ok(Entrant { child, is_feasible, measurement: None })
    }

    /// Evaluates the feasible entrants, rung by rung. If the budget runs out, those that were never
    /// reached are taken out.
    fn race(&mut self, entrants: &mut Vec<Entrant>) -> Result<Paid> {
        let feasible = entrants.iter().enumerate().filter(|(_, entrant)| entrant.is_feasible);
        let mut running: Vec<usize> = feasible.map(|(place, _)| place).collect();
        for percent in RUNGS {
            let can_halve = self.search.plan.successive_halving && running.len() > 1;
            if percent < ALL_ITEMS && !can_halve {
                continue;
            }
            let still_in = running.iter().filter_map(|&place| entrants.get(place));
            let subjects: Vec<_> = still_in.map(|entrant| Subject::genome(&entrant.child.genome)).collect();
            let all_measured = self.measure(&subjects, percent)?;
            for (&place, measured) in running.iter().zip(&all_measured) {
                let Some(entrant) = entrants.get_mut(place) else { continue };
                entrant.child.evaluation = Some(measured.evaluation);
                if percent == ALL_ITEMS {
                    entrant.measurement.clone_from(&measured.finding.measurement);
                }
            }
            if let Some(&first_unpaid) = running.get(all_measured.len()) {
                if entrants.get(first_unpaid).is_some_and(|entrant| entrant.child.evaluation.is_none()) {
                    entrants.truncate(first_unpaid);
                }
                return Ok(Paid::InPart);
            }
            running = better_half(&running, &all_measured);
        }
        Ok(Paid::InFull)
    }

    /// The findings of the first so many subjects: all of them, unless the budget runs out.
    fn measure(&mut self, subjects: &[Subject], percent: u8) -> Result<Vec<Measured>> {
        let keys: Vec<_> = subjects.iter().map(|subject| (subject.id(), percent)).collect();
        let mut queued = HashSet::new();
        let mut queue = VecDeque::new();
        for (subject, key) in subjects.iter().zip(&keys) {
            let is_repeat = !queued.insert(key) && self.search.cache;
            if !self.known.contains_key(key) && !is_repeat {
                queue.push_back(subject);
            }
        }
        let fresh = self.evaluate_all(queue, &self.trial(percent))?;
        let measured = keys.iter().map_while(|key| self.known.get(key).or(fresh.get(key)).cloned()).collect();
        if self.search.cache {
            self.known.extend(fresh);
        }
        Ok(measured)
    }

    fn trial(&self, percent: u8) -> Trial {
        let has_bar = self.search.plan.adaptive_replays && percent == ALL_ITEMS && self.generation > 0;
        let bar = if has_bar { self.best } else { None };
        Trial { percent, bar, null_replica: self.null_replica, ..self.search.selection_trial() }
    }

    /// Works through the queue on the search's threads, as far as the budget pays.
    fn evaluate_all(&self, queue: VecDeque<&Subject>, trial: &Trial) -> Result<Known> {
        let helpers = self.search.threads.min(queue.len()).saturating_sub(1);
        let queue = Mutex::new(queue);
        let fresh = Mutex::new(Known::new());
        let work = || self.work(&queue, trial, &fresh).inspect_err(|_| queue.lock().clear());
        thread::scope(|scope| {
            let others: Vec<_> = (0..helpers).map(|_| scope.spawn(work)).collect();
            let mut outcome = work();
            for other in others {
                outcome = outcome.and(other.join().unwrap_or_else(|cause| panic::resume_unwind(cause)));
            }
            outcome
        })?;
        // What the others had reserved and did not use may pay for more.
        work()?;
        Ok(fresh.into_inner())
    }

    fn work(&self, queue: &Mutex<VecDeque<&Subject>>, trial: &Trial, fresh: &Mutex<Known>) -> Result<()> {
        loop {
            // Reserved in order, so that a budget that runs out has paid for the first children.
            let mut waiting = queue.lock();
            let Some(&subject) = waiting.front() else { return Ok(()) };
            let Some(reservation) = self.book.reserve(subject, trial.percent)? else { return Ok(()) };
            waiting.pop_front();
            drop(waiting);
            let (finding, cost) = self.search.evaluate(subject, trial)?;
            self.book.settle(reservation.evaluation, cost, &finding)?;
            let measured = Measured { evaluation: reservation.evaluation, finding };
            fresh.lock().insert((subject.id(), trial.percent), measured);
            (self.search.progress)(&Progress {
                generation: self.generation,
                evals: reservation.evals,
                best: self.best,
            });
        }
    }

    /// Counts a candidate that is recorded. One with a score may become a parent.
    fn take_in(&mut self, genome: &Json, measurement: Option<Measurement>) -> Result<()> {
        if let Some(measurement) = measurement {
            let genome: E::Genome = genome.to()?;
            if self.best.is_none_or(|best| measurement.score > best) {
                self.best = Some(measurement.score);
            }
            self.surrogate.learn(genome.features(&self.search.space), measurement.score);
            self.parents.push(Parent { place: self.candidates, genome, measurement });
        }
        self.candidates += 1;
        Ok(())
    }

    /// Ends a generation.
    fn choose_parents(&mut self) {
        let pool: Vec<_> = self.parents.iter().map(|parent| &parent.measurement).collect();
        let chosen = self.search.selection.parents::<E::Metric>(&pool);
        self.parents = chosen.into_iter().filter_map(|place| self.parents.get(place).cloned()).collect();
        self.generation += 1;
    }
}

/// Those of the `running` that go on to the next rung, in their order. One with no score never does.
fn better_half(running: &[usize], all_measured: &[Measured]) -> Vec<usize> {
    let mut places = Vec::new();
    let mut pool = Vec::new();
    for (&place, measured) in running.iter().zip(all_measured) {
        if let Some(measurement) = &measured.finding.measurement {
            places.push(place);
            pool.push(measurement);
        }
    }
    let best = by_score(&pool).into_iter().take(running.len().div_ceil(2));
    let mut half: Vec<_> = best.filter_map(|index| places.get(index).copied()).collect();
    half.sort_unstable();
    half
}
