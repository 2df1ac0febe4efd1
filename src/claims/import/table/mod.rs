//! Results with one row an attempt, however the table is stored.

mod grid;
mod json;
mod parquet;
mod separated;
mod values;
mod xlsx;

use std::collections::BTreeSet;

pub(super) use self::json::read as read_json;
pub(super) use self::parquet::read as read_parquet;
pub(super) use self::separated::read as read_separated;
use self::values::{Numbers, Said};
pub(super) use self::xlsx::read as read_xlsx;
use super::report::Report;
use super::{Parsed, plan, score};
use crate::claims::{Attempt, Claim, Measures, Outcome, Terms};

const OUTCOME_FIELDS: [&str; 4] = ["outcome", "status", "result", "passed"];
/// Its name says its unit, which that of a plain `duration` would not.
const DURATION_FIELD: &str = "duration_seconds";

/// It names a key of the subject, whether the plan commits to that or not.
const MODEL_FIELD: &str = "model";
/// A longer text is no model's name.
const LONGEST_MODEL: usize = 256;

/// Gives a field's text in one row, if the row has that field. Null is an empty text.
trait Row: Fn(&str) -> Parsed<Option<String>> {}
impl<F: Fn(&str) -> Parsed<Option<String>>> Row for F {}

/// The fields that the caller names.
#[derive(Clone, Copy)]
pub(super) struct Fields<'a> {
    pub id: &'a [String],
    pub outcome: Option<&'a String>,
    pub private: &'a [String],
    pub terms: &'a Terms,
}

pub(super) struct Table<'a> {
    id_fields: Vec<&'a str>,
    outcome_fields: Vec<&'a str>,
    private_fields: BTreeSet<&'a str>,
    terms: &'a Terms,
    /// With none, only the ids are wanted.
    claim: Option<&'a Claim>,
    numbers: Numbers,
    /// The fields that the caller named, and that no row has had yet.
    unseen: BTreeSet<&'a str>,
    has_outcome_field: bool,
    /// The attempts of rows that have neither an outcome nor a score.
    silent: Vec<usize>,
    has_judged_by_score: bool,
    report: Report,
}

impl<'a> Table<'a> {
    pub fn new(fields: Fields<'a>, claim: Option<&'a Claim>) -> Self {
        let id_fields = Vec::from_iter(fields.id.iter().map(String::as_str));
        let private = claim.into_iter().flat_map(Claim::groups).chain(fields.private);
        let score = claim.and_then(|claim| claim.score.as_ref()).map(|score| &score.field);
        let named = fields.private.iter().chain(fields.outcome).chain(score).chain(fields.terms.metrics.keys());
        Self {
            id_fields: if id_fields.is_empty() { vec!["id"] } else { id_fields },
            outcome_fields: fields.outcome.map(String::as_str).map_or(OUTCOME_FIELDS.into(), |field| vec![field]),
            private_fields: private.map(String::as_str).collect(),
            terms: fields.terms,
            claim,
            numbers: Numbers::default(),
            unseen: named.map(String::as_str).filter(|_| claim.is_some()).collect(),
            has_outcome_field: false,
            silent: Vec::new(),
            has_judged_by_score: false,
            report: Report::default(),
        }
    }

