use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::judgement::Gate;
use super::lineage::MOST_ITEMS;
use super::records::{EvolveRecord, FamilyCreated, GateClosed, GateOpened, Generation, Promoted, Reserved, Settled};
use super::statistics::basel_share;
use super::{DEFAULT_FAMILY, Judgement, RELEASE_AUTHORITY, Run, Spec, Verdict};
use crate::domain::{check_name, limit, require, some_of};
use crate::{Capability, Context, Error, Grammar, Reducer, Refusal, Result};

const MOST_REFERENCES: usize = 15;

/// A ledger's runs, and the α and the seeds that their gates have spent.
#[derive(Debug, Serialize, Deserialize)]
pub struct Evolutions {
    runs: BTreeMap<String, Run>,
    families: BTreeMap<String, Family>,
    selection_seeds: BTreeSet<u64>,
    /// Each with whether a gate has spent it.
    gate_seeds: BTreeMap<u64, bool>,
}

/// Gates that share one total of α. What is left of it is their risk budget, which only shrinks.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Family {
    /// The total.
    pub alpha: f64,
    /// How many gates have opened.
    pub gates: u64,
    /// The sum of their shares.
    pub spent: f64,
}

impl Family {
    pub(super) fn next_share(&self) -> f64 {
        basel_share(self.alpha, self.gates + 1)
    }
}

impl Default for Evolutions {
    fn default() -> Self {
        let (runs, selection_seeds, gate_seeds) = Default::default();
        Self {
            runs,
            families: [(DEFAULT_FAMILY.into(), Family { alpha: 0.05, gates: 0, spent: 0.0 })].into(),
            selection_seeds,
            gate_seeds,
        }
    }
}

impl Evolutions {
    /// The runs, by name.
    pub fn runs(&self) -> &BTreeMap<String, Run> {
        &self.runs
    }

    /// The families, by name.
    pub fn families(&self) -> &BTreeMap<String, Family> {
        &self.families
    }

    /// One run.
    ///
    /// # Errors
    ///
    /// [`Error::Invalid`] if there is none of that name.
    pub fn run(&self, name: &str) -> Result<&Run> {
        self.named(name).map_err(Error::invalid)
    }

    fn named(&self, name: &str) -> Result<&Run, Refusal> {
        Ok(self
            .runs
            .get(name)
            .ok_or_else(|| format!("there is no run named {name:?} (the ledger has {})", some_of(self.runs.keys())))?)
    }

    fn check_gate_seed(&self, seed: u64) -> Result<(), Refusal> {
        require!(
            !self.selection_seeds.contains(&seed),
            "the gate seed {seed} is a selection seed in this ledger; choose another"
        );
        require!(
            self.gate_seeds.get(&seed) != Some(&true),
            "the gate seed {seed} has served already, and serves once; choose another"
        );
        Ok(())
    }

    fn check_start(&self, Spec { plan, references, program, .. }: &Spec) -> Result<(), Refusal> {
        plan.check()?;
        require!(
            !self.runs.contains_key(&plan.name),
            "the run {:?} is committed to another spec or evaluator, which cannot change; give this one a new name",
            plan.name
        );
        require!(
            self.families.contains_key(&plan.family),
            "there is no family {:?}; `sealbook evolve family` creates one",
            plan.family
        );
        require!(
            plan.seed != plan.gate_seed && !self.gate_seeds.contains_key(&plan.seed),
            "the seed {} is a gate seed, and so cannot select",
            plan.seed
        );
        self.check_gate_seed(plan.gate_seed)?;
        limit!(
            references.len() <= MOST_REFERENCES && !references.contains_key("start"),
            "there are at most {MOST_REFERENCES} references, and none is named `start`"
        );
        program.iter().try_for_each(|program| program.check())
    }

    fn check_opening(&self, GateOpened { run: name, cost }: &GateOpened) -> Result<(), Refusal> {
        let run = self.named(name)?;
        require!(run.gate.is_none(), "the gate of {name:?} has opened already");
        require!(run.ending.is_some(), "the search of {name:?} has not ended; run it again to resume it");
        require!(run.best().is_some(), "no candidate of {name:?} has a score");
        require!(
            cost.evals == run.spec.plan.gate_cost(run.spec.references.len()).evals,
            "the gate reserves all its evaluations"
        );
        self.check_gate_seed(run.spec.plan.gate_seed).and_then(|()| run.check_budget(*cost))
    }

    fn check_closing(&self, closed: &GateClosed) -> Result<Judgement, Refusal> {
        let run = self.named(&closed.run)?;
        let gate = run.gate.as_ref().filter(|gate| gate.judgement.is_none()).ok_or("the gate is not open")?;
        let whole = (2 + run.spec.references.len(), run.spec.plan.meta_null_replicas as usize);
        let (scored, is_overrun) = (
            (closed.findings.len(), closed.null_scores.len()),
            run.spec.plan.budget.is_overrun(gate.reserved, closed.cost),
        );
        require!(
            if scored == (0, 0) { is_overrun || closed.cost == gate.reserved } else { scored == whole && !is_overrun },
            "a gate scores the winner, every reference and every replica, within what it reserved"
        );
        closed.findings.iter().try_for_each(|finding| finding.check(MOST_ITEMS))?;
        let judgement = run.judge(gate.alpha, closed);
        require!(judgement.verdict == closed.verdict, "the recorded scores give the verdict `{}`", judgement.verdict);
        Ok(judgement)
    }

