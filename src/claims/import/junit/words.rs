//! The words that writers of JUnit XML use, in any letter case.

use crate::claims::Outcome;

/// What an element inside a `<testcase>` means.
pub(super) enum Child {
    Marks(Outcome),
    /// Another try of the test, with its label.
    Retry(Outcome, &'static str),
    Harmless,
    Case,
    Unknown,
}

const HARMLESS_ELEMENTS: [&str; 14] = [
    "system-out",
    "system-err",
    "properties",
    "property",
    "attachments",
    "attachment",
    "description",
    "tags",
    "tag",
    "links",
    "link",
    "parameters",
    "parameter",
    "passed",
];

/// They name, place or time a test.
const HARMLESS_ATTRIBUTES: [&str; 33] = [
    "assertions",
    "author",
    "category",
    "class",
    "description",
    "duration",
    "feature",
    "filename",
    "filepath",
    "fullname",
    "group",
    "hostname",
    "id",
    "line",
    "lineno",
    "location",
    "log",
    "methodname",
    "module",
    "owner",
    "package",
    "path",
    "priority",
    "source",
    "suite",
    "tags",
    "testname",
    "thread",
    "timestamp",
    "type_param",
    "url",
    "uuid",
    "value_param",
];

pub(super) fn child(name: &str) -> Child {
    if HARMLESS_ELEMENTS.iter().any(|harmless| harmless.eq_ignore_ascii_case(name)) {
        return Child::Harmless;
    }
    match name.to_ascii_lowercase().as_str() {
        "failure" | "failed" => Child::Marks(Outcome::Failed),
        "error" => Child::Marks(Outcome::Errored),
        "skipped" | "ignored" | "disabled" | "pending" => Child::Marks(Outcome::Skipped),
        "flakyfailure" => Child::Retry(Outcome::Failed, "flaky"),
        "flakyerror" => Child::Retry(Outcome::Errored, "flaky"),
        "rerunfailure" | "rerun" => Child::Retry(Outcome::Failed, "rerun"),
        "rerunerror" => Child::Retry(Outcome::Errored, "rerun"),
        "testcase" => Child::Case,
        _ => Child::Unknown,
    }
}

pub(super) fn is_harmless_attribute(name: &str) -> bool {
    name.starts_with("xmlns") || HARMLESS_ATTRIBUTES.iter().any(|harmless| harmless.eq_ignore_ascii_case(name))
}

pub(super) fn is_status_attribute(name: &str) -> bool {
    ["status", "result", "outcome", "state"].iter().any(|status| status.eq_ignore_ascii_case(name))
}

/// GoogleTest, CTest, Bazel, Ginkgo and behave each have words of their own. `run` and `completed`
/// say only that the test ran, and leave a failure to an element.
pub(super) fn status(word: &str) -> Option<Outcome> {
    Some(match word.to_ascii_lowercase().replace([' ', '_', '-'], "").as_str() {
        "" | "run" | "completed" | "pass" | "passed" | "ok" | "success" | "successful" | "succeeded" => Outcome::Passed,
        "fail" | "failed" | "failure" => Outcome::Failed,
        "error" | "errored" | "broken" | "crashed" | "panicked" | "timeout" | "timedout" | "hookerror" => {
            Outcome::Errored
        }
        "skip" | "skipped" | "ignored" | "disabled" | "notrun" | "notexecuted" | "suppressed" | "pending" | "todo"
        | "untested" => Outcome::Skipped,
        _ => return None,
    })
}
