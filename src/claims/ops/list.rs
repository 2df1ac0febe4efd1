use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::claims::list::{Listed, list};
use crate::claims::read::Basis;
use crate::operation::{Caller, Needs, Operation, Outcome};

/// List a ledger's experiments, oldest first, each with the status and score that `claim.check` gives.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct List {}

#[derive(Serialize, JsonSchema)]
pub struct Experiments {
    pub experiments: Vec<Listed>,
    /// As for `claim.check`.
    pub rests_on: Basis,
}

impl Operation for List {
    const NAME: &str = "claim.list";
    const NEEDS: Needs = Needs::READ;
    type Answer = Experiments;

    fn run(self, caller: &Caller) -> Outcome<Experiments> {
        let reader = caller.reader()?;
        reader.look_for_verdict(|state| {
            Ok(Experiments { experiments: list(&reader, state)?, rests_on: Basis::of(&reader, state) })
        })
    }
}
