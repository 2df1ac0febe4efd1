//! The outcome of an attempt that has only a score. It is the same in every format.

use crate::claims::{Attempt, Claim, Direction, Outcome};

const FULL_MARK: f64 = 1.0;
/// The label of an attempt that ran, and got no score.
pub(super) const UNSCORED: &str = "unscored";

/// The rule, for a warning.
pub(super) fn rule(claim: &Claim) -> &'static str {
    if lower_is_better(claim) { "is better than the worst" } else { "is 1 or more" }
}

pub(super) fn attempt(id: String, score: Option<f64>, claim: &Claim) -> Attempt {
    let Some(score) = score.filter(|score| score.is_finite()) else {
        return Attempt::new(id, Outcome::Errored).labelled(UNSCORED);
    };
    // A loss has no full mark.
    let has_passed = if lower_is_better(claim) { score < claim.worst() } else { score >= FULL_MARK };
    let attempt = Attempt::new(id, if has_passed { Outcome::Passed } else { Outcome::Failed }).scored(score);
    if !has_passed && !lower_is_better(claim) && score > 0.0 { attempt.labelled("partial") } else { attempt }
}

/// The value of a score that is a word: Inspect's letters for correct, partial, incorrect and no
/// answer, or a yes or no.
pub(super) fn of_word(word: &str) -> Option<f64> {
    match (word, word.to_lowercase().as_str()) {
        ("C", _) | (_, "yes" | "true") => Some(FULL_MARK),
        ("P", _) => Some(FULL_MARK / 2.0),
        ("I" | "N", _) | (_, "no" | "false") => Some(0.0),
        _ => None,
    }
}

fn lower_is_better(claim: &Claim) -> bool {
    claim.score.as_ref().is_some_and(|scoring| scoring.direction == Direction::Lower)
}
