//! One `<testcase>`. JUnit XML marks a pass by saying nothing, so all that a case does say must be understood.

use std::borrow::Cow;

use super::super::Parsed;
use super::super::xml::{self, Element, Node, Xml};
use super::words::{self, Child};
use crate::claims::Outcome;
use crate::domain::quoted;

#[derive(Default)]
pub(super) struct Case<'a> {
    pub class: Cow<'a, str>,
    pub name: Cow<'a, str>,
    pub file: Cow<'a, str>,
    pub took_no_time: bool,
    pub seconds: Option<f64>,
    /// The gravest outcome that its markup gives. With none, and no doubt, it passed.
    pub marked: Option<Outcome>,
    /// The first thing in it that is not understood.
    pub doubt: Option<String>,
    pub is_todo: bool,
    /// The `message` of its last `<skipped>` or `<error>`, by which pytest marks a whole module.
    pub message: String,
    /// The other tries that it reports.
    pub retries: Vec<Retry<'a>>,
    pub log: &'a str,
}

pub(super) struct Retry<'a> {
    pub outcome: Outcome,
    pub label: &'static str,
    pub log: &'a str,
}

impl<'a> Case<'a> {
    pub fn read<'x: 'a>(xml: &mut Xml<'x>, element: &'a Element<'x>, harmless: &[String]) -> Parsed<Self> {
        let mut case = Self::default();
        case.read_attributes(element, harmless)?;
        while let Some(node) = xml.node()? {
            match node {
                Node::Element(child) => case.read_child(xml, &child, harmless)?,
                Node::Text => case.doubts(|| "text that is in no element".into()),
                Node::Comment(_) => {}
            }
        }
        case.log = xml.contents(element);
        Ok(case)
    }

    pub fn id(&self) -> String {
        if self.class.is_empty() { self.name.to_string() } else { [&*self.class, "::", &*self.name].concat() }
    }

    pub fn has_failed(&self) -> bool {
        self.marked >= Some(Outcome::Failed)
    }

    fn read_attributes(&mut self, element: &'a Element<'_>, harmless: &[String]) -> Parsed<()> {
        for attribute in element.attributes() {
            let attribute = attribute?;
            match attribute.key.into_inner() {
                "name" if self.name.is_empty() => self.name = xml::value_of(&attribute)?,
                "classname" if self.class.is_empty() => self.class = xml::value_of(&attribute)?,
                "file" => self.file = xml::value_of(&attribute)?,
                "time" => {
                    self.took_no_time = attribute.value == "0";
                    self.seconds = attribute.value.parse().ok();
                }
                name if words::is_status_attribute(name) => self.read_status(name, &xml::value_of(&attribute)?),
                name if words::is_harmless_attribute(name) || is_among(name, harmless) => {}
                name => self.doubts(|| format!("the attribute `{name}`{ADVICE}")),
            }
        }
        Ok(())
    }

    fn read_status(&mut self, attribute: &str, word: &str) {
        match words::status(word) {
            Some(Outcome::Passed) => {}
            Some(Outcome::Unfinished) | None => self.doubts(|| format!("{attribute}={}", quoted(word))),
            Some(outcome) => self.mark(outcome),
        }
    }

    fn read_child<'x: 'a>(&mut self, xml: &mut Xml<'x>, child: &Element<'x>, harmless: &[String]) -> Parsed<()> {
        let name = child.name();
        match words::child(name) {
            Child::Case => return Err("a <testcase> lies inside another".into()),
            Child::Marks(outcome) => {
                self.mark(outcome);
                if outcome != Outcome::Failed {
                    self.message = child.text_of("message").unwrap_or_default().into();
                    let kind = child.text_of("type").unwrap_or_default();
                    self.is_todo |= outcome == Outcome::Skipped && kind.eq_ignore_ascii_case("todo");
                }
                xml.skip()?;
            }
            Child::Retry(outcome, label) => {
                xml.skip()?;
                self.retries.push(Retry { outcome, label, log: xml.tag_and_contents(child) });
            }
            Child::Unknown if !is_among(name, harmless) => {
                self.doubts(|| format!("the element <{name}>{ADVICE}"));
                xml.skip()?;
            }
            Child::Harmless | Child::Unknown => {
                let is_strange = |inner: &str| match words::child(inner) {
                    Child::Harmless => false,
                    Child::Unknown => !is_among(inner, harmless) && !is_among(name, harmless),
                    _ => true,
                };
                if let Some(inner) = xml.find(&is_strange)? {
                    self.doubts(|| format!("the element <{inner}> inside <{name}>"));
                }
            }
        }
        Ok(())
    }

    fn mark(&mut self, outcome: Outcome) {
        self.marked = self.marked.max(Some(outcome));
    }

    pub fn doubts(&mut self, what: impl FnOnce() -> String) {
        self.doubt.get_or_insert_with(what);
    }
}

const ADVICE: &str = " (if it says nothing about the outcome, import the file again and name it with --harmless)";

fn is_among(name: &str, harmless: &[String]) -> bool {
    harmless.iter().any(|harmless| harmless == name)
}
