//! The rules for evidence references.

use crate::domain::{check_name, require};
use crate::fog::values::MOST_ITEMS;
use crate::fog::{EvidenceRef, Fog};
use crate::{Digest, Refusal};

impl Fog {
    pub(in crate::fog) fn check_cited(&self, by: &str, cited: &[EvidenceRef]) -> Result<(), Refusal> {
        require!(cited.len() <= MOST_ITEMS, "{by:?} cites more than {MOST_ITEMS} pieces of evidence");
        for reference @ EvidenceRef { evidence_id: id, .. } in cited {
            let known = &self
                .evidence
                .get(id)
                .ok_or_else(|| format!("the evidence {id:?} that {by:?} cites does not exist"))?
                .reference;
            require!(
                known.digest == reference.digest,
                "{by:?} cites the evidence {id:?} with another digest than its own, {}",
                known.digest
            );
            require!(
                known == reference,
                "{by:?} cites the evidence {id:?} with another media type or producer than its own"
            );
        }
        Ok(())
    }

    pub(in crate::fog) fn check_evidence(
        &self,
        EvidenceRef { evidence_id: id, digest, media_type, producer }: &EvidenceRef,
    ) -> Result<(), Refusal> {
        [id, media_type, producer]
            .into_iter()
            .try_for_each(|name| check_name("an evidence id, media type or producer", name))?;
        let hex = digest.strip_prefix("sha256:").or(digest.strip_prefix("blake3:")).unwrap_or_default();
        let is_digest = hex.parse().is_ok_and(|parsed: Digest| parsed.to_string() == hex);
        require!(is_digest, "the digest of {id:?} is not `sha256:` or `blake3:` and 64 lower-case hex digits");
        require!(!self.evidence.contains_key(id), "the evidence {id:?} exists, and cannot change");
        Ok(())
    }
}
