//! The versioned projection of one episode.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::records::{Delta, EpisodeCreated, Rebased};
use super::{
    Address, Admission, Delivery, Effect, EffectKind, ElementKind, Ending, Proposal, Scope, Submitted, Withdrawal,
};
use crate::Digest;

/// What admitted evidence has changed in one episode. It owns no fact: each version follows from
/// the deltas up to it.
#[derive(Debug, Serialize, Deserialize)]
pub struct Episode {
    pub(super) created: EpisodeCreated,
    /// That of version `n` is at `n - 1`.
    pub(super) slots: Vec<Slot>,
    /// By element, the versions of the effects on it. Hashed, so that a patch does not slow as they grow.
    pub(super) index: BTreeMap<ElementKind, HashMap<String, Vec<u64>>>,
    /// Effects mostly share a few scopes, which then stay in the processor's cache.
    pub(super) scopes: Vec<Scope>,
    scope_numbers: BTreeMap<Scope, usize>,
    pub(super) proposals: BTreeMap<String, Proposed>,
    pub(super) admission_ids: BTreeSet<String>,
    pub(super) admission_sequence: Option<u64>,
    /// By worker and effect's version: whether it was also told of the end.
    pub(super) given: BTreeMap<String, BTreeMap<u64, bool>>,
    rebases: Vec<Delivery>,
}

#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Slot {
    pub effect: Arc<Effect>,
    pub scope: usize,
    pub ended: Option<Arc<Withdrawal>>,
    /// The versions that fall with this one.
    dependents: Vec<u64>,
}

#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Proposed {
    pub digest: Digest,
    /// The digest of its admission, and the result.
    pub answer: Option<(Digest, Submitted)>,
}

impl Episode {
    pub(super) fn new(created: EpisodeCreated) -> Self {
        let (slots, index, scopes, scope_numbers, proposals, admission_ids, admission_sequence, given, rebases) =
            Default::default();
        Self {
            created,
            slots,
            index,
            scopes,
            scope_numbers,
            proposals,
            admission_ids,
            admission_sequence,
            given,
            rebases,
        }
    }

    /// Its topology.
    pub fn topology_ref(&self) -> &str {
        &self.created.topology_ref
    }

    /// Who may admit.
    pub fn authorities(&self) -> &BTreeSet<String> {
        &self.created.authorities
    }

    /// How many deltas it has.
    pub fn version(&self) -> u64 {
        self.slots.len() as u64
    }

    /// The least sequence that an admission may have now.
    pub fn next_admission_sequence(&self) -> u64 {
        self.admission_sequence.map_or(1, |last| last.saturating_add(1))
    }

    /// Every change, by version, each with its end if it has ended.
    pub fn history(&self) -> impl DoubleEndedIterator<Item = (&Effect, Option<&Withdrawal>)> {
        self.slots.iter().map(Slot::parts)
    }

    /// The effects that were in force at a version.
    pub fn effects_at(&self, version: u64) -> impl Iterator<Item = &Effect> {
        let made = self.history().take_while(move |(effect, _)| effect.version <= version);
        let lasts = move |(effect, end): &(&Effect, Option<&Withdrawal>)| {
            effect.kind != EffectKind::Revoke && end.is_none_or(|end| end.version > version)
        };
        made.filter(lasts).map(|(effect, _)| effect)
    }

    /// The rebases that delivered something, in order.
    pub fn rebases(&self) -> &[Delivery] {
        &self.rebases
    }

    pub(super) fn summary(&self) -> impl Serialize {
        let effects = self.history().map(|(it, end)| {
            (&it.effect_id, it.kind, &it.target_addresses, &it.scope, it.seq, end.map(|end| (end.version, end.cause)))
        });
        let rebases = self.rebases.iter().map(|it| (&it.worker_id, it.version, it.outcome, &it.effects, &it.withdrawn));
        (&self.created, Vec::from_iter(self.proposals.keys()), Vec::from_iter(effects), Vec::from_iter(rebases))
    }

