//! The arguments that name keys.

use std::path::Path;

use clap::Args;

use crate::operation::{Caller, Failure, Outcome};
use crate::proof::Cosignature;
use crate::{Error, SigningKey, VerifierKey};

/// Not parsed by clap, whose errors would repeat a secret that was given by mistake.
pub fn verifier(option: &str, text: &str) -> Outcome<VerifierKey> {
    text.trim().parse().map_err(|error| Error::Invalid(format!("{option}: {error}")).into())
}

pub fn signer(path: &Path) -> Outcome<SigningKey> {
    if path.to_string_lossy().contains("PRIVATE+KEY+") {
        return Err(Failure::usage("--signing-key takes the name of a file; a secret must never be an argument"));
    }
    super::input::parse(path)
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
    pub fn keys(&self) -> Outcome<Vec<VerifierKey>> {
        let parse = |option, text: &String| match verifier(option, text)? {
            key if key.is_cosigner() == (option == "--cosigner") => Ok(key),
            key => Err(Failure::usage(format!(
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

/// The cosigners to ask for a checkpoint that is signed.
#[derive(Args)]
pub struct Cosigners {
    /// Have the cosigner at this URL, with this verifier key, sign the checkpoint too; may be repeated
    #[arg(long, num_args = 2, value_names = ["URL", "VKEY"], requires = "signing_key", display_order = 94)]
    cosign_at: Vec<String>,
}

impl Cosigners {
    pub fn are_named(&self) -> bool {
        !self.cosign_at.is_empty()
    }

    pub fn asked_by(&self, caller: Caller) -> Outcome<Caller> {
        let with_one =
            |caller: Caller, [url, key]: &[String; 2]| Ok(caller.cosign_at(url, verifier("--cosign-at", key)?));
        self.cosign_at.as_chunks().0.iter().try_fold(caller, with_one)
    }
}

/// Who, and when.
pub fn cosigned_by(cosignature: &Cosignature) -> String {
    let time = jiff::Timestamp::from_second(cosignature.time as i64);
    format!("{} ({})", cosignature.key, time.map_or("no valid time".into(), |time| time.to_string()))
}
