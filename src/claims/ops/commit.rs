use std::collections::BTreeSet;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::claims::{self, Claim, Committed, Direction, Format, Importer, Manifest, Repeats, Scoring};
use crate::operation::{Caller, Failure, File, Needs, Operation, Outcome};

pub(super) const LARGEST_FILE_MIB: u64 = 2048;

/// How to read a file.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Layout {
    /// Its format. By default its name and contents tell that.
    pub format: Option<Format>,
    /// For a table: the fields whose values, joined by `::`, are the id. The default is `id`.
    pub id_fields: Vec<String>,
}

impl Layout {
    pub(super) fn importer(self) -> Importer {
        Importer { format: self.format, id_fields: self.id_fields, ..Importer::default() }
    }
}

/// Commit an experiment to its assignments and its claim, before any results.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Commit {
    /// The experiment's name.
    pub experiment: String,
    /// The ids of all that is planned.
    pub assignments: File,
    #[serde(default)]
    pub layout: Layout,
    /// The version of the procedure, in your own terms.
    #[serde(default)]
    pub protocol_version: String,
    /// The groups of private fields that every attempt must carry.
    #[serde(default)]
    pub required_groups: BTreeSet<String>,
    /// The groups that every attempt must carry and have opened.
    #[serde(default)]
    pub required_openings: BTreeSet<String>,
    /// Which of several attempts counts.
    #[serde(default)]
    pub repeats: Repeats,
    /// The field or scorer that gives the score. The default is an Inspect plan's own, or else the share that passed.
    pub score_field: Option<String>,
    /// Which way that score is better. The default is higher.
    pub direction: Option<Direction>,
    /// What an assignment with no score counts as. The default is 0, and a lower score must give it.
    pub worst: Option<f64>,
}

#[derive(Serialize, JsonSchema)]
pub struct Planned {
    #[serde(flatten)]
    pub committed: Committed,
    /// What was left out of the plan, or may be missing from it.
    pub warnings: Vec<String>,
}

impl Operation for Commit {
    const NAME: &str = "claim.commit";
    const NEEDS: Needs = Needs::WRITE;
    type Answer = Planned;

    fn run(mut self, caller: &Caller) -> Outcome<Planned> {
        self.check_scoring()?;
        let bytes = self.assignments.read(LARGEST_FILE_MIB)?;
        let name = &self.assignments.name;
        let in_file = |error| Failure::from(error).in_file(name);
        let plan = self.layout.importer().plan(name, &bytes).map_err(in_file)?;
        drop(bytes);
        let manifest = Manifest::new(&self.experiment, plan.assignments).map_err(in_file)?;
        let warnings = Vec::from_iter(plan.warnings.iter().map(|warning| format!("{name}: {warning}")));

        let scoring =
            |field| Scoring::new(field, self.direction.unwrap_or(Direction::Higher), self.worst.unwrap_or(0.0));
        let claim = Claim {
            protocol_version: self.protocol_version,
            required_groups: self.required_groups,
            required_openings: self.required_openings,
            repeats: self.repeats,
            score: self.score_field.or(plan.score_field).map(scoring),
        };
        let committed = caller.write(|ledger| claims::commit(ledger, &manifest, &claim))?;
        Ok(Planned { committed, warnings })
    }
}

impl Commit {
    fn check_scoring(&self) -> Outcome<()> {
        if self.score_field.is_none() && (self.direction.is_some() || self.worst.is_some()) {
            return Err(Failure::usage("`direction` and `worst` need `score_field`"));
        }
        if self.direction == Some(Direction::Lower) && self.worst.is_none() {
            return Err(Failure::usage("a score that is better when lower needs `worst`"));
        }
        Ok(())
    }
}
