//! JUnit XML, as pytest, Surefire, TestNG, Jest, PHPUnit, GoogleTest and nextest write it.

use std::ops::Range;

use quick_xml::XmlVersion;
use quick_xml::events::{BytesStart, Event};

use super::text::line_at;
use super::{Parsed, Report};
use crate::claims::{Attempt, Outcome};
use crate::limits;

pub(super) fn read(text: &str) -> Parsed<Report> {
    let text_start = text.trim_start();
    let mut xml = quick_xml::Reader::from_str(text_start);
    xml.config_mut().expand_empty_elements = true;
    let mut walk = Walk::default();
    loop {
        let before = xml.buffer_position() as usize;
        let step = match xml.read_event() {
            Ok(Event::Start(element)) => walk.enter(&element, before..xml.buffer_position() as usize),
            Ok(Event::End(_)) => walk.leave(text_start.get(..before).unwrap_or_default()),
            Ok(Event::Eof) if walk.depth > 0 => Err("the file ends inside an element, so it is cut short".into()),
            Ok(Event::Eof) => return walk.finish(),
            // Entities that a DTD defines are never expanded: one in an id is an error.
            Ok(_) => Ok(()),
            Err(error) => Err(error.to_string()),
        };
        let offset = text.len() - text_start.len() + xml.buffer_position() as usize;
        step.map_err(|cause| format!("line {}: {cause}", line_at(text, offset)))?;
    }
}

#[derive(Default)]
struct Walk {
    report: Report,
    depth: usize,
    has_root: bool,
    case: Option<Case>,
    cases: Total,
    failures: Total,
    /// The depth of the open element whose totals count: the outermost with a `tests` attribute.
    declaring_depth: Option<usize>,
}

#[derive(Default)]
struct Total {
    declared: Option<u64>,
    found: u64,
}

impl Total {
    fn declare(&mut self, element: &BytesStart<'_>, name: &str) -> Parsed<bool> {
        let Some(count) = attribute(element, name)?.and_then(|count| count.parse().ok()) else { return Ok(false) };
        self.declared = Some(self.declared.unwrap_or_default().saturating_add(count));
        Ok(true)
    }

    fn disagreement(&self, what: &str) -> Option<String> {
        let declared = self.declared.filter(|&declared| declared != self.found)?;
        Some(format!("the header says {declared} {what}, and the file holds {}, which are what counts", self.found))
    }
}

struct Case {
    id: String,
    depth: usize,
    /// Where its contents start.
    start: usize,
    outcome: Outcome,
    /// The other runs that it reports, each with the element that does.
    further: Vec<(Attempt, Range<usize>)>,
    /// pytest reports a module that skipped itself as a test, which no plan lists.
    is_skipped_module: bool,
}

impl Walk {
    fn enter(&mut self, element: &BytesStart<'_>, tag: Range<usize>) -> Parsed<()> {
        let name = element.local_name();
        let name: &str = name.as_ref();
        self.depth += 1;
        if self.depth > limits::NESTING {
            return Err(format!("elements nest deeper than {} levels", limits::NESTING));
        }
        if self.depth == 1 && !matches!(name, "testsuites" | "testsuite") {
            return Err(format!(
                "expected JUnit XML, with <testsuites> or <testsuite> at its root, and found <{name}>"
            ));
        }
        self.has_root = true;
        match (name, &mut self.case) {
            ("testcase", Some(_)) => return Err("a <testcase> lies inside another".into()),
            ("testcase", None) => self.case = Some(Case::of(element, self.depth, tag.end)?),
            ("testsuites" | "testsuite", None) if self.declaring_depth.is_none() => {
                self.declaring_depth = self.cases.declare(element, "tests")?.then_some(self.depth);
                for name in ["failures", "errors"].into_iter().filter(|_| self.declaring_depth.is_some()) {
                    self.failures.declare(element, name)?;
                }
            }
            (_, Some(case)) if self.depth == case.depth + 1 => {
                case.is_skipped_module |=
                    name == "skipped" && attribute(element, "message")?.is_some_and(|it| it == "collection skipped");
                let further = case.note(name);
                case.further.extend(further.map(|attempt| (attempt, tag.start..0)));
            }
            _ => {}
        }
        Ok(())
    }

