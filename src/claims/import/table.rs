//! Results with one row an attempt: what JSON Lines and CSV have in common, and JSON Lines.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::value::RawValue;

use super::{Importer, Parsed, Report, text};
use crate::claims::{Attempt, Claim, Outcome};
use crate::ledger::json_cause;

const OUTCOME_FIELDS: [&str; 4] = ["outcome", "status", "result", "passed"];
const OUTCOME_WORDS: [(Outcome, &[&str]); 5] = [
    (Outcome::Passed, &["passed", "pass", "ok", "success", "correct", "resolved", "true", "yes", "1"]),
    (Outcome::Failed, &["failed", "fail", "failure", "incorrect", "unresolved", "false", "no", "0"]),
    (Outcome::Errored, &["errored", "error", "timeout", "crashed"]),
    (Outcome::Skipped, &["skipped", "skip", "ignored"]),
    (Outcome::Unfinished, &["unfinished", "running", "pending", "cancelled", "canceled", ""]),
];
const NO_VALUE: [&str; 7] = ["", "-", "na", "n/a", "#n/a", "null", "none"];

pub(super) struct Table<'a> {
    pub id_fields: Vec<&'a str>,
    outcome_fields: Vec<&'a str>,
    private_fields: BTreeSet<&'a str>,
    claim: Option<&'a Claim>,
    /// Whether a spreadsheet may have written `0,5`.
    pub decimal_comma: bool,
    has_comma: bool,
    /// A score such as `1.250`.
    grouped_by_point: Option<String>,
    /// The fields that the caller named, and that no row has had yet.
    unseen: BTreeSet<&'a str>,
    report: Report,
}

impl<'a> Table<'a> {
    pub fn new(importer: &'a Importer, claim: Option<&'a Claim>) -> Self {
        let ids = Some(Vec::from_iter(importer.id_fields.iter().map(String::as_str))).filter(|ids| !ids.is_empty());
        let private = claim.into_iter().flat_map(Claim::groups).chain(&importer.private_fields);
        let score = claim.and_then(|claim| claim.score.as_ref()).map(|score| &score.field);
        let named = importer.private_fields.iter().chain(&importer.outcome_field).chain(score);
        Self {
            id_fields: ids.unwrap_or(vec!["id"]),
            outcome_fields: importer.outcome_field.as_deref().map_or(OUTCOME_FIELDS.into(), |field| vec![field]),
            private_fields: private.map(String::as_str).collect(),
            claim,
            decimal_comma: false,
            has_comma: false,
            grouped_by_point: None,
            unseen: named.map(String::as_str).filter(|_| claim.is_some()).collect(),
            report: Report::default(),
        }
    }

    /// Takes in a row. `cell` gives a field's text, if the row has that field.
    pub fn row(&mut self, cell: impl Fn(&str) -> Parsed<Option<String>>) -> Parsed<()> {
        let part = |field: &&str| {
            let absent = || format!("there is no id in `{field}`; name the field that holds it with --id-field");
            cell(field)?.filter(|part| !part.is_empty()).ok_or_else(absent)
        };
        let id = self.id_fields.iter().map(part).collect::<Parsed<Vec<_>>>()?.join("::");
        let Some(claim) = self.claim else {
            super::plan::check_unpadded(&id).map_err(|fault| format!("the row {fault}"))?;
            return self.report.push(Attempt::new(id, Outcome::Unfinished), []);
        };
        self.unseen.retain(|field| matches!(cell(field), Ok(None)));

        let written = claim.score.as_ref().map(|score| cell(&score.field)).transpose()?.flatten();
        let score = written.map(|text| self.number(&text)).transpose()?.flatten();
        let outcome = match self.outcome_in(&cell)? {
            Some(outcome) => outcome,
            None if claim.score.is_none() => {
                return Err(format!(
                    "there is no `{}`; name the field with --outcome-field",
                    self.outcome_fields.join("`, `")
                ));
            }
            None => {
                let warning = "rows with no outcome count as passed if their score is better than the worst";
                self.report.warnings.resize(1, warning.into());
                let is_better = score.is_some_and(|score| claim.merit(score) > claim.merit(claim.worst()));
                if is_better { Outcome::Passed } else { Outcome::Failed }
            }
        };
        let mut private = Vec::new();
        for &field in &self.private_fields {
            private.extend(cell(field)?.map(|text| (field, text)));
        }
        self.report.push(Attempt::new(id, outcome).scored(score.unwrap_or(f64::NAN)), private)
    }

