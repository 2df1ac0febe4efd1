//! What was learned.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::EntityRef;
use crate::domain::names;
use crate::fog::EvidenceRef;

/// The most cues in a record or a query.
pub(in crate::fog) const MOST_CUES: usize = 64;

/// A relation triple, compared exactly.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Cue {
    /// Such as `build`.
    pub subject: String,
    /// Such as `fails_with`.
    pub relation: String,
    /// Such as `out_of_memory`.
    pub object: String,
}

impl Cue {
    /// The triple.
    pub fn new(subject: impl Into<String>, relation: impl Into<String>, object: impl Into<String>) -> Self {
        Self { subject: subject.into(), relation: relation.into(), object: object.into() }
    }
}

/// By hand, because a cue is also read from a list of its three parts, which a derived schema would refuse.
#[cfg(feature = "ops")]
impl schemars::JsonSchema for Cue {
    fn schema_name() -> std::borrow::Cow<'static, str> {
        "Cue".into()
    }

    fn json_schema(generator: &mut schemars::SchemaGenerator) -> schemars::Schema {
        let part = schemars::json_schema!({"type": "string"});
        let object = schemars::json_schema!({
            "description": "A relation triple, compared exactly.",
            "type": "object",
            "properties": {"subject": part, "relation": part, "object": part},
            "required": ["subject", "relation", "object"],
            "additionalProperties": false,
        });
        if generator.contract().is_serialize() {
            return object;
        }
        let list = schemars::json_schema!({
            "description": "Its subject, relation and object.",
            "type": "array",
            "items": part,
            "minItems": 3,
            "maxItems": 3,
        });
        schemars::json_schema!({"anyOf": [object, list]})
    }
}

names! {
    /// What a semantic record is.
    #[derive(Default)]
    #[non_exhaustive]
    pub enum SemanticKind {
        /// Something that happened. It needs evidence.
        Experience = "experience",
        /// Something that may be so. With no evidence it is speculative.
        #[default]
        Hypothesis = "hypothesis",
        /// A predicted course that was really started. It needs evidence, and has a trajectory.
        ExecutedFuture = "executed_future",
    }
}

/// Something learned in an episode. It has no field for reasoning or payloads.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "ops", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct SemanticRecord {
    /// Its id in the ledger.
    pub record_id: String,
    /// What it is.
    pub kind: SemanticKind,
    /// Where it was learned.
    pub episode_id: String,
    /// By whom.
    pub producer: String,
    /// The episode's authority that admits it. The transaction is written under this name.
    pub authority: String,
    /// What it is about.
    #[serde(default)]
    pub entities: BTreeSet<EntityRef>,
    /// What it is found by: 1 to 64.
    pub cues: BTreeSet<Cue>,
    /// What it rests on.
    #[serde(default)]
    pub evidence_refs: Vec<EvidenceRef>,
}

names! {
    /// A step in a record's lifecycle.
    #[derive(Default)]
    #[non_exhaustive]
    pub enum Transition {
        /// New evidence is for it.
        #[default]
        Support = "support",
        /// New evidence is against it.
        Contradict = "contradict",
        /// It may be out of date.
        Stale = "stale",
        /// New evidence shows that a stale record still holds.
        Refresh = "refresh",
        /// New evidence shows that an open trajectory ended as predicted.
        Complete = "complete",
        /// New evidence shows that it went another way.
        Diverge = "diverge",
        /// Another record takes its place. Only a revocation may follow.
        Supersede = "supersede",
        /// It is withdrawn. Nothing may follow.
        Revoke = "revoke",
    }
}

/// One change to a record's standing.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "ops", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct LifecycleEvent {
    /// Its id among the record's events.
    pub event_id: String,
    /// The record.
    pub record_id: String,
    /// The change.
    pub transition: Transition,
    /// The episode that makes it, which may be a later one.
    pub episode_id: String,
    /// That episode's authority. To supersede or revoke, it must be one of the record's episode too.
    pub authority: String,
    /// For `supersede`: the record that takes its place.
    pub successor: Option<String>,
    /// What the change rests on.
    #[serde(default)]
    pub evidence_refs: Vec<EvidenceRef>,
}