    fn leave(&mut self, so_far: &str) -> Parsed<()> {
        if let Some(case) = self.case.take_if(|case| case.depth == self.depth) {
            self.add(case, so_far)?;
        } else if let Some(case) = self.case.as_mut().filter(|case| case.depth + 1 == self.depth)
            && let Some((_, open @ Range { end: 0, .. })) = case.further.last_mut()
        {
            open.end = so_far.len();
        }
        self.declaring_depth.take_if(|depth| *depth == self.depth);
        self.depth = self.depth.saturating_sub(1);
        Ok(())
    }

    /// All that a case holds, such as its failure and output, is its private `log`.
    fn add(&mut self, case: Case, so_far: &str) -> Parsed<()> {
        self.cases.found += 1;
        self.failures.found += u64::from(case.outcome >= Outcome::Failed);
        if case.is_skipped_module && case.outcome == Outcome::Skipped {
            self.report.warnings.push(format!("left out {:?}, a module that was skipped as it was collected", case.id));
            return Ok(());
        }
        let own = (Attempt::new(case.id, case.outcome), case.start..so_far.len());
        [own].into_iter().chain(case.further).try_for_each(|(attempt, span)| {
            let log = so_far.get(span).map(str::trim).filter(|log| !log.is_empty());
            self.report.push(attempt, log.map(|log| ("log", log.into())))
        })
    }

    fn finish(mut self) -> Parsed<Report> {
        if !self.has_root {
            return Err("expected JUnit XML, and found no <testsuites> or <testsuite>".into());
        }
        self.report.warnings.extend(self.cases.disagreement("tests"));
        self.report.warnings.extend(self.failures.disagreement("failures and errors"));
        Ok(self.report)
    }
}

impl Case {
    fn of(element: &BytesStart<'_>, depth: usize, start: usize) -> Parsed<Self> {
        let name = attribute(element, "name")?.ok_or("a <testcase> has no name")?;
        let id = match attribute(element, "classname")?.filter(|class| !class.is_empty()) {
            Some(class) => format!("{class}::{name}"),
            None => name,
        };
        if id.is_empty() {
            return Err("a <testcase> has an empty name and no class".into());
        }
        // Some writers, such as GoogleTest and CTest, give an outcome by this attribute alone.
        let outcome = match attribute(element, "status")?.as_deref() {
            Some("notrun" | "disabled" | "skipped") => Outcome::Skipped,
            Some("fail" | "failed") => Outcome::Failed,
            _ => Outcome::Passed,
        };
        Ok(Self { id, depth, start, outcome, further: Vec::new(), is_skipped_module: false })
    }

    /// Takes in a child element. One that reports a further run gives an attempt of its own.
    fn note(&mut self, child: &str) -> Option<Attempt> {
        let further = |outcome, label| Some(Attempt::new(&self.id, outcome).labelled(label));
        match child {
            "skipped" if self.outcome == Outcome::Passed => self.outcome = Outcome::Skipped,
            "failure" => self.outcome = self.outcome.max(Outcome::Failed),
            "error" => self.outcome = Outcome::Errored,
            "flakyFailure" => return further(Outcome::Failed, "flaky"),
            "flakyError" => return further(Outcome::Errored, "flaky"),
            "rerunFailure" => return further(Outcome::Failed, "rerun"),
            "rerunError" => return further(Outcome::Errored, "rerun"),
            _ => {}
        }
        None
    }
}

fn attribute(element: &BytesStart<'_>, name: &str) -> Parsed<Option<String>> {
    let Some(found) = element.try_get_attribute(name).map_err(|error| error.to_string())? else { return Ok(None) };
    let value = found.normalized_value(XmlVersion::Implicit1_0).map_err(|error| format!("in `{name}`: {error}"))?;
    Ok(Some(value.into_owned()))
}
