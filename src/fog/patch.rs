//! What one worker needs to know.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use wal_format::Domain;

use super::records::Rebased;
use super::values::MOST_ITEMS;
use super::{Effect, ElementKind, Episode, Footprint, MutationState, RebaseOutcome, Withdrawal};
use crate::domain::{check_name, digest_of, limit, require};
use crate::{Digest, Refusal};

const FOOTPRINT: Domain = Domain::new("sealbook fog footprint");

/// The changes that one footprint meets, and that its worker has yet to be given.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Patch {
    /// The worker.
    pub worker_id: String,
    /// A digest of the footprint, apart from its mutation state.
    pub footprint: Digest,
    /// The episode's version.
    pub version: u64,
    /// Effects in force, by version.
    pub effects: Vec<Arc<Effect>>,
    /// Effects that have ended.
    pub withdrawn: Vec<Arc<Withdrawal>>,
    /// Whether the plan must change.
    pub requires_replan: bool,
}

impl Patch {
    /// Whether it holds no change.
    pub fn is_empty(&self) -> bool {
        self.effects.is_empty() && self.withdrawn.is_empty()
    }

    pub(super) fn outcome(&self, state: MutationState) -> RebaseOutcome {
        match state {
            _ if self.is_empty() => RebaseOutcome::Unchanged,
            MutationState::Mutating => RebaseOutcome::Deferred,
            MutationState::AtCheckpoint if self.requires_replan => RebaseOutcome::ReplanRequired,
            MutationState::AtCheckpoint => RebaseOutcome::Advised,
        }
    }

    /// The record of its delivery, if it delivers anything.
    pub(super) fn delivery(&self, footprint: &Footprint) -> Option<Rebased> {
        let outcome = self.outcome(footprint.mutation_state);
        matches!(outcome, RebaseOutcome::Advised | RebaseOutcome::ReplanRequired).then(|| Rebased {
            footprint: footprint.clone(),
            version: self.version,
            effects: self.effects.iter().map(|it| it.effect_id.clone()).collect(),
            withdrawn: self.withdrawn.iter().map(|it| it.effect_id.clone()).collect(),
            outcome,
        })
    }
}

impl Footprint {
    fn digest(&self) -> Digest {
        let place = (&self.episode_id, self.known_fog_version, &self.checkpoint_id, &self.checkpoint_lineage);
        let planned = Vec::from_iter(self.planned_addresses.iter().map(|it| (it.element_kind.name(), &it.element_id)));
        let plan = (planned, &self.hypothesis_dependencies, &self.effect_dependencies);
        digest_of(&FOOTPRINT, &(place, plan, &self.environment_fingerprint, &self.context_labels))
    }

    pub(super) fn elements(&self) -> impl Iterator<Item = (ElementKind, &str)> {
        let planned = self.planned_addresses.iter().map(|it| (it.element_kind, it.element_id.as_str()));
        planned.chain(self.hypothesis_dependencies.iter().map(|id| (ElementKind::Hypothesis, id.as_str())))
    }
}

impl Episode {
    fn check_footprint(&self, worker: &Footprint) -> Result<(), Refusal> {
        let (id, known, version) = (&worker.worker_id, worker.known_fog_version, self.version());
        check_name("a worker's id", id)?;
        require!(
            known <= version,
            "the known version of {id:?} is in the future: it is {known}, and the episode is at {version}"
        );
        require!(
            worker.topology_ref == self.topology_ref(),
            "{id:?} has the topology {:?}, and the episode has another",
            worker.topology_ref
        );
        let dependencies = worker.hypothesis_dependencies.len() + worker.effect_dependencies.len();
        limit!(dependencies <= MOST_ITEMS, "a footprint has at most {MOST_ITEMS} dependencies");
        self.check_addresses(&worker.planned_addresses)
    }

    /// The versions of the effects that a footprint meets, in order, each with whether that is as a dependency.
    fn met_by(&self, worker: &Footprint) -> Result<Vec<(u64, bool)>, Refusal> {
        let id = &worker.worker_id;
        let mut met = Vec::with_capacity(worker.planned_addresses.len());
        worker
            .elements()
            .for_each(|(kind, element)| met.extend(self.on(kind, element).iter().map(|&version| (version, false))));
        for effect in &worker.effect_dependencies {
            met.push((
                self.version_of(effect)
                    .ok_or_else(|| format!("the dependency {effect:?} of {id:?} does not exist as an effect"))?,
                true,
            ));
        }
        met.sort_unstable();
        Ok(met)
    }

    pub(super) fn project(&self, worker: &Footprint) -> Result<Patch, Refusal> {
        self.check_footprint(worker)?;
        let (id, known, version, met) =
            (&worker.worker_id, worker.known_fog_version, self.version(), self.met_by(worker)?);
        let (effects, withdrawn, given) = (Vec::with_capacity(met.len()), Vec::new(), self.given.get(id));
        let mut patch = Patch {
            worker_id: id.clone(),
            footprint: worker.digest(),
            version,
            effects,
            withdrawn,
            requires_replan: false,
        };
        for ways in met.chunk_by(|one, other| one.0 == other.0) {
            let (Some(&(made, off_route)), Some(&(_, is_dependency))) = (ways.first(), ways.last()) else { continue };
            let applies = |scope: &super::Scope| {
                scope.covers(&worker.environment_fingerprint, &worker.checkpoint_lineage, &worker.context_labels)
            };
            let Some(slot) = self.slot(made).filter(|slot| self.scopes.get(slot.scope).is_some_and(applies)) else {
                continue;
            };
            let told_of_end = given.and_then(|given| given.get(&made));
            let relies_on_it = told_of_end.is_some() || is_dependency;
            let is_news = |end: &Withdrawal| match end.version > known {
                true => made <= known || relies_on_it,
                false => relies_on_it && told_of_end != Some(&true),
            };
            match &slot.ended {
                None if made > known || told_of_end.is_none() => {
                    patch.requires_replan |= !off_route && slot.effect.kind.is_binding();
                    patch.effects.push(slot.effect.clone());
                }
                Some(end) if is_news(end) => {
                    patch.requires_replan |= is_dependency;
                    patch.withdrawn.push(end.clone());
                }
                _ => {}
            }
        }
        Ok(patch)
    }

    /// Changes that do not touch the footprint may have come in since its patch was made.
    pub(super) fn check_rebase(&self, rebased: &Rebased) -> Result<(), Refusal> {
        let patch = self.project(&rebased.footprint)?;
        let newest = patch.effects.iter().map(|it| it.version).chain(patch.withdrawn.iter().map(|it| it.version)).max();
        let fits = (newest.unwrap_or_default().max(rebased.footprint.known_fog_version)..=patch.version)
            .contains(&rebased.version);
        let due = Patch { version: rebased.version, ..patch }.delivery(&rebased.footprint);
        require!(
            fits && due.as_ref() == Some(rebased),
            "the rebase of {:?} is not what its footprint meets now; project again",
            rebased.footprint.worker_id
        );
        Ok(())
    }
}
