//! The rules for instances, witnesses, reapplications and waivers.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::codes::NOT_A_SUCCESSOR;
use super::records::{Admitted, Answered, Reapplying, WitnessRecord};
use super::{
    ADMISSION_AUTHORITY, Answer, Counterexample, Envelope, Grade, Instance, Minimality, Posture, Proposal, Reapplied,
    Waiver,
};
use crate::domain::{check_name, require};
use crate::error::code::{ALREADY_EXISTS, INVALID_RECORD, UNKNOWN_REFERENCE};
use crate::ledger::Apart;
use crate::{Capability, Context, Digest, Error, Grammar, Reducer, Refusal, Result, Subjects};

/// A ledger's property instances, and the witnesses against them. Nothing is ever removed.
///
/// ```
/// use sealbook::witness::{self, HostIdentity, Instance, Witnesses};
///
/// # let directory = tempfile::tempdir()?;
/// let ledger = sealbook::Options::built_in().create(directory.path())?;
/// let instance = Instance::of_host("sums fit", ["overflow"], HostIdentity::new("sum check 1", "adder 1"));
/// witness::install(&ledger, &instance)?;
/// let gate = ledger.read(|all: &Witnesses| all.gate(&[instance.id()]))??;
/// assert!(gate.passed); // no witness stands against it
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Witnesses {
    instances: Subjects<Digest, Installed>,
    proposals: Subjects<Digest, Proposed>,
    witnesses: Apart<BTreeMap<Digest, Witness>>,
}

#[derive(Debug, Serialize, Deserialize)]
struct Installed {
    seq: u64,
    instance: Instance,
}

/// A proposal without its case, which stays in the log.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
struct Proposed {
    instance: Digest,
    tool: String,
    seed: Option<String>,
}

/// A witness, its own instance, and a successor of that.
pub(super) struct Succession<'a> {
    pub witness: &'a Witness,
    pub old: &'a Instance,
    pub new: &'a Instance,
}

/// An admitted counterexample, with all that has happened to it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "ops", derive(schemars::JsonSchema))]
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
#[cfg_attr(feature = "ops", derive(schemars::JsonSchema))]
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
#[cfg_attr(feature = "ops", derive(schemars::JsonSchema))]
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
        let mut all = Vec::from_iter(self.instances.iter());
        all.sort_by_key(|(_, installed)| installed.seq);
        all.into_iter().map(|(id, installed)| (*id, &installed.instance)).collect()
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
        let unknown = || UNKNOWN_REFERENCE.refusal(format!("there is no property instance {id}")).about(id);
        Ok(&self.instances.get(&id).ok_or_else(unknown)?.instance)
    }

    fn admitted(&self, id: Digest) -> Result<&Witness, Refusal> {
        self.witnesses.get(&id).ok_or_else(|| UNKNOWN_REFERENCE.refusal(format!("there is no witness {id}")).about(id))
    }

    pub(super) fn has_proposal(&self, id: Digest) -> bool {
        self.proposals.contains_key(&id)
    }

    pub(super) fn has_artifact(&self, semantic_id: Digest, artifact_id: Digest) -> bool {
        let Some(witness) = self.witnesses.get(&semantic_id) else { return false };
        witness.artifacts.iter().any(|artifact| artifact.artifact_id == artifact_id)
    }

    pub(super) fn succession(&self, witness: Digest, successor: Digest) -> Result<Succession<'_>, Refusal> {
        let witness = self.admitted(witness)?;
        let old = self.installed(witness.counterexample.instance)?;
        let new = self.installed(successor)?;
        require!(
            new.succeeds(old),
            NOT_A_SUCCESSOR,
            about successor,
            "{successor} is no successor of {:?}: \
             that is another instance of the same name, or one that names it as `predecessor`",
            old.name
        );
        Ok(Succession { witness, old, new })
    }

    fn check_instance(&self, instance: &Instance) -> Result<(), Refusal> {
        instance.check()?;
        let id = instance.id();
        require!(!self.instances.contains_key(&id), ALREADY_EXISTS, about id, "the instance {id} is installed already");
        Ok(())
    }

    fn check_proposal(&self, proposal: &Proposal) -> Result<(), Refusal> {
        self.installed(proposal.instance)?;
        for name in [&proposal.tool].into_iter().chain(&proposal.seed) {
            check_name("a tool or a seed", name)?;
        }
        let id = proposal.id();
        require!(!self.has_proposal(id), ALREADY_EXISTS, about id, "the proposal {id} exists");
        Ok(())
    }

    fn check_admitted(&self, admitted: &Admitted) -> Result<(), Refusal> {
        let Admitted { semantic_id, artifact_id, counterexample, envelope } = admitted;
        let instance = self.installed(counterexample.instance)?;
        let proposal = envelope.proposal;
        require!(
            self.proposals.get(&proposal).is_some_and(|proposed| proposed.instance == counterexample.instance),
            UNKNOWN_REFERENCE,
            about proposal,
            "the proposal {proposal} does not exist for this instance"
        );
        require!(
            *semantic_id == counterexample.id() && *artifact_id == envelope.artifact_id(*semantic_id),
            INVALID_RECORD,
            about semantic_id,
            "the ids are not those of the content"
        );
        check_against(instance, admitted).map_err(|refusal| refusal.about(semantic_id))?;
        require!(
            !self.has_artifact(*semantic_id, *artifact_id),
            ALREADY_EXISTS,
            about artifact_id,
            "the artifact {artifact_id} is admitted already"
        );
        Ok(())
    }

    fn check_answer(&self, answer: &Answer) -> Result<(), Refusal> {
        let Succession { witness, old, new } = self.succession(answer.witness, answer.successor)?;
        let awaits_it = |begun: &Reapplication| {
            begun.started == answer.started && begun.successor == answer.successor && begun.answer.is_none()
        };
        require!(
            witness.reapplications.iter().any(awaits_it),
            INVALID_RECORD,
            about answer.witness,
            "transaction {} began no such reapplication, or it has its answer",
            answer.started
        );
        if answer.outcome == Reapplied::NoLongerFalsifies {
            require!(
                new.enforcement == Posture::Enforced && new.classes.contains(&witness.counterexample.class),
                INVALID_RECORD,
                about answer.witness,
                "the successor cannot show that"
            );
            require!(
                answer.reproduces_on_old_subject.is_some() == new.changes_evaluator_of(old),
                INVALID_RECORD,
                about answer.witness,
                "a changed evaluator, and no other, is tried on the old subject"
            );
        }
        Ok(())
    }

    fn check_waiver(&self, waiver: &Waiver) -> Result<(), Refusal> {
        let own_instance = self.admitted(waiver.witness)?.counterexample.instance;
        if let Some(successor) = waiver.successor
            && successor != own_instance
        {
            self.succession(waiver.witness, successor)?;
        }
        check_name("the reason for a waiver", waiver.reason.trim())
    }

    fn admit(&mut self, admitted: Admitted, seq: u64) {
        let Admitted { semantic_id, artifact_id, counterexample, envelope } = admitted;
        let Proposed { tool, seed, .. } = self.proposals.get(&envelope.proposal).cloned().unwrap_or_default();
        let new = Witness { counterexample, artifacts: Vec::new(), reapplications: Vec::new(), waivers: Vec::new() };
        let witness = self.witnesses.entry(semantic_id).or_insert(new);
        witness.artifacts.push(Artifact { artifact_id, tool, seed, envelope, seq });
    }

    fn add_answer(&mut self, answer: Answer) {
        let Some(witness) = self.witnesses.get_mut(&answer.witness) else { return };
        if let Some(begun) = witness.reapplications.iter_mut().find(|begun| begun.started == answer.started) {
            begun.answer = Some(answer);
        }
    }
}

