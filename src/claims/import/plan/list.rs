//! A plan of one id a line. Any line could be an id, so one that looks like something else is
//! refused, and never dropped.

use std::collections::HashMap;

use super::super::report::Room;
use super::super::{Parsed, text};
use super::runners::is_pytest_total;
use crate::claims::Manifest;
use crate::domain::quoted;

const IF_IT_IS_AN_ID: &str = "remove it or, if it is an id, give the plan as a JSON array";

pub fn list(text: &str) -> Parsed<Vec<String>> {
    let mut ids = Vec::new();
    let mut first_lines = HashMap::new();
    let mut room = Room::default();
    let mut last_number = 0;
    for (number, id) in text::lines(text).take(Manifest::MOST_ASSIGNMENTS + 1) {
        room.take_id(id).map_err(|cause| format!("line {number}: {cause}"))?;
        check_line(id).map_err(|fault| format!("line {number} {fault}"))?;
        if let Some(first) = first_lines.insert(id, number) {
            return Err(format!("line {number} repeats the id {id:?} of line {first}"));
        }
        ids.push(id.to_owned());
        last_number = number;
    }
    check_first_line(text, &ids)?;
    match ids.as_slice() {
        [_, .., last] if is_total(last) || is_count(last) => {
            Err(format!("line {last_number}, {}, looks like a total; {IF_IT_IS_AN_ID}", quoted(last)))
        }
        _ => Ok(ids),
    }
}

pub fn check_unpadded(id: &str) -> Parsed<()> {
    let advice = "remove it, or give ids that really have it as a JSON array";
    if id.trim() == id { Ok(()) } else { Err(format!("has space around {:?}; {advice}", id.trim())) }
}

/// Whether an id is what a spreadsheet has in the row of its totals, such as `Total` or `Total: 12`.
pub fn is_total(id: &str) -> bool {
    let Some(start) = id.get(..id.len().min(32)).filter(|start| start.len() == id.len()) else { return false };
    let label = start.trim().split([':', '(', '=', '\t', ',']).next().unwrap_or_default();
    let label = label.trim_end_matches(|letter: char| letter.is_ascii_digit() && label.contains(' ')).trim();
    // In lower case, `sum` and `mean` are more often the names of functions.
    let is_summary = ["Sum", "SUM", "Average", "AVERAGE", "Mean", "MEAN", "Overall"].contains(&label);
    let is_word = ["total", "totals", "grand total", "subtotal"].iter().any(|word| label.eq_ignore_ascii_case(word));
    (is_summary || is_word) && !id.contains("::")
}

/// Such as `12 tests` or `(12 rows)`.
fn is_count(line: &str) -> bool {
    let words = Vec::from_iter(line.trim_matches(['(', ')', '.']).split(' '));
    let is_noun = |word: &str| {
        ["test", "item", "row", "id", "sample", "task", "total"].contains(&word.trim_end_matches(['s', ',']))
    };
    matches!(words.as_slice(), [count, noun, ..] if count.parse::<u64>().is_ok() && is_noun(noun))
}

fn check_line(line: &str) -> Parsed<()> {
    check_unpadded(line)?;
    if line.contains('\0') {
        Err("holds a zero byte, so this is not a list of ids; save it as UTF-8 text".into())
    } else if is_pytest_total(line) {
        Err("is pytest's total; read its list with --format pytest".into())
    } else if line.trim_start_matches('#').starts_with(' ') {
        Err(format!("is {}, which looks like a title or a comment; {IF_IT_IS_AN_ID}", quoted(line)))
    } else if line.len() >= 3 && line.bytes().all(|byte| b"=-#*_".contains(&byte)) {
        Err(format!("looks like a rule under a title; {IF_IT_IS_AN_ID}"))
    } else {
        Ok(())
    }
}

fn check_first_line(text: &str, ids: &[String]) -> Parsed<()> {
    let mut numbers = text::lines(text).map(|(number, _)| number);
    let (Some(number), [first, others @ ..]) = (numbers.next(), ids) else { return Ok(()) };
    if first.split([',', ';', '\t', '|']).any(is_name_of_ids) {
        return Err(format!("line {number}, {}, looks like a header; remove it, or give --format csv", quoted(first)));
    }
    let stands_apart = numbers.next() > Some(number + 1) && numbers.last() == Some(number + ids.len());
    let is_only_phrase = first.contains(' ') && !others.iter().any(|id| id.contains(' '));
    let is_only_unqualified = first.contains(' ') && !first.contains("::") && others.iter().all(|id| id.contains("::"));
    let is_capitalised = first.starts_with(char::is_uppercase);
    let is_title = first.ends_with(':')
        || (others.len() >= 2 && is_only_unqualified)
        || (others.len() >= 2 && is_only_phrase && (is_capitalised || stands_apart));
    if is_title && !others.is_empty() {
        return Err(format!("line {number}, {}, looks like a title; {IF_IT_IS_AN_ID}", quoted(first)));
    }
    Ok(())
}

fn is_name_of_ids(cell: &str) -> bool {
    let name = cell.trim_matches([' ', '"']).to_ascii_lowercase();
    let noun = name.strip_suffix("id").or(name.strip_suffix("ids")).map(|noun| noun.trim_end_matches([' ', '_', '-']));
    noun.is_some_and(|noun| ["", "instance", "task", "sample", "doc", "question", "item"].contains(&noun))
        || name == "test id"
}
