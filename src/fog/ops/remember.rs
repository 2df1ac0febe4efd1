//! Admitting what was learned, and changes to its standing.

use schemars::JsonSchema;
use serde::Deserialize;

use crate::fog::world::{self, LifecycleEvent, SemanticRecord};
use crate::operation::{Caller, Needs, Operation, Outcome, Recorded};

/// Admit an experience, a hypothesis or an executed future.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Remember {
    /// What was learned.
    pub record: SemanticRecord,
}

impl Operation for Remember {
    const NAME: &str = "fog.remember";
    const NEEDS: Needs = Needs::WRITE;
    type Answer = Recorded;

    fn run(self, caller: &Caller) -> Outcome<Recorded> {
        Ok(caller.write(|ledger| world::remember(ledger, &self.record))?.into())
    }
}

/// Admit a step in a record's lifecycle.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Change {
    /// The step.
    pub event: LifecycleEvent,
}

impl Operation for Change {
    const NAME: &str = "fog.change";
    const NEEDS: Needs = Needs::WRITE;
    type Answer = Recorded;

    fn run(self, caller: &Caller) -> Outcome<Recorded> {
        Ok(caller.write(|ledger| world::change(ledger, &self.event))?.into())
    }
}
