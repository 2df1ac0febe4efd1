//! Telling a file's format from its extension, and its root element or keys.

use std::collections::BTreeMap;
use std::path::Path;

use serde_json::value::RawValue;

use super::text::{self, Text};
use super::{Format, Parsed, plan, swebench, tap, xml};
use crate::json::standard_json;

/// What a file's contents show it to be.
enum Kind {
    Known(Format),
    /// XML of no format here, with its root element.
    OtherXml(String),
    /// JSON that may be a plan, and holds no results.
    OtherJson,
    /// A JSON object whose keys are not ids, with the reason to think so.
    JsonOfFields(plan::NotIds),
    Unclear,
}

/// The format to read a plan in. A file that is plainly something else than a list of ids is
/// refused, even where the caller says that it is one.
pub(super) fn plan(name: &str, bytes: &[u8], given: Option<Format>) -> Parsed<Format> {
    let format = given.or_else(|| by_extension(name));
    let may_be_anything = matches!(format, None | Some(Format::List | Format::Json));
    if let Some(format) = format.filter(|_| given.is_some() && !may_be_anything) {
        return Ok(format);
    }
    match (kind(name, bytes), given) {
        (Kind::Known(found), None) => Ok(found),
        (Kind::Known(Format::Json), Some(Format::Json)) => Ok(Format::Json),
        (Kind::Known(Format::Swebench), Some(Format::Json)) => Ok(Format::Swebench),
        (Kind::Known(found), Some(given)) => {
            Err(format!("it is of the format {found}, and not {given}; read it with --format {found}"))
        }
        (Kind::OtherXml(root), _) => Err(unknown_root(&root)),
        (Kind::OtherJson | Kind::JsonOfFields(_), Some(Format::List)) => {
            Err("it is JSON, and not one id a line; read it with --format json".into())
        }
        (Kind::JsonOfFields(plan::NotIds::Perhaps(_)), Some(_)) | (Kind::OtherJson, _) => Ok(Format::Json),
        (Kind::JsonOfFields(why), _) => Err(why.to_string()),
        (Kind::Unclear, _) => Ok(format.unwrap_or(Format::List)),
    }
}

/// The format to read results in. Where only the extension speaks, that format's reader names what is wrong.
pub(super) fn results(name: &str, bytes: &[u8]) -> Option<Format> {
    match (kind(name, bytes), by_extension(name)) {
        (Kind::Known(found), _) => Some(found),
        (_, Some(Format::Json)) if !is_array(bytes) => Some(Format::Swebench),
        (_, by_name) => by_name,
    }
}

/// Like [`results`], but a whole file that is plainly something else has no format. A damaged
/// result file still has one, so that it is never passed over.
pub(super) fn among_others(name: &str, bytes: &[u8]) -> Option<Format> {
    match kind(name, bytes) {
        Kind::Known(Format::Nextest) | Kind::OtherXml(_) | Kind::OtherJson | Kind::JsonOfFields(_) => None,
        Kind::Known(found) => Some(found),
        Kind::Unclear => by_extension(name),
    }
}

pub(super) fn is_array_of_rows(bytes: &[u8]) -> bool {
    let start = text::start_of(bytes);
    start.trim_start().strip_prefix('[').is_some_and(|items| items.trim_start().starts_with('{'))
}

fn is_array(bytes: &[u8]) -> bool {
    text::start_of(bytes).trim_start().starts_with('[')
}

fn unknown_root(root: &str) -> String {
    format!("expected JUnit XML, TRX, or the XML of NUnit or xUnit.net, and found <{root}> at its root")
}

fn by_extension(name: &str) -> Option<Format> {
    let name = name.to_ascii_lowercase();
    let name = name.strip_suffix(".gz").unwrap_or(&name);
    Some(match Path::new(name).extension()?.to_str()? {
        "xml" => Format::Junit,
        "trx" => Format::Trx,
        "eval" => Format::Inspect,
        "json" => Format::Json,
        "jsonl" | "ndjson" => Format::Jsonl,
        "csv" | "tsv" => Format::Csv,
        "tap" => Format::Tap,
        "parquet" | "pq" => Format::Parquet,
        "xlsx" | "xlsm" => Format::Xlsx,
        _ => return None,
    })
}

