//! What test runners print when they are asked to list their tests.

use std::collections::BTreeMap;

use super::super::report::Room;
use super::super::{Parsed, text};

pub(super) fn is_pytest_total(line: &str) -> bool {
    !line.contains("::") && [" tests collected", " test collected"].iter().any(|words| line.contains(words))
}

/// `dir/test_x.py::Class::test[a::b]` becomes `dir.test_x.Class::test[a::b]`, as in pytest's JUnit files.
pub fn pytest(text: &str) -> Parsed<Vec<String>> {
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
    let mut room = Room::default();
    let ids = listed.filter_map(|(_, line)| junit_id(line)).map(|id| room.take_id(&id).map(|()| id));
    let ids: Vec<String> = ids.collect::<Parsed<_>>()?;
    match total.trim_start_matches(['=', ' ']).split(['/', ' ']).next() {
        Some(said) if said == ids.len().to_string() => Ok(ids),
        _ => Err(format!("line {number} says {total:?}, and {} are listed; use one -q and --color=no", ids.len())),
    }
}

/// nextest's JUnit files have the binary's id as the class, and leave out the tests that it skips.
pub fn nextest(text: &str) -> Parsed<Vec<String>> {
    #[derive(serde::Deserialize)]
    struct Listing {
        #[serde(rename = "rust-suites")]
        suites: BTreeMap<String, Suite>,
    }
    #[derive(serde::Deserialize)]
    struct Suite {
        testcases: BTreeMap<String, serde_json::Value>,
    }
    let mut ids = Vec::new();
    let mut room = Room::default();
    let mut add = |binary: &str, name: &str| {
        let id = format!("{binary}::{name}");
        room.take_id(&id).map(|()| ids.push(id))
    };
    if text.trim_start().starts_with('{') {
        let listing: Listing = text::json(text).map_err(|cause| format!("expected nextest's list: {cause}"))?;
        for (binary, suite) in listing.suites {
            let runs = suite
                .testcases
                .iter()
                .filter(|(_, case)| case.pointer("/filter-match/status").is_some_and(|status| status == "matches"));
            for (name, _) in runs {
                add(&binary, name)?;
            }
        }
        return Ok(ids);
    }
    let mut binary = None;
    for (number, line) in text::lines(text) {
        match (line.trim_end().strip_suffix(':'), line.trim().split_once(' '), binary) {
            _ if line.trim() == "(no tests)" => {}
            (_, _, Some(binary)) if line.starts_with("    ") => add(binary, line.trim())?,
            (Some(heading), None, _) => binary = Some(heading),
            (None, Some((binary, name)), None) if !line.starts_with(' ') => add(binary, name)?,
            _ => {
                return Err(format!("line {number}: expected the standard output of `cargo nextest list`, without -v"));
            }
        }
    }
    Ok(ids)
}
