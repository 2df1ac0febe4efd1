//! From a log's samples to attempts.

use std::collections::{BTreeMap, BTreeSet};

use super::super::report::Report;
use super::super::{Parsed, score};
use super::field;
use super::header::{Header, Total};
use super::log::Log;
use super::sample::{Failure, Sample};
use crate::claims::write::IDENTITY_GROUP;
use crate::claims::{Attempt, Claim, Measures, Outcome, Terms};
use crate::domain::{check_name, quoted, some_of};

/// So many of a sample's scores become its metrics, besides those that are committed.
const MOST_SCORES: usize = 64;
const FIELDS_NAMED: usize = 8;

/// What is worth one warning, however many samples it holds for.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Remark {
    Invalidated,
    Cancelled,
    Retried,
    Unscored,
    StoppedEarly,
}

struct Reading<'a> {
    header: &'a Header,
    field: Option<&'a str>,
    claim: &'a Claim,
    report: Report,
    remarks: BTreeMap<Remark, BTreeSet<String>>,
    /// The scores that a sample has in place of `field`.
    other_fields: Vec<String>,
    /// The samples that Inspect counts as completed.
    completed: u64,
    samples: u64,
    sum_of_scores: f64,
}

pub(super) fn read(
    header: &Header,
    log: &mut Log<'_>,
    field: Option<&str>,
    claim: &Claim,
    terms: &Terms,
) -> Parsed<Report> {
    let mut reading = Reading::new(header, field, claim);
    header.subject().for_each(|(key, value)| reading.report.names_subject(key, value, None));
    let mut id_kinds = header.id_kinds()?;
    while let Some(mut sample) = log.sample(reading.samples as usize)? {
        id_kinds.check(&sample.id)?;
        sample.name_only_score(header.totals().next().map(Total::scorer).unwrap_or_default());
        reading.add(&sample)?;
        reading.report.measured(sample.seconds(), scores_of(&sample, terms));
    }
    reading.add_early_stops()?;
    log.check_ids(reading.report.ids())?;
    if log.has_stray_bytes {
        reading.report.warn("it is not all valid UTF-8; such bytes, which are in no id, were replaced");
    }
    reading.warn_of_remarks();
    reading.compare_totals();
    Ok(reading.report)
}

fn scores_of(sample: &Sample, terms: &Terms) -> Measures {
    let fields = sample.fields(MOST_SCORES).into_iter().filter(|field| check_name("", field).is_ok());
    let scores = fields.chain(terms.metrics.keys().cloned()).filter_map(|field| Some((sample.score(&field)?, field)));
    scores.fold(Measures::default(), |all, (score, field)| all.with(field, score))
}

impl<'a> Reading<'a> {
    fn new(header: &'a Header, field: Option<&'a str>, claim: &'a Claim) -> Self {
        Self {
            header,
            field,
            claim,
            report: Report::default(),
            remarks: BTreeMap::new(),
            other_fields: Vec::new(),
            completed: 0,
            samples: 0,
            sum_of_scores: 0.0,
        }
    }

    fn add(&mut self, sample: &Sample) -> Parsed<()> {
        let id = self.header.assignment(&sample.id, sample.epoch);
        self.samples += 1;
        self.completed += u64::from(sample.error.is_none());

        // An invalidated sample starts afresh, so its earlier tries are void too.
        let retries = sample.error_retries.as_deref().filter(|_| sample.invalidation.is_none()).unwrap_or_default();
        for (number, error) in retries.iter().enumerate() {
            self.remark(Remark::Retried, &id);
            let identity = self.identity_of_error(number, error);
            self.push(Attempt::new(&id, Outcome::Errored), identity, sample.question())?;
        }

        let attempt = self.last_try(id, sample);
        self.sum_of_scores += attempt.score.unwrap_or_default();
        let identity = match &sample.error {
            Some(error) if attempt.outcome == Outcome::Errored => self.identity_of_error(retries.len(), error),
            _ => None,
        };
        // Before samples had a uuid, a task and its retries scored each sample once.
        let identity = identity.or_else(|| sample.uuid.clone()).or_else(|| self.identity_in_task("sample"));
        self.push(attempt, identity, sample.question().chain(sample.answer().map(|answer| ("answer", answer))))
    }

