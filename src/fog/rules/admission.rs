//! The rules for an authority's answer to a proposal.

use super::proposal::check_scope;
use crate::domain::{check_name, require};
use crate::error::code::{ALREADY_EXISTS, INVALID_RECORD};
use crate::fog::codes::{INSUFFICIENT_SUPPORT, SCOPE_TOO_NARROW, WIDER_THAN_PROPOSED, WRONG_ADMISSION_SEQUENCE};
use crate::fog::records::Delta;
use crate::fog::{Admission, AdmissionVerdict, Effect, EffectKind, Episode, Fog, Proposal};
use crate::{Context, Refusal};

impl Fog {
    pub(in crate::fog) fn check_admission(
        &self,
        proposal: &Proposal,
        admission: &Admission,
        delta: Option<&Delta>,
        context: &Context<'_>,
    ) -> Result<(), Refusal> {
        let id = &admission.admission_id;
        let proposed = &proposal.proposal_id;
        let episode = self.check_proposal(proposal)?;
        check_name("an admission's id", id)?;
        require!(
            admission.proposal_id == *proposed, INVALID_RECORD, about id,
            "the admission {id:?} answers {:?}, and not {proposed:?}", admission.proposal_id
        );
        episode.check_authority(&admission.authority, context)?;
        check_comes_next(admission, episode)?;
        self.check_cited(id, &admission.evidence_refs)?;
        check_is_no_wider(admission, proposal)?;

        let expected = Delta::of(proposal, admission);
        if admission.verdict == AdmissionVerdict::Admitted {
            let Some(expected) = &expected else {
                let reason = format!("{id:?} admits, and so needs an authorised effect and scope");
                return Err(INVALID_RECORD.refusal(reason).about(id));
            };
            check_support(admission, expected, episode)?;
        }
        require!(
            delta == expected.as_ref(), INVALID_RECORD, about id,
            "the delta is not the one that {proposed:?} and {id:?} result in"
        );
        Ok(())
    }
}

fn check_comes_next(admission: &Admission, episode: &Episode) -> Result<(), Refusal> {
    let Admission { admission_id: id, admission_sequence: sequence, .. } = admission;
    require!(
        !episode.admission_ids.contains_key(id), ALREADY_EXISTS, about id,
        "the admission {id:?} exists, with other content"
    );
    if let Some(last) = episode.admission_sequence {
        require!(
            *sequence > last, WRONG_ADMISSION_SEQUENCE, about id,
            "the admission sequence must increase: that of {id:?} is {sequence}, and the last was {last}"
        );
    }
    Ok(())
}

/// An authority may weaken an effect and narrow its scope, and never the reverse.
fn check_is_no_wider(admission: &Admission, proposal: &Proposal) -> Result<(), Refusal> {
    let id = &admission.admission_id;
    let proposed = &proposal.proposal_id;
    if let Some(effect) = &admission.authorized_effect {
        let asked = &proposal.proposed_effect;
        let is_no_stronger = effect.kind == asked.kind || (effect.kind == EffectKind::Warn && asked.kind.is_binding());
        require!(
            is_no_stronger && effect.replaces.is_subset(&asked.replaces), WIDER_THAN_PROPOSED, about id,
            "the effect that {id:?} authorises is wider than that of {proposed:?}"
        );
    }
    if let Some(scope) = &admission.authorized_scope {
        check_scope(scope)?;
        require!(
            proposal.applicability.includes(scope), WIDER_THAN_PROPOSED, about id,
            "the scope that {id:?} authorises is wider than that of {proposed:?}"
        );
    }
    Ok(())
}

fn check_support(admission: &Admission, delta: &Delta, episode: &Episode) -> Result<(), Refusal> {
    let Admission { admission_id: id, support_class: support, evidence_refs, .. } = admission;
    require!(!evidence_refs.is_empty(), INSUFFICIENT_SUPPORT, about id, "{id:?} admits, and cites no evidence");
    require!(
        support.allows(delta.effect.kind), INSUFFICIENT_SUPPORT, about id,
        "the support of {id:?} is `{support}`, which is not enough for `{}`", delta.effect.kind
    );
    // An effect ends for everyone, so ending it takes as much as making it did.
    for replaced in delta.effect.replaces.iter().filter_map(|other| episode.slot_of(other)) {
        let Effect { effect_id: other, kind, scope, .. } = &*replaced.effect;
        require!(
            delta.scope.includes(scope), SCOPE_TOO_NARROW, about id,
            "the scope that {id:?} authorises is narrower than that of {other:?}, which it would end"
        );
        require!(
            support.allows(*kind), INSUFFICIENT_SUPPORT, about id,
            "the support of {id:?} is `{support}`, which is not enough to end {other:?}, a `{kind}`"
        );
    }
    Ok(())
}
