//! The Common Test Report Format: one JSON object, with a list of tests under `results`.

use serde::Deserialize;
use serde_json::value::RawValue;

use super::report::Report;
use super::{Parsed, text};
use crate::claims::evidence::private::says_nothing;
use crate::claims::results::origin::Origin;
use crate::claims::{Attempt, Outcome};
use crate::domain::quoted;

#[derive(Deserialize)]
#[serde(expecting = "a JSON object")]
struct File<'a> {
    #[serde(borrow)]
    results: Results<'a>,
}

#[derive(Deserialize)]
struct Results<'a> {
    summary: Option<Summary>,
    #[serde(borrow)]
    tests: Vec<&'a RawValue>,
}

#[derive(Default, Deserialize)]
struct Summary {
    tests: Option<u64>,
    failed: Option<u64>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Test<'a> {
    name: String,
    status: Option<String>,
    suite: Option<Suite>,
    file_path: Option<String>,
    browser: Option<String>,
    device: Option<String>,
    parameters: Option<crate::Json>,
    retries: Option<u64>,
    #[serde(borrow)]
    retry_attempts: Option<Vec<&'a RawValue>>,
    flaky: Option<bool>,
    /// In milliseconds.
    #[serde(borrow)]
    duration: Option<&'a RawValue>,
}

/// Early versions of the format have one name, and later ones a path.
#[derive(Deserialize)]
#[serde(untagged)]
enum Suite {
    Name(String),
    Path(Vec<String>),
}

#[derive(Deserialize)]
struct Retry {
    status: Option<String>,
}

pub(super) fn read(text: &str) -> Parsed<Report> {
    let text = crate::json::standard_json(text);
    let file: File<'_> = text::json(&text).map_err(|cause| format!("expected a CTRF report: {cause}"))?;
    let mut report = Report::default();
    let mut failed = 0;
    for (number, test) in (1..).zip(&file.results.tests) {
        let outcome = add(test, &mut report).map_err(|cause| format!("test {number}: {cause}"))?;
        failed += u64::from(outcome == Outcome::Failed);
    }
    let summary = file.results.summary.unwrap_or_default();
    report.compare_total("tests", summary.tests, file.results.tests.len() as u64);
    report.compare_total("failures", summary.failed, failed);
    Ok(report)
}

/// Gives the outcome of the test's last try.
fn add(written: &RawValue, report: &mut Report) -> Parsed<Outcome> {
    let test: Test<'_> = text::json_line(written.get())?;
    if test.name.is_empty() {
        return Err("it has no name".into());
    }
    let origin = test.origin(report.attempts.len());
    let last = attempt(&test.name, test.status.as_deref(), report);
    let outcome = last.outcome;
    report.push_test(last, origin.clone(), written.get())?;
    report.took(
        test.duration.and_then(|written| written.get().parse().ok()).map(|milliseconds: f64| milliseconds / 1000.0),
    );

    let label = if outcome == Outcome::Passed { "flaky" } else { "rerun" };
    let described = test.retry_attempts.unwrap_or_default();
    for retry in &described {
        let Retry { status } = text::json_line(retry.get())?;
        let earlier = attempt(&test.name, status.as_deref(), report);
        let earlier = if earlier.outcome == Outcome::Failed { earlier.labelled(label) } else { earlier };
        report.push_test(earlier, origin.clone(), retry.get())?;
    }
    // Most reporters only count the tries that failed.
    let counted = test.retries.unwrap_or_default().max(u64::from(test.flaky == Some(true)));
    for _ in (described.len() as u64..counted).take(MOST_RETRIES).filter(|_| outcome.ran()) {
        report.push_test(Attempt::new(&test.name, Outcome::Failed).labelled(label), origin.clone(), written.get())?;
    }
    Ok(outcome)
}

/// More failed tries than this change no verdict.
const MOST_RETRIES: usize = 100;

fn attempt(id: &str, status: Option<&str>, report: &mut Report) -> Attempt {
    let status = status.unwrap_or_default();
    match status.to_ascii_lowercase().as_str() {
        "passed" => Attempt::new(id, Outcome::Passed),
        "failed" => Attempt::new(id, Outcome::Failed),
        "skipped" => Attempt::new(id, Outcome::Skipped),
        "pending" => Attempt::new(id, Outcome::Skipped).labelled("pending"),
        _ => report.not_understood(id.into(), &format!("the status {}", quoted(status))),
    }
}

impl Test<'_> {
    fn origin(&self, occurrence: usize) -> Origin {
        let suites = match &self.suite {
            Some(Suite::Name(name)) => std::slice::from_ref(name),
            Some(Suite::Path(names)) => names,
            None => &[],
        };
        let setting = [&self.browser, &self.device].into_iter().flatten();
        let parameters = self.parameters.iter().map(crate::Json::as_str).filter(|json| !says_nothing(json));
        let place = Vec::from_iter(setting.chain(suites).map(String::as_str).chain(parameters));
        let file = self.file_path.as_deref().unwrap_or_default().into();
        Origin { suites: place.join(" > ").into(), file, occurrence, ..Origin::default() }
    }
}
