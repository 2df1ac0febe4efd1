//! The rules that span runs: names, seeds, families, gates and promotion.

use std::collections::BTreeMap;
use std::sync::OnceLock;

use serde::{Deserialize, Serialize};

use super::codes::{NO_WINNER, RUN_COMMITTED, RUN_MOVED_ON, SEARCH_UNFINISHED, SEED_TAKEN};
use super::family::DEFAULT_ALPHA;
use super::judgement::Gate;
use super::records::{
    EvolveRecord, FamilyCreated, GateClosed, GateOpened, Generation, MOST_ITEMS, Promoted, Reserved, Sandboxed, Settled,
};
use super::{DEFAULT_FAMILY, Family, Judgement, RELEASE_AUTHORITY, Run, Spec};
use crate::domain::{StateSummary, check_name, limit, require, some_of};
use crate::error::code::{ALREADY_EXISTS, INVALID_RECORD, NOT_AUTHORISED, UNKNOWN_REFERENCE};
use crate::ledger::Apart;
use crate::{Capability, Context, Error, Grammar, Reducer, Refusal, Result, Subjects};

const MOST_REFERENCES: usize = 15;

/// The version of the capability that records the sandbox.
pub(super) const SECOND_VERSION: u32 = 2;

/// A ledger's runs, and the α and the seeds that their gates have spent.
///
/// ```
/// use sealbook::evolve::{self, Evolutions};
///
/// # let directory = tempfile::tempdir()?;
/// let ledger = sealbook::Options::built_in().create(directory.path())?;
/// evolve::create_family(&ledger, "prompts", 0.01)?;
/// let family = ledger.read(|all: &Evolutions| all.families()["prompts"])?;
/// assert_eq!(family.alpha - family.spent, 0.01);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug, Serialize, Deserialize)]
pub struct Evolutions {
    runs: Subjects<String, Run>,
    /// A copy of them all, made when [`runs`](Self::runs) is called.
    #[serde(skip)]
    all_runs: OnceLock<BTreeMap<String, Run>>,
    families: Apart<BTreeMap<String, Family>>,
    selection_seeds: Subjects<u64, ()>,
    /// Each with whether a gate has spent it.
    gate_seeds: Subjects<u64, bool>,
}

impl Default for Evolutions {
    fn default() -> Self {
        Self {
            runs: Subjects::default(),
            all_runs: OnceLock::new(),
            families: Apart::new([(DEFAULT_FAMILY.into(), Family::new(DEFAULT_ALPHA))].into()),
            selection_seeds: Subjects::default(),
            gate_seeds: Subjects::default(),
        }
    }
}

impl Evolutions {
    /// The runs, by name. It loads them all, which [`run`](Self::run) does not.
    pub fn runs(&self) -> &BTreeMap<String, Run> {
        self.all_runs.get_or_init(|| BTreeMap::from_iter(self.runs.map_each(|name, run| (name.clone(), run.clone()))))
    }

    pub(super) fn find(&self, name: &str) -> Option<&Run> {
        self.runs.get(name)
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
        self.runs.get(name).ok_or_else(|| {
            let reason = format!("there is no run named {name:?} (the ledger has {})", some_of(self.runs.keys()));
            UNKNOWN_REFERENCE.refusal(reason).about(name)
        })
    }

    fn check_family(&self, family: &FamilyCreated) -> Result<(), Refusal> {
        let FamilyCreated { name, alpha } = family;
        check_name("the name of a family", name)?;
        limit!(*alpha > 0.0 && *alpha <= 0.5, "a family's α is above 0, and at most 0.5");
        let is_new = !self.families.contains_key(name);
        require!(is_new, ALREADY_EXISTS, about name, "the family {name:?} exists, and its α never refills");
        Ok(())
    }

    fn check_gate_seed(&self, seed: u64) -> Result<(), Refusal> {
        require!(
            !self.selection_seeds.contains_key(&seed),
            SEED_TAKEN,
            about seed,
            "the gate seed {seed} is a selection seed in this ledger; choose another"
        );
        let has_served = self.gate_seeds.get(&seed).is_some_and(|&is_spent| is_spent);
        require!(
            !has_served,
            SEED_TAKEN,
            about seed,
            "the gate seed {seed} has served already, and serves once; choose another"
        );
        Ok(())
    }

