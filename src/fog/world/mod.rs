//! What was learned in one episode, for later ones to find with its evidence and its standing.
//!
//! Nothing here parses natural language, calls a model or loads evidence.
//!
//! ```
//! use sealbook::fog::world::{self, Class, Cue, Query, SemanticRecord};
//! use sealbook::fog::{self, Fog};
//!
//! # let directory = tempfile::tempdir()?;
//! let ledger = sealbook::Options::built_in().create(directory.path())?;
//! fog::create(&ledger, "monday", "repository", ["harness"])?;
//! let cue = Cue::new("build", "fails_with", "out_of_memory");
//! let guess = SemanticRecord {
//!     record_id: "linker-is-greedy".into(),
//!     episode_id: "monday".into(),
//!     producer: "worker-3".into(),
//!     authority: "harness".into(),
//!     cues: [cue.clone()].into(),
//!     ..SemanticRecord::default()
//! };
//! world::remember(&ledger, &guess)?;
//!
//! let reminders = ledger.read(|fog: &Fog| fog.world().reminders())??;
//! assert!(reminders.activate(&Query::new([cue.clone()], [Class::Active]))?.entries.is_empty());
//! assert_eq!(reminders.activate(&Query::new([cue], [Class::Speculative]))?.entries.len(), 1);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod cue_graph;
mod cue_index;
mod identity;
mod lifecycle;
mod mechanism;
mod query;
mod reminders;
mod retrieval;
mod semantics;
mod state;

pub use cue_graph::CueGraph;
pub use cue_index::{CueIndex, MechanismManifest};
pub use identity::{EntityRef, EpisodeView, MapManifest, PartitionRevision};
pub use lifecycle::{Class, Lifecycle, Trajectory};
pub use mechanism::{Mechanism, Ranked, Request};
pub use query::{MOST_ENTRIES, Query, QueryError, RetrievalQuery};
pub use reminders::{Activation, Hit, Projection, Reminder};
pub use retrieval::{Retrieval, RetrievalSnapshot};
pub(super) use semantics::MOST_CUES;
pub use semantics::{Cue, LifecycleEvent, SemanticKind, SemanticRecord, Transition};
pub(super) use state::History;
pub use state::World;

// Writing needs the whole of FOG's state, of which the world is a part, so it is defined above this folder.
pub use super::write::world::{add_manifest, add_revision, change, remember, set_view};
