use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::import::committed_to;
use crate::claims::evidence::private::Openings;
use crate::claims::read::check::still_open;
use crate::claims::{self, Claims, Disclosed};
use crate::operation::{Caller, Failure, Needs, Operation, OrNotFound, Outcome};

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

/// Give the private fields that have been opened, each with its salt, as a bundle holds them.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ListOpenings {
    /// The experiment's name.
    pub experiment: String,
}

impl Operation for ListOpenings {
    const NAME: &str = Openings::OPERATION;
    const NEEDS: Needs = Needs::READ;
    type Answer = Openings;

    fn run(self, caller: &Caller) -> Outcome<Openings> {
        let reader = caller.reader()?;
        reader.look_for_verdict(|state| {
            let found = state.get::<Claims>()?.named(&self.experiment).or_not_found(&self.experiment)?;
            let mut openings = Vec::new();
            still_open(&reader, state, found, |opening| openings.push(opening))?;
            Ok(Openings { openings })
        })
    }
}
