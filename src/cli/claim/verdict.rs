//! A verdict, for people.

use crate::claims::ops::{Basis, Judged};
use crate::claims::{Rule, Verdict};
use crate::cli::output::{Text, count, list};

pub fn describe(verdict: &Verdict, text: &mut Text) {
    describe_with(verdict, None, text);
}

pub fn describe_judged(judged: &Judged, text: &mut Text) {
    describe_with(&judged.verdict, Some(judged.rests_on), text);
}

fn describe_with(verdict: &Verdict, rests_on: Option<Basis>, text: &mut Text) {
    // A bundle that is malformed has nothing to count.
    if verdict.assignments == 0 {
        text.line(verdict.status);
    } else {
        describe_counts(verdict, text);
        describe_score(verdict, text);
        match rests_on {
            Some(Basis::Log) => text.field("rests on", "the log alone"),
            Some(Basis::VouchedCache) => {
                text.field("rests on", "a cache that the log vouches for; --strict replays the log")
            }
            None => {}
        }
        describe_trust(verdict, text);
    }
    for reason in &verdict.reasons {
        match reason.rule {
            Rule::MissingAssignment => text.field("missing", reason.items.len()),
            _ => text.line(format_args!("{}: {}:", reason.status, reason.message)),
        }
        for item in &reason.items {
            text.line(format_args!("  {item}"));
        }
    }
}

fn describe_counts(verdict: &Verdict, text: &mut Text) {
    let Verdict { experiment, status, assignments, missing, counts, attempts, .. } = verdict;
    let covered = assignments - missing.len() as u64;
    text.line(format_args!("{status}: {covered} of the {assignments} assignments of {experiment:?} have a result."));
    text.line("The status says whether the evidence is complete, not whether the assignments passed.");
    let outcomes = [
        (counts.passed, "passed"),
        (counts.failed, "failed"),
        (counts.errored, "errored"),
        (counts.skipped, "skipped"),
    ];
    text.field("outcomes", list(outcomes.map(|(amount, outcome)| format!("{amount} {outcome}"))));
    if !verdict.labels.is_empty() {
        text.field("reported as", list(verdict.labels.iter().map(|(label, amount)| format!("{amount} {label}"))));
    }
    let repeated = count(verdict.repeated, "assignment");
    text.field("attempts", format_args!("{attempts} ({repeated} with more than one; rule: {})", verdict.claim.repeats));
}

fn describe_score(verdict: &Verdict, text: &mut Text) {
    let Verdict { assignments, score, .. } = verdict;
    let Some(scoring) = &verdict.claim.score else {
        return text.field("score", format_args!("{score:.4} ({} of all {assignments} passed)", verdict.counts.passed));
    };
    let mean = format!("mean {} of all {assignments}, {} is better", scoring.field, scoring.direction);
    let without = verdict.missing.len() + verdict.unscored.len();
    text.field("score", format_args!("{score:.4} ({mean}; {without} with no value count as {})", scoring.worst));
    if !verdict.unscored.is_empty() {
        text.field("with no value", list(&verdict.unscored));
    }
}

fn describe_trust(verdict: &Verdict, text: &mut Text) {
    match &verdict.receipt {
        Some(receipt) => text.field("receipt", receipt.evidence_digest),
        None => text.field("receipt", "none: still open"),
    }
    text.field("anchored", if verdict.anchored { "yes" } else { "no" });
    for related in &verdict.related {
        text.field("related", format_args!("{:?} shares {}", related.experiment, count(related.shared, "assignment")));
    }
    for gap in &verdict.not_shown {
        text.field("not shown", gap);
    }
}
