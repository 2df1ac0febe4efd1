//! The rules for proposals and admissions.

use crate::domain::{check_name, digest_of, limit, require};
use crate::fog::records::{CONTENT, Delta};
use crate::fog::{
    Admission, AdmissionVerdict, Effect, EffectKind, ElementKind, Episode, Fog, Proposal, Scope, SupportClass,
};
use crate::{Context, Refusal};

const LONGEST_TEXT: usize = 64 << 10;

impl Fog {
    pub(in crate::fog) fn check_proposal(&self, proposal: &Proposal) -> Result<&Episode, Refusal> {
        let Proposal {
            proposal_id: id,
            base_fog_version: base,
            target_addresses: targets,
            proposed_effect: effect,
            ..
        } = proposal;
        let episode = self.named(&proposal.episode_id)?;
        check_name("a proposal's id", id)?;
        check_name("a worker's id", &proposal.worker_id)?;
        if let Some(known) = episode.proposals.get(id) {
            require!(known.digest == digest_of(&CONTENT, proposal), "the proposal {id:?} exists, with other content");
            require!(
                known.answer.is_none(),
                "the proposal {id:?} has been answered already, and takes no admission with other content"
            );
        }
        let version = episode.version();
        require!(
            *base <= version,
            "the base version of {id:?} is in the future: it is {base}, and the episode is at {version}"
        );
        let longest = proposal.summary.len().max(proposal.predicted_consequence.len());
        limit!(longest <= LONGEST_TEXT, "the texts of {id:?} are at most {LONGEST_TEXT} bytes each");
        self.check_cited(id, &proposal.evidence_refs)?;
        episode.check_addresses(targets)?;
        check_scope(&proposal.applicability)?;

        let (kind, of_hypotheses) =
            (effect.kind, targets.iter().filter(|it| it.element_kind == ElementKind::Hypothesis).count());
        let (fits, needs) = match kind {
            EffectKind::Revoke => (!effect.replaces.is_empty(), "the effects that it ends, in `replaces`"),
            EffectKind::Warn => (!targets.is_empty(), "one or more targets"),
            EffectKind::InvalidateHypothesis => {
                (!targets.is_empty() && of_hypotheses == targets.len(), "hypotheses as its targets")
            }
            EffectKind::BlockRoute | EffectKind::PreferRoute => {
                (!targets.is_empty() && of_hypotheses == 0, "nodes or edges as its targets")
            }
        };
        require!(fits, "the effect of {id:?} is `{kind}`, which needs {needs}");
        for other in proposal.dependency_effect_ids.iter().chain(&effect.replaces) {
            let slot = episode.version_of(other).and_then(|version| episode.slot(version));
            let slot = slot.ok_or_else(|| format!("the dependency {other:?} of {id:?} does not exist as an effect"))?;
            let is_in_force = slot.ended.is_none() && slot.effect.kind != EffectKind::Revoke;
            require!(is_in_force, "the dependency {other:?} of {id:?} is not in force");
        }
        let both = proposal.dependency_effect_ids.iter().any(|other| effect.replaces.contains(other));
        require!(!both, "{id:?} depends on an effect that it replaces");
        Ok(episode)
    }

    pub(in crate::fog) fn check_admission(
        &self,
        proposal: &Proposal,
        admission: &Admission,
        delta: Option<&Delta>,
        context: &Context<'_>,
    ) -> Result<(), Refusal> {
        let Admission { admission_id: id, authority, admission_sequence: sequence, .. } = admission;
        let (episode, proposed) = (self.check_proposal(proposal)?, &proposal.proposal_id);
        check_name("an admission's id", id)?;
        require!(
            admission.proposal_id == *proposed,
            "the admission {id:?} answers {:?}, and not {proposed:?}",
            admission.proposal_id
        );
        episode.check_authority(authority, context)?;
        require!(!episode.admission_ids.contains(id), "the admission {id:?} exists, with other content");
        if let Some(last) = episode.admission_sequence {
            require!(
                *sequence > last,
                "the admission sequence must increase: that of {id:?} is {sequence}, and the last was {last}"
            );
        }
        self.check_cited(id, &admission.evidence_refs)?;

        if let Some(effect) = &admission.authorized_effect {
            let asked = &proposal.proposed_effect;
            let is_weaker = effect.kind == asked.kind || (effect.kind == EffectKind::Warn && asked.kind.is_binding());
            require!(
                is_weaker && effect.replaces.is_subset(&asked.replaces),
                "the effect that {id:?} authorises is wider than that of {proposed:?}"
            );
        }
        if let Some(scope) = &admission.authorized_scope {
            check_scope(scope)?;
            require!(
                proposal.applicability.includes(scope),
                "the scope that {id:?} authorises is wider than that of {proposed:?}"
            );
        }
        let expected = Delta::of(proposal, admission);
        if admission.verdict == AdmissionVerdict::Admitted {
            let lacking = || format!("{id:?} admits, and so needs an authorised effect and scope");
            episode.check_support(admission, expected.as_ref().ok_or_else(lacking)?)?;
        }
        require!(delta == expected.as_ref(), "the delta is not the one that {proposed:?} and {id:?} result in");
        Ok(())
    }
}

impl Episode {
    fn check_support(&self, admission: &Admission, Delta { effect, scope, .. }: &Delta) -> Result<(), Refusal> {
        let Admission { admission_id: id, support_class: support, .. } = admission;
        require!(!admission.evidence_refs.is_empty(), "{id:?} admits, and cites no evidence");
        let allows = |kind: EffectKind| {
            *support == SupportClass::ReceiptSupported || (*support == SupportClass::Inferred && !kind.is_binding())
        };
        require!(
            allows(effect.kind),
            "the support of {id:?} is `{support}`, which is not enough for `{}`",
            effect.kind
        );
        // An effect ends for everyone, so ending it takes as much as making it did.
        for slot in effect.replaces.iter().filter_map(|other| self.slot(self.version_of(other)?)) {
            let Effect { effect_id: other, kind, scope: theirs, .. } = &*slot.effect;
            require!(
                scope.includes(theirs),
                "the scope that {id:?} authorises is narrower than that of {other:?}, which it would end"
            );
            require!(
                allows(*kind),
                "the support of {id:?} is `{support}`, which is not enough to end {other:?}, a `{kind}`"
            );
        }
        Ok(())
    }
}

fn check_scope(scope: &Scope) -> Result<(), Refusal> {
    let mut names =
        [&scope.environment_fingerprint].into_iter().chain(&scope.checkpoint_lineage).chain(&scope.context_labels);
    names.try_for_each(|name| check_name("an environment, a checkpoint or a label", name))
}
