//! Inspect's logs. A `.eval` is a ZIP with the header and one member a sample; a `.json` holds them all.

use std::collections::BTreeMap;
use std::io::{Cursor, Read};

use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;
use zip::ZipArchive;

use super::report::Report;
use super::{Parsed, Plan, score, text};
use crate::claims::{Attempt, Claim, Manifest, Outcome};

const LARGEST_MEMBER: u64 = 1 << 30;
const LARGEST_UNPACKED: u64 = 16 << 30;

#[derive(Deserialize)]
#[serde(expecting = "an Inspect log, which is a JSON object")]
struct Log {
    status: Option<String>,
    eval: Spec,
    results: Option<Totals>,
    samples: Option<Vec<Sample>>,
}

#[derive(Deserialize)]
struct Spec {
    dataset: Dataset,
    config: Config,
    scorers: Option<Vec<Named>>,
}

#[derive(Deserialize)]
struct Dataset {
    sample_ids: Option<Vec<Box<RawValue>>>,
}

#[derive(Deserialize)]
struct Config {
    epochs: Option<u64>,
}

#[derive(Deserialize)]
struct Totals {
    completed_samples: Option<u64>,
    #[serde(default)]
    scores: Vec<Named>,
}

/// A scorer, or in the totals its result.
#[derive(Deserialize)]
struct Named {
    name: String,
    scorer: Option<String>,
    #[serde(default)]
    metrics: Value,
}

#[derive(Deserialize)]
struct Sample {
    id: Box<RawValue>,
    epoch: u64,
    input: Option<Box<RawValue>>,
    target: Option<Box<RawValue>>,
    output: Option<Box<RawValue>>,
    scores: Option<BTreeMap<String, Score>>,
    error: Option<Failure>,
}

#[derive(Deserialize)]
struct Score {
    value: Value,
}

#[derive(Deserialize)]
struct Failure {
    message: String,
}

impl Log {
    fn epochs(&self) -> u64 {
        self.eval.config.epochs.unwrap_or(1)
    }

    fn id(&self, sample: &RawValue, epoch: u64) -> String {
        let id = text::plain(sample);
        if self.epochs() == 1 && epoch == 1 { id } else { format!("{id}_epoch_{epoch}") }
    }

    fn scores(&self) -> impl Iterator<Item = &Named> {
        self.results.iter().flat_map(|totals| &totals.scores)
    }

    fn first_scorer(&self) -> Option<String> {
        self.scores().chain(self.eval.scorers.iter().flatten()).next().map(Named::field)
    }
}

impl Named {
    /// A scorer that gives several values has a result for each key.
    fn field(&self) -> String {
        let scorer = self.scorer.as_ref().filter(|scorer| **scorer != self.name);
        scorer.map_or(self.name.clone(), |scorer| format!("{scorer}.{}", self.name))
    }
}

pub(super) fn plan(bytes: &[u8]) -> Parsed<Plan> {
    let log = open(bytes)?.0;
    let samples =
        log.eval.dataset.sample_ids.as_ref().ok_or("the log's header has no `sample_ids`, so it gives no plan")?;
    if log.epochs().saturating_mul(samples.len() as u64) > Manifest::MOST_ASSIGNMENTS as u64 {
        return Err(format!("an experiment has at most {} assignments", Manifest::MOST_ASSIGNMENTS));
    }
    let ids = samples.iter().flat_map(|sample| (1..=log.epochs()).map(|epoch| log.id(sample, epoch)));
    Ok(Plan { assignments: ids.collect(), score_field: log.first_scorer(), ..Plan::default() })
}

pub(super) fn read(bytes: &[u8], claim: Option<&Claim>) -> Parsed<Report> {
    let claim = &claim.cloned().unwrap_or_default();
    let field = claim.score.as_ref().map(|score| score.field.as_str());
    let ((mut log, mut archive), mut report) = (open(bytes)?, Report::default());
    let (inline, field) = (log.samples.take(), field.map(Into::into).or(log.first_scorer()));
    for sample in inline.into_iter().flatten() {
        add(&mut report, &log, sample, field.as_deref(), claim)?;
    }
    if let Some(archive) = &mut archive {
        let names =
            archive.file_names().flatten().filter(|name| name.starts_with("samples/") && name.ends_with(".json"));
        for name in Vec::from_iter(names.map(String::from)) {
            add(&mut report, &log, member(archive, &name)?, field.as_deref(), claim)?;
        }
    }
    compare_totals(&mut report, &log, field.as_deref());
    Ok(report)
}

type Archive<'a> = ZipArchive<Cursor<&'a [u8]>>;