    fn last_try(&mut self, id: String, sample: &Sample) -> Attempt {
        if sample.invalidation.is_some() {
            self.remark(Remark::Invalidated, &id);
            return Attempt::new(id, Outcome::Unfinished).labelled("invalidated");
        }
        let score = self.field.and_then(|field| sample.score(field));
        match &sample.error {
            Some(error) if error.is_cancellation() => {
                self.remark(Remark::Cancelled, &id);
                Attempt::new(id, Outcome::Unfinished)
            }
            // With `score_on_error` it has a score, which counts as in Inspect and makes it no pass.
            Some(_) => Attempt::new(id, Outcome::Errored).scored(score.unwrap_or(f64::NAN)),
            None => {
                if score.is_none() {
                    self.remark(Remark::Unscored, &id);
                    if self.other_fields.is_empty() {
                        self.other_fields = sample.fields(FIELDS_NAMED);
                    }
                }
                score::attempt(id, score, self.claim)
            }
        }
    }

    fn add_early_stops(&mut self) -> Parsed<()> {
        let header = self.header;
        for stop in header.early_stops() {
            let id = header.assignment(&stop.id, stop.epoch);
            self.remark(Remark::StoppedEarly, &id);
            let attempt = Attempt::new(id, Outcome::Skipped).labelled("early_stop");
            self.push(attempt, self.identity_in_task("early stop"), std::iter::empty())?;
        }
        Ok(())
    }

    fn push(
        &mut self,
        attempt: Attempt,
        identity: Option<String>,
        private: impl Iterator<Item = (&'static str, String)>,
    ) -> Parsed<()> {
        self.report.push(attempt, private.chain(identity.map(|identity| (IDENTITY_GROUP, identity))))
    }

    /// A retry lists the earlier errors under a new uuid, so an error is known by its place among them.
    fn identity_of_error(&self, number: usize, error: &Failure) -> Option<String> {
        self.identity_in_task(&format!("error {}, {},", number + 1, error.message()))
    }

    fn identity_in_task(&self, what: &str) -> Option<String> {
        self.header.eval.task_id.as_ref().filter(|task| !task.is_empty()).map(|task| format!("{what} in task {task}"))
    }

    fn remark(&mut self, remark: Remark, id: &str) {
        self.remarks.entry(remark).or_default().insert(id.into());
    }

    fn warn_of_remarks(&mut self) {
        for (remark, ids) in &self.remarks {
            let what = match remark {
                Remark::Invalidated => "were invalidated, so they have no result".into(),
                Remark::Cancelled => "were cancelled before they ended".into(),
                Remark::Retried => "were tried again after an error, and each error counts as an attempt".into(),
                Remark::StoppedEarly => "were left out by early stopping, so they count as skipped".into(),
                Remark::Unscored => self.what_the_unscored_lack(),
            };
            self.report.warn(format!("these samples {what}: {}", some_of(ids)));
        }
    }

    fn what_the_unscored_lack(&self) -> String {
        let Some(field) = self.field else { return "count as errored, since the log names no scorer".into() };
        let lack = format!("have no score {} that is a number, so they count as errored", quoted(field));
        let others = Vec::from_iter(self.other_fields.iter().filter(|other| *other != field));
        if others.is_empty() { lack } else { format!("{lack} (other scores are {})", some_of(others)) }
    }

    fn compare_totals(&mut self) {
        let Self { header, report, completed, .. } = self;
        if let Some(status) = header.status.as_ref().filter(|status| *status != "success") {
            report.warn(format!("the header gives the run's status as {}", quoted(status)));
        }
        let said = header.results.as_ref().and_then(|totals| totals.completed_samples);
        if let Some(said) = said.filter(|said| said != completed) {
            report.warn(format!("the header says {said} samples completed, and the log holds {completed}"));
        }
        let planned = header.sample_ids().map_or(self.samples as f64, |ids| ids.len() as f64 * header.epochs() as f64);
        let mean = self.sum_of_scores / planned;
        let total = header.totals().find(|total| Some(field::of_total(total).as_str()) == self.field);
        let metric = total.and_then(|total| total.metrics.get("accuracy").or(total.metrics.get("mean")));
        if let Some(said) = metric.and_then(|metric| metric.get("value")?.as_f64())
            && (said - mean).abs() > 1e-9
        {
            report.warn(format!("the header gives the score {said}, and the mean over all that it planned is {mean}"));
        }
    }
}
