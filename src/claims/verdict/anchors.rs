//! Tying an experiment to checkpoints that are held elsewhere.

use serde::{Deserialize, Serialize};

use super::caveats;
use crate::claims::reasons::Reasons;
use crate::claims::records::{Committed, Seal};
use crate::claims::{Rule, Status, Verdict};
use crate::domain::encoded;
use crate::proof::{Checkpoint, ConsistencyProof, InclusionProof, Tree};
use crate::{Caveat, Error, Reader, Record, Result, VerifierKey};

/// The checkpoints and keys that a verdict is held to. The default is none.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct Anchors {
    /// A checkpoint that covers the commit and none of the evidence.
    pub anchor: Option<Checkpoint>,
    /// A checkpoint that covers the close.
    pub checkpoint: Option<Checkpoint>,
    /// The keys that both must pass [`Checkpoint::check`] with.
    pub keys: Vec<VerifierKey>,
    /// The origins that both must pass [`Checkpoint::check_origin`] with.
    pub origins: Vec<String>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(in crate::claims) struct Proofs {
    /// Of the commit, under the anchor.
    commit: Option<InclusionProof>,
    /// Of the close, under the checkpoint.
    close: Option<InclusionProof>,
    /// From the anchor to the checkpoint.
    consistency: Option<ConsistencyProof>,
}

/// Where an experiment lies in the log.
#[derive(Clone, Copy)]
pub(in crate::claims) struct Span {
    pub committed_at: u64,
    pub first_evidence: Option<u64>,
    pub closed_at: Option<u64>,
}

impl Anchors {
    /// Proves what the ledger can, and completes the verdict.
    pub(in crate::claims) fn prove(&self, reader: &Reader, span: Span, verdict: &mut Verdict) -> Result<Proofs> {
        let Span { committed_at, first_evidence, closed_at } = span;
        let mut proofs = Proofs::default();
        let mut reasons = Reasons::default();
        if self.anchor.is_some() || self.checkpoint.is_some() {
            let seqs = Vec::from_iter([committed_at].into_iter().chain(closed_at));
            let tree = Tree::for_proving(reader, &seqs, &Vec::from_iter(self.anchor.iter().chain(&self.checkpoint)))?;
            let mut prove = |held: &Option<Checkpoint>, seq: Option<u64>| {
                let held = held.as_ref().filter(|held| passes(tree.check_extends(held), &mut reasons));
                held.zip(seq)
                    .filter(|(held, seq)| *seq < held.size())
                    .map(|(held, seq)| tree.prove_with_transaction(seq, held))
                    .transpose()
            };
            proofs.commit = prove(&self.anchor, Some(committed_at))?;
            proofs.close = prove(&self.checkpoint, closed_at)?;
            if let Some((old, new)) = proofs.checkpoints().filter(|(old, new)| old.size() <= new.size()) {
                proofs.consistency = Some(tree.prove_consistency(Some(old), new)?);
            }
        }
        self.conclude(&proofs, first_evidence, reasons, verdict);
        Ok(proofs)
    }

    /// Checks a bundle's proofs, and completes the verdict.
    pub(super) fn check(&self, proofs: &Proofs, seal: Option<&Seal>, verdict: &mut Verdict) {
        let mut reasons = Reasons::default();
        let Verdict { experiment, manifest_digest, claim, terms, receipt, .. } = &*verdict;
        let commit =
            Committed { experiment: experiment.clone(), manifest_digest: *manifest_digest, claim: claim.clone() };
        let is_commit = |proof: &InclusionProof| {
            proves(proof, &commit, terms.as_ref()) && receipt.iter().all(|receipt| receipt.committed_at == proof.seq())
        };
        if !proofs.commit.iter().all(is_commit) {
            reasons.note(Rule::CheckpointMismatch, "the anchor does not cover this manifest and claim");
        }
        let is_close = |proof: &InclusionProof| {
            receipt.as_ref().is_some_and(|receipt| {
                proves(proof, receipt, seal) && receipt.first_evidence.unwrap_or(receipt.committed_at) < proof.seq()
            })
        };
        if !proofs.close.iter().all(is_close) {
            reasons.note(Rule::CheckpointMismatch, "the checkpoint does not cover this receipt");
        }
        if let Some(((old, new), proof)) = proofs.checkpoints().zip(proofs.consistency.as_ref()) {
            let leads_to_new = same(proof.checkpoint(), new).then_some(());
            let elsewhere = || Error::Refused("the consistency proof leads to another checkpoint".into());
            passes(leads_to_new.ok_or_else(elsewhere).and_then(|()| proof.check_path(old)), &mut reasons);
        }
        let mut with_own = self.clone();
        for (held, proof, which) in [
            (&mut with_own.anchor, &proofs.commit, "--anchor"),
            (&mut with_own.checkpoint, &proofs.close, "--checkpoint"),
        ] {
            let own = proof.as_ref().map(InclusionProof::checkpoint);
            if held.as_ref().is_some_and(|held| !own.is_some_and(|own| same(held, own))) {
                reasons.note(
                    Rule::CheckpointMismatch,
                    format!("the bundle has no proof against the supplied {which}, which may be another run's"),
                );
            }
            *held = held.take().or(own.cloned());
        }
        if !self.keys.is_empty() && proofs.close.is_none() {
            reasons.note(Rule::MissingProof, "the bundle was exported with no checkpoint that covers the close");
        }
        // The anchor comes before the evidence, so it cannot show that the evidence is unchanged.
        if self.keys.is_empty() && self.anchor.is_some() && self.checkpoint.is_none() {
            reasons.note(Rule::MissingProof, "an --anchor vouches for the results only with a --key or a --checkpoint");
        }
        with_own.conclude(
            proofs,
            verdict.receipt.as_ref().and_then(|receipt| receipt.first_evidence),
            reasons,
            verdict,
        );
    }

