use clap::Args;

use crate::claims::ops::{self, Experiments};
use crate::cli::access::Reading;
use crate::cli::exit::Outcome;
use crate::cli::output::{Output, Text};

/// List the experiments, oldest first, each with its status and score
#[derive(Args)]
#[command(after_help = "Example:\n  sealbook claim list run")]
pub struct List {
    #[command(flatten)]
    reading: Reading,
}

impl List {
    pub fn run(self, out: &mut Output) -> Outcome {
        out.answer(&self.reading.caller(), ops::List {}, describe)
    }
}

fn describe(listed: &Experiments, text: &mut Text) {
    if listed.experiments.is_empty() {
        return text.line("No experiment is committed.");
    }
    for one in &listed.experiments {
        let stage = if one.closed { "closed" } else { "open" };
        text.line(format_args!("{:<24}  {:>8.4}  {stage:<6}  {}", one.status, one.score, one.experiment));
    }
}
