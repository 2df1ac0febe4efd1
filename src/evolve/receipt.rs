//! What a gate hands over, and the separate step that promotes.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::records::{FamilyCreated, GateClosed, Promoted};
use super::{Evolutions, Family, Judgement, RELEASE_AUTHORITY, Test, Verdict};
use crate::domain::{commit_once, require};
use crate::{Authority, Digest, Error, Json, Ledger, Receipt, Result, SigningKey, Transaction, VerifierKey};

/// A gate's verdict, with all that it rests on.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct GateReceipt {
    /// The verdict and its grounds.
    #[serde(flatten)]
    pub judgement: Judgement,
    /// The run.
    pub run: String,
    /// The winner.
    pub genome: Json,
    /// The evaluator's.
    pub fingerprint: Digest,
    /// The search that found it.
    pub lineage_digest: Digest,
    /// The selection seed.
    pub seed: u64,
    /// The gate's.
    pub gate_seed: u64,
    /// The family whose α it spent.
    pub family: String,
    /// Its place in that family, from 1.
    pub gate_number: u64,
    /// Its share.
    pub alpha: f64,
    /// The ledger's other families, each of which is a further chance of a false promotion.
    pub other_families: BTreeMap<String, Family>,
    /// What the verdict takes on trust.
    pub asserted: Vec<&'static str>,
    /// Where the plan weakens a guarantee.
    pub weakened: Vec<&'static str>,
}

impl Evolutions {
    /// The receipt of a run whose gate has opened. One that has not closed stands as `retain`.
    pub fn receipt(&self, name: &str) -> Option<GateReceipt> {
        let run = self.runs().get(name)?;
        let (gate, plan) = (run.gate.as_ref()?, &run.spec.plan);
        let weakened = [
            (plan.test == Test::Bootstrap, "the bootstrap is approximate, and more so with few items"),
            (
                plan.successive_halving,
                "successive halving may have dropped a better candidate, which costs power and not validity",
            ),
            (
                plan.adaptive_replays,
                "adaptive replays may have dropped a better candidate; the gate's own replays were fixed",
            ),
            (
                plan.surrogate_pool > 1,
                "the surrogate adapts to the signal, so a meta-null matches this search only roughly",
            ),
        ];
        Some(GateReceipt {
            judgement: gate
                .judgement
                .clone()
                .unwrap_or_else(|| run.judge(gate.alpha, &GateClosed::cut_off(name, gate.reserved))),
            run: name.into(),
            genome: run.best()?.genome.clone(),
            fingerprint: run.spec.fingerprint,
            lineage_digest: run.lineage_digest(),
            seed: plan.seed,
            gate_seed: plan.gate_seed,
            family: plan.family.clone(),
            gate_number: gate.number,
            alpha: gate.alpha,
            other_families: self.families().clone().into_iter().filter(|(name, _)| *name != plan.family).collect(),
            asserted: vec![
                "the evaluator really gave the recorded scores",
                "the gate's items are independent of each other, and were not used in selection",
                "the gain is on items like the gate's, and not against an adversary who adapts",
            ],
            weakened: weakened.into_iter().filter(|(applies, _)| *applies).map(|(_, what)| what).collect(),
        })
    }
}

impl GateClosed {
    pub(super) fn cut_off(run: &str, cost: super::Cost) -> Self {
        Self { run: run.into(), findings: Vec::new(), null_scores: Vec::new(), cost, verdict: Verdict::Retain }
    }
}

/// A gate's receipt, signed by the release authority. Serialise it as JSON.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Promotion {
    promoted: Json,
    signature: String,
}

impl Promotion {
    /// The receipt, if `key` signed it. That needs no ledger.
    ///
    /// # Errors
    ///
    /// [`Error::Refused`] if it did not.
    pub fn check(&self, key: &VerifierKey) -> Result<&Json> {
        require!(
            key.verifies_statement(&statement(&self.promoted), &self.signature),
            "the promotion is not signed by {key}, or was edited"
        );
        Ok(&self.promoted)
    }
}

/// The receipt, with the place of its promotion.
#[derive(Serialize)]
struct Signed {
    #[serde(flatten)]
    receipt: GateReceipt,
    ledger: crate::LedgerId,
    seq: Option<u64>,
}

fn statement(receipt: &Json) -> String {
    format!("promotion/1\n{receipt}")
}

/// Promotes a run's winner, under the release authority and with its key.
/// Asking again signs again, and records nothing.
///
/// # Errors
///
/// [`Error::Refused`] with no `promote` verdict, or if the ledger does not bind this key to that authority.
pub fn promote(ledger: &Ledger, name: &str, key: &SigningKey) -> Result<Promotion> {
    let (receipt, is_bound, id) = ledger.inspect(|state| -> Result<_> {
        let all = state.get::<Evolutions>()?;
        all.run(name)?.check_promotable()?;
        Ok((
            all.receipt(name),
            state.authorities().any(|bound| bound == (RELEASE_AUTHORITY, Some(key.verifier()))),
            state.ledger_id(),
        ))
    })??;
    let advice = format!("`sealbook authority grant LEDGER {RELEASE_AUTHORITY} --key VKEY` binds one");
    require!(is_bound, "{} is not the key of the authority {RELEASE_AUTHORITY:?}; {advice}", key.verifier());
    let receipt = receipt.ok_or_else(|| Error::Invalid("the run has no receipt".into()))?;
    let promoted = Transaction::from(&Promoted { run: name.into(), genome: receipt.genome.clone() });
    let is_done = |all: &Evolutions| all.run(name).is_ok_and(|run| run.promoted_at.is_some());
    commit_once(ledger, promoted.by(&Authority::named(RELEASE_AUTHORITY).with_key(key.clone())), is_done)?;
    let seq = ledger.read(|all: &Evolutions| all.run(name).map(|run| run.promoted_at))??;
    let promoted = Json::of(&Signed { receipt, ledger: id, seq })?;
    Ok(Promotion { signature: key.sign_statement(&statement(&promoted)), promoted })
}

/// Creates a further family of gates. Every receipt lists it. Returns its receipt, or `None` if it exists just so.
///
/// # Errors
///
/// Those of [`Ledger::commit`].
pub fn create_family(ledger: &Ledger, name: &str, alpha: f64) -> Result<Option<Receipt>> {
    let exists = |all: &Evolutions| all.families().get(name).is_some_and(|family| family.alpha == alpha);
    commit_once(ledger, &FamilyCreated { name: name.into(), alpha }, exists)
}