fn kind(name: &str, bytes: &[u8]) -> Kind {
    let by_name = by_extension(name);
    if bytes.starts_with(b"PAR1") && bytes.ends_with(b"PAR1") {
        return Kind::Known(Format::Parquet);
    }
    // These extensions are each used for one format alone.
    if matches!(by_name, Some(Format::Inspect | Format::Csv | Format::Tap | Format::Parquet | Format::Xlsx)) {
        return Kind::Unclear;
    }
    let start = text::start_of(bytes);
    match start.trim_start().bytes().next() {
        Some(b'<') => kind_of_xml(&start, by_name),
        Some(b'[') if is_array_of_rows(bytes) => Kind::Known(Format::Json),
        Some(b'[' | b'{') => Text::of(bytes).map_or(Kind::Unclear, |text| kind_of_json(text.as_str(), by_name)),
        // With `2>&1`, the compiler's words come first.
        _ if text::lines(&start).any(|(_, line)| is_go_event(line)) => Kind::Known(Format::Gotest),
        _ if tap::is_tap(&start) => Kind::Known(Format::Tap),
        _ => Kind::Unclear,
    }
}

fn kind_of_xml(start: &str, by_name: Option<Format>) -> Kind {
    let Some(root) = xml::root_name(start) else { return Kind::Unclear };
    // An id such as `<lambda>` looks like the start of XML.
    let is_surely_xml = by_name.is_some() || start.contains("</") || start.trim_start().starts_with("<?xml");
    match root.as_str() {
        "testsuites" | "testsuite" => Kind::Known(Format::Junit),
        "TestRun" => Kind::Known(Format::Trx),
        "test-run" | "test-results" | "test-suite" => Kind::Known(Format::Nunit),
        "assemblies" | "assembly" => Kind::Known(Format::Xunit),
        _ if is_surely_xml => Kind::OtherXml(root),
        _ => Kind::Unclear,
    }
}

fn kind_of_json(text: &str, by_name: Option<Format>) -> Kind {
    let first_line = text::lines(text).next().map_or("", |(_, line)| line);
    if is_go_event(first_line) {
        return Kind::Known(Format::Gotest);
    }
    if by_name == Some(Format::Jsonl) {
        return Kind::Unclear;
    }
    let text = standard_json(text);
    match text::json::<BTreeMap<String, &RawValue>>(&text) {
        Ok(object) => kind_of_object(&object),
        Err(_) if text::json::<Vec<serde::de::IgnoredAny>>(&text).is_ok() => Kind::OtherJson,
        Err(_) if is_object(&standard_json(first_line)) => Kind::Known(Format::Jsonl),
        Err(_) => Kind::Unclear,
    }
}

fn kind_of_object(object: &BTreeMap<String, &RawValue>) -> Kind {
    let has = |key: &str| object.contains_key(key);
    let inner_keys = |key: &str| text::json::<BTreeMap<String, &RawValue>>(object.get(key)?.get()).ok();
    let has_ctrf_results = inner_keys("results").is_some_and(|keys| keys.contains_key("tests"));
    if has("eval") && has("plan") {
        Kind::Known(Format::Inspect)
    } else if has("reportFormat") || has_ctrf_results {
        Kind::Known(Format::Ctrf)
    } else if has("rust-suites") && has("test-count") {
        Kind::Known(Format::Nextest)
    } else if swebench::is_report(object) {
        Kind::Known(Format::Swebench)
    } else {
        plan::why_keys_are_not_ids(object).map_or(Kind::OtherJson, Kind::JsonOfFields)
    }
}

fn is_object(line: &str) -> bool {
    text::json::<BTreeMap<String, &RawValue>>(line).is_ok()
}

fn is_go_event(line: &str) -> bool {
    let has_marks = line.contains("\"Action\"") && (line.contains("\"Package\"") || line.contains("\"ImportPath\""));
    has_marks && text::json::<BTreeMap<String, &RawValue>>(line).is_ok_and(|keys| keys.contains_key("Action"))
}
