//! A check's answer as JUnit XML: a test case for each line of the gate.

use std::collections::BTreeMap;
use std::io::{self, Write};

use quick_xml::Writer;
use quick_xml::events::{BytesDecl, BytesText, Event};

use crate::text::shortened;
use crate::witness::{Counterexample, Gate, GateLine};

const LONGEST_CASE: usize = 16 << 10;

type Xml<'a> = Writer<&'a mut dyn Write>;

/// `counterexamples` are by semantic id.
pub(super) fn write(
    gate: &Gate,
    counterexamples: &BTreeMap<String, Counterexample>,
    document: &mut dyn Write,
) -> io::Result<()> {
    let lines = &gate.witnesses;
    let blocked = lines.iter().filter(|line| line.obstacle.is_some()).count();
    let waived = lines.iter().filter(|line| line.waiver.is_some()).count();
    let counts = [("tests", lines.len()), ("failures", blocked - waived), ("errors", 0), ("skipped", waived)];
    let counts = counts.map(|(name, count)| (name, count.to_string()));
    let caveats = gate.caveats.iter().map(|caveat| format!("caveat {}: {}\n", caveat.code, caveat.message));
    let caveats = String::from_iter(caveats);

    let mut xml = Writer::new_with_indent(document, ' ', 2);
    xml.write_event(Event::Decl(BytesDecl::new("1.0", Some("UTF-8"), None)))?;
    xml.create_element("testsuites").write_inner_content(|xml| {
        let suite = xml.create_element("testsuite").with_attribute(("name", "witnesses"));
        suite.with_attributes(counts.iter().map(|(name, count)| (*name, count.as_str()))).write_inner_content(
            |xml| {
                for line in lines {
                    write_line(line, counterexamples.get(&line.semantic_id.to_string()), xml)?;
                }
                xml.create_element("system-out").write_text_content(BytesText::new(&legal(&caveats))).map(drop)
            },
        )?;
        Ok(())
    })?;
    writeln!(xml.into_inner())
}

fn write_line(line: &GateLine, counterexample: Option<&Counterexample>, xml: &mut Xml<'_>) -> io::Result<()> {
    let class = counterexample.map_or("", |counterexample| &counterexample.class);
    let (property, name) = (legal(&line.property), legal(&format!("{class} {:.12}", line.semantic_id)));
    let test =
        xml.create_element("testcase").with_attributes([("classname", property.as_str()), ("name", name.as_str())]);
    let Some(obstacle) = line.obstacle else { return test.write_empty().map(drop) };
    let (element, message) = match &line.waiver {
        Some(reason) => ("skipped", legal(&format!("waived, though {obstacle}: {reason}"))),
        None => ("failure", obstacle.into()),
    };
    let case = counterexample.map_or("", |counterexample| counterexample.case.text());
    let body =
        legal(&format!("case: {}\n{}", shortened(case, LONGEST_CASE), line.detail.as_deref().unwrap_or_default()));
    test.write_inner_content(|xml| {
        let verdict = xml.create_element(element).with_attribute(("message", message.as_str()));
        verdict.write_text_content(BytesText::new(&body)).map(drop)
    })
    .map(drop)
}

/// XML has no way at all to write most control characters.
fn legal(text: &str) -> String {
    text.replace(
        |letter: char| (letter.is_control() && !"\n\t".contains(letter)) || matches!(letter, '\u{fffe}' | '\u{ffff}'),
        "\u{fffd}",
    )
}