    pub(super) fn slot(&self, version: u64) -> Option<&Slot> {
        self.slots.get(usize::try_from(version).ok()?.checked_sub(1)?)
    }

    fn slot_mut(&mut self, version: u64) -> Option<&mut Slot> {
        self.slots.get_mut(usize::try_from(version).ok()?.checked_sub(1)?)
    }

    pub(super) fn version_of(&self, effect_id: &str) -> Option<u64> {
        self.proposals.get(effect_id)?.answer.filter(|(_, result)| result.admitted).map(|(_, result)| result.version)
    }

    pub(super) fn on(&self, kind: ElementKind, element_id: &str) -> &[u64] {
        self.index.get(&kind).and_then(|elements| elements.get(element_id)).map_or(&[], Vec::as_slice)
    }

    pub(super) fn add(&mut self, delta: Delta, proposal: Proposal, admission: Admission, seq: u64) {
        let Delta { effect_id, effect, scope, target_addresses, dependency_effect_ids, .. } = delta;
        let (version, is_revocation) = (self.version() + 1, effect.kind == EffectKind::Revoke);
        let versions =
            |ids: &mut dyn Iterator<Item = &String>| Vec::from_iter(ids.filter_map(|id| self.version_of(id)));
        let (dependencies, replaced) =
            (versions(&mut dependency_effect_ids.iter()), versions(&mut effect.replaces.iter()));
        let cause = if is_revocation { Ending::Revoked } else { Ending::Superseded };
        let mut ending = Vec::from_iter(replaced.iter().map(|&version| (version, cause)));
        let mut next = 0;
        while let Some(&(fallen, cause)) = ending.get(next) {
            next += 1;
            let Some(slot) = self.slot_mut(fallen) else { continue };
            let by = effect_id.clone();
            slot.ended.get_or_insert(Arc::new(Withdrawal {
                effect_id: slot.effect.effect_id.clone(),
                version,
                cause,
                by,
            }));
            if is_revocation {
                ending.extend(slot.dependents.drain(..).map(|version| (version, Ending::DependencyRevoked)));
            }
        }
        if !is_revocation {
            for dependency in dependencies {
                self.slot_mut(dependency).into_iter().for_each(|slot| slot.dependents.push(version));
            }
            for Address { element_kind, element_id, .. } in &target_addresses {
                self.index.entry(*element_kind).or_default().entry(element_id.clone()).or_default().push(version);
            }
        }
        let number = *self.scope_numbers.entry(scope.clone()).or_insert(self.scopes.len());
        self.scopes.extend((number == self.scopes.len()).then(|| scope.clone()));
        let cited = proposal.evidence_refs.into_iter().chain(admission.evidence_refs);
        let effect = Effect {
            effect_id,
            version,
            kind: effect.kind,
            replaces: effect.replaces,
            target_addresses,
            scope,
            dependency_effect_ids,
            worker_id: proposal.worker_id,
            summary: proposal.summary,
            admission_id: admission.admission_id,
            authority: admission.authority,
            evidence_ids: cited.map(|cited| cited.evidence_id).collect(),
            seq,
        };
        // A revocation passes through what this superseded, to all that depends on that.
        self.slots.push(Slot { effect: Arc::new(effect), scope: number, ended: None, dependents: replaced });
    }

    pub(super) fn deliver(&mut self, Rebased { footprint, version, effects, withdrawn, outcome }: Rebased, seq: u64) {
        let told = effects.iter().map(|id| (id, false)).chain(withdrawn.iter().map(|id| (id, true)));
        let told = Vec::from_iter(told.filter_map(|(id, has_ended)| Some((self.version_of(id)?, has_ended))));
        self.given.entry(footprint.worker_id.clone()).or_default().extend(told);
        self.rebases.push(Delivery { worker_id: footprint.worker_id, version, outcome, effects, withdrawn, seq });
    }
}

impl Slot {
    pub fn parts(&self) -> (&Effect, Option<&Withdrawal>) {
        (&self.effect, self.ended.as_deref())
    }
}
