//! What one worker needs to know.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use wal_format::Domain;

use super::codes::{FUTURE_VERSION, WRONG_TOPOLOGY};
use super::episode::Told;
use super::records::Rebased;
use super::values::MOST_ITEMS;
use super::{Address, Effect, ElementKind, Episode, Footprint, MutationState, RebaseOutcome, Withdrawal};
use crate::domain::{check_name, digest_of, limit, require};
use crate::error::code::UNKNOWN_REFERENCE;
use crate::{Digest, Refusal};

const FOOTPRINT: Domain = Domain::new("sealbook fog footprint");

/// The changes that one footprint meets, and that its worker has yet to be given.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "ops", derive(schemars::JsonSchema))]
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
            effects: self.effects.iter().map(|effect| effect.effect_id.clone()).collect(),
            withdrawn: self.withdrawn.iter().map(|end| end.effect_id.clone()).collect(),
            outcome,
        })
    }
}

impl Footprint {
    fn digest(&self) -> Digest {
        let place = (&self.episode_id, self.known_fog_version, &self.checkpoint_id, &self.checkpoint_lineage);
        let planned = self.planned_addresses.iter().map(|address| (address.element_kind.name(), &address.element_id));
        let plan = (Vec::from_iter(planned), &self.hypothesis_dependencies, &self.effect_dependencies);
        digest_of(&FOOTPRINT, &(place, plan, &self.environment_fingerprint, &self.context_labels))
    }

    /// The elements that the plan uses or rests on.
    pub(super) fn elements(&self) -> impl Iterator<Item = (ElementKind, &str)> {
        let planned = self.planned_addresses.iter().map(Address::element);
        planned.chain(self.hypothesis_dependencies.iter().map(|id| (ElementKind::Hypothesis, id.as_str())))
    }
}

/// One way in which a footprint meets the effect of a version. It may meet it in several.
#[derive(Clone, Copy)]
struct Meeting {
    version: u64,
    way: Way,
}

#[derive(Clone, Copy, PartialEq)]
enum Way {
    /// The effect is on one of the plan's elements.
    OnPlan,
    /// The plan rests on the effect itself.
    AsDependency,
}

impl Episode {
    pub(super) fn project(&self, worker: &Footprint) -> Result<Patch, Refusal> {
        self.check_footprint(worker)?;
        let meetings = self.meetings(worker)?;
        let told_to_worker = self.told.get(&worker.worker_id);
        let mut patch = Patch {
            worker_id: worker.worker_id.clone(),
            footprint: worker.digest(),
            version: self.version(),
            effects: Vec::with_capacity(meetings.len()),
            withdrawn: Vec::new(),
            requires_replan: false,
        };
        for with_one_effect in meetings.chunk_by(|one, other| one.version == other.version) {
            let Some(&Meeting { version, .. }) = with_one_effect.first() else { continue };
            let Some(slot) = self.slot(version) else { continue };
            if !self.scopes.get(&slot.scope).is_some_and(|scope| scope.applies_to(worker)) {
                continue;
            }
            let meets = |way| with_one_effect.iter().any(|meeting| meeting.way == way);
            let knowledge = Knowledge {
                known_version: worker.known_fog_version,
                effect_version: version,
                told: told_to_worker.and_then(|told| told.get(&version)).copied(),
                is_dependency: meets(Way::AsDependency),
            };
            match &slot.ended {
                None if knowledge.lacks_effect() => {
                    patch.requires_replan |= meets(Way::OnPlan) && slot.effect.kind.is_binding();
                    patch.effects.push(slot.effect.clone());
                }
                Some(end) if knowledge.lacks_end(end) => {
                    patch.requires_replan |= knowledge.is_dependency;
                    patch.withdrawn.push(end.clone());
                }
                _ => {}
            }
        }
        Ok(patch)
    }

    fn check_footprint(&self, worker: &Footprint) -> Result<(), Refusal> {
        let Footprint { worker_id: id, known_fog_version: known, topology_ref, .. } = worker;
        let version = self.version();
        check_name("a worker's id", id)?;
        require!(
            *known <= version, FUTURE_VERSION, about id,
            "the known version of {id:?} is in the future: it is {known}, and the episode is at {version}"
        );
        require!(
            topology_ref == self.topology_ref(), WRONG_TOPOLOGY, about id,
            "{id:?} has the topology {topology_ref:?}, and the episode has another"
        );
        let dependencies = worker.hypothesis_dependencies.len() + worker.effect_dependencies.len();
        limit!(dependencies <= MOST_ITEMS, "a footprint has at most {MOST_ITEMS} dependencies");
        self.check_addresses(&worker.planned_addresses)
    }

    /// Every way in which a footprint meets an effect, by version.
    fn meetings(&self, worker: &Footprint) -> Result<Vec<Meeting>, Refusal> {
        let mut meetings = Vec::with_capacity(worker.planned_addresses.len());
        for (kind, element_id) in worker.elements() {
            let versions = self.versions_on(kind, element_id);
            meetings.extend(versions.iter().map(|&version| Meeting { version, way: Way::OnPlan }));
        }
        for effect_id in &worker.effect_dependencies {
            let Some(version) = self.version_of(effect_id) else {
                let reason =
                    format!("the dependency {effect_id:?} of {:?} does not exist as an effect", worker.worker_id);
                return Err(UNKNOWN_REFERENCE.refusal(reason).about(effect_id));
            };
            meetings.push(Meeting { version, way: Way::AsDependency });
        }
        meetings.sort_unstable_by_key(|meeting| meeting.version);
        Ok(meetings)
    }
}

/// What one worker knows of one effect.
struct Knowledge {
    /// The version that its footprint says it knows.
    known_version: u64,
    effect_version: u64,
    /// What recorded rebases have told it.
    told: Option<Told>,
    is_dependency: bool,
}

impl Knowledge {
    /// An old effect is news too if no rebase gave it, since the plan may not have met it then.
    fn lacks_effect(&self) -> bool {
        self.effect_version > self.known_version || self.told.is_none()
    }

    /// An end is news only to a worker that may believe in the effect.
    fn lacks_end(&self, end: &Withdrawal) -> bool {
        let relies_on_effect = self.told.is_some() || self.is_dependency;
        if end.version > self.known_version {
            relies_on_effect || self.effect_version <= self.known_version
        } else {
            relies_on_effect && !self.told.is_some_and(|told| told.of_its_end)
        }
    }
}
