//! `keygen` and `authority`, and the arguments that name keys.

use std::fs::Permissions;
use std::io::{ErrorKind, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use crate::{Error, PendingFile, Result, SigningKey, VerifierKey};
use clap::{Args, Subcommand};
use serde_json::json;

use crate::cli::access::Writing;
use crate::cli::exit::{Exit, Outcome};
use crate::cli::output::Output;

/// Not parsed by clap, whose errors would repeat a secret that was given by mistake.
pub fn verifier(option: &str, text: &str) -> Result<VerifierKey> {
    text.trim().parse().map_err(|error| Error::Invalid(format!("{option}: {error}")))
}

pub fn signer(path: &Path) -> Result<SigningKey> {
    if path.to_string_lossy().contains("PRIVATE+KEY+") {
        return Err(Error::Invalid(
            "--signing-key takes the name of a file; a secret must never be an argument".into(),
        ));
    }
    crate::cli::input::parse(path)
}

/// The keys that a checkpoint is checked against.
#[derive(Args)]
pub struct Trust {
    /// The verifier key that signs the ledger's checkpoints; of several, one must have signed
    #[arg(long = "key", value_name = "VKEY")]
    keys: Vec<String>,
    /// The verifier key of a cosigner who must have signed too; may be repeated
    #[arg(long = "cosigner", value_name = "VKEY", requires = "keys")]
    cosigners: Vec<String>,
}

impl Trust {
    pub fn keys(&self) -> Result<Vec<VerifierKey>> {
        let parse = |option, text: &String| match verifier(option, text)? {
            key if key.is_cosigner() == (option == "--cosigner") => Ok(key),
            key => Err(Error::Invalid(format!(
                "{option}: {} is the other kind of key; swap --key and --cosigner",
                key.name()
            ))),
        };
        let keys = self.keys.iter().map(|text| parse("--key", text));
        keys.chain(self.cosigners.iter().map(|text| parse("--cosigner", text))).collect()
    }
}

/// The origins that a checkpoint may be of. Whoever takes this must hand `origins` to the library.
#[derive(Args)]
pub struct Pinned {
    /// The exact origin that a checkpoint must be of; repeat it to allow several histories [default: any]
    #[arg(long = "origin", value_name = "NAME", requires = "keys")]
    pub origins: Vec<String>,
}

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
        if self.file == Path::new("-") {
            return Err(Error::Invalid("a signing key is never printed; name a file".into()));
        }
        let key = if self.cosigner { SigningKey::generate_cosigner } else { SigningKey::generate }(&self.name)?;
        let owner_only = Permissions::from_mode(0o600);
        let written = PendingFile::new(&self.file, owner_only).and_then(|mut file| {
            writeln!(file, "{}", key.to_secret_text())?;
            file.publish_new()
        });
        written.map_err(|error| match error.kind() {
            ErrorKind::AlreadyExists => {
                Error::Refused(format!("{} exists, and is never overwritten", self.file.display()).into())
            }
            _ => Error::io("write", &self.file, error),
        })?;
        out.report(&json!({"vkey": key.verifier()}), |text| text.line(key.verifier()))?;
        Ok(Exit::Yes)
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
        let bind = if matches!(self, Self::Grant(_)) { crate::Ledger::grant } else { crate::Ledger::rotate };
        match self {
            Self::Grant(Binding { writing, name, key }) | Self::Rotate(Binding { writing, name, key }) => {
                let key = verifier("--key", &key)?;
                out.done(&writing.with(|ledger| bind(ledger, &name, &key))?, format_args!("Bound {name:?} to {key}"))
            }
            Self::Revoke { writing, name } => {
                out.done(&writing.with(|ledger| ledger.revoke(&name))?, format_args!("Revoked {name:?}"))
            }
        }
    }
}
