//! The witness commands that only read.

use clap::Args;

use super::describe;
use crate::cli::access::{Consent, Reading};
use crate::cli::exit::Outcome;
use crate::cli::output::Output;
use crate::witness::ops;

/// Pass only if every witness in the ledger no longer falsifies, or is waived
///
/// Name the instance of each property that is about to be released. It exits 0 or 1, and runs nothing.
#[derive(Args)]
#[command(after_help = "Example:\n  sealbook witness gate run INSTANCE OTHER_INSTANCE")]
pub struct Gate {
    #[command(flatten)]
    reading: Reading,
    /// The successors
    #[arg(value_name = "INSTANCE")]
    instances: Vec<String>,
}

impl Gate {
    pub fn run(self, out: &mut Output) -> Outcome {
        out.answer(&self.reading.caller(), ops::Gate { instances: self.instances }, describe::gate)
    }
}

/// List the property instances, the witnesses and the open proposals
#[derive(Args)]
#[command(after_help = "Example:\n  sealbook witness list run")]
pub struct List {
    #[command(flatten)]
    reading: Reading,
}

impl List {
    pub fn run(self, out: &mut Output) -> Outcome {
        out.answer(&self.reading.caller(), ops::List {}, describe::listing)
    }
}

/// Show a witness, its admissions, and what successors made of it
#[derive(Args)]
#[command(after_help = "Example:\n  sealbook witness show run SEMANTIC_ID")]
pub struct Show {
    #[command(flatten)]
    reading: Reading,
    /// The witness
    semantic_id: String,
}

impl Show {
    pub fn run(self, out: &mut Output) -> Outcome {
        out.answer(&self.reading.caller(), ops::Show { semantic_id: self.semantic_id }, describe::witness)
    }
}

/// Run a witness on its own instance again, and write nothing
///
/// It exits 0 if the reading is the admitted one, 1 if it is another, and 3 if there is none.
#[derive(Args)]
#[command(after_help = "Example:\n  sealbook witness replay run SEMANTIC_ID --sandbox")]
pub struct Replay {
    #[command(flatten)]
    reading: Reading,
    /// The witness
    semantic_id: String,
    #[command(flatten)]
    consent: Consent,
}

impl Replay {
    pub fn run(self, out: &mut Output) -> Outcome {
        let request = ops::Replay { semantic_id: self.semantic_id };
        out.answer(&self.consent.given_to(self.reading.caller()), request, describe::replayed)
    }
}
