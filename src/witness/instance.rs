//! Property instances, and how one succeeds another.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use wal_format::Domain;

use super::Case;
use super::codes::INVALID_PROPERTY;
use crate::domain::{check_name, digest_of, names, require};
use crate::program::Program;
use crate::{Digest, Json, Refusal};

const INSTANCE: Domain = Domain::new("sealbook property instance");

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
    /// What the observer may see. Shrinking never changes it.
    pub aperture: BTreeSet<String>,
    /// What the case may do. Like the three above, it is handed to the evaluator, which applies it.
    pub rights: BTreeSet<String>,
    /// What one campaign may spend on shrinking.
    pub budget: Budget,
    /// Whether the subject's guard is on.
    pub enforcement: Posture,
    /// Every action that there is, if they are few. A witness may then be exhaustively minimal.
    pub alphabet: BTreeSet<Json>,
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
        digest_of(&INSTANCE, self)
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
        self.program.as_ref().map_or(Ok(()), Program::check)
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

    pub(super) fn succeeds(&self, earlier: &Self) -> bool {
        let is_named = |named: &String| *named == earlier.name || *named == earlier.id().to_string();
        self != earlier && (self.name == earlier.name || self.predecessor.as_ref().is_some_and(is_named))
    }

    /// This evaluator, on the subject of an earlier instance. Only that one says what the subject is.
    pub(super) fn on_subject_of(&self, earlier: &Self) -> Self {
        let mut control = self.clone();
        if let (Some(ours), Some(theirs)) = (&mut control.program, &earlier.program) {
            for (path, file) in &theirs.files {
                if earlier.subject_files.contains(path) {
                    ours.files.insert(path.clone(), *file);
                }
            }
        }
        if let (Some(ours), Some(theirs)) = (&mut control.host, &earlier.host) {
            ours.subject.clone_from(&theirs.subject);
        }
        control
    }

    /// Whether the two differ in nothing but their names.
    pub(super) fn is_alias_of(&self, other: &Self) -> bool {
        *other == Self { name: other.name.clone(), predecessor: other.predecessor.clone(), ..self.clone() }
    }

    /// Whether the two differ in nothing but their names, their limits and how they shrink.
    pub(super) fn runs_like(&self, other: &Self) -> bool {
        let mut alike = Self { budget: other.budget, alphabet: other.alphabet.clone(), ..self.clone() };
        if let (Some(ours), Some(theirs)) = (&mut alike.program, &other.program) {
            ours.timeout_ms = theirs.timeout_ms;
            ours.output_bytes = theirs.output_bytes;
        }
        alike.is_alias_of(other)
    }

    pub(super) fn changes_evaluator_of(&self, earlier: &Self) -> bool {
        !self.on_subject_of(earlier).is_alias_of(earlier)
    }
}
