//! The state of one experiment.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::rivals::Entry;
use crate::claims::evidence::attempt::evidence_digest;
use crate::claims::evidence::details::{Notes, Step, details_digest};
use crate::claims::plan::Commitment;
use crate::claims::plan::manifest::UNLOADED;
use crate::claims::plan::terms::NO_TERMS;
use crate::claims::records::{Circumstances, Committed, Seal, Writer};
use crate::claims::verdict::anchors::Span;
use crate::claims::verdict::review::Review;
use crate::claims::verdict::tally::{Addition, Tally};
use crate::claims::{Claim, ClaimReceipt, Manifest, Outcome, Source, Terms, Verdict};
use crate::domain::require;
use crate::error::code::LIMIT_REACHED;
use crate::ledger::Apart;
use crate::{Context, Digest, Refusal};

const MOST_ATTEMPTS: u64 = 100_000_000;
/// Transactions with steps share a run if no more than so many others lie between them.
const LONGEST_GAP: u64 = 64;

#[derive(Debug, Serialize, Deserialize)]
pub struct Experiment {
    manifest: Apart<Option<Manifest>>,
    pub(in crate::claims) manifest_digest: Digest,
    pub(in crate::claims) claim: Claim,
    pub(in crate::claims) terms: Option<Terms>,
    pub(in crate::claims) committed_at: u64,
    pub(super) committed_by: String,
    pub(super) entry: Entry,
    /// The text of the anchor that is kept for it.
    pub(in crate::claims) anchor: Option<String>,
    pub(in crate::claims) first_evidence: Option<u64>,
    pub(super) written_by: BTreeSet<Writer>,
    /// Its imported attempts, and its steps.
    pieces: u64,
    /// By id.
    pub(in crate::claims) sources: Apart<BTreeMap<Digest, Kept>>,
    /// The transactions of each import.
    pub(in crate::claims) imports: Vec<Vec<u64>>,
    /// Runs of transactions that include all with its steps.
    pub(in crate::claims) step_runs: Apart<Vec<Range<u64>>>,
    steps_digest: Digest,
    pub(in crate::claims) tally: Apart<Tally>,
    pub(in crate::claims) opened: Apart<BTreeSet<Digest>>,
    pub(in crate::claims) closed: Option<Closed>,
}

/// What is kept of a result file.
#[derive(Debug, Serialize, Deserialize)]
pub struct Kept {
    pub(in crate::claims) source: Source,
    pub(in crate::claims) notes: Notes,
    pub(super) attempts_digest: Digest,
    pub(super) measures_digest: Digest,
}

/// How an experiment ended.
#[derive(Debug, Serialize, Deserialize)]
pub struct Closed {
    pub(in crate::claims) seq: u64,
    pub(in crate::claims) receipt: ClaimReceipt,
    /// The log has it only if the experiment has terms.
    pub(in crate::claims) seal: Seal,
    pub(in crate::claims) headline: Headline,
}

/// The figures that a list shows, so that it need load no tally. It has no interval: the last digit of one depends on
/// the system's library, and a voucher must hold everywhere.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
#[cfg_attr(feature = "ops", derive(schemars::JsonSchema))]
pub struct Headline {
    /// The mean value of all its assignments.
    pub score: f64,
    /// How many assignments it has.
    pub assignments: u64,
    /// How many of them failed or errored.
    pub failed: u64,
}

impl Headline {
    pub fn of(&Verdict { score, assignments, counts, .. }: &Verdict) -> Self {
        Self { score, assignments, failed: counts.failed + counts.errored }
    }
}

/// Steps that keep every rule.
pub struct Steps {
    count: u64,
    digest: Digest,
    addition: Addition,
}

impl Experiment {
    pub(super) fn new(
        manifest: Manifest,
        Committed { manifest_digest, claim, .. }: Committed,
        terms: Option<Terms>,
        entry: Entry,
        context: &Context<'_>,
    ) -> Self {
        let plan = Commitment { manifest: &manifest, claim: &claim, terms: terms.as_ref().unwrap_or(&NO_TERMS) };
        Self {
            tally: Apart::new(Tally::of(plan)),
            manifest: Apart::new(Some(manifest)),
            manifest_digest,
            claim,
            terms,
            committed_at: context.seq,
            committed_by: context.authority.into(),
            entry,
            anchor: None,
            first_evidence: None,
            written_by: BTreeSet::new(),
            pieces: 0,
            sources: Apart::default(),
            imports: Vec::new(),
            step_runs: Apart::default(),
            steps_digest: Digest::default(),
            opened: Apart::default(),
            closed: None,
        }
    }

    pub(in crate::claims) fn manifest(&self) -> &Manifest {
        Option::as_ref(&self.manifest).unwrap_or(&UNLOADED)
    }

