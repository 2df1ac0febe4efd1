//! The rules for instances, witnesses, reapplications and waivers.

use super::codes::NOT_INDEPENDENT;
use super::records::{Admitted, Reinstalled};
use super::state::{Succession, Witnesses};
use super::{
    Answer, Case, Confirmation, Control, Counterexample, Findings, Grade, Instance, Minimality, Outcome, Posture,
    Proposal, Proposed, Reapplication, Reapplied, Trial, Unadmitted, Waiver,
};
use crate::domain::{check_name, limit, require};
use crate::error::code::{ALREADY_EXISTS, INVALID_RECORD, UNKNOWN_REFERENCE};
use crate::{Digest, Refusal};

/// In the findings of one admission.
pub(super) const MOST_OTHER_CASES: usize = 32;

impl Witnesses {
    pub(super) fn check_instance(&self, instance: &Instance) -> Result<(), Refusal> {
        instance.check()?;
        let id = instance.id();
        require!(!self.instances.contains_key(&id), ALREADY_EXISTS, about id, "the instance {id} is installed already");
        Ok(())
    }

    pub(super) fn check_proposal(&self, proposal: &Proposal) -> Result<(), Refusal> {
        self.installed(proposal.instance)?;
        for name in [&proposal.tool].into_iter().chain(&proposal.seed) {
            check_name("a tool or a seed", name)?;
        }
        let id = proposal.id();
        require!(!self.has_proposal(id), ALREADY_EXISTS, about id, "the proposal {id} exists");
        Ok(())
    }

    pub(super) fn check_admitted(&self, admitted: &Admitted, findings: Option<&Findings>) -> Result<(), Refusal> {
        let Admitted { semantic_id, artifact_id, counterexample, envelope } = admitted;
        let proposal = envelope.proposal;
        let instance = &instance_after(self.installed(self.proposed(proposal)?.instance)?, findings)?;
        require!(
            instance.id() == counterexample.instance,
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
        findings.iter().try_for_each(|findings| check_findings(findings, &counterexample.case))?;
        require!(
            !self.has_artifact(*semantic_id, *artifact_id),
            ALREADY_EXISTS,
            about artifact_id,
            "the artifact {artifact_id} is admitted already"
        );
        Ok(())
    }

    pub(super) fn check_answer(&self, answer: &Answer, trial: Option<&Trial>) -> Result<(), Refusal> {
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
        let adds_up = |trial: &Trial| {
            trial.unjudged <= trial.other_cases && trial.other_cases as usize <= self.other_cases(witness).len()
        };
        require!(trial.is_none_or(adds_up), INVALID_RECORD, about answer.witness, "the trial counts more cases than there are");
        if answer.outcome == Reapplied::NoLongerFalsifies {
            require!(
                new.enforcement == Posture::Enforced && new.classes.contains(&witness.counterexample.class),
                INVALID_RECORD,
                about answer.witness,
                "the successor cannot show that"
            );
            let due = match trial {
                Some(trial) => new.changes_evaluator_of(old).then_some(trial.control == Control::Found),
                None => {
                    new.changes_evaluator_or_file_list_of(old).then_some(answer.reproduces_on_old_subject == Some(true))
                }
            };
            require!(
                answer.reproduces_on_old_subject == due,
                INVALID_RECORD,
                about answer.witness,
                "`reproduces_on_old_subject` is there for a changed evaluator and no other, and is what the control gave"
            );
        }
        Ok(())
    }

    pub(super) fn check_waiver(&self, waiver: &Waiver) -> Result<(), Refusal> {
        let own_instance = self.admitted(waiver.witness)?.origin();
        if let Some(successor) = waiver.successor
            && successor != own_instance
        {
            self.succession(waiver.witness, successor)?;
        }
        check_name("the reason for a waiver", waiver.reason.trim())
    }

    pub(super) fn check_reinstalled(&self, &Reinstalled { instance }: &Reinstalled) -> Result<(), Refusal> {
        let is_newest = self.newest(&self.installed(instance)?.name) == Some(instance);
        require!(!is_newest, ALREADY_EXISTS, about instance, "the instance {instance} is its property's newest already");
        Ok(())
    }

    pub(super) fn check_unadmitted(&self, unadmitted: &Unadmitted) -> Result<(), Refusal> {
        let proposal = unadmitted.proposal;
        let is_new = self.proposed(proposal)?.unadmitted.as_ref() != Some(unadmitted);
        require!(unadmitted.outcome != Outcome::Violated, INVALID_RECORD, about proposal, "a violation is admitted, or is a fault");
        require!(is_new, ALREADY_EXISTS, about proposal, "the last campaign for {proposal} ended just so");
        Ok(())
    }

    pub(super) fn check_confirmation(&self, confirmation: &Confirmation) -> Result<(), Refusal> {
        self.second_evaluator(confirmation.witness, confirmation.evaluator)?;
        require!(
            !confirmation.confirmed || confirmation.outcome == Outcome::Violated,
            INVALID_RECORD,
            about confirmation.witness,
            "only a violation confirms a witness"
        );
        Ok(())
    }

    /// The evaluator of one instance on the subject of a witness, if it could confirm that.
    pub(super) fn second_evaluator(&self, witness: Digest, evaluator: Digest) -> Result<Instance, Refusal> {
        let counterexample = &self.admitted(witness)?.counterexample;
        let first = self.installed(counterexample.instance)?;
        let second = self.installed(evaluator)?;
        require!(
            second.is_independent_of(first),
            NOT_INDEPENDENT,
            about evaluator,
            "the evaluator of {evaluator} is not independent: it shares a file or its name with the first, or only one is a program"
        );
        require!(
            second.classes.contains(&counterexample.class) && second.enforcement == Posture::Enforced,
            NOT_INDEPENDENT,
            about evaluator,
            "{evaluator} must declare the class {:?}, with its guard on",
            counterexample.class
        );
        // The experiment is the witness's own.
        let Instance { basis, observer, aperture, rights, .. } = first.clone();
        let mut second = Instance { basis, observer, aperture, rights, ..second.on_exact_subject_of(first) };
        second.terms.any_aperture = first.terms.any_aperture;
        Ok(second)
    }

    fn proposed(&self, id: Digest) -> Result<&Proposed, Refusal> {
        self.proposals.get(&id).ok_or_else(|| UNKNOWN_REFERENCE.refusal(format!("there is no proposal {id}")).about(id))
    }
}

/// The instance that a counterexample is against: the proposal's, perhaps with less of its aperture.
fn instance_after(proposed: &Instance, findings: Option<&Findings>) -> Result<Instance, Refusal> {
    let Some(least) = findings.and_then(|findings| findings.least_aperture.as_ref()) else {
        return Ok(proposed.clone());
    };
    require!(
        proposed.terms.any_aperture && least.is_subset(&proposed.aperture) && *least != proposed.aperture,
        INVALID_RECORD,
        "an aperture is narrowed only under `any_aperture`, and to a part of itself"
    );
    Ok(proposed.narrowed(least))
}

fn check_findings(findings: &Findings, shrunk: &Case) -> Result<(), Refusal> {
    limit!(findings.other_cases.len() <= MOST_OTHER_CASES, "an admission has at most {MOST_OTHER_CASES} other cases");
    require!(
        findings.other_cases.iter().all(|text| text.parse::<Case>().is_ok()),
        INVALID_RECORD,
        "one of the other cases is no case"
    );
    let is_same_case = |text: &String| text.parse::<Case>().is_ok_and(|case| case == *shrunk);
    require!(findings.key_order.iter().all(is_same_case), INVALID_RECORD, "`key_order` is not the shrunk case");
    Ok(())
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
