//! Property instances.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use wal_format::Domain;

use super::Case;
use super::codes::INVALID_PROPERTY;
use crate::domain::{check_name, digest_of, names, require};
use crate::program::Program;
use crate::{Digest, Json, Refusal};

const INSTANCE: Domain = Domain::new("sealbook property instance");
const WITH_TERMS: Domain = Domain::new("sealbook instance with terms");

/// One property, bound to all that its meaning depends on. Any change makes another instance.
///
/// ```
/// use sealbook::witness::{HostIdentity, Instance};
///
/// let of_subject = |subject| Instance::of_host("sums fit", ["overflow"], HostIdentity::new("sum check 1", subject));
/// assert_ne!(of_subject("adder 1").id(), of_subject("adder 2").id());
/// ```
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "ops", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Instance {
    /// The property. Other instances of this name are its successors.
    pub name: String,
    /// The name or id of an instance that this succeeds, as after a renaming.
    pub predecessor: Option<String>,
    /// The ways in which it can be violated.
    pub classes: BTreeSet<String>,
    /// Groups of classes that count as one. Otherwise each is equivalent only to itself.
    pub equivalent_classes: Vec<BTreeSet<String>>,
    /// The evaluator and the subject, if they are a program.
    pub program: Option<Program>,
    /// Those of the program's files that are the subject. All else is the evaluator.
    pub subject_files: BTreeSet<String>,
    /// The evaluator and the subject, if they are a Rust host.
    pub host: Option<HostIdentity>,
    /// What each case starts from.
    pub basis: Option<Json>,
    /// Who observes.
    pub observer: Option<String>,
    /// What the observer may see. Shrinking narrows it only under [`Terms::any_aperture`].
    pub aperture: BTreeSet<String>,
    /// What the case may do. Like the three above, it is handed to the evaluator, which applies it.
    pub rights: BTreeSet<String>,
    /// What one campaign may spend on shrinking.
    pub budget: Budget,
    /// Whether the subject's guard is on.
    pub enforcement: Posture,
    /// Every action that there is, if they are few. A witness may then be exhaustively minimal.
    pub alphabet: BTreeSet<Json>,
    /// What `witness/2` adds. It is stored as a record of its own, and so serde leaves it out here.
    #[serde(skip)]
    pub terms: Terms,
}

/// The terms of an instance that need the capability `witness/2`. The default needs none.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "ops", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Terms {
    /// Whether the program answers each line of its input with a line, so that one process can serve the shrinker.
    pub persistent: bool,
    /// The class of violation that a run past the time-out is. Otherwise that is a runtime fault.
    pub hang_class: Option<String>,
    /// Likewise for a crash.
    pub crash_class: Option<String>,
    /// Whether the property is claimed for every part of the aperture too, so that shrinking may narrow it.
    pub any_aperture: bool,
}

impl Terms {
    pub(super) fn if_any(&self) -> Option<&Self> {
        (*self != Self::default()).then_some(self)
    }
}

/// Names the code of a Rust host, as by a commit or a version. That it is that code is asserted.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "ops", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct HostIdentity {
    /// What judges.
    pub evaluator: String,
    /// What is judged.
    pub subject: String,
    /// A callback that the subject runs, and that a replay must install again.
    pub ambient_callback: Option<String>,
}

impl HostIdentity {
    /// An identity with no callback.
    pub fn new(evaluator: impl Into<String>, subject: impl Into<String>) -> Self {
        Self { evaluator: evaluator.into(), subject: subject.into(), ambient_callback: None }
    }
}

/// Counters, never time, so that a result is the same on any machine.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "ops", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields, default)]
#[non_exhaustive]
pub struct Budget {
    /// Candidates evaluated. The default limit is 2,000.
    pub evaluations: u64,
    /// Actions in those candidates. The default limit is ten million.
    pub actions: u64,
}

impl Budget {
    pub(super) fn covers(self, spent: Self) -> bool {
        spent.evaluations <= self.evaluations && spent.actions <= self.actions
    }
}

impl Default for Budget {
    fn default() -> Self {
        Self { evaluations: 2000, actions: 10_000_000 }
    }
}