    /// Every field that is read from a row.
    fn fields(&self) -> impl Iterator<Item = &'a str> {
        let score = self.claim.and_then(|claim| claim.score.as_ref()).map(|score| score.field.as_str());
        let results = self.outcome_fields.iter().chain(&self.private_fields).copied().chain(score);
        let in_terms = self.terms.metrics.keys().map(String::as_str).chain(self.subject_fields());
        let results = results.chain(in_terms).chain([DURATION_FIELD]);
        self.id_fields.iter().copied().chain(results.filter(|_| self.claim.is_some()))
    }

    fn id_in(&self, row: &impl Row) -> Parsed<String> {
        let part = |field: &&str| {
            let absent = || format!("there is no id in `{field}`; name the field that holds it with --id-field");
            row(field)?.filter(|part| !part.is_empty()).ok_or_else(absent)
        };
        Ok(self.id_fields.iter().map(part).collect::<Parsed<Vec<_>>>()?.join("::"))
    }

    fn add(&mut self, row: &impl Row) -> Parsed<()> {
        let id = self.id_in(row)?;
        let Some(claim) = self.claim else {
            plan::check_unpadded(&id).map_err(|fault| format!("the row {fault}"))?;
            return self.report.push(Attempt::new(id, Outcome::Unfinished), []);
        };
        self.unseen.retain(|field| matches!(row(field), Ok(None)));
        let written = claim.score.as_ref().map(|score| row(&score.field)).transpose()?.flatten();
        let score = written.map(|text| self.numbers.read(&text)).transpose()?.flatten();
        let mut private = Vec::new();
        for &field in &self.private_fields {
            private.extend(row(field)?.map(|text| (field, text)));
        }
        let attempt = match self.outcome_in(row)? {
            Said::Outcome(outcome) => Attempt::new(id, outcome).scored(score.unwrap_or(f64::NAN)),
            Said::PartialScore(own) => {
                score::attempt(id, Some(own), &Claim::default()).scored(score.unwrap_or(f64::NAN))
            }
            Said::Nothing if score.is_some() => {
                self.has_judged_by_score = true;
                score::attempt(id, score, claim)
            }
            Said::Nothing => {
                self.silent.push(self.report.attempts.len());
                Attempt::new(id, Outcome::Unfinished)
            }
        };
        let metrics = self.metrics_in(row)?;
        let seconds = row(DURATION_FIELD)?.and_then(|text| self.numbers.read(&text).ok()?);
        for key in self.subject_fields() {
            let is_committed = self.terms.subject.contains_key(key);
            let value = if is_committed {
                row(key)?
            } else {
                row(key).ok().flatten().filter(|name| name.len() <= LONGEST_MODEL)
            };
            let value = value.unwrap_or_default();
            // People type a space after a comma, and no subject is told from another by that.
            let is_as_committed = self.terms.subject.get(key) == Some(&value);
            self.report.names_subject(
                key,
                if is_as_committed { value } else { value.trim().into() },
                Some(&attempt.id),
            );
        }
        self.report.push(attempt, private)?;
        self.report.measured(seconds, metrics);
        Ok(())
    }

    /// What is part of an id differs from row to row, and what is private stays out of the log.
    fn subject_fields(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        let is_spoken_for = self.id_fields.contains(&MODEL_FIELD) || self.private_fields.contains(MODEL_FIELD);
        let model = (!is_spoken_for && !self.terms.subject.contains_key(MODEL_FIELD)).then_some(MODEL_FIELD);
        self.terms.subject.keys().map(String::as_str).chain(model)
    }

    fn metrics_in(&mut self, row: &impl Row) -> Parsed<Measures> {
        let mut measures = Measures::default();
        for name in self.terms.metrics.keys() {
            let value = row(name)?.map(|text| self.numbers.read(&text)).transpose();
            if let Some(value) = value.map_err(|cause| format!("in `{name}`, {cause}"))?.flatten() {
                measures = measures.with(name, value);
            }
        }
        Ok(measures)
    }

    /// The first of the usual fields that has a value gives it. A later one that reads as another
    /// outcome makes it ambiguous.
    fn outcome_in(&mut self, row: &impl Row) -> Parsed<Said> {
        let mut first: Option<(&str, Said)> = None;
        for &field in &self.outcome_fields {
            let Some(word) = row(field)? else { continue };
            self.has_outcome_field = true;
            match (first, values::outcome(&word)) {
                (_, Ok(Said::Nothing)) => {}
                (None, said) => first = Some((field, said?)),
                (Some((other, earlier)), Ok(said)) if said.contradicts(earlier) => {
                    return Err(format!("`{other}` and `{field}` disagree; choose one with --outcome-field"));
                }
                (Some(_), _) => {}
            }
        }
        Ok(first.map_or(Said::Nothing, |(_, said)| said))
    }

    /// Leaves out a last row that its writer did not finish.
    fn leave_out_torn(&mut self, line: usize) {
        self.report.is_not_whole(format!("line {line} is cut short, and is left out"));
    }

    fn finish(mut self) -> Parsed<Report> {
        let Some(claim) = self.claim.filter(|_| !self.report.attempts.is_empty()) else { return Ok(self.report) };
        if let Some(field) = self.unseen.first() {
            return Err(format!("no row has the field `{field}`"));
        }
        if !self.has_outcome_field && claim.score.is_none() {
            let fields = self.outcome_fields.join("`, `");
            return Err(format!("there is no `{fields}`; name the field with --outcome-field"));
        }
        if self.has_judged_by_score {
            self.report.remark(format!("a row with no outcome counts as passed if its score {}", score::rule(claim)));
        }
        // In a table of scores alone, a row with none ran and was not scored.
        for &index in self.silent.iter().filter(|_| !self.has_outcome_field) {
            self.report.attempts.set_outcome(index, Outcome::Errored, Some(score::UNSCORED));
        }
        Ok(self.report)
    }
}

/// Whether a column has the name of a field, in any letter case, and with spaces or hyphens for underscores.
fn is_named(column: &str, field: &str) -> bool {
    let spelling = |letter: u8| if b" -".contains(&letter) { b'_' } else { letter.to_ascii_lowercase() };
    column.trim().bytes().map(spelling).eq(field.trim().bytes().map(spelling))
}

/// The value in the one column that is named `field`.
fn in_column<'c, T>(columns: impl Iterator<Item = (&'c str, T)>, field: &str) -> Parsed<Option<T>> {
    let mut named = columns.filter(|(column, _)| is_named(column, field)).map(|(_, value)| value);
    match (named.next(), named.next()) {
        (value, None) => Ok(value),
        _ => Err(format!("more than one column is named `{field}`")),
    }
}
