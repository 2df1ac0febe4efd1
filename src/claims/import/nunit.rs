//! NUnit's XML: version 3 and later, under `<test-run>`, and version 2, under `<test-results>`.

use super::Parsed;
use super::report::Report;
use super::xml::{self, Element, Xml};
use super::xunit::assembly_name;
use crate::claims::results::origin::Origin;
use crate::claims::{Attempt, Outcome};
use crate::domain::quoted;

pub(super) fn read(text: &str) -> Parsed<Report> {
    let mut report = Report::default();
    xml::read(text, "NUnit's XML", &["test-run", "test-results", "test-suite"], |xml, root| {
        let before = report.attempts.len();
        read_suite(xml, &root, &Origin::default(), &mut report)?;
        // Version 2 leaves the tests that did not run out of its total.
        if root.name() == "test-run" {
            report.compare_total("tests", root.count("total")?, (report.attempts.len() - before) as u64);
        }
        Ok(())
    })?;
    Ok(report)
}

/// Gives whether a failure in the suite has been counted or reported.
fn read_suite<'x>(xml: &mut Xml<'x>, suite: &Element<'x>, outer: &Origin, report: &mut Report) -> Parsed<bool> {
    let name = suite.text_of("name")?;
    let mut origin = outer.clone();
    if suite.text_of("type")? == "Assembly" {
        origin.suites = assembly_name(&name).into();
    }
    let mut shows_failure = false;
    let mut cause = String::new();
    while let Some(child) = xml.child()? {
        match child.name() {
            "test-case" => shows_failure |= read_case(xml, &child, &origin, report)? >= Outcome::Failed,
            "test-suite" | "results" => shows_failure |= read_suite(xml, &child, &origin, report)?,
            "failure" | "reason" => cause = xml.message(&child)?,
            other => {
                if xml.find(&|name| name == "test-case")?.is_some() {
                    report.warn(format!("the tests in <{other}> are left out, since it is not understood"));
                }
            }
        }
    }
    let has_failed = outcome_of(suite)? >= Some(Outcome::Failed);
    if has_failed && (!shows_failure || suite.text_of("site")? == "TearDown") {
        report.failed_outside(&format!("the suite {}", quoted(&name)), &cause);
    }
    Ok(has_failed || shows_failure)
}

fn read_case<'x>(xml: &mut Xml<'x>, case: &Element<'x>, origin: &Origin, report: &mut Report) -> Parsed<Outcome> {
    let id = case.attribute("fullname")?.or(case.attribute("name")?).ok_or("a <test-case> has no name")?.into_owned();
    let has_failure = xml.find(&|name| name == "failure")?.is_some();
    let attempt = match outcome_of(case)? {
        Some(Outcome::Passed) if has_failure => Attempt::new(id, Outcome::Failed),
        Some(outcome) => Attempt::new(id, outcome),
        None => report.not_understood(id, &format!("the result {}", quoted(&case.text_of("result")?))),
    };
    let outcome = attempt.outcome;
    let origin = Origin { occurrence: report.attempts.len(), ..origin.clone() };
    report.push_test(attempt, origin, xml.contents(case))?;
    report.took(case.seconds("duration").or_else(|| case.seconds("time")));
    Ok(outcome)
}

fn outcome_of(element: &Element<'_>) -> Parsed<Option<Outcome>> {
    let word = |attribute| element.text_of(attribute).map(|word| word.to_ascii_lowercase());
    let (label, executed, success) = (word("label")?, word("executed")?, word("success")?);
    Ok(Some(match word("result")?.as_str() {
        "failed" if label == "cancelled" => Outcome::Unfinished,
        "failed" if label == "error" || label == "invalid" => Outcome::Errored,
        "failed" | "failure" => Outcome::Failed,
        "error" | "notrunnable" => Outcome::Errored,
        "cancelled" => Outcome::Unfinished,
        "skipped" | "ignored" | "inconclusive" => Outcome::Skipped,
        // Before version 2.5, only these two attributes gave the outcome.
        "" | "success" if executed == "false" => Outcome::Skipped,
        "" | "success" if success == "false" => Outcome::Failed,
        "" if success == "true" => Outcome::Passed,
        "passed" | "success" => Outcome::Passed,
        _ => return Ok(None),
    }))
}
