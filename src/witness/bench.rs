//! Evaluating one case.

use std::collections::BTreeSet;
use std::panic::{AssertUnwindSafe, catch_unwind};

use wal_format::Domain;

use super::{Case, Counterexample, Instance, Outcome, Posture, Reading, Terms, crash};
use crate::domain::digest_of;
use crate::program::{Failure, Loaded, Persistent, Ran};
use crate::text::{quoted, shortened};
use crate::{Digest, Json};

const READING: Domain = Domain::new("sealbook reading");

const LONGEST_REASON: usize = 16 << 10;

/// How many fresh hosts must agree.
pub(super) const REPLAYS: u32 = 5;

/// Builds a fresh Rust host, and puts one case to it.
pub(super) type Evaluate<'a> = dyn Fn(&Instance, &Case) -> Reading + 'a;

/// An instance, with all that it takes to evaluate it and no ledger.
pub(super) struct Bench<'h, 'a> {
    pub instance: Instance,
    pub source: Source<'h, 'a>,
}

#[derive(Clone)]
pub(super) enum Source<'h, 'a> {
    Program(Loaded),
    Host(&'h Evaluate<'a>),
    /// Nothing can run, for this reason.
    Missing(String),
}

/// One evaluation.
#[derive(Clone)]
pub(super) struct Run {
    pub reading: Reading,
    /// Of the very bytes that it gave.
    pub digest: Digest,
    /// Why the program gave no answer, unless that is a violation.
    pub failure: Option<Failure>,
    /// Whether the violation is a crash or a hang.
    pub is_crash_or_hang: bool,
    /// The end of it.
    pub stderr: String,
}

impl Run {
    fn of_reading(reading: Reading) -> Self {
        Self {
            digest: digest_of(&READING, &reading),
            reading,
            failure: None,
            is_crash_or_hang: false,
            stderr: String::new(),
        }
    }

    fn of_program(Ran { answer, stderr }: Ran, terms: &Terms) -> Self {
        let run = match answer {
            Ok(printed) => Self::of_output(&printed),
            Err(failure) => match crash::as_violation(&failure, &stderr, terms) {
                Some(violation) => Self { is_crash_or_hang: true, ..Self::of_reading(violation) },
                None => Self::of_failure(failure),
            },
        };
        Self { stderr, ..run }
    }

    fn of_output(printed: &[u8]) -> Self {
        let reading = serde_json::from_slice(printed).unwrap_or_else(|error| {
            let printed = quoted(&String::from_utf8_lossy(printed));
            Reading::fault(format_args!("the program's answer is out of form: {error}; it printed {printed}"))
        });
        Self { reading, digest: READING.hash(printed), failure: None, is_crash_or_hang: false, stderr: String::new() }
    }

    fn of_failure(failure: Failure) -> Self {
        let reading = match failure {
            Failure::NotStarted(_) => Reading::obstructed(&failure),
            _ => Reading::fault(&failure),
        };
        Self { failure: Some(failure), ..Self::of_reading(reading) }
    }

    /// The class of a violation, or the reason for an obstruction or a fault.
    pub fn detail(&self) -> Option<String> {
        match self.reading.outcome {
            Outcome::Violated => self.reading.class.clone(),
            _ => self.reading.reason.clone(),
        }
    }
}

/// What must stay the same for two violations to be one bug: the class and, for a crash, how it crashed.
#[derive(Clone, PartialEq)]
pub(super) struct Violation {
    /// The least of those that are equivalent.
    pub class: String,
    crash: Option<String>,
}

impl Violation {
    fn new(instance: &Instance, class: &str, coordinate: Option<&String>) -> Self {
        let is_crash = instance.terms.crash_class.as_deref() == Some(class);
        Self { class: instance.canonical(class).into(), crash: coordinate.filter(|_| is_crash).cloned() }
    }
}

impl<'h, 'a> Bench<'h, 'a> {
    /// On a fresh host.
    pub fn evaluate(&self, case: &Case) -> Run {
        let terms = &self.instance.terms;
        self.vetted(match &self.source {
            Source::Missing(reason) => Run::of_reading(Reading::obstructed(reason)),
            Source::Host(evaluate) => {
                let evaluated = catch_unwind(AssertUnwindSafe(|| evaluate(&self.instance, case)));
                Run::of_reading(evaluated.unwrap_or_else(|_| Reading::fault("the host panicked")))
            }
            Source::Program(program) if terms.persistent => {
                Run::of_program(program.run_to_first_line(&self.input(case)), terms)
            }
            Source::Program(program) => Run::of_program(program.run_to_exit(&self.input(case)), terms),
        })
    }

    /// A process for many cases, if the instance allows one.
    pub fn persistent(&self) -> Option<Persistent<'_>> {
        match &self.source {
            Source::Program(program) if self.instance.terms.persistent => Some(Persistent::new(program)),
            _ => None,
        }
    }

    pub fn evaluate_in(&self, process: &mut Persistent<'_>, case: &Case) -> Run {
        self.vetted(Run::of_program(process.ask(&self.input(case)), &self.instance.terms))
    }

    pub fn narrowed(&self, aperture: &BTreeSet<String>) -> Bench<'h, 'a> {
        Bench { instance: self.instance.narrowed(aperture), source: self.source.clone() }
    }

    pub fn is_sandboxed(&self) -> bool {
        matches!(&self.source, Source::Program(program) if program.is_sandboxed)
    }

    pub fn can_run(&self) -> bool {
        !matches!(self.source, Source::Missing(_))
    }

    /// A reading counts only in a declared class, and with the guard on. A fault gets the program's last words.
    fn vetted(&self, mut run: Run) -> Run {
        let reading = &mut run.reading;
        let is_declared = reading.class.as_ref().is_some_and(|class| self.instance.classes.contains(class));
        if reading.outcome == Outcome::Violated && !is_declared {
            let class = reading.class.take().unwrap_or_default();
            *reading = Reading::fault(format_args!("the violation's class, {}, is not declared", quoted(&class)));
        } else if reading.guard == Posture::Off || self.instance.enforcement == Posture::Off {
            *reading = Reading::obstructed("the guard was switched off, which proves nothing");
        }
        if let Some(reason) = &mut reading.reason {
            *reason = shortened(reason, LONGEST_REASON).into();
            if reading.outcome == Outcome::RuntimeFault && !run.stderr.is_empty() {
                *reason += &format!(": {}", run.stderr);
            }
        }
        run
    }

    pub fn violation_in(&self, run: &Run) -> Option<Violation> {
        let Reading { outcome: Outcome::Violated, class: Some(class), coordinate, .. } = &run.reading else {
            return None;
        };
        Some(Violation::new(&self.instance, class, coordinate.as_ref()))
    }

    pub fn shows(&self, run: &Run, violation: &Violation) -> bool {
        self.violation_in(run).as_ref() == Some(violation)
    }

    /// Whether a run has the violation that a witness was admitted with.
    pub fn shows_that_of(&self, run: &Run, Counterexample { class, coordinate, .. }: &Counterexample) -> bool {
        self.shows(run, &Violation::new(&self.instance, class, coordinate.as_ref()))
    }

    /// The line that a program reads: the case, and those terms that the instance sets.
    pub fn input(&self, case: &Case) -> String {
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
            // An aperture that was narrowed to nothing must not look like none at all.
            if !names.is_empty() || (key == "aperture" && self.instance.terms.any_aperture) {
                add(key, Json::of(names).ok());
            }
        }
        line + "}\n"
    }
}
