//! Admitted changes, their ends, and who was told of them.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::{Address, EffectKind, RebaseOutcome, Scope};
use crate::domain::names;

/// An admitted change.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "ops", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Effect {
    /// The id of its proposal.
    pub effect_id: String,
    /// The version that it made.
    pub version: u64,
    /// What it does.
    pub kind: EffectKind,
    /// The effects that it superseded or revoked.
    pub replaces: BTreeSet<String>,
    /// What it is about.
    pub target_addresses: Vec<Address>,
    /// Whom it applies to.
    pub scope: Scope,
    /// The effects that it falls with.
    pub dependency_effect_ids: Vec<String>,
    /// The worker that proposed it.
    pub worker_id: String,
    /// What that worker saw.
    pub summary: String,
    /// Its admission.
    pub admission_id: String,
    /// Who admitted it.
    pub authority: String,
    /// The evidence that the proposal or the admission cites.
    pub evidence_ids: BTreeSet<String>,
    /// The transaction that holds all three records.
    pub seq: u64,
}

names! {
    /// Why an effect ended.
    #[non_exhaustive]
    pub enum Ending {
        /// Another took its place.
        Superseded = "superseded",
        /// It was revoked.
        Revoked = "revoked",
        /// It depended on one that was revoked.
        DependencyRevoked = "dependency_revoked",
    }
}

/// The end of an effect.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "ops", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Withdrawal {
    /// The effect.
    pub effect_id: String,
    /// The first version without it.
    pub version: u64,
    /// Why.
    pub cause: Ending,
    /// The effect that ended it.
    pub by: String,
}

/// The result of a submission.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "ops", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Submitted {
    /// The episode's version just after it.
    pub version: u64,
    /// Whether it made that version.
    pub admitted: bool,
    /// Its transaction.
    pub seq: u64,
}

/// A recorded rebase: who knew what, and when.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "ops", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Delivery {
    /// The worker.
    pub worker_id: String,
    /// The version that it came to know.
    pub version: u64,
    /// What it had to do.
    pub outcome: RebaseOutcome,
    /// The effects that it was given.
    pub effects: Vec<String>,
    /// The effects whose end it was told of.
    pub withdrawn: Vec<String>,
    /// The transaction.
    pub seq: u64,
}
