//! What some runners mean by markup that says something else from any other.

use std::collections::HashMap;

use super::super::Parsed;
use super::super::report::Report;
use super::super::xml::Element;
use super::case::Case;
use crate::claims::Outcome;
use crate::domain::some_of;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Producer {
    Pytest,
    Jest,
    Vitest,
    Mocha,
    Playwright,
    #[default]
    Other,
}

impl Producer {
    /// Tells it by a suite's name or, since that can be set, by the order of its attributes.
    pub fn of(suite: &Element<'_>, outer: Self) -> Parsed<Self> {
        let attributes = suite.attributes().take(8).map(|attribute| Ok(attribute?.key.into_inner()));
        let attributes: Vec<&str> = attributes.collect::<Parsed<_>>()?;
        let name = suite.text_of("name")?;
        let is_script =
            [".js", ".ts", ".jsx", ".tsx", ".mjs", ".mts", ".cjs", ".cts"].iter().any(|end| name.ends_with(end));
        Ok(match (&*name, attributes.as_slice()) {
            _ if outer != Self::Other => outer,
            ("jest tests", _) | (_, ["name", "errors", "failures", "skipped", "timestamp", "time", "tests"]) => {
                Self::Jest
            }
            ("pytest" | "pytest tests", _) | (_, ["name", "errors", "failures", "skipped", "tests", "time", ..]) => {
                Self::Pytest
            }
            ("vitest tests", _) => Self::Vitest,
            ("Mocha Tests", _) => Self::Mocha,
            (_, ["id", "name", "tests", "failures", "skipped", "errors", "time"]) => Self::Playwright,
            _ if is_script && attributes.contains(&"hostname") => Self::Playwright,
            _ => Self::Other,
        })
    }

    /// Whether each case is a test of its own. Elsewhere a name that comes again is a further try.
    pub fn never_repeats(self, case: &Case<'_>) -> bool {
        !matches!(self, Self::Pytest | Self::Other) || is_from_node(case)
    }
}

/// Node's runner gives every case this class.
pub(super) fn is_from_node(case: &Case<'_>) -> bool {
    case.class == "test"
}

/// Whether a failed case stands for a hook, or for a file that did not load.
pub(super) fn is_hook(case: &Case<'_>) -> bool {
    const HOOK_NAMES: [&str; 6] = ["", "initializationError", "executionError", "classMethod", "TestMain", "internal"];
    const MOCHA_HOOKS: [&str; 4] = ["before all", "before each", "after all", "after each"];
    let is_script = |name: &str| [".js", ".mjs", ".cjs", ".ts"].iter().any(|end| name.ends_with(end));
    let is_by_name = HOOK_NAMES.contains(&&*case.name) && (case.name != "internal" || case.class == "pytest");
    case.has_failed()
        && (is_by_name
            || case.message == "collection failure"
            || case.class == "Test suite failed to run"
            || case.name.contains("Test execution failure: could be caused by test hooks")
            || MOCHA_HOOKS.iter().any(|hook| case.name.contains(&format!("\"{hook}\" hook")))
            || ((is_from_node(case) || case.class == case.name) && is_script(&case.name)))
}

/// The cases of one suite, as far as its header must be weighed against them.
#[derive(Default)]
pub(super) struct Cases {
    pub all: Vec<Listed>,
}

pub(super) struct Listed {
    /// The index of its attempt in the report.
    pub attempt: usize,
    pub took_no_time: bool,
}

impl Cases {
    /// Some runners write a case with no mark for a test that did not pass. Only the header shows it.
    /// Gives how many cases are failed tries, which the header does not count.
    pub fn take_back_false_passes(&self, producer: Producer, suite: &Element<'_>, report: &mut Report) -> Parsed<u64> {
        let Some(tests) = suite.count("tests")? else { return Ok(0) };
        let mut passes = tests;
        for others in ["failures", "errors", "skipped"] {
            passes = passes.saturating_sub(suite.count(others)?.unwrap_or_default());
        }
        match producer {
            Producer::Pytest => {
                let tries = self.find_failed_tries(tests, report);
                self.find_tests_that_did_not_run(passes, report);
                return Ok(tries);
            }
            Producer::Jest => self.find_todos(tests, report),
            _ => {}
        }
        Ok(0)
    }

    /// pytest-rerunfailures writes each failed try as a case with no mark, and the header leaves it out.
    fn find_failed_tries(&self, tests: u64, report: &mut Report) -> u64 {
        // With `--dist each` a test runs more than once, and the header counts every run.
        let counts_every_case = tests == self.all.len() as u64;
        let mut later_outcomes = HashMap::with_capacity(self.all.len());
        let mut tries = Vec::new();
        for case in self.all.iter().rev() {
            let outcome = report.attempts.outcome(case.attempt);
            let later = later_outcomes.entry(report.attempts.id(case.attempt)).or_insert(None);
            let is_try = later.is_some_and(|later| later != Outcome::Passed || !counts_every_case);
            tries.extend((is_try && outcome == Outcome::Passed).then_some(case.attempt));
            later.get_or_insert(outcome);
        }
        if !tries.is_empty() {
            let ids = relabel(report, &tries, Outcome::Failed, "rerun");
            report.warn(format!("pytest ran these again, so their earlier tries count as failed: {ids}"));
        }
        tries.len() as u64
    }

    /// `--setup-only` writes cases that never ran, and a rerun that is interrupted leaves its failed try
    /// as the test's only case. Nothing tells such a case from the others.
    fn find_tests_that_did_not_run(&self, passes: u64, report: &mut Report) {
        let unmarked = self.unmarked(report, |_| true);
        if unmarked.len() as u64 > passes {
            let ids = relabel(report, &unmarked, Outcome::Unfinished, "not_run");
            report.warn(format!(
                "pytest counts {passes} as passed, and writes {} cases with no mark, as it does under --setup-only or \
                 when a rerun is interrupted; these have no result: {ids}",
                unmarked.len()
            ));
        }
    }

    /// jest-junit writes a `todo` test as a pass that took no time, and the header leaves it out.
    fn find_todos(&self, tests: u64, report: &mut Report) {
        let todos = (self.all.len() as u64).saturating_sub(tests) as usize;
        if todos == 0 {
            return;
        }
        let mut suspects = self.unmarked(report, |case| case.took_no_time);
        if suspects.len() < todos {
            suspects = self.unmarked(report, |_| true);
        }
        if suspects.len() <= todos {
            relabel(report, &suspects, Outcome::Skipped, "todo");
            return;
        }
        let ids = relabel(report, &suspects, Outcome::Unfinished, "not_understood");
        report.warn(format!(
            "{todos} of these are `todo` tests, and jest-junit does not say which, so none has a result; use \
             `test.skip`, or a CTRF reporter: {ids}"
        ));
    }

    fn unmarked(&self, report: &Report, is_wanted: impl Fn(&Listed) -> bool) -> Vec<usize> {
        let has_passed = |case: &&Listed| report.attempts.outcome(case.attempt) == Outcome::Passed;
        self.all.iter().filter(has_passed).filter(|case| is_wanted(case)).map(|case| case.attempt).collect()
    }
}

/// Changes the outcome of some attempts, and names them.
fn relabel(report: &mut Report, indexes: &[usize], outcome: Outcome, label: &str) -> String {
    for &index in indexes {
        report.attempts.set_outcome(index, outcome, Some(label));
    }
    some_of(std::collections::BTreeSet::from_iter(indexes.iter().map(|&index| report.attempts.id(index))))
}
