//! The gate, promotion, and families of gates.

use std::collections::BTreeMap;

use std::ops::ControlFlow;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::spec;
use crate::evolve::family::DEFAULT_ALPHA;
use crate::evolve::promotion::Signed;
use crate::evolve::{self, Evolutions, GateReceipt, Promotion, Verdict};
use crate::operation::{Caller, Needs, Operation, OrNotFound, Outcome, Recorded};
use crate::{Access, Caveat, Conclusion, Json, VerifierKey};

/// Score a run's winner on its gate seed, and give the verdict: yes for promote, and no for retain. It spends
/// a share of its family's α, even if it is killed. Asking again gives the recorded verdict.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Gate {
    /// The run's name.
    pub name: String,
}

#[derive(Serialize, JsonSchema)]
pub struct Gated {
    #[serde(flatten)]
    pub receipt: GateReceipt,
    /// What could flatter the verdict.
    pub caveats: Vec<Caveat>,
}

impl Operation for Gate {
    const NAME: &str = "evolve.gate";
    const NEEDS: Needs = Needs::WRITE.running_a_program();
    type Answer = Gated;

    fn run(self, caller: &Caller) -> Outcome<Gated> {
        let reader = caller.reader()?;
        let mut caveats = Vec::new();
        let found = reader.without_cache().look_for_verdict(|state| -> Outcome<_> {
            let all = state.get::<Evolutions>()?;
            let run = all.run(&self.name).or_not_found(&self.name)?;
            caveats.extend(Caveat::of_new_histories(state.surroundings().new_histories));
            // A recorded verdict needs neither the evaluator nor the right to write.
            Ok(match all.receipt(&self.name).filter(|_| run.has_verdict()) {
                Some(receipt) => ControlFlow::Break(receipt),
                None => ControlFlow::Continue(spec::from_ledger(run.spec(), &reader, state, caller)?),
            })
        })?;
        let search = match found {
            ControlFlow::Break(receipt) => return Ok(Gated { receipt, caveats }),
            ControlFlow::Continue(search) => search,
        };
        let on_wait = || caller.note("waiting for another gate of this ledger to finish");
        Ok(Gated { receipt: search.gate_in_turn(&caller.access_without_cache()?, on_wait)?, caveats })
    }

    fn conclusion(gated: &Gated) -> Conclusion {
        match gated.receipt.judgement.verdict {
            Verdict::Promote => Conclusion::Yes,
            Verdict::Retain => Conclusion::No,
        }
    }
}

/// Promote a winner that its gate has passed, and give the receipt, signed with the caller's key.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Promote {
    /// The run's name.
    pub name: String,
}

impl Operation for Promote {
    const NAME: &str = "evolve.promote";
    const NEEDS: Needs = Needs::WRITE.by_admin().locally();
    type Answer = Promotion;

    fn run(self, caller: &Caller) -> Outcome<Promotion> {
        let key = caller.key()?;
        caller.access_without_cache()?.with(|ledger| {
            let lookup = ledger.query(|all: &Evolutions| all.run(&self.name).map(drop))?;
            match lookup.or_not_found(&self.name) {
                Ok(()) => evolve::promote(ledger, &self.name, key).map(Ok),
                Err(not_found) => Ok(Err(not_found)),
            }
        })?
    }
}

/// Check a signed promotion with the verifier key alone. It needs no ledger.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct CheckPromotion {
    /// What `evolve.promote` gave.
    pub promotion: Promotion,
    /// The release authority's verifier key.
    pub key: VerifierKey,
}

/// The receipt that was signed, key by key and with its numbers' own digits.
#[derive(Serialize, JsonSchema)]
#[schemars(with = "Signed")]
pub struct Checked(pub BTreeMap<String, Json>);

impl Operation for CheckPromotion {
    const NAME: &str = "evolve.check-promotion";
    const NEEDS: Needs = Needs::READ;
    type Answer = Checked;

    fn run(self, _: &Caller) -> Outcome<Checked> {
        Ok(Checked(self.promotion.check(&self.key)?.to()?))
    }
}

/// Create a further family of gates, with an α of its own. Every receipt lists it.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct CreateFamily {
    /// The name that a spec's `family` gives.
    pub name: String,
    /// The chance of any false promotion, over all its gates. The default is 0.05.
    pub alpha: Option<f64>,
}

impl Operation for CreateFamily {
    const NAME: &str = "evolve.family";
    const NEEDS: Needs = Needs::WRITE;
    type Answer = Recorded;

    fn run(self, caller: &Caller) -> Outcome<Recorded> {
        let alpha = self.alpha.unwrap_or(DEFAULT_ALPHA);
        Ok(caller.write(|ledger| evolve::create_family(ledger, &self.name, alpha))?.into())
    }
}