    pub(in crate::claims) fn terms_or_none(&self) -> &Terms {
        self.terms.as_ref().unwrap_or(&NO_TERMS)
    }

    pub(in crate::claims) fn plan(&self) -> Commitment<'_> {
        Commitment { manifest: self.manifest(), claim: &self.claim, terms: self.terms_or_none() }
    }

    pub(in crate::claims) fn span(&self) -> Span {
        let closed_at = self.closed.as_ref().map(|closed| closed.seq);
        Span { committed_at: self.committed_at, first_evidence: self.first_evidence, closed_at }
    }

    /// How many ids it has in common with a plan. Its own plan does not stay in memory for that.
    pub(super) fn shared_with(&self, plan: &Manifest) -> u64 {
        self.manifest.peek(|own| own.as_ref().map_or(0, |own| own.shared_with(plan)))
    }

    /// Starts on further evidence from this authority.
    pub(in crate::claims) fn review(&self, authority: &str) -> Review<'_> {
        let mut review = Review::new(self.plan(), &self.tally);
        review.authority(authority);
        review
    }

    pub(super) fn check_room_for(&self, pieces: u64) -> Result<(), Refusal> {
        require!(
            self.pieces + pieces <= MOST_ATTEMPTS, LIMIT_REACHED, about self.manifest().experiment(),
            "an experiment has at most {MOST_ATTEMPTS} attempts"
        );
        Ok(())
    }

    pub(super) fn check_steps(&self, steps: &[Step], authority: &str) -> Result<Steps, Refusal> {
        self.check_room_for(steps.len() as u64)?;
        let mut review = self.review(authority);
        steps.iter().for_each(|step| review.step(step));
        let (addition, reasons) = review.finish();
        reasons.refuse()?;
        let digest = steps.iter().fold(self.steps_digest, |before, step| step.chain(before));
        Ok(Steps { count: steps.len() as u64, digest, addition })
    }

    pub(super) fn add_steps(&mut self, seq: u64, Steps { count, digest, addition }: Steps) {
        self.steps_digest = digest;
        match self.step_runs.last_mut() {
            Some(run) if seq <= run.end + LONGEST_GAP => run.end = seq + 1,
            _ => self.step_runs.push(seq..seq + 1),
        }
        self.add(count, addition);
    }

    pub(super) fn add(&mut self, pieces: u64, addition: Addition) {
        self.pieces += pieces;
        self.tally.add(&self.claim, self.terms.as_ref().unwrap_or(&NO_TERMS), addition);
    }

    pub(in crate::claims) fn verdict(&self, opened: &BTreeSet<Digest>) -> Verdict {
        let mut verdict = Verdict::of_tally(self.plan(), self.manifest_digest, &self.tally, opened);
        verdict.add_sources(self.sources.values().map(|kept| (&kept.source, &kept.notes)));
        let receipt = self.closed.as_ref().map(|closed| closed.receipt.clone());
        Verdict { receipt, terms: self.terms.clone(), ..verdict }
    }

    pub(in crate::claims) fn has_result(&self, id: &str) -> bool {
        let standing = self.manifest().index_of(id).and_then(|index| self.tally.standings.get(index));
        standing.is_some_and(|standing| standing.outcome != Outcome::Unfinished)
    }

    /// How it ended, if nothing can change its status any more. An opening could, and so could forgetting one.
    pub(in crate::claims) fn settled(&self) -> Option<&Closed> {
        self.closed.as_ref().filter(|_| self.claim.required_openings.is_empty())
    }

    /// The receipt that a close would write now.
    pub(super) fn receipt(&self) -> ClaimReceipt {
        match self.settled() {
            Some(closed) => closed.receipt.clone(),
            None => self.receipt_with(&self.verdict(&self.opened)),
        }
    }

    fn receipt_with(&self, verdict: &Verdict) -> ClaimReceipt {
        ClaimReceipt {
            experiment: verdict.experiment.clone(),
            manifest_digest: self.manifest_digest,
            claim: self.claim.clone(),
            evidence_digest: evidence_digest(self.sources.values().map(|kept| (&kept.source, kept.attempts_digest))),
            committed_at: self.committed_at,
            first_evidence: self.first_evidence,
            status: verdict.status,
        }
    }

    pub(in crate::claims) fn details_digest(&self) -> Digest {
        self.sources.peek(|sources| {
            let sources = sources.iter().map(|(id, kept)| (*id, &kept.notes, kept.measures_digest));
            details_digest(self.terms_or_none(), sources, self.steps_digest)
        })
    }

    pub(super) fn closing_at(&self, seq: u64, circumstances: Circumstances) -> Closed {
        let verdict = self.verdict(&self.opened);
        let seal = Seal { details_digest: self.details_digest(), circumstances };
        Closed { seq, receipt: self.receipt_with(&verdict), seal, headline: Headline::of(&verdict) }
    }
}
