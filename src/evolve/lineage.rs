//! The state of one run, and the rules of its search.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use wal_format::Domain;

use super::codes::{NOT_PROMOTABLE, RUN_BUDGET_EXHAUSTED, RUN_MOVED_ON, RUN_OVERRUN};
use super::judgement::Gate;
use super::plan::{ALL_ITEMS, RUNGS};
use super::records::{Child, Finding, GateClosed, Generation, Reserved, Settled, Subject};
use super::{Candidate, Cost, Ending, Fate, Judgement, Spec, Verdict};
use crate::domain::{digest_of, require};
use crate::error::code::INVALID_RECORD;
use crate::ledger::Apart;
use crate::{Digest, Refusal, Subjects};

const LINEAGE: Domain = Domain::new("sealbook lineage");

/// One search, with every candidate that it made.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Run {
    pub(super) spec: Spec,
    pub(super) spent: Cost,
    pub(super) overrun: bool,
    pub(super) sandboxed_evals: u64,
    pub(super) evaluations: Subjects<u64, Evaluation>,
    candidates: Apart<Vec<Candidate>>,
    genomes: Subjects<Digest, ()>,
    best: Option<usize>,
    lineage_digest: Digest,
    pub(super) generations: u32,
    reference_scores: BTreeMap<String, f64>,
    pub(super) ending: Option<Ending>,
    pub(super) gate: Option<Gate>,
    pub(super) promoted_at: Option<u64>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Evaluation {
    pub subject: Digest,
    pub percent: u8,
    reserved: Cost,
    pub finding: Option<Finding>,
}

/// Where a search stands. It has promoted nothing.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(feature = "ops", derive(schemars::JsonSchema))]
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
    /// How many of the search's evaluations are recorded as run in the sandbox.
    pub sandboxed_evals: u64,
}

impl Run {
    pub(super) fn new(spec: Spec) -> Self {
        Self {
            spec,
            spent: Cost::default(),
            overrun: false,
            sandboxed_evals: 0,
            evaluations: Subjects::default(),
            candidates: Apart::default(),
            genomes: Subjects::default(),
            best: None,
            lineage_digest: Digest::default(),
            generations: 0,
            reference_scores: BTreeMap::new(),
            ending: None,
            gate: None,
            promoted_at: None,
        }
    }

    /// Where it stands.
    pub fn summary(&self) -> Summary {
        Summary {
            best: self.best().cloned(),
            candidates: self.candidates.len() as u64,
            lineage_digest: self.lineage_digest,
            ending: self.ending,
            spent: self.spent,
            sandboxed_evals: self.sandboxed_evals,
        }
    }

    /// What it is committed to.
    pub fn spec(&self) -> &Spec {
        &self.spec
    }

    /// Every candidate, losers and failures included.
    pub fn candidates(&self) -> &[Candidate] {
        &self.candidates
    }

    /// The candidate of the highest score, and of equals the first.
    pub fn best(&self) -> Option<&Candidate> {
        self.candidates.get(self.best?)
    }

    /// A digest of the candidates' coordinates, genomes and metrics, and of nothing else.
    pub fn lineage_digest(&self) -> Digest {
        self.lineage_digest
    }

    /// The scores on the selection seed of the references besides the start.
    pub fn reference_scores(&self) -> &BTreeMap<String, f64> {
        &self.reference_scores
    }

    /// What settled work used, and all that was reserved for work that has not settled.
    pub fn spent(&self) -> Cost {
        self.spent
    }

    /// How many evaluations were reserved and have not settled, as after a crash.
    pub fn unsettled(&self) -> u64 {
        self.evaluations.iter().filter(|(_, evaluation)| evaluation.finding.is_none()).count() as u64
    }

    /// Why the search ended, if it has.
    pub fn ending(&self) -> Option<Ending> {
        self.ending
    }

    /// Whether its search or its gate used more than was reserved, which halts it.
    pub fn has_overrun(&self) -> bool {
        self.overrun
    }

    /// Whether its gate has closed.
    pub fn has_verdict(&self) -> bool {
        self.gate.as_ref().is_some_and(|gate| gate.judgement.is_some())
    }

