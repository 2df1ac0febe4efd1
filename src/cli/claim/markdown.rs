//! A verdict or a comparison, for a CI job's summary or a pull request.

use super::words::{self, Rest, SHOWN};
use crate::claims::ops::Judged;
use crate::claims::{Rule, Verdict};
use crate::cli::markdown::{self, code};
use crate::cli::output::Text;
use crate::cli::trust::cosigned_by;

/// A heading, and the first few of `total` under it.
pub fn section(heading: &str, first: &[String], total: u64, command: Option<String>, text: &mut Text) {
    if total == 0 {
        return;
    }
    text.line("");
    text.line(format_args!("**{heading}** ({total})"));
    text.line("");
    for item in first.iter().take(SHOWN) {
        text.line(format_args!("- {}", code(item)));
    }
    if let more @ 1.. = total.saturating_sub(SHOWN as u64) {
        let command = command.map(|command| format!(": {}", code(&command))).unwrap_or_default();
        text.line(format_args!("- and {more} more{command}"));
    }
}

pub fn describe(Judged { verdict, summary, .. }: &Judged, rest: Rest<'_>, text: &mut Text) {
    if verdict.assignments == 0 {
        text.line(format_args!("### {}", code(verdict.status.name())));
    } else {
        text.line(format_args!("### {}: {summary}", code(&verdict.experiment)));
        text.line("");
        describe_facts(verdict, text);
    }
    let command = |kind| rest.command(&verdict.experiment, kind);
    section("Failed", &verdict.first_failures, words::failures(verdict), command("failed"), text);
    for reason in &verdict.reasons {
        let total = reason.items.len() as u64;
        match reason.rule {
            Rule::MissingAssignment => section("Missing", &reason.items, total, command("missing"), text),
            _ => section(reason.message, &reason.items, total, None, text),
        }
    }
    markdown::caveats(&verdict.caveats, text);
}

fn describe_facts(verdict: &Verdict, text: &mut Text) {
    let mut fact = |name: &str, value: String| text.line(format_args!("- **{name}:** {value}"));
    fact("Evidence", format!("{}, which does not say whether the assignments passed", code(verdict.status.name())));
    if !verdict.subject.is_empty() {
        fact("Subject", code(&words::subject(&verdict.subject)));
    }
    if let Some(series) = verdict.terms.as_ref().and_then(|terms| terms.series.as_ref()) {
        fact("Series", format!("{}, {}", code(series), words::place_in_series(verdict)));
    }
    fact("Outcomes", words::outcomes(verdict));
    let of = verdict
        .claim
        .score
        .as_ref()
        .map(|scoring| format!("{}, {} is better", code(&scoring.field), scoring.direction));
    let of = of.unwrap_or("the share that passed".into());
    fact("Score", format!("{} ({of})", words::figure(verdict.score, verdict.interval)));
    words::minimum(verdict).into_iter().for_each(|minimum| fact("Minimum", minimum));
    for (name, figure) in words::pass_at(verdict).chain(verdict.metrics.clone()) {
        fact("Figure", format!("{} is {}", code(&name), words::figure(figure.mean, figure.interval)));
    }
    fact("Anchored", if verdict.anchored { "yes" } else { "no" }.into());
    verdict.anchor_cosigned.iter().for_each(|cosignature| fact("Cosigned by", code(&cosigned_by(cosignature))));
}
