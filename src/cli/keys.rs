//! `keygen` and `authority`.

use std::fs::Permissions;
use std::io::{self, ErrorKind, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use clap::{Args, Subcommand};

use super::access::{self, Writing};
use super::exit::Outcome;
use super::output::{Output, Text};
use super::trust::verifier;
use crate::error::code::ALREADY_EXISTS;
use crate::operation::{Caller, Failure};
use crate::ops::keys;
use crate::{Error, Options, PendingFile, Receipt, Result, VerifierKey};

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

/// Has the secret of a new key go to a new file. One that exists is refused before anything else is done.
pub fn with_secret_to(caller: Caller, file: PathBuf) -> Result<Caller, Failure> {
    if file == Path::new("-") {
        return Err(Failure::usage("a signing key is never printed; name a file"));
    }
    if file.exists() {
        return Err(never_overwritten(&file).into());
    }
    Ok(caller.on_document(move |fill| write_secret(&file, fill)))
}

fn never_overwritten(path: &Path) -> Error {
    let name = path.display();
    ALREADY_EXISTS.refusal(format!("{name} exists, and is never overwritten")).about(name).into()
}

fn write_secret(path: &Path, fill: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<String> {
    let name = path.display().to_string();
    let owner_only = Permissions::from_mode(0o600);
    let written = PendingFile::new(path, owner_only).and_then(|mut file| {
        fill(&mut file)?;
        file.publish_new()
    });
    match written {
        Ok(()) => Ok(name),
        Err(error) if error.kind() == ErrorKind::AlreadyExists => Err(never_overwritten(path)),
        Err(error) => Err(Error::io("write", path, error)),
    }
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
