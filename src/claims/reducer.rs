use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::codes::{EXPERIMENT_CLOSED, EXPERIMENT_COMMITTED, EXPERIMENT_NOT_COMMITTED};
use super::experiment::{Closed, Experiment, Import, Load};
use super::kinship::Kinship;
use super::records::{Assignments, Attempts, ClaimRecord, Committed, Imported, Opened, Part};
use super::{Claim, ClaimReceipt, Manifest, Related, Verdict};
use crate::domain::{check_name, require, some_of};
use crate::error::code::INVALID_RECORD;
use crate::{Capability, Context, Digest, Error, Grammar, Reducer, Refusal, Result, Subjects};

/// Every experiment in a ledger, with what is known of each of its assignments. The attempts
/// themselves stay in the log.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Claims {
    pub(super) experiments: Subjects<String, Experiment>,
    /// Unfinished series of parts, by experiment.
    staged: Subjects<String, BTreeMap<Digest, Vec<Load>>>,
    kinship: Kinship,
}

pub enum Change {
    Stage(Part, Load),
    Commit(Box<Experiment>),
    Import(String, Option<Digest>, Import),
    Open(Opened),
    Close(Box<Closed>),
}

impl Claims {
    /// The names of the experiments, sorted.
    pub fn experiments(&self) -> impl Iterator<Item = &str> {
        self.experiments.keys().map(String::as_str)
    }

    /// What an experiment committed to.
    ///
    /// # Errors
    ///
    /// [`Error::Refused`] if the ledger has no such experiment.
    pub fn committed(&self, experiment: &str) -> Result<(&Manifest, &Claim)> {
        Ok(self.experiment(experiment).map(|found| (found.manifest(), &found.claim))?)
    }

    /// The verdict as the log alone gives it, with recorded openings taken as asserted.
    /// [`check`](super::check) also hashes their bytes.
    ///
    /// # Errors
    ///
    /// [`Error::Invalid`] if the ledger has no such experiment.
    pub fn verdict(&self, experiment: &str) -> Result<Verdict> {
        let found = self.named(experiment)?;
        Ok(Verdict { related: self.related_to(found), ..found.verdict(&found.opened) })
    }

    pub(super) fn related_to(&self, one: &Experiment) -> Vec<Related> {
        let plan = one.manifest();
        self.kinship.related_to(plan, |name| self.experiments.get(name).map_or(0, |other| other.shared_with(plan)))
    }

    pub(super) fn named(&self, name: &str) -> Result<&Experiment> {
        self.experiment(name).map_err(|refusal| Error::Invalid(refusal.to_string()))
    }

    pub(super) fn experiment(&self, name: &str) -> Result<&Experiment, Refusal> {
        self.experiments.get(name).ok_or_else(|| {
            let known = some_of(self.experiments());
            let advice = "`sealbook claim commit` comes first";
            let reason = format!("no experiment named {name:?} is committed (the ledger has {known}); {advice}");
            EXPERIMENT_NOT_COMMITTED.refusal(reason).about(name)
        })
    }

    pub(super) fn still_open(&self, name: &str) -> Result<&Experiment, Refusal> {
        let found = self.experiment(name)?;
        require!(found.closed.is_none(), EXPERIMENT_CLOSED, about name, "the experiment {name:?} is closed, and takes no more evidence");
        Ok(found)
    }

    /// The parts of its series that came before this one.
    fn before(&self, part: Option<&Part>, experiment: &str) -> Result<&[Load], Refusal> {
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

    fn change(&mut self, name: &str, change: impl FnOnce(&mut Experiment)) {
        if let Some(found) = self.experiments.get_mut(name) {
            change(found);
        }
    }

    fn check_stage(&self, part: Part, load: Load) -> Result<Change, Refusal> {
        check_name("the name of an experiment", &part.experiment)?;
        if load.attempts.is_empty() {
            self.check_new(&part.experiment)?
        } else {
            self.still_open(&part.experiment).map(drop)?
        }
        require!(
            load.ids.is_empty() != load.attempts.is_empty(),
            INVALID_RECORD,
            "a part holds either assignments or attempts"
        );
        self.before(Some(&part), &part.experiment)?;
        Ok(Change::Stage(part, load))
    }

    fn check_new(&self, name: &str) -> Result<(), Refusal> {
        let rule = "is committed already, and its assignments and claim cannot change";
        require!(!self.experiments.contains_key(name), EXPERIMENT_COMMITTED, about name, "the experiment {name:?} {rule}");
        Ok(())
    }

    fn check_commit(&self, committed: Committed, part: Option<Part>, load: Load) -> Result<Change, Refusal> {
        let Committed { experiment, manifest_digest, claim } = committed;
        self.check_new(&experiment)?;
        claim.check()?;
        let earlier = self.before(part.as_ref(), &experiment)?.iter().flat_map(|load| load.ids.iter().cloned());
        let ids = earlier.chain(load.ids).collect();
        let manifest = Manifest::from_sorted(experiment, ids)?;
        require!(
            manifest.digest() == manifest_digest,
            INVALID_RECORD,
            "the manifest's digest is {}",
            manifest.digest()
        );
        Ok(Change::Commit(Box::new(Experiment::new(manifest, manifest_digest, claim, load.seq))))
    }
}

impl Reducer for Claims {
    const NAME: &'static str = "claims";
    type Record = ClaimRecord;
    type Change = Change;