    /// The transaction that promoted its winner.
    pub fn promoted_at(&self) -> Option<u64> {
        self.promoted_at
    }

    pub(super) fn unclosed_gate(&self) -> Option<&Gate> {
        self.gate.as_ref().filter(|gate| gate.judgement.is_none())
    }

    pub(super) fn judge(&self, gate: &Gate, closed: &GateClosed) -> Judgement {
        gate.judge(&self.spec, self.best_score(), closed)
    }

    fn best_score(&self) -> Option<f64> {
        self.best()?.score
    }

    pub(super) fn check_promotable(&self) -> Result<(), Refusal> {
        let name = &self.spec.plan.name;
        let judgement = self.gate.as_ref().and_then(|gate| gate.judgement.as_ref());
        require!(
            judgement.is_some_and(|judgement| judgement.verdict == Verdict::Promote),
            NOT_PROMOTABLE,
            about name,
            "the run {name:?} has no `promote` verdict from `sealbook evolve gate`"
        );
        Ok(())
    }

    pub(super) fn check_budget(&self, cost: Cost) -> Result<(), Refusal> {
        let name = &self.spec.plan.name;
        require!(
            !self.overrun,
            RUN_OVERRUN,
            about name,
            "the run {name:?} is halted: an evaluation used more than was reserved for it"
        );
        require!(
            cost.evals > 0 && self.spec.plan.budget.covers(self.spent.plus(cost)),
            RUN_BUDGET_EXHAUSTED,
            about name,
            "the budget of {name:?} cannot pay for this, and never refills"
        );
        Ok(())
    }

    pub(super) fn settle_cost(&mut self, reserved: Cost, used: Cost) {
        self.spent = self.spent.minus(reserved).plus(used);
        self.overrun |= self.spec.plan.budget.is_overrun(reserved, used);
    }

    pub(super) fn check_reserved(&self, reserved: &Reserved) -> Result<(), Refusal> {
        let Reserved { run: name, percent, cost, .. } = reserved;
        require!(self.ending.is_none(), RUN_MOVED_ON, about name, "the search of {name:?} has ended");
        let is_rung = *percent == ALL_ITEMS || (self.spec.plan.successive_halving && RUNGS.contains(percent));
        require!(
            is_rung && cost.evals == 1,
            INVALID_RECORD,
            about name,
            "a reservation is for one evaluation, on a share of the items that the plan allows"
        );
        self.check_budget(*cost)
    }

    pub(super) fn reserve(&mut self, reserved: Reserved, seq: u64) {
        let Reserved { subject, percent, cost, .. } = reserved;
        self.spent = self.spent.plus(cost);
        self.evaluations.insert(seq, Evaluation { subject: subject.id(), percent, reserved: cost, finding: None });
    }

    pub(super) fn check_settled(&self, settled: &Settled) -> Result<(), Refusal> {
        let number = settled.evaluation;
        let is_open = self.evaluations.get(&number).is_some_and(|evaluation| evaluation.finding.is_none());
        require!(
            is_open && settled.cost.evals == 1,
            INVALID_RECORD,
            about settled.run,
            "transaction {number} reserved no evaluation that is still to be settled"
        );
        // Only a gate keeps items.
        settled.finding.check(0)
    }

    pub(super) fn settle(&mut self, settled: Settled) {
        if let Some(evaluation) = self.evaluations.get_mut(&settled.evaluation) {
            evaluation.finding = Some(settled.finding);
            let reserved = evaluation.reserved;
            self.settle_cost(reserved, settled.cost);
        }
    }

