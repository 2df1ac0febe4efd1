//! The claim commands that add one thing to an experiment.

use clap::Args;

use crate::claims::{self, ops};
use crate::cli::access::{Reading, Writing, seconds};
use crate::cli::exit::Outcome;
use crate::cli::input;
use crate::cli::output::{Output, count};

/// Record that an attempt has begun; if it never finishes, the verdict says so
#[derive(Args)]
#[command(after_help = "Example:\n  sealbook claim start run nightly question-7")]
pub struct Start {
    #[command(flatten)]
    writing: Writing,
    /// The experiment's name
    experiment: String,
    /// The assignment
    id: String,
}

impl Start {
    pub fn run(self, out: &mut Output) -> Outcome {
        let request = ops::Start { experiment: self.experiment, id: self.id.clone(), key: None };
        out.answer(&self.writing.caller()?, request, |receipt, text| {
            text.done(receipt, format_args!("Started {:?}", self.id))
        })
    }
}

/// Record the result of one attempt
///
/// For many, pipe `claim_started` and `claim_finished` records to `sealbook append`.
#[derive(Args)]
#[command(
    after_help = "Example:\n  sealbook claim record run nightly question-7 passed --duration 2.5 --metric tokens=812"
)]
pub struct Record {
    #[command(flatten)]
    writing: Writing,
    /// The experiment's name
    experiment: String,
    /// The assignment
    id: String,
    /// passed, failed, errored or skipped
    #[arg(value_parser = input::name::<claims::Outcome>)]
    outcome: claims::Outcome,
    /// The value of the field that the claim scores by [default: the metric of that name]
    #[arg(long, value_name = "NUMBER", allow_negative_numbers = true, value_parser = input::finite)]
    score: Option<f64>,
    /// How long it took
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    duration: Option<std::time::Duration>,
    /// A further value; may be repeated
    #[arg(long, value_name = "NAME=NUMBER", value_parser = metric)]
    metric: Vec<(String, f64)>,
    /// Your own word for the outcome, such as timeout
    #[arg(long, value_name = "WORD")]
    label: Option<String>,
    /// What it is of; a plan that gives the key another value refuses it
    #[arg(long, value_name = "KEY=VALUE", value_parser = input::setting)]
    subject: Vec<(String, String)>,
}

fn metric(text: &str) -> Result<(String, f64), &'static str> {
    let (name, value) = text.rsplit_once('=').ok_or("expected NAME=NUMBER")?;
    Ok((name.into(), input::finite(value)?))
}

impl Record {
    pub fn run(self, out: &mut Output) -> Outcome {
        let request = ops::Record {
            experiment: self.experiment,
            id: self.id.clone(),
            outcome: self.outcome,
            label: self.label,
            score: self.score,
            duration: self.duration.map(|duration| duration.as_secs_f64()),
            metrics: input::by_key("--metric", self.metric)?,
            subject: input::by_key("--subject", self.subject)?,
            key: None,
        };
        out.answer(&self.writing.caller()?, request, |receipt, text| {
            text.done(receipt, format_args!("Recorded {:?} as {}", self.id, self.outcome));
        })
    }
}

/// Disclose private fields, print them, and have bundles hold them from now on
///
/// With no option it opens the groups that the claim requires to be opened.
#[derive(Args)]
#[command(after_help = "Example:\n  sealbook claim open run eval --group answer --id 7")]
pub struct Open {
    #[command(flatten)]
    writing: Writing,
    /// The experiment's name
    experiment: String,
    /// Only the fields of this group; may be repeated
    #[arg(long, value_delimiter = ',')]
    group: Vec<String>,
    /// Only the fields of this assignment; may be repeated
    #[arg(long)]
    id: Vec<String>,
}

impl Open {
    pub fn run(self, out: &mut Output) -> Outcome {
        let request = ops::Open { experiment: self.experiment, groups: self.group, ids: self.id };
        out.answer(&self.writing.caller()?, request, |answer, text| {
            text.line(format_args!("Opened {}.", count(answer.opened.len() as u64, "field")));
            for field in &answer.opened {
                text.line(format_args!("  {}  {}  {}", field.id, field.group, field.text));
            }
        })
    }
}

/// Print the private fields that have been opened
#[derive(Args)]
#[command(after_help = "Example:\n  sealbook claim openings run eval --json")]
pub struct Openings {
    #[command(flatten)]
    reading: Reading,
    /// The experiment's name
    experiment: String,
}

impl Openings {
    pub fn run(self, out: &mut Output) -> Outcome {
        out.answer(&self.reading.caller(), ops::ListOpenings { experiment: self.experiment }, |answer, text| {
            for opening in &answer.openings {
                text.line(format_args!("{}  {}", opening.digest(), opening.text));
            }
        })
    }
}