    fn check_start(&self, spec: &Spec) -> Result<(), Refusal> {
        let Spec { plan, references, .. } = spec;
        plan.check()?;
        require!(
            !self.runs.contains_key(&plan.name),
            RUN_COMMITTED,
            about plan.name,
            "the run {:?} is committed to another spec or evaluator, which cannot change; give this one a new name",
            plan.name
        );
        require!(
            self.families.contains_key(&plan.family),
            UNKNOWN_REFERENCE,
            about plan.family,
            "there is no family {:?}; `sealbook evolve family` creates one",
            plan.family
        );
        require!(
            plan.seed != plan.gate_seed && !self.gate_seeds.contains_key(&plan.seed),
            SEED_TAKEN,
            about plan.seed,
            "the seed {} is a gate seed, and so cannot select",
            plan.seed
        );
        self.check_gate_seed(plan.gate_seed)?;
        limit!(
            references.len() <= MOST_REFERENCES && !references.contains_key("start"),
            "there are at most {MOST_REFERENCES} references, and none is named `start`"
        );
        if let Some(program) = &spec.program {
            program.check()?;
        }
        Ok(())
    }

    fn check_opening(&self, opened: &GateOpened) -> Result<(), Refusal> {
        let name = &opened.run;
        let run = self.named(name)?;
        require!(run.gate.is_none(), RUN_MOVED_ON, about name, "the gate of {name:?} has opened already");
        require!(
            run.ending.is_some(),
            SEARCH_UNFINISHED,
            about name,
            "the search of {name:?} has not ended; run it again to resume it"
        );
        require!(run.best().is_some(), NO_WINNER, about name, "no candidate of {name:?} has a score");
        let due = run.spec.plan.gate_cost(run.spec.references.len());
        require!(opened.cost.evals == due.evals, INVALID_RECORD, about name, "the gate reserves all its evaluations");
        self.check_gate_seed(run.spec.plan.gate_seed)?;
        run.check_budget(opened.cost)
    }

    fn check_closing(&self, closed: &GateClosed) -> Result<Judgement, Refusal> {
        let name = &closed.run;
        let run = self.named(name)?;
        let gate = run.unclosed_gate().ok_or_else(|| INVALID_RECORD.refusal("the gate is not open").about(name))?;
        let plan = &run.spec.plan;
        let is_overrun = plan.budget.is_overrun(gate.reserved, closed.cost);
        let is_cut_off = closed.findings.is_empty() && closed.null_scores.is_empty();
        let is_whole = closed.findings.len() == 2 + run.spec.references.len()
            && closed.null_scores.len() == plan.meta_null_replicas as usize;
        let adds_up = if is_cut_off { is_overrun || closed.cost == gate.reserved } else { is_whole && !is_overrun };
        require!(
            adds_up,
            INVALID_RECORD,
            about name,
            "a gate scores the winner, every reference and every replica, within what it reserved"
        );
        for finding in &closed.findings {
            finding.check(MOST_ITEMS)?;
        }
        let judgement = run.judge(gate, closed);
        let verdict = judgement.verdict;
        require!(verdict == closed.verdict, INVALID_RECORD, about name, "the recorded scores give the verdict `{verdict}`");
        Ok(judgement)
    }

    fn check_promotion(&self, promoted: &Promoted, context: &Context<'_>) -> Result<(), Refusal> {
        let name = &promoted.run;
        let run = self.named(name)?;
        run.check_promotable()?;
        require!(
            run.promoted_at.is_none() && run.best().is_some_and(|best| best.genome == promoted.genome),
            INVALID_RECORD,
            about name,
            "only the winner of {name:?} is promoted, once"
        );
        require!(
            context.signed,
            NOT_AUTHORISED,
            about RELEASE_AUTHORITY,
            "a promotion is signed, and the authority {RELEASE_AUTHORITY:?} has no key; see `sealbook authority grant`"
        );
        Ok(())
    }

    fn start(&mut self, spec: Spec) {
        self.selection_seeds.insert(spec.plan.seed, ());
        self.gate_seeds.insert(spec.plan.gate_seed, false);
        self.runs.insert(spec.plan.name.clone(), Run::new(spec));
    }

    fn open_gate(&mut self, opened: &GateOpened, is_sandboxed: bool) {
        let Some(run) = self.runs.get_mut(&opened.run) else { return };
        let Some(family) = self.families.get_mut(&run.spec.plan.family) else { return };
        let alpha = family.spend_share();
        self.gate_seeds.insert(run.spec.plan.gate_seed, true);
        run.spent = run.spent.plus(opened.cost);
        run.gate = Some(Gate { number: family.gates, alpha, reserved: opened.cost, is_sandboxed, judgement: None });
    }

    fn close_gate(&mut self, closed: &GateClosed, judgement: Option<Judgement>) {
        let Some(run) = self.runs.get_mut(&closed.run) else { return };
        let Some(gate) = &mut run.gate else { return };
        gate.judgement = judgement;
        let reserved = gate.reserved;
        run.settle_cost(reserved, closed.cost);
    }
}

pub struct Change {
    record: EvolveRecord,
    seq: u64,
    is_sandboxed: bool,
    /// For a gate that closes.
    judgement: Option<Judgement>,
}

impl Reducer for Evolutions {
    const NAME: &'static str = "evolve";
    const STATE_VERSION: u32 = 2;
    type Record = EvolveRecord;
    type Change = Change;

