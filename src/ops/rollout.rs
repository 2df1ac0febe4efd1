//! Changing what is in force, readers first.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::operation::{Caller, Needs, Operation, Outcome};
use crate::{Access, CapabilityId, Receipt};

/// Put a capability in force, once every registered reader understands it.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Upgrade {
    /// The capability: a name, or `name/version`.
    pub enable: String,
}

#[derive(Serialize, JsonSchema)]
pub struct Upgraded {
    /// The transaction, or null if the capability was in force already.
    pub seq: Option<u64>,
}

impl Operation for Upgrade {
    const NAME: &str = "upgrade";
    const NEEDS: Needs = Needs::WRITE.by_admin();
    type Answer = Upgraded;

    fn run(self, caller: &Caller) -> Outcome<Upgraded> {
        // So that this writer can vouch for its state at once, if vouching is what it enables.
        let receipt = caller.access_with_vouched_cache()?.with(|ledger| ledger.upgrade(&self.enable))?;
        Ok(Upgraded { seq: receipt.map(|receipt| receipt.seq) })
    }
}

/// Record a reader and what it understands, in the place of any earlier record of it.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct RegisterReader {
    /// The reader's name.
    pub name: String,
    /// What it understands. The default is what this program does.
    pub capabilities: Option<Vec<CapabilityId>>,
}

#[derive(Serialize, JsonSchema)]
pub struct Registered {
    #[serde(flatten)]
    pub receipt: Receipt,
    /// What the reader is recorded to understand.
    pub capabilities: Vec<CapabilityId>,
}

impl Operation for RegisterReader {
    const NAME: &str = "reader.register";
    const NEEDS: Needs = Needs::WRITE.by_admin();
    type Answer = Registered;

    fn run(self, caller: &Caller) -> Outcome<Registered> {
        let capabilities = self.capabilities.unwrap_or_else(|| caller.options().understood());
        let receipt = caller.write(|ledger| ledger.register_reader(&self.name, &capabilities))?;
        Ok(Registered { receipt, capabilities })
    }
}

/// Record that a reader is gone.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct RetireReader {
    /// The reader's name.
    pub name: String,
}

impl Operation for RetireReader {
    const NAME: &str = "reader.retire";
    const NEEDS: Needs = Needs::WRITE.by_admin();
    type Answer = Receipt;

    fn run(self, caller: &Caller) -> Outcome<Receipt> {
        caller.write(|ledger| ledger.retire_reader(&self.name))
    }
}
