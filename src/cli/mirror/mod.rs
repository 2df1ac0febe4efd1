//! The arguments of `mirror`. They exist in every build, so that one without the feature can say so.

#[cfg(not(feature = "mirror"))]
mod absent;
#[cfg(feature = "mirror")]
mod run;

use std::path::PathBuf;
use std::time::Duration;

#[cfg(not(feature = "mirror"))]
pub use absent::verify;
use clap::Args;
#[cfg(feature = "mirror")]
pub use run::verify;

use crate::cli::access::{Reading, seconds};

crate::cli::commands! {
    /// Keep a copy in an object store, and get it back
    ///
    /// A URL is file:///directory or s3://bucket/prefix. S3's keys and endpoint come from AWS_ACCESS_KEY_ID,
    /// AWS_SECRET_ACCESS_KEY, AWS_REGION and AWS_ENDPOINT_URL. `sealbook verify URL` audits a mirror in place.
    #[command(after_help = "Example:\n  sealbook mirror push run s3://audit/run")]
    Mirror {
        Push(Push),
        Restore(Restore),
    }
}

/// Upload what is confirmed and new, with the public material
#[derive(Args)]
#[command(after_help = "Example:\n  sealbook mirror push run s3://audit/run --signing-key evals.key --follow")]
pub struct Push {
    #[command(flatten)]
    reading: Reading,
    /// The mirror
    url: String,
    /// Also write a static transparency log, and sign its checkpoint with this key
    #[arg(long, value_name = "FILE")]
    signing_key: Option<PathBuf>,
    /// Keep the mirror current, and report each push
    #[arg(long)]
    follow: bool,
    /// How long to wait between pushes
    #[arg(long, value_name = "SECONDS", default_value = "1", value_parser = seconds, requires = "follow")]
    interval: Duration,
}

/// Rebuild a verified, writable ledger from a mirror
///
/// The ledger starts a new history. It opens only once it is whole; if this is interrupted, run it again.
/// It exits 3 if the log is whole and some public material is unavailable.
#[derive(Args)]
#[command(after_help = "Example:\n  sealbook mirror restore s3://audit/run run")]
pub struct Restore {
    /// The mirror
    url: String,
    #[command(flatten)]
    reading: Reading,
    /// The history to take [default: the one that holds all that the others hold]
    #[arg(long, value_name = "ORIGIN")]
    history: Option<String>,
}