    fn check_promotion(&self, Promoted { run: name, genome }: &Promoted, context: &Context<'_>) -> Result<(), Refusal> {
        let run = self.named(name)?;
        run.check_promotable()?;
        require!(
            run.promoted_at.is_none() && run.best().is_some_and(|best| best.genome == *genome),
            "only the winner of {name:?} is promoted, once"
        );
        require!(
            context.signed,
            "a promotion is signed, and the authority {RELEASE_AUTHORITY:?} has no key; see `sealbook authority grant`"
        );
        Ok(())
    }

    fn open_gate(&mut self, GateOpened { run, cost }: GateOpened) -> Option<()> {
        let run = self.runs.get_mut(&run)?;
        let family = self.families.get_mut(&run.spec.plan.family)?;
        let alpha = family.next_share();
        (family.gates, family.spent, run.spent) = (family.gates + 1, family.spent + alpha, run.spent.plus(cost));
        self.gate_seeds.insert(run.spec.plan.gate_seed, true);
        run.gate = Some(Gate { number: family.gates, alpha, reserved: cost, judgement: None });
        Some(())
    }
}

impl Run {
    pub(super) fn check_promotable(&self) -> Result<(), Refusal> {
        let verdict = self.gate.as_ref().and_then(|gate| Some(gate.judgement.as_ref()?.verdict));
        require!(
            verdict == Some(Verdict::Promote),
            "the run {:?} has no `promote` verdict from `sealbook evolve gate`",
            self.spec.plan.name
        );
        Ok(())
    }
}

impl Reducer for Evolutions {
    const NAME: &'static str = "evolve";
    type Record = EvolveRecord;
    type Change = (EvolveRecord, u64, Option<Judgement>);

    fn capabilities() -> Vec<Capability<EvolveRecord>> {
        let grammars = [
            Grammar::new(160, "evolve_family").one::<FamilyCreated>(),
            Grammar::new(161, "evolve_start").one::<Spec>(),
            Grammar::new(162, "evolve_reserve").one::<Reserved>(),
            Grammar::new(163, "evolve_settle").one::<Settled>(),
            Grammar::new(164, "evolve_generation").one::<Generation>(),
            Grammar::new(165, "evolve_open_gate").one::<GateOpened>(),
            Grammar::new(166, "evolve_close_gate").one::<GateClosed>(),
            Grammar::new(167, "evolve_promote").one::<Promoted>().by(RELEASE_AUTHORITY),
        ];
        vec![grammars.into_iter().map(Grammar::not_from_json).fold(Capability::version(1), Capability::transaction)]
    }

    fn check(&self, records: Vec<EvolveRecord>, context: &Context<'_>) -> Result<Self::Change, Refusal> {
        let (record, mut judgement) =
            (records.into_iter().next().ok_or("an evolve transaction holds one record")?, None);
        match &record {
            EvolveRecord::FamilyCreated(FamilyCreated { name, alpha }) => {
                check_name("the name of a family", name)?;
                limit!(*alpha > 0.0 && *alpha <= 0.5, "a family's α is above 0, and at most 0.5");
                require!(!self.families.contains_key(name), "the family {name:?} exists, and its α never refills");
            }
            EvolveRecord::Spec(spec) => self.check_start(spec)?,
            EvolveRecord::Reserved(it) => self.named(&it.run)?.check_reserved(it)?,
            EvolveRecord::Settled(it) => self.named(&it.run)?.check_settled(it)?,
            EvolveRecord::Generation(it) => self.named(&it.run)?.check_generation(it)?,
            EvolveRecord::GateOpened(it) => self.check_opening(it)?,
            EvolveRecord::GateClosed(it) => judgement = Some(self.check_closing(it)?),
            EvolveRecord::Promoted(it) => self.check_promotion(it, context)?,
        }
        Ok((record, context.seq, judgement))
    }

    fn summary(&self) -> impl Serialize {
        let runs = self.runs.values().map(|run| {
            let gate = run.gate.as_ref().map(|gate| (gate.number, gate.judgement.as_ref().map(|it| it.verdict)));
            (&run.spec, run.lineage_digest(), run.spent, run.ending, gate, run.promoted_at)
        });
        (Vec::from_iter(self.families.iter().map(|(name, it)| (name, it.alpha, it.gates))), Vec::from_iter(runs))
    }

    fn apply(&mut self, (record, seq, judgement): Self::Change) {
        match record {
            EvolveRecord::FamilyCreated(FamilyCreated { name, alpha }) => {
                self.families.insert(name, Family { alpha, gates: 0, spent: 0.0 }).map(drop)
            }
            EvolveRecord::Spec(spec) => {
                self.selection_seeds.insert(spec.plan.seed);
                self.gate_seeds.insert(spec.plan.gate_seed, false);
                self.runs.insert(spec.plan.name.clone(), Run::new(spec)).map(drop)
            }
            EvolveRecord::Reserved(it) => self.runs.get_mut(&it.run).map(|run| run.reserve(it, seq)),
            EvolveRecord::Settled(it) => self.runs.get_mut(&it.run).map(|run| run.settle(it)),
            EvolveRecord::Generation(it) => self.runs.get_mut(&it.run).map(|run| run.add_generation(it)),
            EvolveRecord::GateOpened(it) => self.open_gate(it),
            EvolveRecord::GateClosed(it) => self.runs.get_mut(&it.run).and_then(|run| {
                let gate = run.gate.as_mut()?;
                let reserved = gate.reserved;
                gate.judgement = judgement;
                run.settle_cost(reserved, it.cost);
                Some(())
            }),
            EvolveRecord::Promoted(it) => self.runs.get_mut(&it.run).map(|run| run.promoted_at = Some(seq)),
        };
    }
}
