//! The phrases that a verdict's text and its Markdown share. None holds a user's text, unless it says so.

use std::collections::BTreeMap;
use std::path::Path;

use crate::claims::{Figure, Verdict};
use crate::cli::output::{count, list};

/// A list shows so many, and the command for the rest.
pub const SHOWN: usize = 10;

pub fn failures(verdict: &Verdict) -> u64 {
    verdict.counts.failed + verdict.counts.errored
}

pub fn outcomes(verdict: &Verdict) -> String {
    let counts = verdict.counts;
    let all = [
        (counts.passed, "passed"),
        (counts.failed, "failed"),
        (counts.errored, "errored"),
        (counts.skipped, "skipped"),
    ];
    list(all.map(|(amount, outcome)| format!("{amount} {outcome}")))
}

pub fn figure(mean: f64, interval: Option<[f64; 2]>) -> String {
    match interval {
        Some([low, high]) => format!("{mean:.4}, 95% interval {low:.4} to {high:.4}"),
        None => format!("{mean:.4}"),
    }
}

/// pass@k and pass^k, each after its name. The two are one for k = 1.
pub fn pass_at(verdict: &Verdict) -> impl Iterator<Item = (String, Figure)> {
    let both =
        verdict.pass_at.iter().map(|at| [(format!("pass@{}", at.k), at.any), (format!("pass^{}", at.k), at.all)]);
    both.flatten().filter(|(name, _)| name != "pass^1")
}

pub fn minimum(verdict: &Verdict) -> Option<String> {
    let least = verdict.terms.as_ref()?.min_score?;
    Some(format!("{least}: {}", if verdict.meets_min_score == Some(true) { "met" } else { "NOT met" }))
}

pub fn place_in_series(verdict: &Verdict) -> String {
    format!("after {}", count(verdict.earlier_in_series, "earlier plan"))
}

/// It holds users' text.
pub fn subject(subject: &BTreeMap<String, String>) -> String {
    list(subject.iter().map(|(key, value)| format!("{key}={value}")))
}

/// How to see the rest of a list.
#[derive(Clone, Copy)]
pub enum Rest<'a> {
    InLedger(&'a Path),
    InBundle,
}

impl Rest<'_> {
    /// The command for the assignments of one kind. It holds users' text.
    pub fn command(self, experiment: &str, kind: &str) -> Option<String> {
        let Self::InLedger(ledger) = self else { return None };
        let (ledger, name) = (ledger.to_string_lossy(), shell_word(experiment));
        let ledger = shell_word(&ledger);
        Some(if experiment.starts_with('-') {
            format!("sealbook claim items {ledger} --only {kind} -- {name}")
        } else {
            format!("sealbook claim items {ledger} {name} --only {kind}")
        })
    }
}

/// A word that a shell takes as it is.
pub fn shell_word(text: &str) -> String {
    let is_plain = text.chars().all(|letter| letter.is_ascii_alphanumeric() || "_-./:@%+,".contains(letter));
    if is_plain && !text.is_empty() { text.into() } else { format!("'{}'", text.replace('\'', r"'\''")) }
}
