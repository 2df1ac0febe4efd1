//! The XML of xUnit.net, in its first format and its second.

use super::Parsed;
use super::report::Report;
use super::xml::{self, Element, Xml};
use crate::claims::results::origin::Origin;
use crate::claims::{Attempt, Outcome};
use crate::domain::quoted;

pub(super) fn read(text: &str) -> Parsed<Report> {
    let mut report = Report::default();
    let roots = ["assemblies", "assembly"];
    xml::read(text, "xUnit.net's XML", &roots, |xml, root| read_group(xml, &root, &Origin::default(), &mut report))?;
    Ok(report)
}

/// `Class.Name`, which some runners give as the name already.
pub(super) fn full_name(class: &str, name: &str) -> String {
    let has_class = name.strip_prefix(class).is_some_and(|rest| rest.starts_with(['.', '(']));
    if class.is_empty() || has_class { name.into() } else { format!("{class}.{name}") }
}

/// Without its folder, which differs between machines.
pub(super) fn assembly_name(path: &str) -> &str {
    path.rsplit(['/', '\\']).next().unwrap_or(path)
}

fn read_group<'x>(xml: &mut Xml<'x>, group: &Element<'x>, outer: &Origin, report: &mut Report) -> Parsed<()> {
    let is_assembly = group.name() == "assembly";
    let mut origin = outer.clone();
    if is_assembly {
        let name = group.text_of("name")?;
        origin.suites = Origin::within(assembly_name(&name), &group.text_of("target-framework")?);
    }
    let before = report.attempts.len();
    while let Some(child) = xml.child()? {
        match child.name() {
            "test" => read_test(xml, &child, &origin, report)?,
            "assembly" | "collection" | "class" | "errors" => read_group(xml, &child, &origin, report)?,
            "error" | "failure" => {
                let name = child.attribute("name")?.or(group.attribute("name")?).unwrap_or_default();
                let kind = child.attribute("type")?.unwrap_or("set-up or clean-up".into());
                report.failed_outside(&format!("the {kind} of {}", quoted(&name)), &xml.message(&child)?);
            }
            unknown => {
                report.warn(format!("<{}> holds <{unknown}>, which is not understood", group.name()));
                xml.skip()?;
            }
        }
    }
    if is_assembly {
        report.compare_total("tests", group.count("total")?, (report.attempts.len() - before) as u64);
    }
    Ok(())
}

fn read_test<'x>(xml: &mut Xml<'x>, test: &Element<'x>, origin: &Origin, report: &mut Report) -> Parsed<()> {
    let name = test.attribute("name")?.ok_or("a <test> has no name")?;
    let id = full_name(&test.text_of("type")?, &name);
    let has_failure = xml.find(&|name| name == "failure")?.is_some();
    let word = test.text_of("result")?;
    let attempt = match word.to_ascii_lowercase().as_str() {
        "pass" if !has_failure => Attempt::new(id, Outcome::Passed),
        "pass" | "fail" => Attempt::new(id, Outcome::Failed),
        "skip" | "notrun" => Attempt::new(id, Outcome::Skipped),
        _ => report.not_understood(id, &format!("the result {}", quoted(&word))),
    };
    let origin = Origin { occurrence: report.attempts.len(), ..origin.clone() };
    report.push_test(attempt, origin, xml.contents(test))?;
    report.took(test.seconds("time"));
    Ok(())
}
