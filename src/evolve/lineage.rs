//! The state of one run, and the rules of its search.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use wal_format::Domain;

use super::judgement::Gate;
use super::plan::RUNGS;
use super::records::{Child, Finding, Generation, Reserved, Settled, Subject};
use super::{Cost, Ending, Measurement, Spec};
use crate::domain::{digest_of, names, require};
use crate::{Digest, Json, Refusal};

const LINEAGE: Domain = Domain::new("sealbook lineage");
pub(super) const MOST_ITEMS: usize = 100_000;
pub(super) const MOST_METRICS: usize = 1000;

/// One search, with every candidate that it made.
#[derive(Debug, Serialize, Deserialize)]
pub struct Run {
    pub(super) spec: Spec,
    pub(super) spent: Cost,
    pub(super) overrun: bool,
    pub(super) evaluations: BTreeMap<u64, Evaluation>,
    candidates: Vec<Candidate>,
    genomes: BTreeSet<Digest>,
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

names! {
    /// What became of a candidate.
    #[non_exhaustive]
    pub enum Fate {
        /// It was scored in full.
        Scored = "scored",
        /// It was never evaluated.
        Infeasible = "infeasible",
        /// Its evaluation gave no finite score.
        Failed = "failed",
        /// An accelerator dropped it.
        Pruned = "pruned",
    }
}

/// One entry of a lineage.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Candidate {
    /// The start's is 0.
    pub generation: u32,
    /// Its place in that generation.
    pub child: u32,
    /// Its parent's place in the lineage.
    pub parent: Option<u64>,
    /// What it is.
    pub genome: Json,
    /// Whether an earlier candidate was the same.
    pub repeat: bool,
    /// What became of it.
    pub fate: Fate,
    /// If it was scored.
    pub score: Option<f64>,
    /// Its other numbers.
    pub metrics: BTreeMap<String, f64>,
    /// If it failed: why.
    pub failure: Option<String>,
}

impl Candidate {
    pub(super) fn measurement(&self) -> Option<Measurement> {
        Some(Measurement { score: self.score?, items: Vec::new(), metrics: self.metrics.clone() })
    }
}

impl Finding {
    pub(super) fn check(&self, most_items: usize) -> Result<(), Refusal> {
        let Some(Measurement { score, items, metrics }) = &self.measurement else { return Ok(()) };
        let is_finite = items.iter().chain(metrics.values()).chain([score]).all(|number| number.is_finite());
        require!(is_finite && self.failure.is_none(), "a score or an item is not a finite number");
        require!(
            items.len() <= most_items && metrics.len() <= MOST_METRICS,
            "there are more than {most_items} items or {MOST_METRICS} metrics"
        );
        Ok(())
    }
}

