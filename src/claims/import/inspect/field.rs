//! Choosing the score to judge by when the claim names none. It is the one that Inspect shows as
//! the run's headline.

use serde_json::value::RawValue;

use super::super::Parsed;
use super::dictionary::first_entry;
use super::header::{Header, Headline, Scorer, Total};
use super::log::Log;

pub(super) fn headline(header: &Header, log: &mut Log<'_>) -> Parsed<Option<String>> {
    let resolved = header.results.as_ref().and_then(|totals| totals.headline.as_ref());
    let undeclared = Headline::default();
    let headline = resolved.or(header.eval.headline_metric.as_ref()).unwrap_or(&undeclared);
    // Inspect passes over a headline that matches nothing.
    match header.totals().find(|total| is_headline(total, headline)).or_else(|| header.totals().next()) {
        Some(total) => Ok(Some(of_total(total))),
        None => foreseen(header, headline, log),
    }
}

pub(super) fn of_total(total: &Total) -> String {
    joined(total.scorer(), &total.name)
}

fn joined(scorer: &str, score: &str) -> String {
    if scorer == score { scorer.into() } else { format!("{scorer}.{score}") }
}

fn is_headline(total: &Total, headline: &Headline) -> bool {
    headline.scorer.as_ref().is_none_or(|scorer| scorer == total.scorer())
        && headline.score.as_ref().is_none_or(|score| *score == total.name)
        && headline.metric.as_ref().is_none_or(|metric| total.metrics.get(metric).is_some())
}

/// The headline that a run with no totals would have had, so that its log and its retry's agree.
fn foreseen(header: &Header, headline: &Headline, log: &mut Log<'_>) -> Parsed<Option<String>> {
    let scorers = header.eval.scorers.as_deref().unwrap_or_default();
    let wanted = headline.scorer.as_deref().or(headline.score.as_deref());
    let Some(scorer) = scorers.iter().find(|scorer| Some(name_in_samples(scorer)) == wanted).or(scorers.first()) else {
        return Ok(None);
    };
    let name = name_in_samples(scorer);
    let metrics = header.eval.metrics.as_ref().or(scorer.metrics.as_ref());
    let key = match metrics.and_then(|metrics| first_key_with_metrics(metrics)) {
        Some(_) if headline.score.is_some() => headline.score.clone(),
        Some(key) if key == "*" => log.first_scored_by(name)?.and_then(|sample| sample.first_key_of(name)),
        Some(key) if !key.contains('*') => Some(key),
        _ => None,
    };
    Ok(Some(joined(name, key.as_deref().unwrap_or(name))))
}

/// The header has a scorer's package before its name, and the samples do not.
fn name_in_samples(scorer: &Scorer) -> &str {
    let unqualified = scorer.name.split_once('/').map_or(scorer.name.as_str(), |(_, name)| name);
    scorer.score_name.as_deref().unwrap_or(unqualified)
}

/// Metrics for the keys of a score are a dictionary of lists, by itself or in a list.
fn first_key_with_metrics(metrics: &RawValue) -> Option<String> {
    let listed = serde_json::from_str::<Vec<&RawValue>>(metrics.get()).unwrap_or_else(|_| vec![metrics]);
    let (key, value) = first_entry(listed.first()?)?;
    value.get().starts_with('[').then_some(key)
}
