//! `upgrade` and `reader`.

use clap::{Args, Subcommand};

use super::access::Writing;
use super::exit::Outcome;
use super::output::{Output, list};
use crate::CapabilityId;
use crate::ops::rollout;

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
        let request = rollout::Upgrade { enable: self.enable.clone() };
        out.answer(&self.writing.caller()?, request, |upgraded, text| match upgraded.seq {
            Some(seq) => text.line(format_args!("{} is in force from transaction {seq}.", self.enable)),
            None => text.line(format_args!("{} is in force already.", self.enable)),
        })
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
                let request = rollout::RegisterReader { name: name.clone(), capabilities };
                out.answer(&writing.caller()?, request, |registered, text| {
                    let understood = list(&registered.capabilities);
                    text.done(&registered.receipt, format_args!("Registered {name:?}, which understands {understood}"));
                })
            }
            Self::Retire { writing, name } => {
                let request = rollout::RetireReader { name: name.clone() };
                out.answer(&writing.caller()?, request, |receipt, text| {
                    text.done(receipt, format_args!("Retired {name:?}"))
                })
            }
        }
    }
}
