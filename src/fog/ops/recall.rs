//! Finding what earlier episodes learned.

use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::fog::Fog;
use crate::fog::world::{
    Activation, CueGraph, CueIndex, LifecycleEvent, Mechanism, Projection, Query, Reminder, Retrieval, RetrievalQuery,
    RetrievalSnapshot, SemanticRecord,
};
use crate::operation::{Caller, Failure, Needs, Operation, Outcome};
use crate::{Digest, Error, Result, State};

pub const DEFAULT_THRESHOLD: u64 = 200;

/// List the reminder of every record, or show one record with its events.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Reminders {
    /// Only the records about an entity in the view of this episode.
    pub view: Option<String>,
    /// The id of the one record to show. It does not go with `view`.
    pub record: Option<String>,
}

/// Some reminders.
#[derive(Serialize, JsonSchema)]
pub struct Recalled {
    /// The version of these reminders.
    pub projection: Digest,
    /// The reminders, by id.
    pub entries: Vec<Arc<Reminder>>,
    /// The record, if one was asked for.
    pub record: Option<SemanticRecord>,
    /// Its events, in order.
    pub events: Option<Vec<LifecycleEvent>>,
}

impl Recalled {
    fn of(projection: &Projection) -> Self {
        Self { projection: projection.digest(), entries: projection.entries().to_vec(), record: None, events: None }
    }
}

impl Operation for Reminders {
    const NAME: &str = "fog.reminders";
    const NEEDS: Needs = Needs::READ;
    type Answer = Recalled;

    fn run(self, caller: &Caller) -> Outcome<Recalled> {
        if self.view.is_some() && self.record.is_some() {
            return Err(Failure::usage("a request has `view` or `record`, and not both"));
        }
        caller.reader()?.only_vouched_cache().look(|state| {
            let Some(id) = &self.record else {
                return Ok(Recalled::of(&projection(state, self.view.as_deref())?));
            };
            let Some((record, events)) = state.get::<Fog>()?.world().history(id) else {
                return Err(Failure::not_found(id, format_args!("there is no record {id:?}")));
            };
            let of_this_record = Projection::compile([(record, events)])?;
            Ok(Recalled {
                record: Some(record.clone()),
                events: Some(events.to_vec()),
                ..Recalled::of(&of_this_record)
            })
        })
    }
}

/// Find the reminders that have every one of some cues.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Activate {
    /// The cues, and the classes that are allowed.
    pub query: Query,
    /// Only the records about an entity in the view of this episode.
    pub view: Option<String>,
}

impl Operation for Activate {
    const NAME: &str = "fog.activate";
    const NEEDS: Needs = Needs::READ;
    type Answer = Activation;

    fn run(self, caller: &Caller) -> Outcome<Activation> {
        let projection = caller.reader()?.look(|state| projection(state, self.view.as_deref()))?;
        Ok(projection.activate(&self.query).map_err(Error::from)?)
    }
}

/// Rank the eligible reminders by the cue graph.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Retrieve {
    /// What is eligible, and what to rank it by.
    pub query: RetrievalQuery,
    /// Only the records about an entity in the view of this episode.
    pub view: Option<String>,
    /// The least score. An entry gets 1000 for each seed that it has, and less for a related cue.
    #[serde(default = "default_threshold")]
    pub threshold: u64,
}

fn default_threshold() -> u64 {
    DEFAULT_THRESHOLD
}

impl Operation for Retrieve {
    const NAME: &str = "fog.retrieve";
    const NEEDS: Needs = Needs::READ;
    type Answer = Retrieval;

    fn run(self, caller: &Caller) -> Outcome<Retrieval> {
        let projection = caller.reader()?.look(|state| projection(state, self.view.as_deref()))?;
        let mechanism = CueGraph::new(self.threshold);
        let index = CueIndex::new(&projection, mechanism.manifest());
        let snapshot = RetrievalSnapshot::new(Arc::new(projection), mechanism, index).map_err(Error::from)?;
        Ok(snapshot.retrieve(&self.query).map_err(Error::from)?)
    }
}

/// The reminders of all records, or of those in an episode's view.
fn projection(state: &State, view: Option<&str>) -> Result<Projection> {
    let world = state.get::<Fog>()?.world();
    match view {
        Some(episode_id) => world.reminders_in_view(episode_id),
        None => world.reminders(),
    }
}