/// Whether an admission keeps to its instance's classes, guard, budget and alphabet.
fn check_against(instance: &Instance, admitted: &Admitted) -> Result<(), Refusal> {
    let Counterexample { class, case, .. } = &admitted.counterexample;
    let envelope = &admitted.envelope;
    require!(
        instance.classes.contains(class) && instance.canonical(class) == class,
        INVALID_RECORD,
        "the class {class:?} is not a declared one"
    );
    require!(
        instance.enforcement == Posture::Enforced && envelope.posture == Posture::Enforced,
        INVALID_RECORD,
        "a guard that was switched off proves nothing"
    );
    let grade = Grade::of(instance);
    require!(
        envelope.grade == grade && envelope.replays > 0,
        INVALID_RECORD,
        "the certificate needs a fresh replay, and the grade {grade}"
    );
    require!(instance.budget.covers(envelope.spent), INVALID_RECORD, "shrinking went over its budget");
    let fits_its_certificate = match envelope.minimality {
        Minimality::ExhaustivelyMinimal => {
            envelope.enumerated.is_some() && envelope.enumerated == instance.cases_shorter_than(case)
        }
        _ => envelope.enumerated.is_none(),
    };
    require!(fits_its_certificate, INVALID_RECORD, "`exhaustively_minimal` goes with an enumeration certificate");
    Ok(())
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
        let Some(record) = records.into_iter().next() else {
            return Err(INVALID_RECORD.refusal("a witness transaction holds one record"));
        };
        match &record {
            WitnessRecord::Instance(instance) => self.check_instance(instance)?,
            WitnessRecord::Proposal(proposal) => self.check_proposal(proposal)?,
            WitnessRecord::Admitted(admitted) => self.check_admitted(admitted)?,
            WitnessRecord::Reapplying(Reapplying { witness, successor }) => {
                self.succession(*witness, *successor)?;
            }
            WitnessRecord::Answered(Answered(answer)) => self.check_answer(answer)?,
            WitnessRecord::Waiver(waiver) => self.check_waiver(waiver)?,
        }
        Ok((record, context.seq))
    }

    fn summary(&self) -> impl Serialize {
        let mut witnesses = Vec::new();
        for (id, witness) in self.witnesses() {
            let artifact_ids: Vec<_> = witness.artifacts.iter().map(|artifact| artifact.artifact_id).collect();
            witnesses.push((id, artifact_ids, &witness.reapplications, &witness.waivers));
        }
        (Vec::from_iter(self.instances.keys()), Vec::from_iter(self.proposals.keys()), witnesses)
    }

    fn apply(&mut self, (record, seq): Self::Change) {
        match record {
            WitnessRecord::Instance(instance) => {
                self.instances.insert(instance.id(), Installed { seq, instance });
            }
            WitnessRecord::Proposal(proposal) => {
                let id = proposal.id();
                let Proposal { instance, tool, seed, .. } = proposal;
                self.proposals.insert(id, Proposed { instance, tool, seed });
            }
            WitnessRecord::Admitted(admitted) => self.admit(admitted, seq),
            WitnessRecord::Reapplying(Reapplying { witness, successor }) => {
                if let Some(witness) = self.witnesses.get_mut(&witness) {
                    witness.reapplications.push(Reapplication { successor, started: seq, answer: None });
                }
            }
            WitnessRecord::Answered(Answered(answer)) => self.add_answer(answer),
            WitnessRecord::Waiver(waiver) => {
                if let Some(witness) = self.witnesses.get_mut(&waiver.witness) {
                    witness.waivers.push(waiver);
                }
            }
        }
    }
}
