//! A verdict or a comparison, for a CI job's summary or a pull request.
//!
//! Users' text stands only in code spans, where no markup, link or mention is made of it. It never stands in a table,
//! where a bar would end even a code span.

use super::words::{self, Rest, SHOWN};
use crate::claims::ops::Judged;
use crate::claims::{Rule, Verdict};
use crate::cli::output::Text;
use crate::cli::trust::cosigned_by;
use crate::text::shortened;

/// A comment on a pull request has a limit of its own.
const LONGEST_TEXT: usize = 1000;

/// A code span. [`Text`] spells out any line break in it.
pub fn code(text: &str) -> String {
    let text = shortened(text, LONGEST_TEXT);
    let longest_run = text.split(|letter| letter != '`').map(str::len).max().unwrap_or_default();
    let fence = "`".repeat(longest_run + 1);
    let is_padded = longest_run > 0 || text.is_empty() || text.starts_with(' ');
    if is_padded { format!("{fence} {text} {fence}") } else { format!("{fence}{text}{fence}") }
}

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
    describe_caveats(verdict, text);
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

fn describe_caveats(verdict: &Verdict, text: &mut Text) {
    if !verdict.caveats.is_empty() {
        ["", "**Caveats**", ""].into_iter().for_each(|line| text.line(line));
    }
    for caveat in &verdict.caveats {
        let (own_words, users_text) = caveat.parts();
        let users_text = users_text.map(|users_text| format!(": {}", code(users_text))).unwrap_or_default();
        text.line(format_args!("- {}: {own_words}{users_text}", code(caveat.code)));
    }
}
