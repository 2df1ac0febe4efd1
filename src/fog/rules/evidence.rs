//! The rules for evidence references.

use crate::domain::{check_name, require};
use crate::error::code::{ALREADY_EXISTS, INVALID_RECORD};
use crate::fog::codes::{EVIDENCE_MISMATCH, UNKNOWN_EVIDENCE};
use crate::fog::values::MOST_ITEMS;
use crate::fog::{Evidence, EvidenceRef, Fog};
use crate::{Digest, Refusal};

impl Fog {
    pub(in crate::fog) fn check_evidence(&self, reference: &EvidenceRef) -> Result<(), Refusal> {
        let EvidenceRef { evidence_id: id, digest, media_type, producer } = reference;
        for name in [id, media_type, producer] {
            check_name("an evidence id, media type or producer", name)?;
        }
        require!(
            is_digest(digest), INVALID_RECORD, about id,
            "the digest of {id:?} is not `sha256:` or `blake3:` and 64 lower-case hex digits"
        );
        require!(self.evidence(id).is_none(), ALREADY_EXISTS, about id, "the evidence {id:?} exists, and cannot change");
        Ok(())
    }

    /// The record with the id `by` must cite evidence just as the ledger holds it.
    pub(super) fn check_cited(&self, by: &str, cited: &[EvidenceRef]) -> Result<(), Refusal> {
        require!(
            cited.len() <= MOST_ITEMS, INVALID_RECORD, about by,
            "{by:?} cites more than {MOST_ITEMS} pieces of evidence"
        );
        for reference in cited {
            let id = &reference.evidence_id;
            let Some(Evidence { reference: known, .. }) = self.evidence(id) else {
                let reason = format!("the evidence {id:?} that {by:?} cites does not exist");
                return Err(UNKNOWN_EVIDENCE.refusal(reason).about(id));
            };
            require!(
                known.digest == reference.digest, EVIDENCE_MISMATCH, about id,
                "{by:?} cites the evidence {id:?} with another digest than its own, {}", known.digest
            );
            require!(
                known == reference, EVIDENCE_MISMATCH, about id,
                "{by:?} cites the evidence {id:?} with another media type or producer than its own"
            );
        }
        Ok(())
    }
}

fn is_digest(text: &str) -> bool {
    let hex = text.strip_prefix("sha256:").or(text.strip_prefix("blake3:")).unwrap_or_default();
    // Parsing takes upper case too, so the digest must also print as it was given.
    hex.parse().is_ok_and(|parsed: Digest| parsed.to_string() == hex)
}