    fn capabilities() -> Vec<Capability<ClaimRecord>> {
        vec![
            Capability::version(1)
                .transaction(
                    Grammar::new(64, "claim_commit").optional::<Part>().many::<Assignments>().one::<Committed>(),
                )
                .transaction(Grammar::new(65, "claim_import").optional::<Part>().many::<Attempts>().one::<Imported>())
                .transaction(Grammar::new(66, "claim_stage").one::<Part>().many::<Assignments>().many::<Attempts>())
                .transaction(Grammar::new(67, "claim_open").one::<Opened>())
                .transaction(Grammar::new(68, "claim_close").one::<ClaimReceipt>()),
        ]
    }

    fn check(&self, records: Vec<ClaimRecord>, context: &Context<'_>) -> Result<Change, Refusal> {
        let mut part = None;
        let mut load = Load { seq: context.seq, ..Load::default() };
        for record in records {
            match record {
                ClaimRecord::Part(found) => part = Some(found),
                ClaimRecord::Assignments(more) => load.ids.extend(more.ids),
                ClaimRecord::Attempts(more) => load.attempts.extend(more.attempts),
                ClaimRecord::Committed(committed) => return self.check_commit(committed, part, load),
                ClaimRecord::Imported(imported) => {
                    let name = imported.experiment.clone();
                    let loads = self.before(part.as_ref(), &name)?.iter().chain([&load]);
                    let import = self.still_open(&name)?.check_import(imported, &Vec::from_iter(loads))?;
                    return Ok(Change::Import(name, part.map(|part| part.series), import));
                }
                ClaimRecord::Opened(opened) => {
                    return self.experiment(&opened.experiment).map(|_| Change::Open(opened));
                }
                ClaimRecord::ClaimReceipt(receipt) => {
                    let closed = self.still_open(&receipt.experiment)?.closing_at(context.seq);
                    require!(
                        receipt == closed.receipt, INVALID_RECORD, about receipt.experiment,
                        "the receipt is not what the evidence gives"
                    );
                    return Ok(Change::Close(Box::new(Closed { receipt, ..closed })));
                }
            }
        }
        self.check_stage(part.ok_or_else(|| INVALID_RECORD.refusal("a staged load needs its part"))?, load)
    }

    fn summary(&self) -> impl Serialize {
        self.experiments.map_each(|_, found| {
            (found.receipt(), found.opened.peek(BTreeSet::clone), found.closed.as_ref().map(|closed| closed.seq))
        })
    }

    fn apply(&mut self, change: Change) {
        match change {
            Change::Stage(Part { experiment, series, number }, load) => {
                self.change(&experiment, |found| found.saw_evidence(load.seq));
                self.staged.update(experiment, |unfinished| {
                    let loads = unfinished.entry(series).or_default();
                    loads.truncate(number as usize);
                    loads.push(load);
                });
            }
            Change::Commit(experiment) => {
                let name = experiment.manifest().experiment().to_owned();
                self.staged.remove(&name);
                self.kinship.add(experiment.manifest(), |name| self.experiments.get(name).map(Experiment::manifest));
                self.experiments.insert(name, *experiment);
            }
            Change::Import(name, series, import) => {
                if let (Some(unfinished), Some(series)) = (self.staged.get_mut(&name), series) {
                    unfinished.remove(&series);
                }
                self.change(&name, |found| found.add(import));
            }
            Change::Open(Opened { experiment, fields }) => {
                self.change(&experiment, |found| found.opened.extend(fields))
            }
            Change::Close(closed) => {
                let name = closed.receipt.experiment.clone();
                self.staged.remove(&name);
                self.change(&name, |found| found.closed = Some(*closed));
            }
        }
    }
}
