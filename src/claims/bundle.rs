use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::anchors::Proofs;
use super::private::Opening;
use super::reasons::Reasons;
use super::{Anchors, Claim, ClaimReceipt, Evidence, Manifest, Related, Rule, Status, Verdict};
use crate::domain::{encoded, quoted};
use crate::{Error, Result};

const FORMAT: &str = "sealbook-claim-bundle/1";

/// All that a verdict rests on, for someone with no ledger. Serialise it as JSON, and check that
/// with [`verify_bundle`]. It holds no unopened text or salt.
#[derive(Debug, Clone, Serialize)]
#[serde(transparent)]
pub struct Bundle(Contents);

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Contents {
    format: String,
    manifest: Manifest,
    claim: Claim,
    evidence: Evidence,
    openings: Vec<Opening>,
    receipt: Option<ClaimReceipt>,
    proofs: Proofs,
    related: Vec<Related>,
}

impl Bundle {
    pub(super) fn new(
        manifest: Manifest,
        evidence: Evidence,
        openings: Vec<Opening>,
        proofs: Proofs,
        of: &Verdict,
    ) -> Self {
        Self(Contents {
            format: FORMAT.into(),
            manifest,
            claim: of.claim.clone(),
            evidence,
            openings,
            receipt: of.receipt.clone(),
            proofs,
            related: of.related.clone(),
        })
    }
}

/// Judges the JSON of a [`Bundle`]. Checkpoints in `anchors` must be those that it was exported with.
///
/// # Errors
///
/// [`Error::Invalid`] if the text is not a whole bundle. One with a malformed value is a verdict.
pub fn verify_bundle(json: &str, anchors: &Anchors) -> Result<Verdict> {
    #[derive(Deserialize)]
    #[serde(expecting = "a JSON object")]
    struct Label {
        format: String,
    }
    let not_one = |cause: &dyn std::fmt::Display| {
        Error::Invalid(format!("not a bundle, as `sealbook claim export` writes: {cause}"))
    };
    crate::memory::check_room(json.len()).map_err(Error::Invalid)?;
    let Label { format } = serde_json::from_str(json).map_err(|error| not_one(&error))?;
    if format != FORMAT {
        return Err(not_one(&format_args!("its format is {}, and this program reads {FORMAT:?}", quoted(&format))));
    }
    crate::memory::check_room_for_json(json).map_err(Error::Invalid)?;
    let mut reasons = Reasons::default();
    let Contents { manifest, claim, evidence, openings, receipt, proofs, related, .. } =
        match serde_json::from_str(json) {
            Ok(contents) => contents,
            Err(error) => {
                let mut verdict = Verdict::default();
                reasons.note(Rule::Malformed, error.to_string());
                verdict.add(reasons);
                return Ok(verdict);
            }
        };
    let attempts = evidence.results.iter().flat_map(|results| &results.attempts);
    let fields = BTreeSet::from_iter(attempts.flat_map(|attempt| &attempt.fields).map(|field| field.digest));
    let opened = BTreeSet::from_iter(openings.iter().map(Opening::digest));
    opened.difference(&fields).for_each(|digest| reasons.note(Rule::FalseOpening, digest.to_string()));
    let mut verdict = Verdict { receipt, related, ..super::verify(&manifest, &claim, &evidence, &opened) };
    if let Some(receipt) = &verdict.receipt {
        let matches = [
            (
                "the manifest",
                (&receipt.experiment, receipt.manifest_digest) == (&verdict.experiment, verdict.manifest_digest),
            ),
            ("the claim", encoded(&receipt.claim) == encoded(&claim)),
            ("its status", receipt.status != Status::Invalid),
            (
                "the first evidence",
                receipt.first_evidence.map_or(evidence.results.is_empty(), |first| first > receipt.committed_at),
            ),
            ("the evidence", receipt.evidence_digest == evidence.digest()),
        ];
        matches.iter().filter(|(_, is_same)| !is_same).for_each(|(what, _)| reasons.note(Rule::ReceiptMismatch, *what));
    }
    verdict.add(reasons);
    anchors.check(&proofs, &mut verdict);
    verdict
        .not_shown
        .push("which other experiments share these assignments: a bundle's list is its author's word".into());
    Ok(verdict)
}
