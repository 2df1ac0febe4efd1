use serde::{Deserialize, Serialize};

use super::{Attempt, Claim, Source, Status};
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
    pub ids: Vec<String>,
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

records! {
    pub enum ClaimRecord {
        64 "claim_committed" Committed
        65 "claim_assignments" Assignments
        66 "claim_imported" Imported
        67 "claim_attempts" Attempts
        68 "claim_part" Part
        69 "claim_opened" Opened
        70 "claim_closed" ClaimReceipt
    }
}
