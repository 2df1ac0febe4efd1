//! Map identities. They cite, and establish no truth.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use wal_format::Domain;

use crate::Digest;
use crate::domain::digest_of;

const IDENTITY: Domain = Domain::new("sealbook map identity");

/// Names an entity in every revision of its partition.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(feature = "ops", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct EntityRef {
    /// The map.
    pub map: String,
    /// The partition.
    pub partition: String,
    /// The entity.
    pub entity: String,
}

/// One state of one part of a map. A change is a new revision.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "ops", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct PartitionRevision {
    /// The map.
    pub map: String,
    /// The partition.
    pub partition: String,
    /// The revision that it follows.
    pub parent: Option<Digest>,
    /// What it holds.
    pub entities: BTreeSet<String>,
}

/// One state of a whole map.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "ops", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct MapManifest {
    /// The map.
    pub map: String,
    /// The revision of each partition.
    pub revisions: BTreeMap<String, Digest>,
}

/// The partitions that one episode works in. It is chosen once.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "ops", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct EpisodeView {
    /// The episode.
    pub episode_id: String,
    /// The manifest.
    pub manifest: Digest,
    /// Some of its partitions.
    pub partitions: BTreeSet<String>,
}

impl EntityRef {
    /// Its logical id, which follows from its content alone and is the same in any ledger.
    pub fn id(&self) -> Digest {
        digest_of(&IDENTITY, &("entity", self))
    }
}

impl PartitionRevision {
    /// Its logical id, which follows from its content alone and is the same in any ledger.
    pub fn id(&self) -> Digest {
        digest_of(&IDENTITY, &("revision", self))
    }
}

impl MapManifest {
    /// Its logical id, which follows from its content alone and is the same in any ledger.
    pub fn id(&self) -> Digest {
        digest_of(&IDENTITY, &("manifest", self))
    }
}

impl EpisodeView {
    /// Its logical id, which follows from its content alone and is the same in any ledger.
    pub fn id(&self) -> Digest {
        digest_of(&IDENTITY, &("view", self))
    }
}
