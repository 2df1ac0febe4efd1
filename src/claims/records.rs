//! The records. Those from `claim_terms` on came with `claims/2`. They stand beside the first version's and change none.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::evidence::details::{Ending, Notes, Step};
use super::texts::Texts;
use super::{Attempt, Claim, Measures, Outcome, Source, Status, Terms};
use crate::Digest;
use crate::domain::records;

/// Starts an experiment, with the assignments that come before it.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Committed {
    pub experiment: String,
    pub manifest_digest: Digest,
    pub claim: Claim,
}

/// Across records, ids are in ascending order of their bytes.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Assignments {
    pub(super) ids: Texts,
}

/// Adds the attempts that come before it. The sources share them out, in order.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Imported {
    pub experiment: String,
    pub manifest_digest: Digest,
    pub sources: Vec<Source>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Attempts {
    pub attempts: Vec<Attempt>,
}

/// Marks one transaction of a commit or import that takes several. Only the last has any effect.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Part {
    pub experiment: String,
    pub series: Digest,
    /// From 0, which starts the series afresh.
    pub number: u64,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Opened {
    pub experiment: String,
    pub fields: Vec<Digest>,
}

/// The record that closes an experiment, and commits to all its evidence. Replay recomputes it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "ops", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct ClaimReceipt {
    /// The experiment's name.
    pub experiment: String,
    /// The digest of its manifest.
    pub manifest_digest: Digest,
    /// Its claim.
    pub claim: Claim,
    /// See [`Evidence::digest`](super::Evidence::digest).
    pub evidence_digest: Digest,
    /// The transaction that committed it.
    pub committed_at: u64,
    /// The first transaction that holds any of its evidence.
    pub first_evidence: Option<u64>,
    /// The status when it was closed, with recorded openings taken as asserted.
    pub status: Status,
}

/// One for each attempt of its transaction.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Measured {
    pub measures: Vec<Measures>,
}

/// An attempt has begun.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Started {
    pub experiment: String,
    pub id: String,
}

/// An attempt has ended. It answers one start of its assignment, if any is unanswered.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Finished {
    pub experiment: String,
    pub id: String,
    pub outcome: Outcome,
    pub label: Option<String>,
    pub score: Option<f64>,
    pub duration: Option<f64>,
    #[serde(default)]
    pub metrics: BTreeMap<String, f64>,
    #[serde(default)]
    pub subject: BTreeMap<String, String>,
}

impl Started {
    /// With the experiment's name.
    pub fn into_step(self) -> (String, Step) {
        (self.experiment, Step { id: self.id, ending: None })
    }
}

impl Finished {
    /// With the experiment's name.
    pub fn into_step(self) -> (String, Step) {
        let Self { experiment, id, outcome, label, score, duration, metrics, subject } = self;
        let ending = Ending { outcome, label, score, measures: Measures { duration, metrics }, subject };
        (experiment, Step { id, ending: Some(ending) })
    }
}

/// Keeps an anchor, for an export to find. A verdict checks it like any other.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Anchored {
    pub experiment: String,
    pub checkpoint: String,
}

/// Follows the receipt of an experiment with terms, and commits to all that the receipt does not. Replay recomputes it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Seal {
    pub details_digest: Digest,
    pub circumstances: Circumstances,
}

/// What the rest of the log says about an experiment. A bundle can prove it, since replay checks it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Circumstances {
    pub written_by: BTreeSet<Writer>,
    /// Whether any authority but the root was ever bound to a key.
    pub has_keys: bool,
    /// The histories that were started since the previous plan of its series.
    pub new_histories: u64,
    /// The plans of its series that came before it.
    pub earlier_in_series: u64,
    /// The other plans of its series that waited for their first evidence while it did.
    pub planned_together: u64,
    /// The other plans with its subject, and with its ids or in its named series.
    pub same_subject: u64,
    /// The plans of every other series. Unlike the counts above, no choice of names or ids lowers this or the next.
    pub in_other_series: u64,
    /// The histories that were ever started.
    pub all_new_histories: u64,
}

/// Someone who gave evidence.
#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Writer {
    pub authority: String,
    pub signed: bool,
}

records! {
    pub enum ClaimRecord {
        64 "claim_committed" Committed
        65 "claim_assignments" Assignments
        66 "claim_imported" Imported
        67 "claim_attempts" Attempts
        68 "claim_part" Part
        69 "claim_opened" Opened
        70 "claim_closed" ClaimReceipt
        71 "claim_terms" Terms
        72 "claim_measures" Measured
        73 "claim_notes" Notes
        74 "claim_started" Started
        75 "claim_finished" Finished
        76 "claim_anchored" Anchored
        77 "claim_sealed" Seal
    }
}
