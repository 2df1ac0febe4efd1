//! The verifier.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use serde::Serialize;

use super::tally::Tally;
use super::{Claim, ClaimReceipt, Evidence, Manifest, Outcome, Source, codes};
use crate::domain::{names, some_of};
use crate::{Digest, Refusal};

names! {
    /// Whether the evidence accounts for an experiment. It says nothing of how well the experiment
    /// went. Later variants outrank earlier ones, and the default is the gravest.
    #[derive(Default)]
    pub enum Status {
        /// The evidence is complete and sufficient.
        Pass = "PASS",
        /// A required field or opening is absent.
        InconclusiveSufficiency = "INCONCLUSIVE_SUFFICIENCY",
        /// Some committed assignment has no outcome.
        InconclusiveCoverage = "INCONCLUSIVE_COVERAGE",
        /// The evidence contradicts what was committed.
        #[default]
        Invalid = "INVALID",
    }
}

names! {
    /// A cause for a status other than `PASS`.
    #[non_exhaustive]
    pub enum Rule {
        /// A value, such as a digest, is not well formed.
        Malformed = "malformed",
        /// The evidence was gathered for another manifest.
        ManifestMismatch = "manifest_mismatch",
        /// An attempt is at an assignment that was not committed.
        UndeclaredAssignment = "undeclared_assignment",
        /// Two sources, or two attempts, have one identity.
        DuplicateEvidence = "duplicate_evidence",
        /// The claim allows one attempt, and there are more.
        RepeatedAttempt = "repeated_attempt",
        /// A score is worse than the committed worst value.
        WorseThanWorst = "worse_than_worst",
        /// An opened text does not match any field.
        FalseOpening = "false_opening",
        /// The receipt is for another manifest, claim or evidence.
        ReceiptMismatch = "receipt_mismatch",
        /// A checkpoint, a signature or a proof does not hold.
        CheckpointMismatch = "checkpoint_mismatch",
        /// An assignment has no finished attempt.
        MissingAssignment = "missing_assignment",
        /// A source reported more attempts than are here.
        WithheldAttempts = "withheld_attempts",
        /// An attempt lacks a required group of fields.
        MissingGroup = "missing_group",
        /// A required opening is absent, or its bytes are gone.
        MissingOpening = "missing_opening",
        /// A key or an anchor was supplied, and nothing ties the bundle's receipt to it.
        MissingProof = "missing_proof",
    }
}

impl Rule {
    fn meaning(self) -> (Status, &'static str) {
        use Status::{InconclusiveCoverage, InconclusiveSufficiency, Invalid};
        match self {
            Self::Malformed => (Invalid, "malformed"),
            Self::ManifestMismatch => (Invalid, "the evidence is for another manifest"),
            Self::UndeclaredAssignment => (Invalid, "these assignments were not committed"),
            Self::DuplicateEvidence => (Invalid, "the same evidence appears twice"),
            Self::RepeatedAttempt => (Invalid, "the claim allows one attempt, and these have more"),
            Self::WorseThanWorst => (Invalid, "these have a score worse than the committed worst value"),
            Self::FalseOpening => (Invalid, "an opened text is not what was imported"),
            Self::ReceiptMismatch => (Invalid, "the receipt does not match"),
            Self::CheckpointMismatch => (Invalid, "a checkpoint does not hold"),
            Self::MissingAssignment => (InconclusiveCoverage, "these assignments have no result"),
            Self::WithheldAttempts => (InconclusiveCoverage, "these files reported more attempts than are here"),
            Self::MissingGroup => (InconclusiveSufficiency, "an attempt at each of these lacks a required field group"),
            Self::MissingOpening => (InconclusiveSufficiency, "a required opening of each of these is absent or gone"),
            Self::MissingProof => (InconclusiveSufficiency, "no proof ties the receipt to what was supplied"),
        }
    }
}

/// One broken rule, with everything that breaks it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "ops", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Reason {
    /// The rule.
    pub rule: Rule,
    /// The status that it leads to.
    pub status: Status,
    /// The rule, in words.
    pub message: &'static str,
    /// The assignments, files or causes, sorted.
    pub items: Vec<String>,
}

impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}: {}", self.status, self.message, some_of(&self.items))
    }
}

#[derive(Default)]
pub(super) struct Reasons(BTreeMap<Rule, Vec<String>>);

impl Reasons {
    pub fn note(&mut self, rule: Rule, item: impl Into<String>) {
        self.0.entry(rule).or_default().push(item.into());
    }

    /// Refuses, if there is any.
    pub fn refuse(self) -> Result<(), Refusal> {
        let reasons = self.into_list();
        let Some(first) = reasons.first() else { return Ok(()) };
        let code = match first.rule {
            Rule::UndeclaredAssignment => codes::UNDECLARED_ASSIGNMENT,
            Rule::RepeatedAttempt => codes::REPEATED_ATTEMPT,
            Rule::WorseThanWorst => codes::WORSE_THAN_WORST,
            _ => codes::INVALID_EVIDENCE,
        };
        let refusal = code.refusal(Vec::from_iter(reasons.iter().map(ToString::to_string)).join("; "));
        Err(first.items.iter().take(1).fold(refusal, Refusal::about))
    }

    fn into_list(self) -> Vec<Reason> {
        let reason = |(rule, mut items): (Rule, Vec<String>)| {
            items.sort_unstable();
            items.dedup();
            let (status, message) = rule.meaning();
            Reason { rule, status, message, items }
        };
        self.0.into_iter().map(reason).collect()
    }
}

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
    let (mut tally, mut reasons, digest) = (Tally::of(manifest), Reasons::default(), manifest.digest());
    if evidence.manifest_digest != digest {
        reasons.note(Rule::ManifestMismatch, evidence.manifest_digest.to_string());
    }
    if let Err(fault) = claim.check() {
        reasons.note(Rule::Malformed, fault.to_string());
    }
    let results = evidence.results.iter().map(|it| (&it.source, it.attempts.iter()));
    tally.add(claim, tally.judge(manifest, claim, results, &mut reasons));
    let mut verdict = Verdict::of((manifest, digest), claim, &tally, opened, reasons);
    verdict.name_other_failures(evidence.results.iter().map(|results| &results.source));
    verdict
}

impl Verdict {
    pub(super) fn of(
        (manifest, manifest_digest): (&Manifest, Digest),
        claim: &Claim,
        tally: &Tally,
        opened: &BTreeSet<Digest>,
        mut reasons: Reasons,
    ) -> Self {
        let (ids, mut labels, mut sum) = (manifest.assignments(), BTreeMap::<&str, u64>::new(), 0.0);
        let (experiment, assignments) = (manifest.experiment().into(), ids.len() as u64);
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
            standing.label.iter().for_each(|label| *labels.entry(label).or_default() += 1);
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
            while opened.next_if(|it| *it < digest).is_some() {}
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
