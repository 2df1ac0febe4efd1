//! The two versions of the capability, and what each transaction does to the state.

use serde::Serialize;
use wal_format::Domain;

use super::records::{Admitted, Answered, ForEvaluator, Reapplying, Reinstalled, WitnessRecord};
use super::state::Installed;
use super::{
    ADMISSION_AUTHORITY, Answer, Artifact, Confirmation, Findings, Instance, Outcome, Proposal, Proposed,
    Reapplication, Terms, Trial, Unadmitted, Waiver, Witness, Witnesses,
};
use crate::domain::{StateSummary, digest_of, require};
use crate::error::code::INVALID_RECORD;
use crate::{Capability, Context, Digest, Grammar, Reducer, Refusal};

const QUESTION: Domain = Domain::new("sealbook witness question");

/// The version of the capability that brought terms, findings and trials.
pub(super) const SECOND_VERSION: u32 = 2;

/// The records of one transaction, put together.
#[allow(clippy::large_enum_variant, reason = "it lives for one transaction")]
pub enum Step {
    Install(Instance),
    Reinstall(Reinstalled),
    Propose(Proposal),
    Admit(Admitted, Option<Findings>),
    AdmitNothing(Unadmitted),
    Reapply(Reapplying),
    Answer(Answer, Option<Trial>),
    Waive(Waiver),
    WaiveForEvaluator(Waiver),
    Confirm(Confirmation),
}

impl Step {
    fn of(records: Vec<WitnessRecord>) -> Result<Self, Refusal> {
        use WitnessRecord as Is;
        let mut records = records.into_iter();
        Ok(match (records.next(), records.next()) {
            (Some(Is::Instance(instance)), None) => Self::Install(instance),
            (Some(Is::Instance(instance)), Some(Is::Terms(terms))) => {
                require!(terms.if_any().is_some(), INVALID_RECORD, "the default terms are not stored");
                Self::Install(Instance { terms, ..instance })
            }
            (Some(Is::Reinstalled(reinstalled)), None) => Self::Reinstall(reinstalled),
            (Some(Is::Proposal(proposal)), None) => Self::Propose(proposal),
            (Some(Is::Admitted(admitted)), None) => Self::Admit(admitted, None),
            (Some(Is::Admitted(admitted)), Some(Is::Findings(findings))) => Self::Admit(admitted, Some(findings)),
            (Some(Is::Unadmitted(unadmitted)), None) => Self::AdmitNothing(unadmitted),
            (Some(Is::Reapplying(reapplying)), None) => Self::Reapply(reapplying),
            (Some(Is::Answered(Answered(answer))), None) => Self::Answer(answer, None),
            (Some(Is::Answered(Answered(answer))), Some(Is::Trial(trial))) => Self::Answer(answer, Some(trial)),
            (Some(Is::Waiver(waiver)), None) => Self::Waive(waiver),
            (Some(Is::Waiver(waiver)), Some(Is::ForEvaluator(_))) => Self::WaiveForEvaluator(waiver),
            (Some(Is::Confirmation(confirmation)), None) => Self::Confirm(confirmation),
            _ => return Err(INVALID_RECORD.refusal("these records make no witness transaction")),
        })
    }

    fn needs_second_version(&self) -> bool {
        match self {
            Self::Install(instance) => instance.terms.if_any().is_some(),
            Self::Admit(_, findings) => findings.is_some(),
            Self::Answer(_, trial) => trial.is_some(),
            Self::Reinstall(_) | Self::AdmitNothing(_) | Self::Confirm(_) | Self::WaiveForEvaluator(_) => true,
            Self::Propose(_) | Self::Reapply(_) | Self::Waive(_) => false,
        }
    }
}

impl Reducer for Witnesses {
    const NAME: &'static str = "witness";
    const STATE_VERSION: u32 = 2;
    type Record = WitnessRecord;
    type Change = (Step, u64);

