//! The logs of Inspect, a framework for evaluating models. Each sample in each epoch is an assignment.

mod dictionary;
mod field;
mod header;
mod log;
mod results;
mod sample;

use self::header::{EPOCH_SEPARATOR, Header};
use self::log::Log;
use super::report::{Report, Room};
use super::{Parsed, Plan};
use crate::claims::{Claim, Manifest, Terms};
use crate::domain::quoted;

pub(super) fn plan(bytes: &[u8]) -> Parsed<Plan> {
    let (header, mut log) = Log::open(bytes)?;
    let assignments = assignments(&header)?;
    header.id_kinds()?;
    log.check_ids(assignments.iter().map(String::as_str))?;
    let mut plan = Plan { assignments, score_field: field::headline(&header, &mut log)?, ..Plan::default() };
    plan.subject = header.subject().map(|(key, value)| (key.into(), value)).collect();
    plan.repeat_separator = (header.epochs() > 1).then(|| EPOCH_SEPARATOR.into());
    if let Some(field) = &plan.score_field {
        plan.warnings.extend(why_it_is_no_number(field, &mut log)?);
    }
    Ok(plan)
}

pub(super) fn read(bytes: &[u8], claim: Option<&Claim>, terms: &Terms) -> Parsed<Report> {
    let (header, mut log) = Log::open(bytes)?;
    let claim = claim.cloned().unwrap_or_default();
    let field = match &claim.score {
        Some(scoring) => Some(scoring.field.clone()),
        None => field::headline(&header, &mut log)?,
    };
    results::read(&header, &mut log, field.as_deref(), &claim, terms)
}

fn assignments(header: &Header) -> Parsed<Vec<String>> {
    let samples = header.sample_ids().ok_or("the log's header has no `sample_ids`, so it gives no plan")?;
    if header.epochs().saturating_mul(samples.len() as u64) > Manifest::MOST_ASSIGNMENTS as u64 {
        return Err(format!("an experiment has at most {} assignments", Manifest::MOST_ASSIGNMENTS));
    }
    // A small header can imply a huge plan, so all of it is measured before any of it is made.
    let mut room = Room::default();
    let earlier_epochs = header.epochs().saturating_sub(1) as usize;
    for sample in samples {
        let longest = header.assignment(sample, header.epochs());
        room.take_id(&longest)?;
        room.take_ids(earlier_epochs, earlier_epochs.saturating_mul(longest.len()))?;
    }
    let in_each_epoch = |sample| (1..=header.epochs()).map(move |epoch| header.assignment(sample, epoch));
    Ok(samples.iter().flat_map(in_each_epoch).collect())
}

/// A claim's field cannot change, so the time to say that it will score nothing is when it is chosen.
fn why_it_is_no_number(field: &str, log: &mut Log<'_>) -> Parsed<Option<String>> {
    let Some(sample) = log.first_scored_by(field)?.filter(|sample| sample.score(field).is_none()) else {
        return Ok(None);
    };
    Ok(sample.first_key_of(field).map(|key| {
        let example = quoted(&format!("{field}.{key}"));
        format!("the score {} is a dictionary; choose a key, as in --score-field {example}", quoted(field))
    }))
}
