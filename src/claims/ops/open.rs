use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::import::committed_to;
use crate::claims::{self, Disclosed};
use crate::operation::{Caller, Failure, Needs, Operation, Outcome};

/// Disclose private fields, and have bundles hold them from now on. By default it opens the groups
/// that the claim requires to be opened.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Open {
    /// The experiment's name.
    pub experiment: String,
    /// Only the fields of these groups.
    #[serde(default)]
    pub groups: Vec<String>,
    /// Only the fields of these assignments.
    #[serde(default)]
    pub ids: Vec<String>,
}

#[derive(Serialize, JsonSchema)]
pub struct Opened {
    pub opened: Vec<Disclosed>,
}

impl Operation for Open {
    const NAME: &str = "claim.open";
    const NEEDS: Needs = Needs::WRITE.by_admin();
    type Answer = Opened;

    fn run(mut self, caller: &Caller) -> Outcome<Opened> {
        let (claim, terms) = committed_to(caller, &self.experiment)?;
        if self.groups.is_empty() && self.ids.is_empty() {
            self.groups.extend(claim.required_openings);
            if self.groups.is_empty() {
                return Err(Failure::usage("the claim requires no opening; choose fields with --group or --id"));
            }
        }
        let is_among = |chosen: &[String], name: &str| chosen.is_empty() || chosen.iter().any(|one| one == name);
        let is_chosen = |id: &str, group: &str| is_among(&self.ids, id) && is_among(&self.groups, group);
        let opened = caller.write(|ledger| claims::open(ledger, &self.experiment, is_chosen))?;
        if terms.is_private() && opened.iter().any(|field| field.text.contains(&field.id)) {
            caller.note("an opened text holds its assignment's private id, and bundles will now hold that too");
        }
        Ok(Opened { opened })
    }
}
