//! `keygen` and `authority`.

use std::path::{Path, PathBuf};

use clap::{Args, Subcommand};

use super::access::{self, Writing};
use super::exit::Outcome;
use super::output::{Output, Text};
use super::trust::verifier;
use crate::operation::{Caller, Failure};
use crate::ops::keys;
use crate::{Options, Receipt, Result, VerifierKey};

/// Make a signing key that only its owner can read, and print its verifier key
#[derive(Args)]
#[command(after_help = "Example:\n  sealbook keygen evals.key --name example.com/evals")]
pub struct Keygen {
    /// A new file for the secret
    file: PathBuf,
    /// The key's name, with no space or `+`; for checkpoints, use the ledger's origin
    #[arg(long)]
    name: String,
    /// Make a key that countersigns other people's checkpoints
    #[arg(long)]
    cosigner: bool,
}

impl Keygen {
    pub fn run(self, out: &mut Output) -> Outcome {
        let caller = with_secret_to(access::caller(Options::new()), self.file)?;
        let request = keys::Keygen { name: self.name, cosigner: self.cosigner };
        out.answer(&caller, request, |generated, text| text.line(&generated.vkey))
    }
}

/// Has the secret of a new key go to a new file.
pub fn with_secret_to(caller: Caller, file: PathBuf) -> Result<Caller, Failure> {
    if file == Path::new("-") {
        return Err(Failure::usage("a signing key is never printed; name a file"));
    }
    Ok(caller.document_to(file))
}

/// Bind names to keys, so that what is written under them is signed
///
/// If the ledger has a root key, each of these needs `--as root --signing-key FILE`.
#[derive(Subcommand)]
#[command(after_help = "Example:\n  sealbook authority grant run ci --key VKEY --as root --signing-key root.key")]
pub enum Authority {
    /// Bind a name to its first key
    #[command(after_help = "Example:\n  sealbook authority grant run ci --key VKEY --as root --signing-key root.key")]
    Grant(Binding),
    /// Replace a name's key
    #[command(after_help = "Example:\n  sealbook authority rotate run ci --key VKEY --as root --signing-key root.key")]
    Rotate(Binding),
    /// Bar all writing under a name
    #[command(after_help = "Example:\n  sealbook authority revoke run ci --as root --signing-key root.key")]
    Revoke {
        #[command(flatten)]
        writing: Writing,
        /// The authority
        name: String,
    },
}

#[derive(Args)]
pub struct Binding {
    #[command(flatten)]
    writing: Writing,
    /// The authority
    name: String,
    /// Its verifier key
    #[arg(long, value_name = "VKEY")]
    key: String,
}

impl Authority {
    pub fn run(self, out: &mut Output) -> Outcome {
        match self {
            Self::Grant(Binding { writing, name, key }) => {
                let key = verifier("--key", &key)?;
                out.answer(&writing.caller()?, keys::Grant { name: name.clone(), key: key.clone() }, bound(&name, &key))
            }
            Self::Rotate(Binding { writing, name, key }) => {
                let key = verifier("--key", &key)?;
                out.answer(
                    &writing.caller()?,
                    keys::Rotate { name: name.clone(), key: key.clone() },
                    bound(&name, &key),
                )
            }
            Self::Revoke { writing, name } => {
                let request = keys::Revoke { name: name.clone() };
                out.answer(&writing.caller()?, request, |receipt, text| {
                    text.done(receipt, format_args!("Revoked {name:?}"))
                })
            }
        }
    }
}

fn bound(name: &str, key: &VerifierKey) -> impl FnOnce(&Receipt, &mut Text) {
    move |receipt, text| text.done(receipt, format_args!("Bound {name:?} to {key}"))
}
