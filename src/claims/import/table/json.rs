//! Rows as JSON objects: one a line, or all in an array.

use std::collections::BTreeMap;

use serde_json::value::RawValue;

use super::super::report::Report;
use super::super::{Parsed, text};
use super::Table;
use crate::json::standard_json;

type Object<'a> = BTreeMap<String, &'a RawValue>;

pub fn read(mut table: Table<'_>, text: &str) -> Parsed<Report> {
    if text.trim_start().starts_with('[') {
        read_array(&mut table, text)?;
    } else {
        read_lines(&mut table, text)?;
    }
    table.finish()
}

fn read_array(table: &mut Table<'_>, text: &str) -> Parsed<()> {
    let text = standard_json(text);
    let rows: Vec<&RawValue> = text::json(&text).map_err(|cause| format!("expected an array of rows: {cause}"))?;
    for (number, row) in (1..).zip(rows) {
        add(table, row.get()).map_err(|cause| format!("row {number}: {cause}"))?;
    }
    Ok(())
}

fn read_lines(table: &mut Table<'_>, text: &str) -> Parsed<()> {
    let mut lines = text::lines(text).peekable();
    while let Some((number, line)) = lines.next() {
        let line = standard_json(line);
        if lines.peek().is_none() && (text::is_cut_json(&line) || is_cut_in_pythons_word(&line)) {
            table.leave_out_torn(number);
        } else {
            add(table, &line).map_err(|cause| format!("line {number}: {cause}"))?;
        }
    }
    Ok(())
}

/// Whether a line ends within `NaN` or `Infinity`, which JSON itself does not have.
fn is_cut_in_pythons_word(line: &str) -> bool {
    let before = line.trim_end_matches(|letter| "NaInfity-".contains(letter));
    before.len() < line.len() && text::is_cut_json(before) && !before.trim().is_empty()
}

fn add(table: &mut Table<'_>, row: &str) -> Parsed<()> {
    let object: Object<'_> = text::json_line(row)?;
    table.add(&|field: &str| Ok(member(&object, field)))
}

/// `a.b` is the key of that name, or else `b` inside `a`.
fn member(object: &Object<'_>, field: &str) -> Option<String> {
    if let Some(value) = object.get(field) {
        return Some(if value.get() == "null" { String::new() } else { text::plain(value) });
    }
    field.match_indices('.').find_map(|(dot, _)| {
        let (outer, inner) = (field.get(..dot)?, field.get(dot + 1..)?);
        member(&serde_json::from_str(object.get(outer)?.get()).ok()?, inner)
    })
}