impl Run {
    pub(super) fn new(spec: Spec) -> Self {
        let (spent, overrun, evaluations, candidates, genomes, best, lineage_digest, generations, reference_scores) =
            Default::default();
        let (ending, gate, promoted_at) = Default::default();
        Self {
            spec,
            spent,
            overrun,
            evaluations,
            candidates,
            genomes,
            best,
            lineage_digest,
            generations,
            reference_scores,
            ending,
            gate,
            promoted_at,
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
        self.evaluations.values().filter(|it| it.finding.is_none()).count() as u64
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

    pub(super) fn check_budget(&self, cost: Cost) -> Result<(), Refusal> {
        let name = &self.spec.plan.name;
        require!(!self.overrun, "the run {name:?} is halted: an evaluation used more than was reserved for it");
        require!(
            cost.evals > 0 && self.spec.plan.budget.covers(self.spent.plus(cost)),
            "the budget of {name:?} cannot pay for this, and never refills"
        );
        Ok(())
    }

    pub(super) fn settle_cost(&mut self, reserved: Cost, used: Cost) {
        self.spent = self.spent.minus(reserved).plus(used);
        self.overrun |= self.spec.plan.budget.is_overrun(reserved, used);
    }

    pub(super) fn check_reserved(&self, reserved: &Reserved) -> Result<(), Refusal> {
        require!(self.ending.is_none(), "the search of {:?} has ended", reserved.run);
        let is_rung =
            reserved.percent == 100 || (self.spec.plan.successive_halving && RUNGS.contains(&reserved.percent));
        require!(
            is_rung && reserved.cost.evals == 1,
            "a reservation is for one evaluation, on a share of the items that the plan allows"
        );
        self.check_budget(reserved.cost)
    }

    pub(super) fn reserve(&mut self, Reserved { subject, percent, cost, .. }: Reserved, seq: u64) {
        self.spent = self.spent.plus(cost);
        self.evaluations.insert(seq, Evaluation { subject: subject.id(), percent, reserved: cost, finding: None });
    }

    pub(super) fn check_settled(&self, Settled { evaluation, cost, finding, .. }: &Settled) -> Result<(), Refusal> {
        let is_open = self.evaluations.get(evaluation).is_some_and(|it| it.finding.is_none());
        require!(
            is_open && cost.evals == 1,
            "transaction {evaluation} reserved no evaluation that is still to be settled"
        );
        finding.check(0)
    }

    pub(super) fn settle(&mut self, Settled { evaluation, cost, finding, .. }: Settled) {
        if let Some(evaluation) = self.evaluations.get_mut(&evaluation) {
            evaluation.finding = Some(finding);
            let reserved = evaluation.reserved;
            self.settle_cost(reserved, cost);
        }
    }

    pub(super) fn check_generation(
        &self,
        Generation { run, number, children, references, ending }: &Generation,
    ) -> Result<(), Refusal> {
        let Spec { plan, start, references: ladder, .. } = &self.spec;
        require!(
            self.ending.is_none() && *number == self.generations,
            "the run {run:?} is past generation {number}; is it running twice?"
        );
        let (size, rungs) = if *number == 0 { (1, ladder.len()) } else { (plan.children as usize, 0) };
        let is_whole = (children.len(), references.len()) == (size, rungs);
        let fits = match ending {
            None => is_whole && *number < plan.generations,
            Some(Ending::Completed) => is_whole && *number == plan.generations && !self.overrun,
            Some(ending) => {
                children.len() <= size && references.len() <= rungs && (*ending == Ending::Overrun) == self.overrun
            }
        };
        require!(fits, "a generation records every child, unless the budget ends the search");
        let is_of = |evaluation, subject: Subject| {
            self.evaluations.get(evaluation).is_some_and(|it| it.finding.is_some() && it.subject == subject.id())
        };
        for Child { parent, genome, evaluation } in children {
            let descends =
                parent.map_or(*number == 0 && genome == start, |parent| parent < self.candidates.len() as u64);
            require!(descends, "the first candidate is the start, and each other has an earlier parent");
            require!(
                evaluation.iter().all(|it| is_of(it, Subject::genome(genome))),
                "a child cites an evaluation that is not its own, or not settled"
            );
        }
        require!(
            references.iter().zip(ladder).all(|(it, rung)| is_of(it, Subject::reference(rung))),
            "a reference cites an evaluation that is not its own"
        );
        Ok(())
    }

    pub(super) fn add_generation(&mut self, Generation { number, children, references, ending, .. }: Generation) {
        for (child, Child { parent, genome, evaluation }) in (0..).zip(children) {
            let evaluation = evaluation.and_then(|it| self.evaluations.get(&it));
            let Finding { measurement, failure } = evaluation.and_then(|it| it.finding.clone()).unwrap_or_default();
            let (score, metrics) = measurement
                .filter(|_| evaluation.is_some_and(|it| it.percent == 100))
                .map(|it| (it.score, it.metrics))
                .unzip();
            let fate = match (evaluation, score, &failure) {
                (None, ..) => Fate::Infeasible,
                (_, Some(_), _) => Fate::Scored,
                (.., Some(_)) => Fate::Failed,
                _ => Fate::Pruned,
            };
            let (metrics, repeat) = (metrics.unwrap_or_default(), !self.genomes.insert(Subject::genome(&genome).id()));
            self.lineage_digest = digest_of(&LINEAGE, &(self.lineage_digest, number, child, &genome, score, &metrics));
            if score > self.best().and_then(|best| best.score) {
                self.best = Some(self.candidates.len());
            }
            self.candidates.push(Candidate {
                generation: number,
                child,
                parent,
                genome,
                repeat,
                fate,
                score,
                metrics,
                failure,
            });
        }
        let score = |evaluation| Some(self.evaluations.get(&evaluation)?.finding.as_ref()?.measurement.as_ref()?.score);
        let scores =
            self.spec.references.keys().zip(references).filter_map(|(name, it)| Some((name.clone(), score(it)?)));
        self.reference_scores.extend(Vec::from_iter(scores));
        (self.generations, self.ending) = (number + 1, ending);
    }
}
