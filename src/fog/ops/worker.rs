//! What a worker asks about its own plan.

use std::time::Duration;

use schemars::JsonSchema;
use serde::Deserialize;

use crate::Conclusion;
use crate::fog::{self, Fog, Footprint, Patch};
use crate::operation::{Caller, Failure, Needs, Operation, Outcome};

const LONGEST_ON_A_SERVER: Duration = Duration::from_secs(30);

/// Give the changes that a worker's footprint meets, and write nothing.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Project {
    /// Where the worker is, and what it plans.
    pub footprint: Footprint,
}

impl Operation for Project {
    const NAME: &str = "fog.project";
    const NEEDS: Needs = Needs::READ;
    type Answer = Patch;

    fn run(self, caller: &Caller) -> Outcome<Patch> {
        Ok(caller.reader()?.query(|fog: &Fog| fog.project(&self.footprint))??)
    }
}

/// Give a worker its patch, and record what it was given.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Rebase {
    /// Where the worker is, and what it plans.
    pub footprint: Footprint,
    /// What `fog.project` gave, which is refused if it is out of date. The default is the patch as of now.
    pub patch: Option<Patch>,
}

impl Operation for Rebase {
    const NAME: &str = "fog.rebase";
    const NEEDS: Needs = Needs::WRITE;
    type Answer = fog::Rebase;

    fn run(self, caller: &Caller) -> Outcome<fog::Rebase> {
        caller.write(|ledger| match &self.patch {
            Some(patch) => fog::rebase(ledger, &self.footprint, patch),
            None => fog::catch_up(ledger, &self.footprint),
        })
    }
}

/// Wait until a footprint meets a change, and give the patch. If none comes, the patch is empty and inconclusive.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Wait {
    /// Where the worker is, and what it plans.
    pub footprint: Footprint,
    /// How many seconds to wait. The default is for ever, and a server waits at most 30.
    #[schemars(range(min = 0))]
    pub timeout: Option<f64>,
}

impl Operation for Wait {
    const NAME: &str = "fog.wait";
    const NEEDS: Needs = Needs::READ;
    type Answer = Patch;

    fn run(self, caller: &Caller) -> Outcome<Patch> {
        let patience = match self.timeout {
            Some(seconds) => Duration::try_from_secs_f64(seconds)
                .map_err(|_| Failure::usage("`timeout` is a number of seconds, such as 30 or 0.5"))?,
            None => Duration::MAX,
        };
        let patience = if caller.is_client() { patience.min(LONGEST_ON_A_SERVER) } else { patience };
        Ok(fog::wait(&caller.reader()?, &self.footprint, patience)?)
    }

    fn conclusion(patch: &Patch) -> Conclusion {
        if patch.is_empty() { Conclusion::Inconclusive } else { Conclusion::Yes }
    }
}