    pub fn finish(self) -> Parsed<Report> {
        match self.unseen.first().filter(|_| !self.report.attempts.is_empty()) {
            Some(field) => Err(format!("no row has the field `{field}`")),
            None => Ok(self.report),
        }
    }

    /// The first of the usual fields gives it. A later one that reads as another outcome makes it ambiguous.
    fn outcome_in(&self, cell: impl Fn(&str) -> Parsed<Option<String>>) -> Parsed<Option<Outcome>> {
        let mut present = self.outcome_fields.iter().filter_map(|field| Some((field, cell(field).transpose()?)));
        let Some((field, word)) = present.next() else { return Ok(None) };
        let first = outcome(&word?)?;
        let differs = |word: &str| {
            outcome(word)
                .is_ok_and(|it| (it == Outcome::Passed) != (first == Outcome::Passed) && it != Outcome::Unfinished)
        };
        match present.find(|(_, word)| word.as_deref().is_ok_and(differs)) {
            Some((other, _)) => Err(format!("`{field}` and `{other}` disagree; choose one with --outcome-field")),
            None => Ok(Some(first)),
        }
    }

    fn number(&mut self, written: &str) -> Parsed<Option<f64>> {
        let text = written.trim().to_lowercase().replace('\u{2212}', "-");
        let grouped = |(whole, part): (&str, &str)| {
            part.len() == 3 && (1..=3).contains(&whole.trim_start_matches(['-', '0']).len())
        };
        self.has_comma |= self.decimal_comma && text.contains(',');
        self.grouped_by_point = self
            .grouped_by_point
            .take()
            .or_else(|| text.split_once('.').filter(|&it| grouped(it)).map(|_| text.clone()));
        if let Some(doubtful) = self.grouped_by_point.as_ref().filter(|_| self.has_comma) {
            return Err(format!(
                "scores have decimal commas, so the point in {doubtful} may group thousands; use one mark"
            ));
        }
        let text = match text.as_str() {
            "true" => "1".into(),
            "false" => "0".into(),
            text if NO_VALUE.contains(&text) => return Ok(None),
            text if self.decimal_comma && !text.split_once(',').is_some_and(grouped) => text.replacen(',', ".", 1),
            _ => text,
        };
        let number =
            text.parse().map_err(|_| format!("the score {written:?} is not a plain number, such as 0.75 or 1234"))?;
        Ok(Some(number).filter(|number: &f64| number.is_finite()))
    }

    pub fn read_json_lines(mut self, text: &str) -> Parsed<Report> {
        for (number, line) in text::lines(text) {
            let line = crate::json::standard_json(line);
            let object = serde_json::from_str(&line).map_err(|error| {
                format!("line {number}: expected a JSON object: {} at column {}", json_cause(&error), error.column())
            })?;
            self.row(|field| Ok(member(&object, field))).map_err(|cause| format!("line {number}: {cause}"))?;
        }
        self.finish()
    }
}

/// `a.b` is the key of that name, or else `b` inside `a`. Null is an empty cell.
fn member(object: &BTreeMap<String, &RawValue>, field: &str) -> Option<String> {
    if let Some(value) = object.get(field) {
        return Some(if value.get() == "null" { String::new() } else { text::plain(value) });
    }
    let (outer, inner) = field.split_once('.')?;
    member(&serde_json::from_str(object.get(outer)?.get()).ok()?, inner)
}

fn outcome(written: &str) -> Parsed<Outcome> {
    let word = written.trim().to_lowercase();
    let word = word.replace(',', ".").parse::<f64>().map_or(word, |number| number.to_string());
    let known = OUTCOME_WORDS.iter().find(|(_, words)| words.contains(&word.as_str()));
    known.map(|(outcome, _)| *outcome).ok_or_else(|| {
        format!("the outcome {written:?} is none of passed, failed, errored, skipped, unfinished, true, false, 1 or 0")
    })
}
