use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::claims::read::{self, Listed};
use crate::operation::{Caller, Needs, Operation, Outcome};

/// List a ledger's experiments, oldest first, each with the status and score that `claim.check` gives.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct List {}

#[derive(Serialize, JsonSchema)]
pub struct Experiments {
    pub experiments: Vec<Listed>,
}

impl Operation for List {
    const NAME: &str = "claim.list";
    const NEEDS: Needs = Needs::READ;
    type Answer = Experiments;

    fn run(self, caller: &Caller) -> Outcome<Experiments> {
        Ok(Experiments { experiments: read::list(&caller.reader()?)? })
    }
}