names! {
    /// Whether a guard is on.
    #[derive(Default)]
    pub enum Posture {
        /// It is, or there is none to switch off.
        #[default]
        Enforced = "enforced",
        /// It is off, so nothing that the subject does is admitted.
        Off = "off",
    }
}

impl Instance {
    /// A property that a program evaluates. Retain the program's files before it is used.
    pub fn of_program(
        name: impl Into<String>,
        classes: impl IntoIterator<Item = impl Into<String>>,
        program: Program,
    ) -> Self {
        Self {
            name: name.into(),
            classes: classes.into_iter().map(Into::into).collect(),
            program: Some(program),
            ..Self::default()
        }
    }

    /// A property that a Rust host evaluates.
    pub fn of_host(
        name: impl Into<String>,
        classes: impl IntoIterator<Item = impl Into<String>>,
        host: HostIdentity,
    ) -> Self {
        Self {
            name: name.into(),
            classes: classes.into_iter().map(Into::into).collect(),
            host: Some(host),
            ..Self::default()
        }
    }

    /// A digest of all of it.
    pub fn id(&self) -> Digest {
        match self.terms.if_any() {
            None => digest_of(&INSTANCE, self),
            Some(terms) => digest_of(&WITH_TERMS, &(self, terms)),
        }
    }

    /// Checks that it is well formed, as installing it does.
    ///
    /// # Errors
    ///
    /// If it is not.
    pub fn check(&self) -> Result<(), Refusal> {
        for name in [&self.name].into_iter().chain(&self.classes) {
            check_name("the name of a property or a class", name)?;
        }
        require!(
            !self.classes.is_empty(),
            INVALID_PROPERTY,
            about self.name,
            "a property declares one or more violation classes"
        );
        require!(
            self.program.is_some() != self.host.is_some(),
            INVALID_PROPERTY,
            about self.name,
            "a property has either a program or a host"
        );
        let mut grouped = BTreeSet::new();
        for class in self.equivalent_classes.iter().flatten() {
            require!(
                self.classes.contains(class) && grouped.insert(class),
                INVALID_PROPERTY,
                about self.name,
                "the class {class:?} must be declared, and in one group at most"
            );
        }
        for path in &self.subject_files {
            require!(
                self.program.as_ref().is_some_and(|program| program.files.contains_key(path)),
                INVALID_PROPERTY,
                about self.name,
                "the subject file {path:?} is not among `files`"
            );
        }
        self.check_terms()?;
        self.program.as_ref().map_or(Ok(()), Program::check)
    }

    fn check_terms(&self) -> Result<(), Refusal> {
        let Terms { persistent, hang_class, crash_class, .. } = &self.terms;
        for class in hang_class.iter().chain(crash_class) {
            require!(self.classes.contains(class), INVALID_PROPERTY, about self.name, "the class {class:?} is not among `classes`");
        }
        require!(
            self.program.is_some() || !(*persistent || hang_class.is_some() || crash_class.is_some()),
            INVALID_PROPERTY,
            about self.name,
            "`persistent`, `hang_class` and `crash_class` are for a program, and not for a Rust host"
        );
        Ok(())
    }

    /// How many cases of the alphabet have fewer actions, if this one is of the alphabet.
    pub(super) fn cases_shorter_than(&self, case: &Case) -> Option<u64> {
        let actions = case.actions::<Json>().ok()?;
        if self.alphabet.is_empty() || !actions.iter().all(|action| self.alphabet.contains(action)) {
            return None;
        }
        let letters = self.alphabet.len() as u64;
        (0..actions.len() as u32).try_fold(0u64, |sum, len| sum.checked_add(letters.checked_pow(len)?))
    }

    /// The least of the classes that are equivalent to this one.
    pub(super) fn canonical<'a>(&'a self, class: &'a str) -> &'a str {
        self.equivalent_classes
            .iter()
            .find(|group| group.contains(class))
            .and_then(BTreeSet::first)
            .map_or(class, String::as_str)
    }

    /// The same property, for an observer who sees no more than this.
    pub(super) fn narrowed(&self, aperture: &BTreeSet<String>) -> Self {
        Self { aperture: aperture.clone(), ..self.clone() }
    }
}