    fn conclude(&self, proofs: &Proofs, first_evidence: Option<u64>, mut reasons: Reasons, verdict: &mut Verdict) {
        for held in self.anchor.iter().chain(&self.checkpoint) {
            passes(held.check_origin(&self.origins), &mut reasons);
            if !self.keys.is_empty() {
                passes(held.check(&self.keys).map(drop), &mut reasons);
            }
        }
        verdict.add(reasons);
        let is_trusted = !self.keys.is_empty() && verdict.status != Status::Invalid;
        let untrusted = if self.keys.is_empty() { "no key was supplied" } else { "the evidence is invalid" };
        let planned = match (&self.anchor, &proofs.commit) {
            (None, _) => Some("no anchor was checked"),
            _ if !is_trusted => Some(untrusted),
            (_, None) => Some("the anchor does not cover the commit"),
            (Some(anchor), _) if first_evidence.is_some_and(|first| first < anchor.size()) => {
                Some("the anchor covers evidence too")
            }
            _ if proofs.consistency.is_none() => Some("no later checkpoint is tied to the anchor"),
            _ => None,
        };
        let complete = match (&self.checkpoint, &proofs.close) {
            _ if verdict.receipt.is_none() => Some("the experiment is not closed"),
            (None, _) => Some("there is no checkpoint"),
            _ if !is_trusted => Some(untrusted),
            (_, None) => Some("the checkpoint does not cover the close"),
            _ => None,
        };
        verdict.anchored = planned.is_none() && complete.is_none();
        let signers = self.anchor.as_ref().filter(|_| is_trusted && proofs.commit.is_some());
        let signers = signers.and_then(|anchor| anchor.check(&self.keys).ok());
        verdict.anchor_cosigned = signers.map(|signers| signers.cosignatures).unwrap_or_default();
        let is_late = self.anchor.as_ref().zip(first_evidence).is_some_and(|(anchor, first)| first < anchor.size());
        verdict.add_caveats(is_late.then(caveats::late_anchor));
        verdict.add_caveats((!verdict.anchored).then(caveats::not_anchored));
        let has_new_origin = proofs.checkpoints().is_some_and(|(old, new)| old.origin() != new.origin());
        if has_new_origin && verdict.caveats.iter().all(|caveat| caveat.code != "new_history") {
            verdict.add_caveats(Caveat::of_new_histories(1));
        }
        let gaps = [
            planned.map(|why| format!("that the plan was fixed before the results were known: {why}")),
            complete.map(|why| format!("that this is all the evidence that was imported, unchanged: {why}")),
            verdict.anchored.then(|| match verdict.anchor_cosigned.as_slice() {
                [] => "that the anchor left its author's hands before the run: only its holder knows".into(),
                _ => "that the run began after the anchor was cosigned: only its recording did".into(),
            }),
        ];
        verdict.not_shown.extend(gaps.into_iter().flatten());
    }
}

impl Proofs {
    fn checkpoints(&self) -> Option<(&Checkpoint, &Checkpoint)> {
        Some((self.commit.as_ref()?.checkpoint(), self.close.as_ref()?.checkpoint()))
    }
}

fn passes(outcome: Result<()>, reasons: &mut Reasons) -> bool {
    if let Err(Error::Refused(refusal)) = &outcome {
        reasons.note(Rule::CheckpointMismatch, refusal.to_string());
    }
    outcome.is_ok()
}

fn same(one: &Checkpoint, other: &Checkpoint) -> bool {
    (one.origin(), one.size(), one.root()) == (other.origin(), other.size(), other.root())
}

/// Whether a proof leads from a transaction that has this record, and with it this second one or none of its type.
fn proves<R: Record, S: Record>(proof: &InclusionProof, record: &R, second: Option<&S>) -> bool {
    proof.check_path().is_ok()
        && proof.first_record::<R>() == Some(encoded(record))
        && proof.first_record::<S>() == second.map(encoded)
}
