//! `init` and `recover`.

use std::path::PathBuf;

use clap::Args;

use super::access::{self, Wait, Writing};
use super::audit::describe_overview;
use super::exit::Outcome;
use super::keys::with_secret_to;
use super::output::{Output, Text, count};
use super::trust::verifier;
use crate::ops::rescue::{self, Recovered};
use crate::ops::state;

/// Create a ledger in a new or empty directory
#[derive(Args)]
#[command(after_help = "Example:\n  sealbook init run --origin example.com/evals")]
pub struct Init {
    /// The ledger's directory
    #[arg(value_name = "LEDGER")]
    path: PathBuf,
    /// The name on the ledger's checkpoints [default: made from its id]
    #[arg(long, value_name = "NAME")]
    origin: Option<String>,
    /// The size at which a segment is sealed, from 4096 [default: 64 MiB]
    #[arg(long, value_name = "BYTES")]
    segment_size: Option<u64>,
    /// The capabilities to enable, such as events,claims [default: all]
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    capabilities: Option<Vec<String>>,
    /// The verifier key that must sign every grant, rotation and revocation
    #[arg(long, value_name = "VKEY")]
    root_key: Option<String>,
    /// Also make a key for its checkpoints in this new file, and print the verifier key
    #[arg(long, value_name = "FILE")]
    new_key: Option<PathBuf>,
    #[command(flatten)]
    wait: Wait,
}

impl Init {
    pub fn run(self, out: &mut Output) -> Outcome {
        let request = state::Init {
            origin: self.origin,
            segment_size: self.segment_size,
            capabilities: self.capabilities,
            root_key: self.root_key.map(|key| verifier("--root-key", &key)).transpose()?,
            new_key: self.new_key.is_some(),
        };
        let mut caller = access::caller(self.wait.options()).at(self.path);
        if let Some(file) = self.new_key {
            caller = with_secret_to(caller, file)?;
        }
        out.answer(&caller, request, |created, text| {
            describe_overview(&created.overview, text);
            created.vkey.iter().for_each(|key| text.field("verifier key", key));
        })
    }
}

/// Finish what a crash interrupted
///
/// It confirms transactions that are whole, moves a torn tail to quarantine/, and erases material
/// that was never recorded. Every writer does the same when it opens the ledger. It checks the whole
/// log, renews the cache, and never cuts data that was durable.
#[derive(Args)]
#[command(after_help = "Example:\n  sealbook recover run")]
pub struct Recover {
    #[command(flatten)]
    writing: Writing,
}

impl Recover {
    pub fn run(self, out: &mut Output) -> Outcome {
        out.answer(&self.writing.caller()?, rescue::Recover {}, describe)
    }
}

fn describe(Recovered { transactions, done }: &Recovered, text: &mut Text) {
    if done.confirmed > 0 {
        text.line(format_args!("Confirmed {}.", count(done.confirmed, "transaction")));
    }
    for file in &done.quarantined {
        text.line(format_args!("Moved a torn tail to {file}."));
    }
    for digest in &done.erased_material {
        text.line(format_args!("Erased the material {digest}, which the log does not retain."));
    }
    for file in &done.quarantined_material {
        text.line(format_args!("Moved material that has no record to {file}."));
    }
    text.line(format_args!("The ledger is ready, with {}.", count(*transactions, "transaction")));
}