    fn capabilities() -> Vec<Capability<WitnessRecord>> {
        let guarded = |grammar: Grammar<_>| grammar.by(ADMISSION_AUTHORITY).not_from_json();
        let install = || Grammar::new(128, "witness_install").one::<Instance>();
        let admit = || Grammar::new(130, "witness_admit").one::<Admitted>();
        let answer = || Grammar::new(132, "witness_answer").one::<Answered>();
        let waive = || Grammar::new(133, "witness_waive").one::<Waiver>();
        let in_both = |version| {
            Capability::version(version)
                .transaction(Grammar::new(129, "witness_propose").one::<Proposal>())
                .transaction(guarded(Grammar::new(131, "witness_reapply").one::<Reapplying>()))
        };
        vec![
            in_both(1)
                .transaction(guarded(install()))
                .transaction(guarded(admit()))
                .transaction(guarded(answer()))
                .transaction(guarded(waive())),
            in_both(SECOND_VERSION)
                .transaction(guarded(install().optional::<Terms>()))
                .transaction(guarded(admit().optional::<Findings>()))
                .transaction(guarded(answer().optional::<Trial>()))
                .transaction(guarded(waive().optional::<ForEvaluator>()))
                .transaction(guarded(Grammar::new(135, "witness_reinstall").one::<Reinstalled>()))
                .transaction(guarded(Grammar::new(138, "witness_admit_nothing").one::<Unadmitted>()))
                .transaction(guarded(Grammar::new(139, "witness_confirm").one::<Confirmation>())),
        ]
    }

    fn check(&self, records: Vec<WitnessRecord>, context: &Context<'_>) -> Result<Self::Change, Refusal> {
        let step = Step::of(records)?;
        match &step {
            Step::Install(instance) => self.check_instance(instance)?,
            Step::Reinstall(reinstalled) => self.check_reinstalled(reinstalled)?,
            Step::Propose(proposal) => self.check_proposal(proposal)?,
            Step::Admit(admitted, findings) => self.check_admitted(admitted, findings.as_ref())?,
            Step::AdmitNothing(unadmitted) => self.check_unadmitted(unadmitted)?,
            Step::Reapply(Reapplying { witness, successor }) => {
                self.succession(*witness, *successor)?;
            }
            Step::Answer(answer, trial) => self.check_answer(answer, trial.as_ref())?,
            Step::Waive(waiver) => self.check_waiver(waiver)?,
            Step::WaiveForEvaluator(waiver) => {
                require!(waiver.successor.is_some(), INVALID_RECORD, about waiver.witness, "name the instance whose evaluator is meant");
                self.check_waiver(waiver)?;
            }
            Step::Confirm(confirmation) => self.check_confirmation(confirmation)?,
        }
        Ok((step, context.seq))
    }

    fn summary(&self) -> impl Serialize {
        let mut witnesses = Vec::new();
        let mut details = Vec::new();
        for (id, Witness { artifacts, reapplications, waivers, confirmations, evaluator_waivers, .. }) in
            self.witnesses()
        {
            let artifact_ids = Vec::from_iter(artifacts.iter().map(|artifact| artifact.artifact_id));
            let answers =
                Vec::from_iter(reapplications.iter().map(|begun| (begun.successor, begun.started, &begun.answer)));
            witnesses.push((id, artifact_ids, answers, waivers));
            let findings = Vec::from_iter(artifacts.iter().map(|artifact| &artifact.findings));
            details.push((
                findings,
                Vec::from_iter(reapplications.iter().map(|begun| begun.trial)),
                confirmations,
                evaluator_waivers,
            ));
        }
        let first = (Vec::from_iter(self.instances.keys()), Vec::from_iter(self.proposals.keys()), witnesses);
        if !self.has_second_version {
            return StateSummary::First(first);
        }
        let endings = self.proposals.map_each(|_, proposed| proposed.unadmitted.clone());
        StateSummary::Both(first, (Vec::from_iter(self.newest.iter()), endings, details))
    }

