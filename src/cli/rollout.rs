//! `upgrade` and `reader`.

use crate::{CapabilityId, Options};
use clap::{Args, Subcommand};
use serde_json::json;

use crate::cli::access::Writing;
use crate::cli::exit::{Exit, Outcome};
use crate::cli::output::{Output, list};

/// Put a capability in force, once every registered reader understands it
#[derive(Args)]
#[command(after_help = "Example:\n  sealbook upgrade run --enable claims")]
pub struct Upgrade {
    #[command(flatten)]
    writing: Writing,
    /// The capability: a name, or name/version
    #[arg(long, value_name = "CAPABILITY")]
    enable: String,
}

impl Upgrade {
    pub fn run(self, out: &mut Output) -> Outcome {
        let seq = self.writing.with(|ledger| ledger.upgrade(&self.enable))?.map(|receipt| receipt.seq);
        out.report(&json!({"seq": seq}), |text| match seq {
            Some(seq) => text.line(format_args!("{} is in force from transaction {seq}.", self.enable)),
            None => text.line(format_args!("{} is in force already.", self.enable)),
        })?;
        Ok(Exit::Yes)
    }
}

/// Say which programs read a ledger, so that no upgrade leaves them behind
///
/// `sealbook status` lists them.
#[derive(Subcommand)]
#[command(after_help = "Example:\n  sealbook reader register run dashboard --capabilities events")]
pub enum Reader {
    /// Record a reader and what it understands, in the place of any earlier record of it
    #[command(after_help = "Example:\n  sealbook reader register run dashboard --capabilities events,stock/1,stock/2")]
    Register {
        #[command(flatten)]
        writing: Writing,
        /// The reader's name
        name: String,
        /// What it understands; a bare name means version 1 [default: what this program does]
        #[arg(long, value_name = "NAMES", value_delimiter = ',')]
        capabilities: Option<Vec<CapabilityId>>,
    },
    /// Record that a reader is gone
    #[command(after_help = "Example:\n  sealbook reader retire run dashboard")]
    Retire {
        #[command(flatten)]
        writing: Writing,
        /// The reader's name
        name: String,
    },
}

impl Reader {
    pub fn run(self, out: &mut Output) -> Outcome {
        match self {
            Self::Register { writing, name, capabilities } => {
                let understood = capabilities.unwrap_or_else(|| Options::built_in().understood());
                let receipt = writing.with(|ledger| ledger.register_reader(&name, &understood))?;
                out.done(&receipt, format_args!("Registered {name:?}, which understands {}", list(understood)))
            }
            Self::Retire { writing, name } => {
                out.done(&writing.with(|ledger| ledger.retire_reader(&name))?, format_args!("Retired {name:?}"))
            }
        }
    }
}
