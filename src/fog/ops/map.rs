//! Recording and listing the identities of maps.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Digest;
use crate::fog::Fog;
use crate::fog::world::{self, EpisodeView, MapManifest, PartitionRevision};
use crate::operation::{Caller, Needs, Operation, Outcome, Recorded};

/// Record a partition revision, a map manifest or an episode's view, or else list them all.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Map {
    /// What to record. Without it, the answer lists all that is recorded.
    pub identity: Option<Identity>,
}

/// One of the things that identify a map's state.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Identity {
    Revision(PartitionRevision),
    Manifest(MapManifest),
    View(EpisodeView),
}

/// What was recorded, or the list.
#[derive(Serialize, JsonSchema)]
#[serde(untagged)]
pub enum Mapped {
    One {
        #[serde(flatten)]
        recorded: Recorded,
        /// Its id, which follows from its content.
        id: Digest,
    },
    All(Identities),
}

/// All that is recorded.
#[derive(Serialize, JsonSchema)]
pub struct Identities {
    /// The partition revisions, by id.
    pub revisions: BTreeMap<Digest, PartitionRevision>,
    /// The map manifests, by id.
    pub manifests: BTreeMap<Digest, MapManifest>,
    /// The views, by episode.
    pub views: BTreeMap<String, EpisodeView>,
}

impl Operation for Map {
    const NAME: &str = "fog.map";
    const NEEDS: Needs = Needs::WRITE;
    type Answer = Mapped;

    fn run(self, caller: &Caller) -> Outcome<Mapped> {
        match &self.identity {
            Some(identity) => record(caller, identity),
            None => list(caller),
        }
    }
}

fn record(caller: &Caller, identity: &Identity) -> Outcome<Mapped> {
    caller.write(|ledger| {
        let (id, receipt) = match identity {
            Identity::Revision(revision) => (revision.id(), world::add_revision(ledger, revision)?),
            Identity::Manifest(manifest) => (manifest.id(), world::add_manifest(ledger, manifest)?),
            Identity::View(view) => (view.id(), world::set_view(ledger, view)?),
        };
        Ok(Mapped::One { recorded: receipt.into(), id })
    })
}

fn list(caller: &Caller) -> Outcome<Mapped> {
    caller.reader()?.look(|state| {
        let world = state.get::<Fog>()?.world();
        Ok(Mapped::All(Identities {
            revisions: world.revisions().clone(),
            manifests: world.manifests().clone(),
            views: world.views().clone(),
        }))
    })
}