    fn capabilities() -> Vec<Capability<EvolveRecord>> {
        let version = |number, paying: fn(Grammar<EvolveRecord>) -> Grammar<EvolveRecord>| {
            let grammars = [
                Grammar::new(160, "evolve_family").one::<FamilyCreated>(),
                Grammar::new(161, "evolve_start").one::<Spec>(),
                paying(Grammar::new(162, "evolve_reserve").one::<Reserved>()),
                Grammar::new(163, "evolve_settle").one::<Settled>(),
                Grammar::new(164, "evolve_generation").one::<Generation>(),
                paying(Grammar::new(165, "evolve_open_gate").one::<GateOpened>()),
                Grammar::new(166, "evolve_close_gate").one::<GateClosed>(),
                Grammar::new(167, "evolve_promote").one::<Promoted>().by(RELEASE_AUTHORITY),
            ];
            grammars.into_iter().map(Grammar::not_from_json).fold(Capability::version(number), Capability::transaction)
        };
        vec![version(1, |grammar| grammar), version(SECOND_VERSION, Grammar::optional::<Sandboxed>)]
    }

    fn check(&self, records: Vec<EvolveRecord>, context: &Context<'_>) -> Result<Change, Refusal> {
        let is_sandboxed = matches!(records.last(), Some(EvolveRecord::Sandboxed(_)));
        let Some(record) = records.into_iter().next() else {
            return Err(INVALID_RECORD.refusal("an evolve transaction holds a record"));
        };
        let mut judgement = None;
        match &record {
            EvolveRecord::FamilyCreated(family) => self.check_family(family)?,
            EvolveRecord::Spec(spec) => self.check_start(spec)?,
            EvolveRecord::Reserved(reserved) => self.named(&reserved.run)?.check_reserved(reserved)?,
            EvolveRecord::Settled(settled) => self.named(&settled.run)?.check_settled(settled)?,
            EvolveRecord::Generation(generation) => self.named(&generation.run)?.check_generation(generation)?,
            EvolveRecord::GateOpened(opened) => self.check_opening(opened)?,
            EvolveRecord::GateClosed(closed) => judgement = Some(self.check_closing(closed)?),
            EvolveRecord::Promoted(promoted) => self.check_promotion(promoted, context)?,
            EvolveRecord::Sandboxed(_) => return Err(INVALID_RECORD.refusal("`evolve_sandboxed` never comes first")),
        }
        Ok(Change { record, seq: context.seq, is_sandboxed, judgement })
    }

    fn summary(&self) -> impl Serialize {
        let families: Vec<_> = self.families.iter().map(|(name, family)| (name, family.alpha, family.gates)).collect();
        let mut sandboxed = Vec::new();
        let runs = self.runs.map_each(|name, run| {
            let has_sandboxed_gate = run.gate.as_ref().is_some_and(|gate| gate.is_sandboxed);
            if run.sandboxed_evals > 0 || has_sandboxed_gate {
                sandboxed.push((name, run.sandboxed_evals, has_sandboxed_gate));
            }
            let verdict = |gate: &Gate| gate.judgement.as_ref().map(|judgement| judgement.verdict);
            let gate = run.gate.as_ref().map(|gate| (gate.number, verdict(gate)));
            (run.spec.clone(), run.lineage_digest(), run.spent, run.ending, gate, run.promoted_at)
        });
        if sandboxed.is_empty() {
            StateSummary::First((families, runs))
        } else {
            StateSummary::Both((families, runs), sandboxed)
        }
    }

    fn apply(&mut self, Change { record, seq, is_sandboxed, judgement }: Change) {
        self.all_runs.take();
        match record {
            EvolveRecord::FamilyCreated(FamilyCreated { name, alpha }) => {
                self.families.insert(name, Family::new(alpha));
            }
            EvolveRecord::Spec(spec) => self.start(spec),
            EvolveRecord::Reserved(reserved) => {
                if let Some(run) = self.runs.get_mut(&reserved.run) {
                    run.reserve(reserved, seq);
                    run.sandboxed_evals += u64::from(is_sandboxed);
                }
            }
            EvolveRecord::Settled(settled) => {
                if let Some(run) = self.runs.get_mut(&settled.run) {
                    run.settle(settled);
                }
            }
            EvolveRecord::Generation(generation) => {
                if let Some(run) = self.runs.get_mut(&generation.run) {
                    run.add_generation(generation);
                }
            }
            EvolveRecord::GateOpened(opened) => self.open_gate(&opened, is_sandboxed),
            EvolveRecord::Sandboxed(_) => {}
            EvolveRecord::GateClosed(closed) => self.close_gate(&closed, judgement),
            EvolveRecord::Promoted(promoted) => {
                if let Some(run) = self.runs.get_mut(&promoted.run) {
                    run.promoted_at = Some(seq);
                }
            }
        }
    }
}
