//! The state of one experiment.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::evidence::{attempts_digest, evidence_digest};
use super::reasons::Reasons;
use super::records::Imported;
use super::tally::{Addition, Tally};
use super::{Attempt, Claim, ClaimReceipt, Manifest, Outcome, Rule, Source, Verdict};
use crate::domain::require;
use crate::error::code::{INVALID_RECORD, LIMIT_REACHED};
use crate::{Digest, Refusal};

const MOST_ATTEMPTS: u64 = 100_000_000;

#[derive(Debug, Serialize, Deserialize)]
pub struct Experiment {
    pub(super) manifest: Manifest,
    pub(super) manifest_digest: Digest,
    pub(super) claim: Claim,
    pub(super) committed_at: u64,
    pub(super) first_evidence: Option<u64>,
    attempts: u64,
    /// By id, each with the digest of its attempts.
    pub(super) sources: BTreeMap<Digest, (Source, Digest)>,
    /// The transactions of each import.
    pub(super) imports: Vec<Vec<u64>>,
    pub(super) tally: Tally,
    pub(super) opened: BTreeSet<Digest>,
    pub(super) closed: Option<(u64, ClaimReceipt)>,
}

/// The assignments or attempts of one transaction.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Load {
    pub(super) seq: u64,
    pub(super) ids: Vec<String>,
    pub(super) attempts: Vec<Attempt>,
}

/// An import that keeps every rule.
pub struct Import {
    transactions: Vec<u64>,
    sources: Vec<(Source, Digest)>,
    addition: Addition,
}

impl Experiment {
    pub(super) fn new(manifest: Manifest, manifest_digest: Digest, claim: Claim, committed_at: u64) -> Self {
        Self {
            tally: Tally::of(&manifest),
            manifest,
            manifest_digest,
            claim,
            committed_at,
            first_evidence: None,
            attempts: 0,
            sources: BTreeMap::new(),
            imports: Vec::new(),
            opened: BTreeSet::new(),
            closed: None,
        }
    }

    pub(super) fn check_import(&self, imported: Imported, loads: &[&Load]) -> Result<Import, Refusal> {
        let attempts = Vec::from_iter(loads.iter().flat_map(|load| &load.attempts));
        let reported = imported.sources.iter().try_fold(0u64, |sum, source| sum.checked_add(source.attempts));
        let adds_up = !imported.sources.is_empty() && reported == Some(attempts.len() as u64);
        require!(adds_up, INVALID_RECORD, "an import names one or more sources, which account for all its attempts");
        require!(
                   self.attempts + attempts.len() as u64 <= MOST_ATTEMPTS,
        LIMIT_REACHED, about self.manifest.experiment(),
                   "an experiment has at most {MOST_ATTEMPTS} attempts"
               );

        let mut reasons = Reasons::default();
        let mut rest = attempts.as_slice();
        let share = |source: &Source| rest.split_off(..source.attempts as usize).unwrap_or_default();
        let shares = Vec::from_iter(imported.sources.iter().map(share));
        if imported.manifest_digest != self.manifest_digest {
            reasons.note(Rule::ManifestMismatch, imported.manifest_digest.to_string());
        }
        for again in imported.sources.iter().filter(|source| self.sources.contains_key(&source.id)) {
            reasons.note(Rule::DuplicateEvidence, &again.name);
        }
        let results = imported.sources.iter().zip(shares.iter().map(|share| share.iter().copied()));
        let addition = self.tally.judge(&self.manifest, &self.claim, results, &mut reasons);
        reasons.refuse()?;

        let digests = shares.iter().map(|share| attempts_digest(share.iter().copied()));
        let transactions = loads.iter().map(|load| load.seq).collect();
        Ok(Import { transactions, sources: imported.sources.into_iter().zip(digests).collect(), addition })
    }

    pub(super) fn add(&mut self, Import { transactions, sources, addition }: Import) {
        transactions.iter().for_each(|&seq| self.saw_evidence(seq));
        self.imports.push(transactions);
        self.attempts += sources.iter().map(|(source, _)| source.attempts).sum::<u64>();
        self.sources.extend(sources.into_iter().map(|source| (source.0.id, source)));
        self.tally.add(&self.claim, addition);
    }

    pub(super) fn saw_evidence(&mut self, seq: u64) {
        self.first_evidence.get_or_insert(seq);
    }

    pub(super) fn verdict(&self, opened: &BTreeSet<Digest>) -> Verdict {
        let mut verdict =
            Verdict::of(&self.manifest, self.manifest_digest, &self.claim, &self.tally, opened, Reasons::default());
        verdict.name_other_failures(self.sources.values().map(|(source, _)| source));
        Verdict { receipt: self.closed.as_ref().map(|(_, receipt)| receipt.clone()), ..verdict }
    }

    pub(super) fn has_result(&self, id: &str) -> bool {
        let standing = self.manifest.index_of(id).and_then(|index| self.tally.standings.get(index));
        standing.is_some_and(|standing| standing.outcome != Outcome::Unfinished)
    }

    pub(super) fn receipt(&self) -> ClaimReceipt {
        ClaimReceipt {
            experiment: self.manifest.experiment().into(),
            manifest_digest: self.manifest_digest,
            claim: self.claim.clone(),
            evidence_digest: evidence_digest(self.sources.values().map(|(source, attempts)| (source, *attempts))),
            committed_at: self.committed_at,
            first_evidence: self.first_evidence,
            status: self.verdict(&self.opened).status,
        }
    }
}
