//! What `go test -json` prints: an event a line, with those of tests that run side by side mixed.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::report::Report;
use super::{Parsed, text};
use crate::claims::results::origin::Origin;
use crate::claims::{Attempt, Outcome};
use crate::domain::quoted;

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Event {
    action: String,
    #[serde(default)]
    package: String,
    #[serde(default)]
    test: String,
    #[serde(default)]
    output: String,
    elapsed: Option<f64>,
}

/// A package whose tests have not all ended.
#[derive(Default)]
struct Package {
    running: BTreeMap<String, Running>,
    has_failed_test: bool,
    /// The first line that it printed outside any test.
    first_words: String,
}

#[derive(Default)]
struct Running {
    log: String,
    /// An action that is not known.
    doubt: Option<String>,
}

#[derive(Default)]
struct Run {
    packages: BTreeMap<String, Package>,
    report: Report,
    has_event: bool,
}

pub(super) fn read(text: &str) -> Parsed<Report> {
    let mut run = Run::default();
    let mut lines = text::lines(text).peekable();
    while let Some((number, line)) = lines.next() {
        if !line.trim_start().starts_with('{') {
            run.note_other_line(number, line);
        } else if lines.peek().is_none() && text::is_cut_json(line) {
            run.report.warn(format!("line {number} is cut short, and is left out"));
        } else {
            text::json_line(line)
                .and_then(|event| run.add(event))
                .map_err(|cause| format!("line {number}: {cause}"))?;
        }
    }
    if !run.has_event && !text.contains(" [build failed]") {
        return Err("expected the output of `go test -json`, and found no event".into());
    }
    for (name, package) in std::mem::take(&mut run.packages) {
        run.report.warn(format!("the package {} never ended, so the run was interrupted", quoted(&name)));
        run.leave_unfinished(&name, package.running)?;
    }
    Ok(run.report)
}

impl Run {
    fn add(&mut self, event: Event) -> Parsed<()> {
        self.has_event = true;
        match event.action.as_str() {
            // A build that failed ends with the failure of its package too.
            "build-output" | "build-fail" => Ok(()),
            _ if event.test.is_empty() => self.add_to_package(event),
            _ => self.add_to_test(event),
        }
    }

    fn add_to_package(&mut self, event: Event) -> Parsed<()> {
        let Event { action, package: name, output, .. } = event;
        if !["pass", "fail", "skip"].contains(&action.as_str()) {
            let package = self.packages.entry(name).or_default();
            match action.as_str() {
                "output" if output.trim() != "FAIL" && package.first_words.is_empty() => package.first_words = output,
                "output" | "start" => {}
                _ => self.report.warn(format!("the action {} is not understood", quoted(&action))),
            }
            return Ok(());
        }
        let mut package = self.packages.remove(&name).unwrap_or_default();
        if action == "fail" && !package.has_failed_test {
            self.report.failed_outside(&format!("the package {}", quoted(&name)), &package.first_words);
        }
        // A benchmark that goes well has no last event.
        package.running.retain(|test, _| action == "fail" || !test.starts_with("Benchmark"));
        self.leave_unfinished(&name, package.running)
    }

    fn add_to_test(&mut self, event: Event) -> Parsed<()> {
        self.report.room.take(event.test.len() + event.output.len())?;
        let id = id_of(&event.package, &event.test);
        let package = self.packages.entry(event.package).or_default();
        let outcome = match event.action.as_str() {
            "pass" => Outcome::Passed,
            "fail" => Outcome::Failed,
            "skip" => Outcome::Skipped,
            "run" => {
                package.running.entry(event.test).or_default();
                return Ok(());
            }
            "output" | "pause" | "cont" | "bench" | "attr" | "artifacts" => {
                if let Some(running) = package.running.get_mut(&event.test) {
                    running.log += &event.output;
                }
                return Ok(());
            }
            unknown => {
                package.running.entry(event.test).or_default().doubt = Some(format!("the action {}", quoted(unknown)));
                return Ok(());
            }
        };
        package.has_failed_test |= outcome == Outcome::Failed;
        let Running { log, doubt } = package.running.remove(&event.test).unwrap_or_default();
        let attempt = match doubt.filter(|_| outcome == Outcome::Passed) {
            Some(doubt) => self.report.not_understood(id, &doubt),
            None => Attempt::new(id, outcome),
        };
        self.report.push_test(attempt, Origin::default(), &log)?;
        self.report.took(event.elapsed);
        Ok(())
    }

    fn leave_unfinished(&mut self, package: &str, running: BTreeMap<String, Running>) -> Parsed<()> {
        for (test, Running { log, doubt }) in running {
            let id = id_of(package, &test);
            let attempt = if let Some(doubt) = doubt {
                self.report.not_understood(id, &doubt)
            } else {
                self.report.warn(format!("{} started and never ended", quoted(&id)));
                Attempt::new(id, Outcome::Unfinished)
            };
            self.report.push_test(attempt, Origin::default(), &log)?;
        }
        Ok(())
    }

    /// Before version 1.24, Go prints a failed build as plain text among the events.
    fn note_other_line(&mut self, number: usize, line: &str) {
        match line.strip_prefix("FAIL").and_then(|rest| rest.trim().split_once(" [")) {
            Some((package, _)) => self.report.failed_outside(&format!("the package {}", quoted(package)), line),
            None => self.report.warn_of_line(format!("line {number} is no event, and is left out"), line),
        }
    }
}

fn id_of(package: &str, test: &str) -> String {
    if package.is_empty() { test.into() } else { format!("{package}::{test}") }
}
