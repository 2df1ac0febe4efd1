use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::records::{Admitted, Answered, Reapplying, WitnessRecord};
use super::{
    ADMISSION_AUTHORITY, Answer, Counterexample, Envelope, Grade, Instance, Minimality, Posture, Proposal, Reapplied,
    Waiver,
};
use crate::domain::{check_name, require};
use crate::{Capability, Context, Digest, Error, Grammar, Json, Reducer, Refusal, Result};

/// A ledger's property instances, and the witnesses against them. Nothing is ever removed.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Witnesses {
    /// Each with the transaction that installed it.
    instances: BTreeMap<Digest, (u64, Instance)>,
    /// The instance, tool and seed of each. The cases stay in the log.
    proposals: BTreeMap<Digest, (Digest, String, Option<String>)>,
    witnesses: BTreeMap<Digest, Witness>,
}

/// An admitted counterexample, with all that has happened to it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Witness {
    /// What it says.
    pub counterexample: Counterexample,
    /// Each admission of it.
    pub artifacts: Vec<Artifact>,
    /// In the order that they began.
    pub reapplications: Vec<Reapplication>,
    /// Its waivers.
    pub waivers: Vec<Waiver>,
}

/// One admission.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Artifact {
    /// A digest of the semantic id and the envelope.
    pub artifact_id: Digest,
    /// Who found the case.
    pub tool: String,
    /// With what seed.
    pub seed: Option<String>,
    /// How it was shrunk and replayed.
    pub envelope: Envelope,
    /// The transaction.
    pub seq: u64,
}

/// A witness, put to a successor.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Reapplication {
    /// The successor.
    pub successor: Digest,
    /// The transaction that began it.
    pub started: u64,
    /// `None` if it never finished.
    pub answer: Option<Answer>,
}

impl Witnesses {
    /// The instances, in the order of their installation.
    pub fn instances(&self) -> Vec<(Digest, &Instance)> {
        let mut all = Vec::from_iter(&self.instances);
        all.sort_by_key(|(_, (seq, _))| *seq);
        all.into_iter().map(|(id, (_, instance))| (*id, instance)).collect()
    }

    /// The witnesses, by semantic id.
    pub fn witnesses(&self) -> &BTreeMap<Digest, Witness> {
        &self.witnesses
    }

    /// One instance.
    ///
    /// # Errors
    ///
    /// [`Error::Invalid`] if there is none of that id.
    pub fn instance(&self, id: Digest) -> Result<&Instance> {
        self.installed(id).map_err(Error::invalid)
    }

    /// One witness.
    ///
    /// # Errors
    ///
    /// [`Error::Invalid`] if there is none of that semantic id.
    pub fn witness(&self, id: Digest) -> Result<&Witness> {
        self.admitted(id).map_err(Error::invalid)
    }

    fn installed(&self, id: Digest) -> Result<&Instance, Refusal> {
        Ok(&self.instances.get(&id).ok_or_else(|| format!("there is no property instance {id}"))?.1)
    }

    fn admitted(&self, id: Digest) -> Result<&Witness, Refusal> {
        Ok(self.witnesses.get(&id).ok_or_else(|| format!("there is no witness {id}"))?)
    }

    pub(super) fn has_proposal(&self, id: Digest) -> bool {
        self.proposals.contains_key(&id)
    }

    /// The witness, its own instance, and the successor.
    pub(super) fn succession(
        &self,
        witness: Digest,
        successor: Digest,
    ) -> Result<(&Witness, &Instance, &Instance), Refusal> {
        let found = self.admitted(witness)?;
        let (old, new) = (self.installed(found.counterexample.instance)?, self.installed(successor)?);
        require!(
            new.succeeds(old),
            "{successor} is no successor of {:?}: \
             that is another instance of the same name, or one that names it as `predecessor`",
            old.name
        );
        Ok((found, old, new))
    }

    fn check_admitted(
        &self,
        Admitted { semantic_id, artifact_id, counterexample, envelope }: &Admitted,
    ) -> Result<(), Refusal> {
        let (instance, class) = (self.installed(counterexample.instance)?, &counterexample.class);
        let is_proposed = self.proposals.get(&envelope.proposal).is_some_and(|(of, ..)| *of == counterexample.instance);
        require!(is_proposed, "the proposal {} does not exist for this instance", envelope.proposal);
        require!(
            *semantic_id == counterexample.id() && *artifact_id == envelope.artifact_id(*semantic_id),
            "the ids are not those of the content"
        );
        require!(
            instance.classes.contains(class) && instance.canonical(class) == class,
            "the class {class:?} is not a declared one"
        );
        require!(
            [instance.enforcement, envelope.posture] == [Posture::Enforced; 2],
            "a guard that was switched off proves nothing"
        );
        require!(
            envelope.grade == Grade::of(instance) && envelope.replays > 0,
            "the certificate needs a fresh replay, and the grade {}",
            Grade::of(instance)
        );
        let (spent, budget) = (envelope.spent, instance.budget);
        require!(
            spent.evaluations <= budget.evaluations && spent.actions <= budget.actions,
            "shrinking went over its budget"
        );
        let is_certified =
            envelope.enumerated.is_some() && envelope.enumerated == instance.cases_shorter_than(&counterexample.case);
        let claims_it = envelope.minimality == Minimality::ExhaustivelyMinimal;
        require!(
            if claims_it { is_certified } else { envelope.enumerated.is_none() },
            "`exhaustively_minimal` goes with an enumeration certificate"
        );
        let mut earlier = self.witnesses.get(semantic_id).into_iter().flat_map(|it| &it.artifacts);
        require!(earlier.all(|it| it.artifact_id != *artifact_id), "the artifact {artifact_id} is admitted already");
        Ok(())
    }

