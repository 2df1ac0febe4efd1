//! The state of one experiment.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::evidence::{attempts_digest, evidence_digest};
use super::manifest::UNLOADED;
use super::reasons::Reasons;
use super::records::Imported;
use super::tally::{Addition, Tally};
use super::{Attempt, Claim, ClaimReceipt, Manifest, Outcome, Rule, Source, Verdict};
use crate::domain::require;
use crate::error::code::{INVALID_RECORD, LIMIT_REACHED};
use crate::ledger::Apart;
use crate::{Digest, Refusal};

const MOST_ATTEMPTS: u64 = 100_000_000;

#[derive(Debug, Serialize, Deserialize)]
pub struct Experiment {
    manifest: Apart<Option<Manifest>>,
    pub(super) manifest_digest: Digest,
    pub(super) claim: Claim,
    pub(super) committed_at: u64,
    pub(super) first_evidence: Option<u64>,
    attempts: u64,
    /// By id, each with the digest of its attempts.
    pub(super) sources: Apart<BTreeMap<Digest, (Source, Digest)>>,
    /// The transactions of each import.
    pub(super) imports: Vec<Vec<u64>>,
    pub(super) tally: Apart<Tally>,
    pub(super) opened: Apart<BTreeSet<Digest>>,
    pub(super) closed: Option<Closed>,
}

/// How an experiment ended.
#[derive(Debug, Serialize, Deserialize)]
pub struct Closed {
    pub(super) seq: u64,
    pub(super) receipt: ClaimReceipt,
    pub(super) score: f64,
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
            tally: Apart::new(Tally::of(&manifest)),
            manifest: Apart::new(Some(manifest)),
            manifest_digest,
            claim,
            committed_at,
            first_evidence: None,
            attempts: 0,
            sources: Apart::default(),
            imports: Vec::new(),
            opened: Apart::default(),
            closed: None,
        }
    }

    pub(super) fn manifest(&self) -> &Manifest {
        Option::as_ref(&self.manifest).unwrap_or(&UNLOADED)
    }

    /// How many ids it has in common with a plan. Its own plan does not stay in memory for that.
    pub(super) fn shared_with(&self, plan: &Manifest) -> u64 {
        self.manifest.peek(|own| own.as_ref().map_or(0, |own| own.shared_with(plan)))
    }

    pub(super) fn check_import(&self, imported: Imported, loads: &[&Load]) -> Result<Import, Refusal> {
        let attempts = Vec::from_iter(loads.iter().flat_map(|load| &load.attempts));
        let reported = imported.sources.iter().try_fold(0u64, |sum, source| sum.checked_add(source.attempts));
        let adds_up = !imported.sources.is_empty() && reported == Some(attempts.len() as u64);
        require!(adds_up, INVALID_RECORD, "an import names one or more sources, which account for all its attempts");
        let is_within_limit = self.attempts + attempts.len() as u64 <= MOST_ATTEMPTS;
        require!(is_within_limit, LIMIT_REACHED, about imported.experiment, "an experiment has at most {MOST_ATTEMPTS} attempts");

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
        let addition = self.tally.judge(self.manifest(), &self.claim, results, &mut reasons);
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
            Verdict::of(self.manifest(), self.manifest_digest, &self.claim, &self.tally, opened, Reasons::default());
        verdict.name_other_failures(self.sources.values().map(|(source, _)| source));
        Verdict { receipt: self.closed.as_ref().map(|closed| closed.receipt.clone()), ..verdict }
    }

    pub(super) fn has_result(&self, id: &str) -> bool {
        let standing = self.manifest().index_of(id).and_then(|index| self.tally.standings.get(index));
        standing.is_some_and(|standing| standing.outcome != Outcome::Unfinished)
    }

    /// How it ended, if nothing can change its status any more. An opening could, and so could forgetting one.
    pub(super) fn settled(&self) -> Option<&Closed> {
        self.closed.as_ref().filter(|_| self.claim.required_openings.is_empty())
    }

    pub(super) fn receipt(&self) -> ClaimReceipt {
        match self.settled() {
            Some(closed) => closed.receipt.clone(),
            None => self.closing_at(0).receipt,
        }
    }

    /// How it would end, if transaction `seq` closed it.
    pub(super) fn closing_at(&self, seq: u64) -> Closed {
        let Verdict { experiment, status, score, .. } = self.verdict(&self.opened);
        let receipt = ClaimReceipt {
            experiment,
            manifest_digest: self.manifest_digest,
            claim: self.claim.clone(),
            evidence_digest: evidence_digest(self.sources.values().map(|(source, attempts)| (source, *attempts))),
            committed_at: self.committed_at,
            first_evidence: self.first_evidence,
            status,
        };
        Closed { seq, receipt, score }
    }
}