    fn apply(&mut self, (step, seq): Self::Change) {
        self.has_second_version |= step.needs_second_version();
        match step {
            Step::Install(instance) => {
                let id = instance.id();
                self.newest.insert(instance.name.clone(), id);
                self.instances.insert(id, Installed { seq, instance });
            }
            Step::Reinstall(Reinstalled { instance: id }) => {
                if let Some(installed) = self.instances.get(&id) {
                    self.newest.insert(installed.instance.name.clone(), id);
                }
            }
            Step::Propose(proposal) => {
                let id = proposal.id();
                let Proposal { instance, case, tool, seed } = proposal;
                self.proposals.insert(id, Proposed { instance, case: case.sorted(), tool, seed, unadmitted: None });
                self.keep_open(id);
            }
            Step::Admit(admitted, findings) => self.admit(admitted, findings, seq),
            Step::AdmitNothing(unadmitted) => self.admit_nothing(unadmitted),
            Step::Reapply(Reapplying { witness, successor }) => {
                let begun = Reapplication { successor, started: seq, answer: None, trial: None };
                self.change(witness, |witness| witness.reapplications.push(begun));
            }
            Step::Answer(answer, trial) => self.change(answer.witness, |witness| {
                if let Some(begun) = witness.reapplications.iter_mut().rfind(|begun| begun.started == answer.started) {
                    begun.answer = Some(answer);
                    begun.trial = trial;
                }
            }),
            Step::Waive(waiver) => self.change(waiver.witness, |witness| witness.waivers.push(waiver)),
            Step::WaiveForEvaluator(waiver) => self.change(waiver.witness, |witness| {
                witness.waivers.push(waiver.clone());
                witness.evaluator_waivers.push(waiver);
            }),
            Step::Confirm(confirmation) => {
                self.change(confirmation.witness, |witness| witness.confirmations.push(confirmation));
            }
        }
    }
}

impl Witnesses {
    fn change(&mut self, witness: Digest, change: impl FnOnce(&mut Witness)) {
        if let Some(witness) = self.witnesses.get_mut(&witness) {
            change(witness);
        }
    }

    fn admit(&mut self, admitted: Admitted, findings: Option<Findings>, seq: u64) {
        let Admitted { semantic_id, artifact_id, counterexample, envelope } = admitted;
        let Some(Proposed { instance, tool, seed, .. }) = self.proposals.get(&envelope.proposal).cloned() else {
            return;
        };
        self.settle(envelope.proposal);
        let least_aperture = findings.as_ref().and_then(|findings| findings.least_aperture.as_ref());
        if let (Some(least), Ok(wide)) = (least_aperture, self.installed(instance))
            && !self.instances.contains_key(&counterexample.instance)
        {
            self.instances.insert(counterexample.instance, Installed { seq, instance: wide.narrowed(least) });
        }
        let witness = self.witnesses.entry(semantic_id).or_insert(Witness {
            counterexample,
            artifacts: Vec::new(),
            reapplications: Vec::new(),
            waivers: Vec::new(),
            evaluator_waivers: Vec::new(),
            confirmations: Vec::new(),
            narrowed_from: least_aperture.map(|_| instance),
        });
        witness.artifacts.push(Artifact { artifact_id, tool, seed, envelope, seq, findings });
    }

    fn admit_nothing(&mut self, unadmitted: Unadmitted) {
        match unadmitted.outcome {
            Outcome::HoldsForCase => self.settle(unadmitted.proposal),
            _ => self.keep_open(unadmitted.proposal),
        }
        if let Some(proposed) = self.proposals.get_mut(&unadmitted.proposal) {
            proposed.unadmitted = Some(unadmitted);
        }
    }

    /// Proposals of one case for one property ask the same question, and so a verdict on one settles them all.
    fn question_of(&self, proposal: Digest) -> Option<Digest> {
        let proposed = self.proposals.get(&proposal)?;
        Some(digest_of(&QUESTION, &(&self.installed(proposed.instance).ok()?.name, &proposed.case)))
    }

    fn keep_open(&mut self, proposal: Digest) {
        if let Some(question) = self.question_of(proposal) {
            self.open.insert(question, proposal);
        }
    }

    fn settle(&mut self, proposal: Digest) {
        if let Some(question) = self.question_of(proposal) {
            self.open.remove(&question);
        }
    }
}
