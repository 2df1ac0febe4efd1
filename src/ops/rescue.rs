//! Recovering, copying and repairing a ledger.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::operation::{Caller, Needs, Operation, Outcome, directory, lacks};
use crate::{Conclusion, Recovery, State};

/// Finish what a crash interrupted. It checks the whole log, and never cuts data that was durable.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Recover {}

#[derive(Serialize, JsonSchema)]
pub struct Recovered {
    /// How many transactions the ledger now has.
    pub transactions: u64,
    #[serde(flatten)]
    pub done: Recovery,
}

impl Operation for Recover {
    const NAME: &str = "recover";
    const NEEDS: Needs = Needs::WRITE.by_admin().locally();
    type Answer = Recovered;

    fn run(self, caller: &Caller) -> Outcome<Recovered> {
        let ledger = caller.options().clone().trust_cache(false).open(caller.path()?)?;
        let recovered =
            Recovered { transactions: ledger.inspect(State::transactions)?, done: ledger.recovery().clone() };
        ledger.close()?;
        Ok(recovered)
    }
}

/// Make a verified copy at the caller's other path, beside a writer if there is one.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Backup {}

impl Operation for Backup {
    const NAME: &str = "backup";
    const NEEDS: Needs = Needs::READ.by_admin().locally();
    type Answer = crate::Backup;

    fn run(self, caller: &Caller) -> Outcome<crate::Backup> {
        let destination = caller.second_path().ok_or_else(|| lacks("a directory to copy to"))?;
        Ok(caller.reader()?.backup(directory(destination, "the copy of a backup")?)?)
    }

    fn conclusion(copy: &crate::Backup) -> Conclusion {
        if copy.inconsistent.is_some() { Conclusion::No } else { Conclusion::Yes }
    }
}

/// Mend a damaged ledger from the copy at the caller's other path or, with none, cut it at the damage.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Repair {
    /// Do it. Otherwise it only says what it would do.
    pub yes: bool,
}

#[derive(Serialize, JsonSchema)]
pub struct Repaired {
    /// Whether anything was changed.
    pub repaired: bool,
    #[serde(flatten)]
    pub plan: crate::Repair,
}

impl Operation for Repair {
    const NAME: &str = "repair";
    const NEEDS: Needs = Needs::WRITE.by_admin().locally();
    type Answer = Repaired;

    fn run(self, caller: &Caller) -> Outcome<Repaired> {
        let path = directory(caller.path()?, "a repair")?;
        let plan = if self.yes {
            caller.options().repair(path, caller.second_path())?
        } else {
            caller.options().plan_repair(path, caller.second_path())?
        };
        Ok(Repaired { repaired: self.yes && !plan.damage.is_empty(), plan })
    }

    fn conclusion(answer: &Repaired) -> Conclusion {
        if answer.repaired || answer.plan.damage.is_empty() { Conclusion::Yes } else { Conclusion::No }
    }
}
