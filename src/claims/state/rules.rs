//! What the reducer admits.

use std::collections::BTreeMap;

use super::Claims;
use super::experiment::{Closed, Experiment, Steps};
use super::import::Import;
use super::load::Load;
use crate::claims::codes::EXPERIMENT_COMMITTED;
use crate::claims::evidence::details::{Notes, Step};
use crate::claims::plan::terms::NO_TERMS;
use crate::claims::records::{Anchored, ClaimRecord, Committed, Imported, Opened, Part, Seal};
use crate::claims::texts::Texts;
use crate::claims::{Attempt, ClaimReceipt, Manifest, Measures, Terms};
use crate::domain::{check_name, limit, require};
use crate::error::code::{INVALID_RECORD, NOT_AUTHORISED};
use crate::ledger::Apart;
use crate::{Context, Digest, Refusal};

const LONGEST_ANCHOR: usize = 16 << 10;

/// What an admitted transaction does.
pub enum Effect {
    Stage(Part, Load),
    Commit(Box<Experiment>),
    /// With the experiment's name, and the series of parts that it ends.
    Import(String, Option<Digest>, Box<Import>),
    Steps(Vec<(String, Steps)>),
    Anchor(Anchored),
    Open(Opened),
    Close(Box<Closed>),
}

/// A transaction's records, which fit one of the grammars.
#[derive(Default)]
struct Contents {
    /// The one that tells the kind of transaction. Staged parts and steps have none.
    main: Option<ClaimRecord>,
    part: Option<Part>,
    ids: Texts,
    attempts: Vec<Attempt>,
    measures: Option<Vec<Measures>>,
    notes: Vec<Notes>,
    terms: Option<Terms>,
    seal: Option<Seal>,
    /// By experiment.
    steps: BTreeMap<String, Vec<Step>>,
}

impl Contents {
    fn of(records: Vec<ClaimRecord>) -> Self {
        let mut all = Self::default();
        for record in records {
            match record {
                ClaimRecord::Part(part) => all.part = Some(part),
                ClaimRecord::Assignments(more) => all.ids.extend(more.ids.iter()),
                ClaimRecord::Attempts(more) => all.attempts.extend(more.attempts),
                ClaimRecord::Measured(measured) => all.measures = Some(measured.measures),
                ClaimRecord::Notes(notes) => all.notes.push(notes),
                ClaimRecord::Terms(terms) => all.terms = Some(terms),
                ClaimRecord::Seal(seal) => all.seal = Some(seal),
                ClaimRecord::Started(started) => all.add_step(started.into_step()),
                ClaimRecord::Finished(finished) => all.add_step(finished.into_step()),
                main => all.main = Some(main),
            }
        }
        all
    }

    fn add_step(&mut self, (experiment, step): (String, Step)) {
        self.steps.entry(experiment).or_default().push(step);
    }

    fn take_load(&mut self, seq: u64) -> Result<Load, Refusal> {
        let fits = self.measures.as_ref().is_none_or(|measures| measures.len() == self.attempts.len());
        require!(fits, INVALID_RECORD, "a transaction with measures has one for each of its attempts");
        let attempts = std::mem::take(&mut self.attempts);
        Ok(Load::new(seq, std::mem::take(&mut self.ids), &attempts, self.measures.as_deref().unwrap_or_default()))
    }
}

impl Claims {
    pub(super) fn effect_of(&self, records: Vec<ClaimRecord>, context: &Context<'_>) -> Result<Effect, Refusal> {
        let mut contents = Contents::of(records);
        match (contents.main.take(), contents.part.take()) {
            (Some(ClaimRecord::Committed(committed)), part) => self.check_commit(committed, part, contents, context),
            (Some(ClaimRecord::Imported(imported)), part) => self.check_import(imported, part, contents, context),
            (Some(ClaimRecord::Anchored(anchored)), _) => self.check_anchor(anchored, context),
            (Some(ClaimRecord::Opened(opened)), _) => self.experiment(&opened.experiment).map(|_| Effect::Open(opened)),
            (Some(ClaimRecord::ClaimReceipt(receipt)), _) => self.check_close(receipt, contents.seal, context),
            (_, Some(part)) => self.check_stage(part, contents, context),
            (_, None) => self.check_steps(contents.steps, context),
        }
    }

    /// The parts of its series that came before this one.
    fn before(&self, part: Option<&Part>, experiment: &str) -> Result<&[Apart<Load>], Refusal> {
        require!(
            part.is_none_or(|part| part.experiment == experiment),
            INVALID_RECORD,
            "the part belongs to another experiment"
        );
        let Some(part) = part.filter(|part| part.number > 0) else { return Ok(&[]) };
        let earlier = self.staged.get(experiment).and_then(|all| all.get(&part.series)).map_or(&[][..], Vec::as_slice);
        require!(
            earlier.len() as u64 == part.number,
            INVALID_RECORD,
            "part {} does not follow the {} before it",
            part.number,
            earlier.len()
        );
        Ok(earlier)
    }

