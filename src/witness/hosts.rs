//! Evaluating one case on a fresh host.

use std::collections::BTreeSet;
use std::panic::{AssertUnwindSafe, catch_unwind};

use serde::{Deserialize, Serialize};
use wal_format::Domain;

use super::{Case, HostIdentity, Instance, Posture};
use crate::domain::{digest_of, names};
use crate::program::{Failure, Loaded};
use crate::{Digest, Error, Json, Ledger, Reader, Result, State};

const READING: Domain = Domain::new("sealbook reading");

names! {
    /// How one evaluation ended. Only a violation can become a witness.
    pub enum Outcome {
        /// This case does not falsify the property. That proves nothing of other cases.
        HoldsForCase = "holds_for_case",
        /// It does, in a declared class.
        Violated = "violated",
        /// The evaluation could not be completed, which says nothing of the property.
        Obstructed = "obstructed",
        /// The evaluator crashed, ran past a limit or answered out of form.
        RuntimeFault = "runtime_fault",
    }
}

/// What an evaluator says of a case.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Reading {
    /// The answer.
    pub outcome: Outcome,
    /// For a violation: its class.
    pub class: Option<String>,
    /// For a violation: where it was seen. It is part of the witness's identity.
    pub coordinate: Option<String>,
    /// For an obstruction or a fault: why.
    pub reason: Option<String>,
    /// Whether the subject's guard was on.
    #[serde(default)]
    pub guard: Posture,
}

impl Reading {
    /// The case does not falsify the property.
    pub fn holds() -> Self {
        Self { outcome: Outcome::HoldsForCase, class: None, coordinate: None, reason: None, guard: Posture::Enforced }
    }

    /// It does.
    pub fn violated(class: impl Into<String>) -> Self {
        Self { outcome: Outcome::Violated, class: Some(class.into()), ..Self::holds() }
    }

    /// It could not be evaluated.
    pub fn obstructed(reason: impl ToString) -> Self {
        Self { outcome: Outcome::Obstructed, reason: Some(reason.to_string()), ..Self::holds() }
    }

    pub(super) fn fault(reason: impl ToString) -> Self {
        Self { outcome: Outcome::RuntimeFault, ..Self::obstructed(reason) }
    }
}

/// A Rust subject with its evaluator. Each is used for one case. A panic is a runtime fault.
pub trait Host {
    /// Runs the case from the instance's basis, within its aperture and rights, and judges what happened.
    fn evaluate(&mut self, instance: &Instance, case: &Case) -> Reading;
}

type Factory<'a> = Box<dyn Fn() -> Box<dyn Host + 'a> + 'a>;

/// What may be run. The default is nothing.
#[derive(Default)]
pub struct Hosts<'a> {
    allow_exec: bool,
    factories: Vec<(HostIdentity, Factory<'a>)>,
}

impl<'a> Hosts<'a> {
    /// Lets retained programs run. They are not sandboxed.
    #[must_use]
    pub fn allow_exec(self) -> Self {
        Self { allow_exec: true, ..self }
    }

    /// Adds the way to build a fresh host of this identity. Hosts should share no state.
    #[must_use]
    pub fn factory<H: Host + 'a>(mut self, identity: HostIdentity, build: impl Fn() -> H + 'a) -> Self {
        self.factories.push((identity, Box::new(move || Box::new(build()))));
        self
    }

    pub(super) fn prepare(&self, reader: &Reader, state: &State, instance: Instance) -> Result<Bench<'_, 'a>> {
        let source = match &instance.program {
            Some(_) if !self.allow_exec => {
                return Err(Error::invalid("a retained program runs only with --allow-exec, or `Hosts::allow_exec`"));
            }
            Some(program) => match program.load(reader, state) {
                Err(error @ Error::Unavailable { .. }) => Source::Missing(error.to_string()),
                loaded => Source::Program(loaded?),
            },
            None => match self.factories.iter().find(|(identity, _)| Some(identity) == instance.host.as_ref()) {
                Some((_, factory)) => Source::Factory(factory),
                None => Source::Missing(
                    "no factory for this Rust host was given; only its own program can replay it".into(),
                ),
            },
        };
        Ok(Bench { instance, source })
    }

    pub(super) fn prepare_in(&self, ledger: &Ledger, instance: Instance) -> Result<Bench<'_, 'a>> {
        ledger.inspect(|state| self.prepare(ledger.reader(), state, instance))?
    }
}

/// An instance, with all that it takes to evaluate it and no ledger.
pub(super) struct Bench<'h, 'a> {
    pub instance: Instance,
    source: Source<'h, 'a>,
}

enum Source<'h, 'a> {
    Program(Loaded),
    Factory(&'h Factory<'a>),
    Missing(String),
}

#[derive(Clone, PartialEq)]
pub(super) struct Run {
    pub reading: Reading,
    /// Of the very bytes that it gave.
    pub digest: Digest,
    pub failure: Option<Failure>,
}

impl Bench<'_, '_> {
    pub fn evaluate(&self, case: &Case) -> Run {
        let of_reading = |reading| Run { digest: digest_of(&READING, &reading), reading, failure: None };
        let failed = |failure: Failure| {
            let reading = if matches!(failure, Failure::NotStarted(_)) {
                Reading::obstructed(&failure)
            } else {
                Reading::fault(&failure)
            };
            Run { failure: Some(failure), ..of_reading(reading) }
        };
        let mut run = match &self.source {
            Source::Missing(reason) => of_reading(Reading::obstructed(reason)),
            Source::Factory(build) => {
                let evaluated = catch_unwind(AssertUnwindSafe(|| build().evaluate(&self.instance, case)));
                of_reading(evaluated.unwrap_or_else(|_| Reading::fault("the host panicked")))
            }
            Source::Program(program) => program.run(&self.input(case)).map_or_else(failed, |printed| {
                let parsed = serde_json::from_slice(&printed).unwrap_or_else(|error| {
                    Reading::fault(format_args!("the program's answer is out of form: {error}"))
                });
                Run { reading: parsed, digest: READING.hash(&printed), failure: None }
            }),
        };
        let Reading { outcome, class, guard, .. } = &run.reading;
        if *outcome == Outcome::Violated && !class.as_ref().is_some_and(|class| self.instance.classes.contains(class)) {
            run.reading = Reading::fault(format_args!(
                "the violation's class, {:?}, is not declared",
                class.as_deref().unwrap_or_default()
            ));
        } else if [*guard, self.instance.enforcement].contains(&Posture::Off) {
            run.reading = Reading::obstructed("the guard was switched off, which proves nothing");
        }
        run
    }

    /// The class of a violation, or the least that is equivalent.
    pub fn class_of<'s>(&'s self, run: &'s Run) -> Option<&'s str> {
        run.reading
            .class
            .as_deref()
            .filter(|_| run.reading.outcome == Outcome::Violated)
            .map(|class| self.instance.canonical(class))
    }

    fn input(&self, case: &Case) -> String {
        let Instance { basis, observer, aperture, rights, .. } = &self.instance;
        let set = |set: &BTreeSet<String>| Json::of(set).ok().filter(|_| !set.is_empty());
        let observer = observer.as_ref().and_then(|name| Json::of(name).ok());
        let bound =
            [("basis", basis.clone()), ("observer", observer), ("aperture", set(aperture)), ("rights", set(rights))];
        let bound =
            String::from_iter(bound.into_iter().filter_map(|(key, value)| Some(format!(",\"{key}\":{}", value?))));
        format!("{{\"case\":{case}{bound}}}\n")
    }
}
