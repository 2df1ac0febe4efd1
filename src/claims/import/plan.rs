//! Files that list ids and hold no results.

use std::collections::{BTreeMap, HashMap};
use std::fmt;

use serde::de::{self, Deserialize, Deserializer, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde_json::value::RawValue;

use super::{Parsed, text};
use crate::claims::Manifest;

pub(super) fn list(text: &str) -> Parsed<Vec<String>> {
    let (mut ids, mut first_lines) = (Vec::new(), HashMap::new());
    for (number, id) in text::lines(text).take(Manifest::MOST_ASSIGNMENTS + 1) {
        check_unpadded(id).map_err(|fault| format!("line {number} {fault}"))?;
        let fault = match first_lines.insert(id, number) {
            _ if id.contains('\0') => "holds a zero byte, so this is not a list of ids; save it as UTF-8 text".into(),
            _ if is_pytest_total(id) => "is pytest's total; read its list with --format pytest".into(),
            _ if ids.is_empty() && id.eq_ignore_ascii_case("id") => {
                "looks like a header; remove it, or read the file with --format csv".into()
            }
            Some(first) => format!("repeats the id {id:?} of line {first}"),
            None => {
                ids.push(id.to_owned());
                continue;
            }
        };
        return Err(format!("line {number} {fault}"));
    }
    Ok(ids)
}

pub(super) fn check_unpadded(id: &str) -> Parsed<()> {
    let advice = "remove it, or give ids that really have it as a JSON array";
    if id.trim() == id { Ok(()) } else { Err(format!("has space around {:?}; {advice}", id.trim())) }
}

fn is_pytest_total(line: &str) -> bool {
    !line.contains("::") && [" tests collected", " test collected"].iter().any(|words| line.contains(words))
}

/// `dir/test_x.py::Class::test[a::b]` becomes `dir.test_x.Class::test[a::b]`, as in pytest's JUnit files.
pub(super) fn pytest(text: &str) -> Parsed<Vec<String>> {
    let total = text::lines(text).filter(|(_, line)| is_pytest_total(line)).last();
    let (number, total) = total.ok_or("expected the output of `pytest --collect-only -q`, which ends with a total")?;
    if total.contains("error") {
        return Err(format!("line {number}: pytest could not collect every test, so the plan is not whole"));
    }
    let junit_id = |node: &str| {
        let (path, rest) = node.trim_end().split_once("::")?;
        let (names, parameters) = rest.split_at(rest.find('[').unwrap_or(rest.len()));
        let (classes, name) =
            names.rsplit_once("::").map_or((String::new(), names), |(all, name)| (format!("::{all}"), name));
        let module = path.strip_suffix(".py").unwrap_or(path).replace('/', ".");
        Some(format!("{module}{}::{name}{parameters}", classes.replace("::", ".")))
    };
    // Warnings, which also name tests, come after a rule of `=`.
    let listed = text::lines(text).take_while(|(_, line)| !line.starts_with("=="));
    let ids = Vec::from_iter(listed.filter_map(|(_, line)| junit_id(line)));
    match total.trim_start_matches(['=', ' ']).split(['/', ' ']).next() {
        Some(said) if said == ids.len().to_string() => Ok(ids),
        _ => Err(format!("line {number} says {total:?}, and {} are listed; use one -q and --color=no", ids.len())),
    }
}

/// nextest's JUnit files have the binary's id as the class, and leave out the tests that it skips.
pub(super) fn nextest(text: &str) -> Parsed<Vec<String>> {
    #[derive(serde::Deserialize)]
    struct Listing {
        #[serde(rename = "rust-suites")]
        suites: BTreeMap<String, Suite>,
    }
    #[derive(serde::Deserialize)]
    struct Suite {
        testcases: BTreeMap<String, serde_json::Value>,
    }
    let (mut ids, mut binary) = (Vec::new(), None);
    if text.trim_start().starts_with('{') {
        let listing: Listing =
            serde_json::from_str(text).map_err(|error| format!("expected nextest's list: {error}"))?;
        for (binary, suite) in listing.suites {
            let runs = suite
                .testcases
                .iter()
                .filter(|(_, case)| case.pointer("/filter-match/status").is_some_and(|it| it == "matches"));
            ids.extend(runs.map(|(name, _)| format!("{binary}::{name}")));
        }
        return Ok(ids);
    }
    for (number, line) in text::lines(text) {
        match (line.trim_end().strip_suffix(':'), line.trim().split_once(' '), binary) {
            _ if line.trim() == "(no tests)" => {}
            (_, _, Some(binary)) if line.starts_with("    ") => ids.push(format!("{binary}::{}", line.trim())),
            (Some(heading), None, _) => binary = Some(heading),
            (None, Some((binary, name)), None) if !line.starts_with(' ') => ids.push(format!("{binary}::{name}")),
            _ => {
                return Err(format!("line {number}: expected the standard output of `cargo nextest list`, without -v"));
            }
        }
    }
    Ok(ids)
}

pub(super) fn json(text: &str) -> Parsed<Vec<String>> {
    serde_json::from_str(text).map(|Ids(ids)| ids).map_err(|error| error.to_string())
}

/// Read by hand so that a repeated key is seen, and the values are skipped rather than built.
struct Ids(Vec<String>);

impl<'de> Deserialize<'de> for Ids {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        from.deserialize_any(Self(Vec::new()))
    }
}

impl<'de> Visitor<'de> for Ids {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an array of ids, or an object keyed by id")
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut items: A) -> Result<Self, A::Error> {
        while let Some(item) = items.next_element::<&RawValue>()? {
            self.0.push(match item.get().as_bytes() {
                [b'"', ..] => serde_json::from_str(item.get()).map_err(de::Error::custom)?,
                // A number's digits are its id, just as they are written.
                [b'-' | b'0'..=b'9', ..] => item.get().to_owned(),
                _ => return Err(de::Error::custom("expected an id, as a string or a number,")),
            });
        }
        Ok(self)
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut entries: A) -> Result<Self, A::Error> {
        while let Some((id, IgnoredAny)) = entries.next_entry()? {
            self.0.push(id);
        }
        Ok(self)
    }
}
