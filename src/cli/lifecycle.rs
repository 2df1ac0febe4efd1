//! `init` and `recover`.

use std::path::PathBuf;

use crate::{Options, State};
use clap::Args;
use serde_json::json;

use crate::cli::access::{Wait, Writing};
use crate::cli::audit::print_status;
use crate::cli::exit::{Exit, Outcome};
use crate::cli::output::{Output, count};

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
    #[command(flatten)]
    wait: Wait,
}

impl Init {
    pub fn run(self, out: &mut Output) -> Outcome {
        let mut options = Options::built_in().lock_wait(self.wait.wait);
        if let Some(origin) = self.origin {
            options = options.origin(origin);
        }
        if let Some(key) = self.root_key {
            options = options.root_key(crate::cli::keys::verifier("--root-key", &key)?);
        }
        if let Some(bytes) = self.segment_size {
            options = options.segment_size(bytes);
        }
        if let Some(names) = self.capabilities {
            options = options.capabilities(names.iter().map(|name| name.trim()));
        }
        let ledger = options.create(&self.path)?;
        let exit = ledger.inspect(|state| print_status(state, out))??;
        ledger.close().map(|()| exit)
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
        let ledger = self.writing.options()?.trust_cache(false).open(&self.writing.ledger.path)?;
        let (done, transactions) = (ledger.recovery().clone(), ledger.inspect(State::transactions)?);
        ledger.close()?;
        let value = json!({
            "transactions": transactions,
            "confirmed": done.confirmed,
            "quarantined": done.quarantined,
            "erased_material": done.erased_material,
            "quarantined_material": done.quarantined_material,
        });
        out.report(&value, |text| {
            if done.confirmed > 0 {
                text.line(format_args!("Confirmed {}.", count(done.confirmed, "transaction")));
            }
            done.quarantined.iter().for_each(|file| text.line(format_args!("Moved a torn tail to {file}.")));
            for digest in &done.erased_material {
                text.line(format_args!("Erased the material {digest}, which the log does not retain."));
            }
            for file in &done.quarantined_material {
                text.line(format_args!("Moved material that has no record to {file}."));
            }
            text.line(format_args!("The ledger is ready, with {}.", count(transactions, "transaction")));
        })?;
        Ok(Exit::Yes)
    }
}