    fn check_answer(&self, answer: &Answer) -> Result<(), Refusal> {
        let (witness, old, new) = self.succession(answer.witness, answer.successor)?;
        let is_it = |it: &Reapplication| {
            (it.started, it.successor) == (answer.started, answer.successor) && it.answer.is_none()
        };
        require!(
            witness.reapplications.iter().any(is_it),
            "transaction {} began no such reapplication, or it has its answer",
            answer.started
        );
        if answer.outcome == Reapplied::NoLongerFalsifies {
            require!(
                new.enforcement == Posture::Enforced && new.classes.contains(&witness.counterexample.class),
                "the successor cannot show that"
            );
            require!(
                answer.reproduces_on_old_subject.is_some() == new.changes_evaluator_of(old),
                "a changed evaluator, and no other, is tried on the old subject"
            );
        }
        Ok(())
    }
}

impl Instance {
    /// How many cases of the alphabet have fewer actions, if this one is of the alphabet.
    pub(super) fn cases_shorter_than(&self, case: &super::Case) -> Option<u64> {
        let actions = case
            .actions::<Json>()
            .ok()
            .filter(|all| !self.alphabet.is_empty() && all.iter().all(|it| self.alphabet.contains(it)))?;
        (0..actions.len() as u32)
            .try_fold(0u64, |sum, len| sum.checked_add((self.alphabet.len() as u64).checked_pow(len)?))
    }
}

impl Reducer for Witnesses {
    const NAME: &'static str = "witness";
    type Record = WitnessRecord;
    type Change = (WitnessRecord, u64);

    fn capabilities() -> Vec<Capability<WitnessRecord>> {
        let guarded = |grammar: Grammar<_>| grammar.by(ADMISSION_AUTHORITY).not_from_json();
        vec![
            Capability::version(1)
                .transaction(guarded(Grammar::new(128, "witness_install").one::<Instance>()))
                .transaction(Grammar::new(129, "witness_propose").one::<Proposal>())
                .transaction(guarded(Grammar::new(130, "witness_admit").one::<Admitted>()))
                .transaction(guarded(Grammar::new(131, "witness_reapply").one::<Reapplying>()))
                .transaction(guarded(Grammar::new(132, "witness_answer").one::<Answered>()))
                .transaction(guarded(Grammar::new(133, "witness_waive").one::<Waiver>())),
        ]
    }

    fn check(&self, records: Vec<WitnessRecord>, context: &Context<'_>) -> Result<Self::Change, Refusal> {
        let record = records.into_iter().next().ok_or("a witness transaction holds one record")?;
        match &record {
            WitnessRecord::Instance(instance) => {
                instance.check()?;
                require!(
                    !self.instances.contains_key(&instance.id()),
                    "the instance {} is installed already",
                    instance.id()
                );
            }
            WitnessRecord::Proposal(proposal) => {
                self.installed(proposal.instance)?;
                [&proposal.tool]
                    .into_iter()
                    .chain(&proposal.seed)
                    .try_for_each(|name| check_name("a tool or a seed", name))?;
                require!(!self.has_proposal(proposal.id()), "the proposal {} exists", proposal.id());
            }
            WitnessRecord::Admitted(admitted) => self.check_admitted(admitted)?,
            WitnessRecord::Reapplying(Reapplying { witness, successor }) => {
                self.succession(*witness, *successor).map(drop)?
            }

            WitnessRecord::Answered(Answered(answer)) => self.check_answer(answer)?,
            WitnessRecord::Waiver(waiver) => {
                let own = self.admitted(waiver.witness)?.counterexample.instance;
                waiver.successor.filter(|&it| it != own).map(|it| self.succession(waiver.witness, it)).transpose()?;
                check_name("the reason for a waiver", waiver.reason.trim())?;
            }
        }
        Ok((record, context.seq))
    }

    fn summary(&self) -> impl Serialize {
        let witnesses = self.witnesses.iter().map(|(id, it)| {
            (id, Vec::from_iter(it.artifacts.iter().map(|it| it.artifact_id)), &it.reapplications, &it.waivers)
        });
        (Vec::from_iter(self.instances.keys()), Vec::from_iter(self.proposals.keys()), Vec::from_iter(witnesses))
    }

    fn apply(&mut self, (record, seq): Self::Change) {
        match record {
            WitnessRecord::Instance(it) => drop(self.instances.insert(it.id(), (seq, it))),
            WitnessRecord::Proposal(it) => drop(self.proposals.insert(it.id(), (it.instance, it.tool, it.seed))),
            WitnessRecord::Admitted(Admitted { semantic_id, artifact_id, counterexample, envelope }) => {
                let (_, tool, seed) = self.proposals.get(&envelope.proposal).cloned().unwrap_or_default();
                let new =
                    Witness { counterexample, artifacts: Vec::new(), reapplications: Vec::new(), waivers: Vec::new() };
                self.witnesses.entry(semantic_id).or_insert(new).artifacts.push(Artifact {
                    artifact_id,
                    tool,
                    seed,
                    envelope,
                    seq,
                });
            }
            WitnessRecord::Reapplying(Reapplying { witness, successor }) => {
                self.witnesses
                    .entry(witness)
                    .and_modify(|it| it.reapplications.push(Reapplication { successor, started: seq, answer: None }));
            }
            WitnessRecord::Answered(Answered(answer)) => {
                let mut all = self.witnesses.get_mut(&answer.witness).into_iter().flat_map(|it| &mut it.reapplications);
                if let Some(begun) = all.find(|it| it.started == answer.started) {
                    begun.answer = Some(answer);
                }
            }
            WitnessRecord::Waiver(waiver) => {
                self.witnesses.entry(waiver.witness).and_modify(|it| it.waivers.push(waiver));
            }
        }
    }
}