fn open(bytes: &[u8]) -> Parsed<(Log, Option<Archive<'_>>)> {
    if !bytes.starts_with(b"PK") {
        return Ok((parse(bytes)?, None));
    }
    let mut archive =
        ZipArchive::new(Cursor::new(bytes)).map_err(|error| format!("expected a whole .eval log: {error}"))?;
    let sizes = (0..archive.len()).filter_map(|index| Some(archive.by_index_raw(index).ok()?.size()));
    if sizes.fold(0, u64::saturating_add) > LARGEST_UNPACKED {
        return Err(format!("the log unpacks to more than the limit of {} GiB", LARGEST_UNPACKED >> 30));
    }
    // A run that is unfinished has only its journal.
    let header = if archive.index_for_name("header.json").is_some() { "header.json" } else { "_journal/start.json" };
    Ok((member(&mut archive, header)?, Some(archive)))
}

fn member<T: serde::de::DeserializeOwned>(archive: &mut Archive<'_>, name: &str) -> Parsed<T> {
    let mut read = || {
        let (file, mut bytes) = (archive.by_name(name).map_err(|error| error.to_string())?, Vec::new());
        let size = file.size();
        if size > LARGEST_MEMBER {
            return Err(format!("it unpacks to more than the limit of {} GiB", LARGEST_MEMBER >> 30));
        }
        file.take(size + 1).read_to_end(&mut bytes).map_err(|error| error.to_string())?;
        if bytes.len() as u64 == size {
            parse(&bytes)
        } else {
            Err("it is not of the size that the archive says".into())
        }
    };
    read().map_err(|cause| format!("in {name}: {cause}"))
}

fn parse<T: serde::de::DeserializeOwned>(bytes: &[u8]) -> Parsed<T> {
    serde_json::from_str(&crate::json::standard_json(&text::decode(bytes)?))
        .map_err(|error| format!("expected an Inspect log: {error}"))
}

fn add(report: &mut Report, log: &Log, sample: Sample, field: Option<&str>, claim: &Claim) -> Parsed<()> {
    let (id, scores) = (log.id(&sample.id, sample.epoch), sample.scores.unwrap_or_default());
    let value = field.and_then(|field| {
        let inner = || field.split_once('.').and_then(|(scorer, key)| scores.get(scorer)?.value.get(key));
        scores.get(field).map(|score| &score.value).or_else(inner)
    });
    if let Some(field) = field.filter(|_| value.is_none() && !scores.is_empty() && sample.error.is_none()) {
        report.warn(format!("the sample {id:?} has no score `{field}`"));
    }
    let score = value.and_then(number);
    let attempt = match (&sample.error, score) {
        (Some(error), _) if error.message.contains("CancelledError") => Attempt::new(id, Outcome::Unfinished),
        (Some(_), _) => Attempt::new(id, Outcome::Errored),
        (None, score) => score::attempt(id, score, claim),
    };
    let fields = [("prompt", sample.input), ("target", sample.target), ("answer", sample.output)];
    let private = fields.into_iter().filter_map(|(group, value)| Some((group, text::plain(&value?))));
    report.push(attempt.scored(score.unwrap_or(f64::NAN)), private)
}

/// As Inspect's own `value_to_float`, except that what it cannot convert has no value here.
fn number(value: &Value) -> Option<f64> {
    let number = match value {
        Value::Bool(is_right) => f64::from(*is_right),
        Value::String(word) => score::of_word(word).or_else(|| word.parse().ok())?,
        other => other.as_f64()?,
    };
    number.is_finite().then_some(number)
}

fn compare_totals(report: &mut Report, log: &Log, field: Option<&str>) {
    let is_complete = |it: &&Attempt| it.score.is_some() || it.label.is_some();
    let completed = report.attempts.iter().filter(is_complete).count() as u64;
    let ending = log.status.iter().filter(|status| *status != "success");
    ending.for_each(|status| report.warn(format!("the header gives the run's status as {status:?}")));
    if let Some(said) =
        log.results.as_ref().and_then(|totals| totals.completed_samples).filter(|&said| said != completed)
    {
        report.warn(format!("the header says {said} samples completed, and the log holds {completed}"));
    }
    let planned = log
        .eval
        .dataset
        .sample_ids
        .as_ref()
        .map_or(report.attempts.len() as f64, |ids| ids.len() as f64 * log.epochs() as f64);
    let mean = report.attempts.iter().filter_map(|attempt| attempt.score).fold(0.0, |sum, score| sum + score) / planned;
    let metrics = log.scores().find(|score| Some(score.field().as_str()) == field).map(|score| &score.metrics);
    let said = metrics.and_then(|metrics| metrics.get("accuracy").or(metrics.get("mean"))?.get("value")?.as_f64());
    if let Some(said) = said.filter(|said| (said - mean).abs() > 1e-9) {
        report.warn(format!("the header gives the score {said}, and the mean over all that it planned is {mean}"));
    }
}
