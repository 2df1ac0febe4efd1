//! Evaluating one case on a fresh host.

use std::panic::{AssertUnwindSafe, catch_unwind};

use wal_format::Domain;

use super::{Case, Instance, Outcome, Posture, Reading};
use crate::domain::digest_of;
use crate::program::{Failure, Loaded};
use crate::{Digest, Json};

const READING: Domain = Domain::new("sealbook reading");

/// How many fresh hosts must agree.
pub(super) const REPLAYS: u32 = 5;

/// Builds a fresh Rust host, and puts one case to it.
pub(super) type Evaluate<'a> = dyn Fn(&Instance, &Case) -> Reading + 'a;

/// An instance, with all that it takes to evaluate it and no ledger.
pub(super) struct Bench<'h, 'a> {
    pub instance: Instance,
    pub source: Source<'h, 'a>,
}

pub(super) enum Source<'h, 'a> {
    Program(Loaded),
    Host(&'h Evaluate<'a>),
    /// Nothing can run, for this reason.
    Missing(String),
}

/// One evaluation.
#[derive(Clone, PartialEq)]
pub(super) struct Run {
    pub reading: Reading,
    /// Of the very bytes that it gave.
    pub digest: Digest,
    pub failure: Option<Failure>,
}

impl Run {
    fn of_reading(reading: Reading) -> Self {
        Self { digest: digest_of(&READING, &reading), reading, failure: None }
    }

    fn of_output(printed: &[u8]) -> Self {
        let reading = serde_json::from_slice(printed)
            .unwrap_or_else(|error| Reading::fault(format_args!("the program's answer is out of form: {error}")));
        Self { reading, digest: READING.hash(printed), failure: None }
    }

    fn of_failure(failure: Failure) -> Self {
        let reading = match failure {
            Failure::NotStarted(_) => Reading::obstructed(&failure),
            _ => Reading::fault(&failure),
        };
        Self { failure: Some(failure), ..Self::of_reading(reading) }
    }
}

impl Bench<'_, '_> {
    pub fn evaluate(&self, case: &Case) -> Run {
        let mut run = match &self.source {
            Source::Missing(reason) => Run::of_reading(Reading::obstructed(reason)),
            Source::Host(evaluate) => {
                let evaluated = catch_unwind(AssertUnwindSafe(|| evaluate(&self.instance, case)));
                Run::of_reading(evaluated.unwrap_or_else(|_| Reading::fault("the host panicked")))
            }
            Source::Program(program) => match program.run(&self.input(case)) {
                Ok(printed) => Run::of_output(&printed),
                Err(failure) => Run::of_failure(failure),
            },
        };
        run.reading = self.vetted(run.reading);
        run
    }

    /// A reading counts only in a declared class, and with the guard on.
    fn vetted(&self, reading: Reading) -> Reading {
        let is_declared = reading.class.as_ref().is_some_and(|class| self.instance.classes.contains(class));
        if reading.outcome == Outcome::Violated && !is_declared {
            let class = reading.class.unwrap_or_default();
            return Reading::fault(format_args!("the violation's class, {class:?}, is not declared"));
        }
        if reading.guard == Posture::Off || self.instance.enforcement == Posture::Off {
            return Reading::obstructed("the guard was switched off, which proves nothing");
        }
        reading
    }

    /// The class of a violation, or the least that is equivalent.
    pub fn class_of<'s>(&'s self, run: &'s Run) -> Option<&'s str> {
        if run.reading.outcome != Outcome::Violated {
            return None;
        }
        Some(self.instance.canonical(run.reading.class.as_ref()?))
    }

    /// The line that a program reads: the case, and those terms that the instance sets.
    fn input(&self, case: &Case) -> String {
        let Instance { basis, observer, aperture, rights, .. } = &self.instance;
        let mut line = format!("{{\"case\":{case}");
        let mut add = |key: &str, value: Option<Json>| {
            if let Some(value) = value {
                line += &format!(",\"{key}\":{value}");
            }
        };
        add("basis", basis.clone());
        add("observer", observer.as_ref().and_then(|name| Json::of(name).ok()));
        for (key, names) in [("aperture", aperture), ("rights", rights)] {
            if !names.is_empty() {
                add(key, Json::of(names).ok());
            }
        }
        line + "}\n"
    }
}
