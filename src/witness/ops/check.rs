//! One command for a CI job: install, reapply and gate.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::find::before_writing;
use super::property::{Installed, Specified};
use super::{Gate, hosts, junit};
use crate::operation::{Caller, Failure, Needs, Operation, Outcome};
use crate::program::check_sandbox;
use crate::program::spec::SpecFile;
use crate::witness::{self, Counterexample, Witnesses};
use crate::{Conclusion, Digest};

const ACTIVITY: &str = "reapplying";

/// Install properties as their files are now, reapply every witness to them, and give the gate's answer.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Check {
    /// The properties. One that has a witness and is left out fails the gate.
    pub specs: Vec<SpecFile>,
    /// Also give a document: the answer as JUnit XML.
    #[serde(default)]
    pub junit: bool,
}

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "WitnessesChecked")]
pub struct Checked {
    #[serde(flatten)]
    pub gate: witness::Gate,
    /// What each spec was installed as.
    pub instances: Vec<Installed>,
    /// What each witness says, by its semantic id.
    pub counterexamples: BTreeMap<String, Counterexample>,
}

impl Operation for Check {
    const NAME: &str = "witness.check";
    const NEEDS: Needs = Needs::WRITE.running_a_program();
    type Answer = Checked;

    fn run(self, caller: &Caller) -> Outcome<Checked> {
        let specified = self.specs.into_iter().map(Specified::read).collect::<Outcome<Vec<_>>>()?;
        check_one_spec_each(&specified)?;
        if caller.sandboxes_programs() {
            check_sandbox()?;
        }
        let instances = specified.iter().map(|spec| spec.install(caller)).collect::<Outcome<Vec<_>>>()?;

        let due = before_writing(caller, |all| Ok(reapplications_due(all, &instances)))?;
        let (access, hosts) = (caller.access()?, hosts(caller));
        for (done, &(semantic_id, successor)) in (1..).zip(&due) {
            witness::reapply(&access, &hosts, semantic_id, successor)?;
            caller.progress(ACTIVITY, done, due.len() as u64);
        }

        let released = instances.iter().map(|installed| installed.instance.to_string()).collect();
        let gate = Gate { instances: released }.run(caller)?;
        let counterexamples = caller.reader()?.query(|all: &Witnesses| {
            all.witnesses().iter().map(|(id, witness)| (id.to_string(), witness.counterexample.clone())).collect()
        })?;
        let checked = Checked { gate, instances, counterexamples };
        if self.junit {
            caller.deliver(|document| junit::write(&checked.gate, &checked.counterexamples, document))?;
        }
        Ok(checked)
    }

    fn conclusion(checked: &Checked) -> Conclusion {
        Gate::conclusion(&checked.gate)
    }
}

fn check_one_spec_each(specified: &[Specified]) -> Outcome<()> {
    let mut names = Vec::from_iter(specified.iter().map(|spec| &spec.instance.name));
    names.sort();
    match names.array_windows().find(|[one, next]| one == next) {
        Some([name, _]) => Err(Failure::usage(format_args!("two of the specs are for the property {name:?}"))),
        None if names.is_empty() => Err(Failure::usage("give the spec of each property")),
        None => Ok(()),
    }
}

/// Each witness, with each of these instances that succeeds its own.
fn reapplications_due(all: &Witnesses, instances: &[Installed]) -> Vec<(Digest, Digest)> {
    let pairs = all.witnesses().keys().flat_map(|&id| instances.iter().map(move |installed| (id, installed.instance)));
    pairs.filter(|&(semantic_id, successor)| all.succession(semantic_id, successor).is_ok()).collect()
}
