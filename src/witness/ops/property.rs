//! From a TOML spec to an installed instance.

use std::collections::BTreeSet;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::operation::{Caller, Failure, Needs, Operation, Outcome, Recorded};
use crate::program::listed::Entry;
use crate::program::spec::SpecFile;
use crate::program::{Loaded, Program};
use crate::witness::write::UPGRADE;
use crate::witness::{self, Budget, Instance, Posture, Terms, Witnesses};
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
    /// Its property's name.
    pub property: String,
}

impl Operation for Property {
    const NAME: &str = "witness.property";
    const NEEDS: Needs = Needs::WRITE;
    type Answer = Installed;

    fn run(self, caller: &Caller) -> Outcome<Installed> {
        Specified::read(self.spec)?.install(caller)
    }
}

/// An instance that is not installed yet, with its files.
pub(super) struct Specified {
    pub instance: Instance,
    loaded: Loaded,
}

impl Specified {
    pub fn read(spec: SpecFile) -> Outcome<Self> {
        let spec_name = spec.name.clone();
        let (loaded, keys) = spec.read::<PropertyKeys>()?;
        let instance =
            keys.instance(loaded.program.clone()).map_err(|error| Failure::from(error).in_file(&spec_name))?;
        Ok(Self { instance, loaded })
    }

    /// It is so if none is named.
    fn has_predecessor(&self, all: &Witnesses) -> bool {
        let exists =
            |named: &String| all.newest(named).is_some() || named.parse().is_ok_and(|id| all.instance(id).is_ok());
        self.instance.predecessor.iter().all(exists)
    }

    pub fn install(&self, caller: &Caller) -> Outcome<Installed> {
        let (receipt, (newest, has_predecessor)) = caller.write(|ledger| {
            self.loaded.retain(ledger)?;
            let receipt = witness::install(ledger, &self.instance)?;
            Ok((receipt, ledger.query(|all: &Witnesses| (all.newest(&self.instance.name), self.has_predecessor(all)))?))
        })?;
        if !has_predecessor {
            caller.note("warning: `predecessor` is neither the name of a property nor the whole id of an instance");
        }
        if self.instance.subject_files.is_empty() {
            caller.note(
                "warning: there are no `subject_files`, so every file is the evaluator, and no fix will pass the gate",
            );
        }
        let id = self.instance.id();
        if let Some(newest) = newest.filter(|&newest| newest != id && receipt.is_none()) {
            caller.note(format_args!(
                "warning: the property's name still means {newest:.12}; to move it back needs {UPGRADE}"
            ));
        }
        Ok(Installed { recorded: receipt.into(), instance: id, property: self.instance.name.clone() })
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
    #[serde(default)]
    persistent: bool,
    hang_class: Option<String>,
    crash_class: Option<String>,
    #[serde(default)]
    any_aperture: bool,
}

impl PropertyKeys {
    fn instance(self, program: Program) -> Result<Instance> {
        let Self { persistent, hang_class, crash_class, any_aperture, .. } = self;
        let instance = Instance {
            predecessor: self.predecessor,
            equivalent_classes: self.equivalent_classes,
            subject_files: subject_files(&self.subject_files, &program)?,
            terms: Terms { persistent, hang_class, crash_class, any_aperture },
            basis: self.basis.as_ref().map(Json::of).transpose()?,
            observer: self.observer,
            aperture: self.aperture,
            rights: self.rights,
            budget: self.budget,
            enforcement: self.enforcement,
            alphabet: self.alphabet.iter().map(Json::of).collect::<Result<_>>()?,
            ..Instance::of_program(self.name, self.classes, program)
        };
        instance.check().map_err(Error::invalid)?;
        Ok(instance)
    }
}

/// The program's files that are named by these paths, folders and globs.
fn subject_files(listed: &[String], program: &Program) -> Result<BTreeSet<String>> {
    let paths = BTreeSet::from_iter(program.files.keys().map(String::as_str));
    let mut subject = BTreeSet::new();
    for written in listed {
        let named = Entry::new(written)?.among(&paths);
        if named.is_empty() {
            return Err(Error::invalid(format_args!("the subject file {written:?} is not among `files`")));
        }
        subject.extend(named.into_iter().map(String::from));
    }
    Ok(subject)
}
