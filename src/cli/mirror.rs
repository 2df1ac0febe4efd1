//! `mirror` and `move`. They are in every build, so that one without the feature can say how to get it.

use std::path::PathBuf;
use std::time::Duration;

use clap::Args;

pub use self::render::audit as describe_audit;
use super::access::{Reading, seconds};
use super::exit::Outcome;
use super::output::Output;
use super::trust::signer;
use crate::ops::mirror;

super::set::commands! {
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

/// Move a ledger, or its mirror, into a bucket that many machines can write
///
/// Stop its writers and any server first. The history goes on in the bucket, so its checkpoints stay valid. A directory is left as a backup.
#[derive(Args)]
#[command(after_help = "Example:\n  sealbook move run s3://evals/run")]
pub struct Move {
    #[command(flatten)]
    reading: Reading,
    /// An empty place: s3://bucket/prefix or file:///directory
    url: String,
}

impl Move {
    pub fn run(self, out: &mut Output) -> Outcome {
        out.answer(&self.reading.caller().other_path(self.url), mirror::Move {}, render::moved)
    }
}

impl Push {
    pub fn run(self, out: &mut Output) -> Outcome {
        let mut caller = self.reading.caller().mirror(self.url);
        if let Some(path) = &self.signing_key {
            caller = caller.signing_key(signer(path)?);
        }
        let follow_every = self.follow.then_some(self.interval.as_secs_f64());
        out.answers(&caller, mirror::Push { follow_every }, render::pushed)
    }
}

impl Restore {
    pub fn run(self, out: &mut Output) -> Outcome {
        out.answer(&self.reading.caller().mirror(self.url), mirror::Restore { history: self.history }, render::restored)
    }
}

#[cfg(feature = "mirror")]
mod render {
    use crate::Digest;
    use crate::bucket::Moved;
    use crate::cli::output::{Text, count};
    use crate::mirror::{MirrorAudit, Pushed, Restored};
    use crate::operation::unconfirmed_note;

    pub fn pushed(pushed: &Pushed, text: &mut Text) {
        let held = count(pushed.transactions, "transaction");
        text.line(format_args!("The mirror holds {held} of {}, {} of them new.", pushed.origin, pushed.added));
        text.field(
            "sent",
            format_args!("{} in {}", count(pushed.bytes_sent, "byte"), count(pushed.requests, "request")),
        );
        if let Some(size) = pushed.checkpoint_size {
            text.field("signed", format_args!("{}checkpoint, of {size}", pushed.prefix));
        }
        let pieces = count(pushed.private_left, "piece");
        text.field(
            "left behind",
            format_args!("{pieces} of private material, {}", count(pushed.private_bytes_left, "byte")),
        );
        unavailable(&pushed.unavailable, text);
        if pushed.unconfirmed > 0 {
            text.line(unconfirmed_note(pushed.unconfirmed));
        }
    }

    pub fn restored(restored: &Restored, text: &mut Text) {
        let transactions = count(restored.transactions, "transaction");
        text.line(format_args!("Verified and restored {transactions} of {}.", restored.previous_origin));
        text.field("new history", &restored.origin);
        text.field("not mirrored", format_args!("{} of private material", count(restored.private_left, "piece")));
        unavailable(&restored.unavailable, text);
    }

    pub fn moved(moved: &Moved, text: &mut Text) {
        text.line(format_args!("The bucket holds {} of {}.", count(moved.transactions, "transaction"), moved.origin));
        text.line("Give its URL to every writer. Whatever is still written to the old place does not reach it.");
        unavailable(&moved.unavailable, text);
    }

    /// What a mirror's audit adds to a ledger's.
    pub fn audit(found: &MirrorAudit, text: &mut Text) {
        unavailable(&found.audit.verification.unavailable, text);
        for history in &found.histories {
            let which = if found.origin.as_ref() == Some(&history.origin) { ", described above" } else { "" };
            let transactions = count(history.transactions, "transaction");
            text.field("history", format_args!("{}: {}, {transactions}{which}", history.origin, history.status));
        }
    }

    fn unavailable(material: &[Digest], text: &mut Text) {
        for digest in material {
            text.field("unavailable", format_args!("the material {digest}"));
        }
    }
}

/// This build's operations on mirrors give no answer.
#[cfg(not(feature = "mirror"))]
mod render {
    pub use self::{nothing as audit, nothing as moved, nothing as pushed, nothing as restored};

    pub fn nothing<T>(_: &T, _: &mut crate::cli::output::Text) {}
}