    pub(super) fn check_generation(&self, generation: &Generation) -> Result<(), Refusal> {
        let Generation { run: name, number, .. } = generation;
        require!(
            self.ending.is_none() && *number == self.generations,
            RUN_MOVED_ON,
            about name,
            "the run {name:?} is past generation {number}; is it running twice?"
        );
        require!(
            self.fits_its_ending(generation),
            INVALID_RECORD,
            about name,
            "a generation records every child, unless the budget ends the search"
        );
        for child in &generation.children {
            let descends = match child.parent {
                Some(parent) => parent < self.candidates.len() as u64,
                None => *number == 0 && child.genome == self.spec.start,
            };
            require!(
                descends,
                INVALID_RECORD,
                about name,
                "the first candidate is the start, and each other has an earlier parent"
            );
            require!(
                child.evaluation.is_none_or(|cited| self.has_settled(cited, &Subject::genome(&child.genome))),
                INVALID_RECORD,
                about name,
                "a child cites an evaluation that is not its own, or not settled"
            );
        }
        for (&cited, reference) in generation.references.iter().zip(&self.spec.references) {
            require!(
                self.has_settled(cited, &Subject::reference(reference)),
                INVALID_RECORD,
                about name,
                "a reference cites an evaluation that is not its own"
            );
        }
        Ok(())
    }

    /// Whether a generation has as many children and references as its ending calls for.
    fn fits_its_ending(&self, generation: &Generation) -> bool {
        let Generation { number, children, references, ending, .. } = generation;
        let plan = &self.spec.plan;
        let children_due = if *number == 0 { 1 } else { plan.children as usize };
        let references_due = if *number == 0 { self.spec.references.len() } else { 0 };
        let is_whole = children.len() == children_due && references.len() == references_due;
        let is_within = children.len() <= children_due && references.len() <= references_due;
        match ending {
            None => is_whole && *number < plan.generations,
            Some(Ending::Completed) => is_whole && *number == plan.generations && !self.overrun,
            Some(Ending::BudgetExhausted) => is_within && !self.overrun,
            Some(Ending::Overrun) => is_within && self.overrun,
        }
    }

    fn has_settled(&self, number: u64, subject: &Subject) -> bool {
        let evaluation = self.evaluations.get(&number);
        evaluation.is_some_and(|evaluation| evaluation.finding.is_some() && evaluation.subject == subject.id())
    }

    pub(super) fn add_generation(&mut self, generation: Generation) {
        for (place, child) in (0..).zip(generation.children) {
            let candidate = self.candidate_of(child, generation.number, place);
            self.add_candidate(candidate);
        }
        for (name, cited) in self.spec.references.keys().zip(generation.references) {
            let finding = self.evaluations.get(&cited).and_then(|evaluation| evaluation.finding.as_ref());
            if let Some(Finding { measurement: Some(measurement), .. }) = finding {
                self.reference_scores.insert(name.clone(), measurement.score);
            }
        }
        self.generations = generation.number + 1;
        self.ending = generation.ending;
    }

    fn candidate_of(&mut self, child: Child, generation: u32, place: u32) -> Candidate {
        let genome_id = Subject::genome(&child.genome).id();
        let repeat = self.genomes.contains_key(&genome_id);
        self.genomes.insert(genome_id, ());
        let mut candidate = Candidate {
            generation,
            child: place,
            parent: child.parent,
            repeat,
            genome: child.genome,
            fate: Fate::Infeasible,
            score: None,
            metrics: BTreeMap::new(),
            failure: None,
        };
        let Some(evaluation) = child.evaluation.and_then(|cited| self.evaluations.get(&cited)) else {
            return candidate;
        };
        let Finding { measurement, failure } = evaluation.finding.clone().unwrap_or_default();
        match measurement {
            Some(measurement) if evaluation.percent == ALL_ITEMS => {
                candidate.fate = Fate::Scored;
                candidate.score = Some(measurement.score);
                candidate.metrics = measurement.metrics;
            }
            _ if failure.is_some() => candidate.fate = Fate::Failed,
            _ => candidate.fate = Fate::Pruned,
        }
        Candidate { failure, ..candidate }
    }

    fn add_candidate(&mut self, candidate: Candidate) {
        let Candidate { generation, child, genome, score, metrics, .. } = &candidate;
        self.lineage_digest = digest_of(&LINEAGE, &(self.lineage_digest, generation, child, genome, score, metrics));
        // `None` is less than any score.
        if *score > self.best_score() {
            self.best = Some(self.candidates.len());
        }
        self.candidates.push(candidate);
    }
}
