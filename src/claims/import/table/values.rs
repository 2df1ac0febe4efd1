//! Outcomes and scores, as people and their tools spell them.

use super::super::{Parsed, score};
use crate::claims::Outcome;
use crate::domain::quoted;

const OUTCOME_WORDS: [(Outcome, &[&str]); 5] = [
    (Outcome::Passed, &["passed", "pass", "ok", "success", "correct", "resolved", "true", "yes", "1"]),
    (Outcome::Failed, &["failed", "fail", "failure", "incorrect", "unresolved", "false", "no", "0"]),
    (Outcome::Errored, &["errored", "error", "timeout", "crashed"]),
    (Outcome::Skipped, &["skipped", "skip", "ignored"]),
    (Outcome::Unfinished, &["unfinished", "running", "pending", "cancelled", "canceled"]),
];
/// As R, pandas, Excel and databases write it.
const NO_VALUE: [&str; 10] = ["", "-", "na", "<na>", "n/a", "#n/a", "nan", "null", "none", "\\n"];

/// What a row's outcome field says.
#[derive(Clone, Copy)]
pub(super) enum Said {
    Outcome(Outcome),
    /// A number between 0 and 1.
    PartialScore(f64),
    Nothing,
}

impl Said {
    pub fn contradicts(self, earlier: Self) -> bool {
        let has_passed = |said| matches!(said, Self::Outcome(Outcome::Passed));
        has_passed(self) != has_passed(earlier)
            && matches!(self, Self::Outcome(outcome) if outcome != Outcome::Unfinished)
    }
}

pub(super) fn outcome(written: &str) -> Parsed<Said> {
    let word = written.trim().to_lowercase();
    let number = word.replace(',', ".").parse::<f64>().ok();
    let word = number.filter(|number| number.is_finite()).map_or(word, |number| number.to_string());
    match (OUTCOME_WORDS.iter().find(|(_, words)| words.contains(&word.as_str())), number) {
        (Some((outcome, _)), _) => Ok(Said::Outcome(*outcome)),
        _ if NO_VALUE.contains(&word.as_str()) => Ok(Said::Nothing),
        (None, Some(score @ 0.0..1.0)) => Ok(Said::PartialScore(score)),
        _ => Err(format!(
            "the outcome {} is none of passed, failed, errored, skipped, unfinished, true, false, or 0 to 1",
            quoted(written)
        )),
    }
}

/// Whether a text is only the start of a word for an outcome.
pub(super) fn is_cut_outcome(written: &str) -> bool {
    let start = written.trim().to_lowercase();
    let mut words = OUTCOME_WORDS.iter().flat_map(|(_, words)| words.iter());
    outcome(written).is_err() && words.any(|word| word.starts_with(&start))
}

/// Reads the scores of one table, which must agree on their decimal mark.
#[derive(Default)]
pub(super) struct Numbers {
    /// Whether a spreadsheet may have written `0,5`.
    pub may_have_decimal_comma: bool,
    has_comma: bool,
    /// A score such as `1.250`.
    grouped_by_point: Option<String>,
}

impl Numbers {
    pub fn read(&mut self, written: &str) -> Parsed<Option<f64>> {
        if let Some(score) = score::of_word(written.trim()) {
            return Ok(Some(score));
        }
        let mut text = written.trim().to_lowercase().replace('\u{2212}', "-");
        if NO_VALUE.contains(&text.as_str()) {
            return Ok(None);
        }
        self.has_comma |= self.may_have_decimal_comma && text.contains(',');
        if self.grouped_by_point.is_none() && may_group_thousands(&text, '.') {
            self.grouped_by_point = Some(text.clone());
        }
        if let Some(doubtful) = self.grouped_by_point.as_ref().filter(|_| self.has_comma) {
            return Err(format!(
                "scores have decimal commas, so the point in {doubtful} may group thousands; use one mark"
            ));
        }
        if self.may_have_decimal_comma && !may_group_thousands(&text, ',') {
            text = text.replacen(',', ".", 1);
        }
        let not_plain = |_| format!("the score {} is not a plain number, such as 0.75 or 1234", quoted(written));
        let number: f64 = text.parse().map_err(not_plain)?;
        Ok(number.is_finite().then_some(number))
    }
}

fn may_group_thousands(text: &str, mark: char) -> bool {
    let Some((whole, part)) = text.split_once(mark) else { return false };
    part.len() == 3 && (1..=3).contains(&whole.trim_start_matches(['-', '0']).len())
}
