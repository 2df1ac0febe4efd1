//! From a TOML spec to an installed instance.

use std::collections::BTreeSet;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::operation::{Caller, Failure, Needs, Operation, Outcome, Recorded};
use crate::program::spec::SpecFile;
use crate::program::{Program, recorded_path};
use crate::witness::{self, Budget, Instance, Posture};
use crate::{Digest, Error, Json, Result};

/// Install a property instance, and retain its files. It runs nothing.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Property {
    /// The property.
    pub spec: SpecFile,
}

#[derive(Serialize, JsonSchema)]
pub struct Installed {
    #[serde(flatten)]
    pub recorded: Recorded,
    /// The instance's id.
    pub instance: Digest,
    #[serde(skip)]
    pub property: String,
}

impl Operation for Property {
    const NAME: &str = "witness.property";
    const NEEDS: Needs = Needs::WRITE;
    type Answer = Installed;

    fn run(self, caller: &Caller) -> Outcome<Installed> {
        let spec_name = self.spec.name.clone();
        let (loaded, keys) = self.spec.read::<PropertyKeys>()?;
        let instance = keys.instance(loaded.program.clone())?;
        instance.check().map_err(|refusal| Failure::from(Error::invalid(refusal)).in_file(&spec_name))?;
        let receipt = caller.write(|ledger| {
            loaded.retain(ledger)?;
            witness::install(ledger, &instance)
        })?;
        Ok(Installed { recorded: receipt.into(), instance: instance.id(), property: instance.name })
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct PropertyKeys {
    name: String,
    classes: Vec<String>,
    predecessor: Option<String>,
    #[serde(default)]
    equivalent_classes: Vec<BTreeSet<String>>,
    #[serde(default)]
    subject_files: Vec<String>,
    basis: Option<Value>,
    observer: Option<String>,
    #[serde(default)]
    aperture: BTreeSet<String>,
    #[serde(default)]
    rights: BTreeSet<String>,
    #[serde(default)]
    budget: Budget,
    #[serde(default)]
    enforcement: Posture,
    #[serde(default)]
    alphabet: Vec<Value>,
}

impl PropertyKeys {
    fn instance(self, program: Program) -> Result<Instance> {
        Ok(Instance {
            predecessor: self.predecessor,
            equivalent_classes: self.equivalent_classes,
            subject_files: self.subject_files.iter().map(|path| recorded_path(path).into()).collect(),
            basis: self.basis.as_ref().map(Json::of).transpose()?,
            observer: self.observer,
            aperture: self.aperture,
            rights: self.rights,
            budget: self.budget,
            enforcement: self.enforcement,
            alphabet: self.alphabet.iter().map(Json::of).collect::<Result<_>>()?,
            ..Instance::of_program(self.name, self.classes, program)
        })
    }
}