    /// The open experiment that a transaction adds attempts to.
    fn taker_of(&self, contents: &Contents, name: &str) -> Result<&Experiment, Refusal> {
        let needs_terms = contents.measures.is_some() || !contents.notes.is_empty();
        if needs_terms { self.open_with_terms(name) } else { self.still_open(name) }
    }

    fn check_stage(&self, part: Part, mut contents: Contents, context: &Context<'_>) -> Result<Effect, Refusal> {
        check_name("the name of an experiment", &part.experiment)?;
        if contents.attempts.is_empty() {
            self.check_new(&part.experiment)?;
        } else {
            self.taker_of(&contents, &part.experiment)?.review(context.authority).reasons.refuse()?;
        }
        require!(
            contents.ids.is_empty() != contents.attempts.is_empty()
                && (contents.ids.is_empty() || contents.measures.is_none()),
            INVALID_RECORD,
            "a part holds either assignments, or attempts with any measures"
        );
        self.before(Some(&part), &part.experiment)?;
        Ok(Effect::Stage(part, contents.take_load(context.seq)?))
    }

    fn check_new(&self, name: &str) -> Result<(), Refusal> {
        let rule = "is committed already, and its assignments and claim cannot change";
        require!(!self.experiments.contains_key(name), EXPERIMENT_COMMITTED, about name, "the experiment {name:?} {rule}");
        Ok(())
    }

    fn check_commit(
        &self,
        committed: Committed,
        part: Option<Part>,
        Contents { ids: last_ids, terms, .. }: Contents,
        context: &Context<'_>,
    ) -> Result<Effect, Refusal> {
        self.check_new(&committed.experiment)?;
        committed.claim.check()?;
        terms.iter().try_for_each(|terms| terms.check(&committed.claim))?;
        let mut ids = Texts::new();
        for load in self.before(part.as_ref(), &committed.experiment)? {
            load.peek(|load| ids.extend(load.ids.iter()));
        }
        ids.extend(last_ids.iter());
        let manifest = Manifest::from_sorted(committed.experiment.clone(), ids)?;
        let digest = manifest.digest();
        require!(digest == committed.manifest_digest, INVALID_RECORD, "the manifest's digest is {digest}");
        let entry = self.rivals.entry_for(&manifest, terms.as_ref().unwrap_or(&NO_TERMS));
        Ok(Effect::Commit(Box::new(Experiment::new(manifest, committed, terms, entry, context))))
    }

    fn check_import(
        &self,
        imported: Imported,
        part: Option<Part>,
        mut contents: Contents,
        context: &Context<'_>,
    ) -> Result<Effect, Refusal> {
        let name = imported.experiment.clone();
        let earlier = self.before(part.as_ref(), &name)?;
        let found = self.taker_of(&contents, &name)?;
        let last = Apart::new(contents.take_load(context.seq)?);
        let import = found.check_import(imported, contents.notes, earlier.iter().chain([&last]), context.authority)?;
        Ok(Effect::Import(name, part.map(|part| part.series), Box::new(import)))
    }

    fn check_steps(&self, steps: BTreeMap<String, Vec<Step>>, context: &Context<'_>) -> Result<Effect, Refusal> {
        let check = |(name, steps): (String, Vec<Step>)| {
            let checked = self.open_with_terms(&name)?.check_steps(&steps, context.authority)?;
            Ok((name, checked))
        };
        steps.into_iter().map(check).collect::<Result<_, _>>().map(Effect::Steps)
    }

    fn check_anchor(&self, anchored: Anchored, context: &Context<'_>) -> Result<Effect, Refusal> {
        let owner = &self.open_with_terms(&anchored.experiment)?.committed_by;
        require!(
            owner == context.authority, NOT_AUTHORISED, about context.authority,
            "only {owner:?}, who committed the experiment, may keep an anchor for it"
        );
        limit!(anchored.checkpoint.len() <= LONGEST_ANCHOR, "an anchor is at most {LONGEST_ANCHOR} bytes");
        Ok(Effect::Anchor(anchored))
    }

    fn check_close(&self, receipt: ClaimReceipt, seal: Option<Seal>, context: &Context<'_>) -> Result<Effect, Refusal> {
        let found = self.still_open(&receipt.experiment)?;
        let closed = self.closing(found, context.seq, context.surroundings);
        require!(
            receipt == closed.receipt, INVALID_RECORD, about receipt.experiment,
            "the receipt is not what the evidence gives"
        );
        require!(
            seal.as_ref() == found.terms.as_ref().map(|_| &closed.seal),
            INVALID_RECORD, about receipt.experiment,
            "an experiment has a seal just if it has terms, and then the one that the log gives"
        );
        Ok(Effect::Close(Box::new(Closed { receipt, ..closed })))
    }
}
