//! The verifier.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use super::reasons::Reasons;
use super::tally::Tally;
use super::{Claim, ClaimReceipt, Evidence, Manifest, Outcome, Reason, Rule, Source, Status};
use crate::Digest;

/// Assignments, counted by the outcome that the claim's rule for repeats gives them.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "ops", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Counts {
    /// It ran and succeeded.
    pub passed: u64,
    /// It ran and did not succeed.
    pub failed: u64,
    /// Something went wrong around it.
    pub errored: u64,
    /// Every attempt was skipped.
    pub skipped: u64,
}

/// Another experiment in the same ledger, with some of the same assignments.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, serde::Deserialize)]
#[cfg_attr(feature = "ops", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Related {
    /// Its name.
    pub experiment: String,
    /// How many assignments the two share.
    pub shared: u64,
}

/// How far the evidence accounts for an experiment.
#[derive(Debug, Clone, Default, PartialEq, Serialize)]
#[cfg_attr(feature = "ops", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Verdict {
    /// The experiment's name.
    pub experiment: String,
    /// The gravest status of any reason.
    pub status: Status,
    /// Every reason that the status is not `PASS`, the gravest first.
    pub reasons: Vec<Reason>,
    /// The digest of the manifest.
    pub manifest_digest: Digest,
    /// What was claimed.
    pub claim: Claim,
    /// How many assignments were committed.
    pub assignments: u64,
    /// The assignments with no outcome, sorted.
    pub missing: Vec<String>,
    /// The others.
    pub counts: Counts,
    /// Assignments, counted by the label of the attempt that counts, such as `empty_patch`.
    pub labels: BTreeMap<String, u64>,
    /// How many attempts were imported.
    pub attempts: u64,
    /// How many assignments have more than one.
    pub repeated: u64,
    /// The mean value of all committed assignments, with the worst value for any that has none.
    pub score: f64,
    /// The assignments that have an outcome and no value: skipped, or with no finite score.
    pub unscored: Vec<String>,
    /// The receipt, once the experiment is closed.
    pub receipt: Option<ClaimReceipt>,
    /// Whether checkpoints under a supplied key show the commit before any evidence, and the close.
    pub anchored: bool,
    /// What this verdict does not show, in words.
    pub not_shown: Vec<String>,
    /// The ledger's other experiments that share assignments. A bundle only asserts them.
    pub related: Vec<Related>,
}

/// Judges evidence against a manifest and a claim, with no ledger. `opened` holds the digests of
/// the fields whose bytes the caller has seen and hashed.
pub fn verify(manifest: &Manifest, claim: &Claim, evidence: &Evidence, opened: &BTreeSet<Digest>) -> Verdict {
    let mut tally = Tally::of(manifest);
    let mut reasons = Reasons::default();
    let digest = manifest.digest();
    if evidence.manifest_digest != digest {
        reasons.note(Rule::ManifestMismatch, evidence.manifest_digest.to_string());
    }
    if let Err(fault) = claim.check() {
        reasons.note(Rule::Malformed, fault.to_string());
    }
    let results = evidence.results.iter().map(|file| (&file.source, file.attempts.iter()));
    tally.add(claim, tally.judge(manifest, claim, results, &mut reasons));
    let mut verdict = Verdict::of(manifest, digest, claim, &tally, opened, reasons);
    verdict.name_other_failures(evidence.results.iter().map(|results| &results.source));
    verdict
}

impl Verdict {
    pub(super) fn of(
        manifest: &Manifest,
        manifest_digest: Digest,
        claim: &Claim,
        tally: &Tally,
        opened: &BTreeSet<Digest>,
        mut reasons: Reasons,
    ) -> Self {
        let ids = manifest.assignments();
        let assignments = ids.len() as u64;
        let experiment = manifest.experiment().into();
        let mut labels = BTreeMap::<&str, u64>::new();
        let mut sum = 0.0;
        let mut verdict = Self { experiment, manifest_digest, claim: claim.clone(), assignments, ..Self::default() };
        for (id, standing) in ids.iter().zip(&tally.standings) {
            match standing.outcome {
                Outcome::Unfinished => verdict.missing.push(id.clone()),
                Outcome::Skipped => verdict.counts.skipped += 1,
                Outcome::Passed => verdict.counts.passed += 1,
                Outcome::Failed => verdict.counts.failed += 1,
                Outcome::Errored => verdict.counts.errored += 1,
            }
            if standing.value.is_none() && standing.outcome != Outcome::Unfinished {
                verdict.unscored.push(id.clone());
            }
            if let Some(label) = &standing.label {
                *labels.entry(label).or_default() += 1;
            }
            sum += standing.value.unwrap_or(claim.worst());
            verdict.attempts += standing.attempts;
            verdict.repeated += u64::from(standing.attempts > 1);
        }
        verdict.score = sum / assignments as f64;
        verdict.labels = labels.into_iter().map(|(label, count)| (label.into(), count)).collect();
        verdict.missing.iter().for_each(|id| reasons.note(Rule::MissingAssignment, id));
        for id in tally.groups.lacking.iter().filter_map(|&place| ids.get(place)) {
            reasons.note(Rule::MissingGroup, id);
        }
        // Both sets are sorted, so one pass over each will do.
        let mut opened = opened.iter().peekable();
        for (digest, place) in &tally.groups.to_open {
            while opened.next_if(|earlier| *earlier < digest).is_some() {}
            if let Some(id) = ids.get(*place).filter(|_| opened.peek() != Some(&digest)) {
                reasons.note(Rule::MissingOpening, id);
            }
        }
        verdict.not_shown.push("whether there were other runs: what was never imported cannot be seen".into());
        verdict.add(reasons);
        verdict
    }

    pub(super) fn name_other_failures<'a>(&mut self, sources: impl Iterator<Item = &'a Source>) {
        self.not_shown.extend(BTreeSet::from_iter(sources.filter_map(Source::caveat)));
    }

    pub(super) fn add(&mut self, reasons: Reasons) {
        self.reasons.extend(reasons.into_list());
        self.reasons.sort_by_key(|reason| reason.rule);
        self.status = self.reasons.iter().map(|reason| reason.status).max().unwrap_or(Status::Pass);
    }
}
