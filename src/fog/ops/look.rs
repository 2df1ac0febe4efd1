//! Looking back at an episode. These use a snapshot only if the log vouches for it.

use std::collections::BTreeSet;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::fog::{Delivery, Effect, ElementKind, Explanation, Fog};
use crate::operation::{Caller, Failure, Needs, Operation, OrNotFound, Outcome};

/// Show the effects in force at a version, and which workers were given what.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Show {
    /// The episode's id.
    pub episode: String,
    /// The version. The default is the latest.
    pub at: Option<u64>,
}

/// An episode, as it was at one version.
#[derive(Serialize, JsonSchema)]
pub struct EpisodeAt {
    /// The version that is shown.
    pub version: u64,
    /// The episode's topology.
    pub topology_ref: String,
    /// Who may admit.
    pub authorities: BTreeSet<String>,
    /// The least sequence that an admission may have now, whatever version is shown.
    pub next_admission_sequence: u64,
    /// The effects that were in force.
    pub effects: Vec<Effect>,
    /// The rebases that took a worker to this version or an earlier one.
    pub rebases: Vec<Delivery>,
}

impl Operation for Show {
    const NAME: &str = "fog.show";
    const NEEDS: Needs = Needs::READ;
    type Answer = EpisodeAt;

    fn run(self, caller: &Caller) -> Outcome<EpisodeAt> {
        caller.reader()?.only_vouched_cache().look(|state| {
            let episode = state.get::<Fog>()?.episode(&self.episode).or_not_found(&self.episode)?;
            let latest = episode.version();
            let version = self.at.unwrap_or(latest);
            if version > latest {
                return Err(Failure::not_found(version, format_args!("the episode is at version {latest}")));
            }
            Ok(EpisodeAt {
                version,
                topology_ref: episode.topology_ref().into(),
                authorities: episode.authorities().clone(),
                next_admission_sequence: episode.next_admission_sequence(),
                effects: episode.effects_at(version).cloned().collect(),
                rebases: episode.rebases().iter().filter(|rebase| rebase.version <= version).cloned().collect(),
            })
        })
    }
}

/// Say why an address is blocked, down to its evidence.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Explain {
    /// The episode's id.
    pub episode: String,
    /// The element's id.
    pub element: String,
    /// The element's kind. The default is any.
    pub kind: Option<ElementKind>,
}

impl Operation for Explain {
    const NAME: &str = "fog.explain";
    const NEEDS: Needs = Needs::READ;
    type Answer = Explanation;

    fn run(self, caller: &Caller) -> Outcome<Explanation> {
        caller.reader()?.only_vouched_cache().look(|state| {
            state.get::<Fog>()?.explain(&self.episode, &self.element, self.kind).or_not_found(&self.episode)
        })
    }
}
