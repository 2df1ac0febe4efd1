//! A verdict, for a terminal.

use super::words::{self, Rest, SHOWN};
use crate::claims::ops::{Basis, Judged};
use crate::claims::{Rule, Verdict};
use crate::cli::output::{Text, count, list};
use crate::cli::trust::cosigned_by;

pub fn describe(judged: &Judged, rest: Rest<'_>, text: &mut Text) {
    let verdict = &judged.verdict;
    // A bundle that is malformed has nothing to count.
    if verdict.assignments == 0 {
        text.line(verdict.status);
        return describe_reasons(verdict, rest, text);
    }
    text.line(format_args!("{}: {}", verdict.status, judged.summary));
    text.line("The status says whether the evidence is complete, not whether the assignments passed.");
    describe_plan(verdict, text);
    describe_counts(verdict, text);
    describe_figures(verdict, text);
    if let failures @ 1.. = words::failures(verdict) {
        text.field("failed", failures);
        let command = rest.command(&verdict.experiment, "failed");
        some_of(&verdict.first_failures, failures, command.as_deref().unwrap_or("the bundle has them all"), text);
    }
    describe_reasons(verdict, rest, text);
    describe_trust(judged, text);
}

/// The first few of `total`, a line each.
pub fn some_of(first: &[String], total: u64, for_the_rest: &str, text: &mut Text) {
    for item in first.iter().take(SHOWN) {
        text.line(format_args!("  {item}"));
    }
    if let more @ 1.. = total.saturating_sub(SHOWN as u64) {
        text.line(format_args!("  and {more} more: {for_the_rest}"));
    }
}

fn describe_plan(verdict: &Verdict, text: &mut Text) {
    text.field("experiment", &verdict.experiment);
    if !verdict.subject.is_empty() {
        text.field("subject", words::subject(&verdict.subject));
    }
    match verdict.terms.as_ref().and_then(|terms| terms.series.as_ref()) {
        Some(series) => text.field("series", format_args!("{series}, {}", words::place_in_series(verdict))),
        None if verdict.related.is_empty() => {}
        None => {
            let others = count(verdict.related.len() as u64, "other experiment");
            text.field("related", format_args!("{others} with some of the same ids; --json names them"));
        }
    }
    let Some(terms) = &verdict.terms else { return };
    if !terms.by.is_empty() {
        text.field("evidence by", list(&terms.by));
    }
    if terms.is_private() {
        text.field("ids", "private, and shown as salted digests; in the ledger, `claim items --reveal` gives them");
    }
}

fn describe_counts(verdict: &Verdict, text: &mut Text) {
    text.field("outcomes", words::outcomes(verdict));
    if !verdict.labels.is_empty() {
        let labels = verdict.labels.iter().take(SHOWN).map(|(label, amount)| format!("{amount} {label}"));
        text.field("reported as", list(labels.chain((verdict.labels.len() > SHOWN).then(|| "…".into()))));
    }
    let (attempts, repeated) = (verdict.attempts, count(verdict.repeated, "assignment"));
    text.field("attempts", format_args!("{attempts} ({repeated} with more than one; rule: {})", verdict.claim.repeats));
}

fn describe_figures(verdict: &Verdict, text: &mut Text) {
    let Verdict { assignments, items, .. } = *verdict;
    let mut how = match &verdict.claim.score {
        None => format!("{} of all {assignments} passed", verdict.counts.passed),
        Some(scoring) => format!("mean {} of all {assignments}, {} is better", scoring.field, scoring.direction),
    };
    if let (Some(scoring), without @ 1..) = (&verdict.claim.score, verdict.missing.len() + verdict.unscored.len()) {
        how += &format!("; {without} with no value count as {}", scoring.worst);
    }
    if items != assignments {
        how += &format!("; they are repeats of {}", count(items, "item"));
    }
    text.field("score", format_args!("{} ({how})", words::figure(verdict.score, verdict.interval)));
    words::minimum(verdict).into_iter().for_each(|minimum| text.field("minimum", minimum));
    for (name, figure) in words::pass_at(verdict) {
        text.field(&name, words::figure(figure.mean, figure.interval));
    }
    for (name, figure) in &verdict.metrics {
        let lacking =
            verdict.metrics_lacking.get(name).map(|gaps| format!(" ({gaps} with no value count as the worst)"));
        let figure = words::figure(figure.mean, figure.interval);
        text.field("metric", format_args!("{name} {figure}{}", lacking.unwrap_or_default()));
    }
    if verdict.claim.score.is_some() && !verdict.unscored.is_empty() {
        text.field("with no value", verdict.unscored.len());
        some_of(&verdict.unscored, verdict.unscored.len() as u64, IN_JSON, text);
    }
}

pub const IN_JSON: &str = "--json has them all";

fn describe_reasons(verdict: &Verdict, rest: Rest<'_>, text: &mut Text) {
    for reason in &verdict.reasons {
        let mut command = None;
        if reason.rule == Rule::MissingAssignment {
            text.field("missing", reason.items.len());
            command = rest.command(&verdict.experiment, "missing");
        } else {
            text.line(format_args!("{}: {}:", reason.status, reason.message));
        }
        some_of(&reason.items, reason.items.len() as u64, command.as_deref().unwrap_or(IN_JSON), text);
    }
}

fn describe_trust(Judged { verdict, rests_on, strict, .. }: &Judged, text: &mut Text) {
    match &verdict.receipt {
        // The digest covers only imported files, so it could be taken for more than it is.
        Some(_) if verdict.terms.is_some() => text.field("receipt", "closed, so it takes no more results"),
        Some(receipt) => text.field("receipt", receipt.evidence_digest),
        None => text.field("receipt", "none: still open"),
    }
    text.field("anchored", if verdict.anchored { "yes" } else { "no" });
    verdict.anchor_cosigned.iter().for_each(|cosignature| text.field("cosigned by", cosigned_by(cosignature)));
    match rests_on {
        Basis::Log => text.field("rests on", "the log alone"),
        Basis::VouchedCache => text.field("rests on", "a cache that the log vouches for; --strict replays the log"),
        Basis::Bundle => {}
    }
    text.caveats(&verdict.caveats);
    for gap in verdict.not_shown.iter().take(SHOWN) {
        text.field("not shown", gap);
    }
    if let more @ 1.. = verdict.not_shown.len().saturating_sub(SHOWN) {
        text.field("not shown", format_args!("and {more} more: {IN_JSON}"));
    }
    if *strict && !verdict.caveats.is_empty() {
        text.line(format_args!("--strict accepts no caveat, and this has {}.", verdict.caveats.len()));
    }
}
