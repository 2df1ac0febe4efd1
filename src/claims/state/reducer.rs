//! The two versions of the capability, and what each transaction does to the state.

use std::collections::BTreeSet;

use serde::Serialize;

use super::Claims;
use super::experiment::Experiment;
use super::rules::Effect;
use crate::claims::evidence::details::Notes;
use crate::claims::records::{
    Anchored, Assignments, Attempts, ClaimRecord, Committed, Finished, Imported, Measured, Opened, Part, Seal, Started,
    Writer,
};
use crate::claims::{ClaimReceipt, Terms};
use crate::domain::StateSummary;
use crate::ledger::{Apart, Surroundings};
use crate::{Capability, Context, Grammar, Reducer, Refusal};

/// The version of the capability that brought terms.
pub(in crate::claims) const WITH_TERMS: u32 = 2;

pub struct Change {
    effect: Effect,
    seq: u64,
    writer: Writer,
    surroundings: Surroundings,
}

impl Reducer for Claims {
    const NAME: &'static str = "claims";
    const STATE_VERSION: u32 = 2;
    type Record = ClaimRecord;
    type Change = Change;

    fn capabilities() -> Vec<Capability<ClaimRecord>> {
        let commit = || Grammar::new(64, "claim_commit").optional::<Part>().many::<Assignments>().one::<Committed>();
        let import = || Grammar::new(65, "claim_import").optional::<Part>().many::<Attempts>();
        let stage = || Grammar::new(66, "claim_stage").one::<Part>().many::<Assignments>().many::<Attempts>();
        let open = || Grammar::new(67, "claim_open").one::<Opened>();
        let close = || Grammar::new(68, "claim_close").one::<ClaimReceipt>();
        vec![
            Capability::version(1)
                .transaction(commit())
                .transaction(import().one::<Imported>())
                .transaction(stage())
                .transaction(open())
                .transaction(close()),
            Capability::version(WITH_TERMS)
                .transaction(commit().optional::<Terms>())
                .transaction(import().optional::<Measured>().one::<Imported>().many::<Notes>())
                .transaction(stage().optional::<Measured>())
                .transaction(open())
                .transaction(close().optional::<Seal>())
                .transaction(Grammar::new(69, "claim_anchor").one::<Anchored>())
                .record::<Started>()
                .record::<Finished>(),
        ]
    }

    fn check(&self, records: Vec<ClaimRecord>, context: &Context<'_>) -> Result<Change, Refusal> {
        let writer = Writer { authority: context.authority.into(), signed: context.signed };
        Ok(Change {
            effect: self.effect_of(records, context)?,
            seq: context.seq,
            writer,
            surroundings: context.surroundings,
        })
    }

    fn summary(&self) -> impl Serialize {
        let mut details = Vec::new();
        let experiments = self.experiments.map_each(|name, found| {
            details.extend(found.terms.as_ref().map(|_| (name, found.details_digest())));
            (found.receipt(), found.opened.peek(BTreeSet::clone), found.span().closed_at)
        });
        if details.is_empty() { StateSummary::First(experiments) } else { StateSummary::Both(experiments, details) }
    }

    fn apply(&mut self, Change { effect, seq, writer, surroundings }: Change) {
        match effect {
            Effect::Stage(Part { experiment, series, number }, load) => {
                self.add_evidence(&experiment, seq, &writer, |_| ());
                self.staged.update(experiment, |unfinished| {
                    let loads = unfinished.entry(series).or_default();
                    loads.truncate(number as usize);
                    loads.push(Apart::new(load));
                });
            }
            Effect::Commit(experiment) => {
                let name = experiment.manifest().experiment().to_owned();
                self.staged.remove(&name);
                self.rivals.add(&experiment.entry, surroundings);
                self.kinship.add(experiment.manifest(), |name| self.experiments.get(name).map(Experiment::manifest));
                self.experiments.insert(name, *experiment);
            }
            Effect::Import(name, series, import) => {
                if let (Some(unfinished), Some(series)) = (self.staged.get_mut(&name), series) {
                    unfinished.remove(&series);
                }
                self.add_evidence(&name, seq, &writer, |found| found.add_import(*import));
            }
            Effect::Steps(all) => {
                for (name, steps) in all {
                    self.add_evidence(&name, seq, &writer, |found| found.add_steps(seq, steps));
                }
            }
            Effect::Anchor(Anchored { experiment, checkpoint }) => {
                if let Some(found) = self.experiments.get_mut(&experiment) {
                    found.anchor = Some(checkpoint);
                }
            }
            Effect::Open(Opened { experiment, fields }) => {
                if let Some(found) = self.experiments.get_mut(&experiment) {
                    found.opened.extend(fields);
                }
            }
            Effect::Close(closed) => {
                self.staged.remove(&closed.receipt.experiment);
                if let Some(found) = self.experiments.get_mut(&closed.receipt.experiment) {
                    self.rivals.stop_waiting(&mut found.entry);
                    found.closed = Some(*closed);
                }
            }
        }
    }
}

impl Claims {
    /// Notes that transaction `seq` holds evidence for an experiment, if there is one of that name.
    fn add_evidence(&mut self, name: &str, seq: u64, writer: &Writer, add: impl FnOnce(&mut Experiment)) {
        let Some(found) = self.experiments.get_mut(name) else { return };
        found.first_evidence.get_or_insert(seq);
        self.rivals.stop_waiting(&mut found.entry);
        if !found.written_by.contains(writer) {
            found.written_by.insert(writer.clone());
        }
        add(found);
    }
}
