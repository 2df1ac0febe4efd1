//! `status`, `replay`, `verify` and `report`: the commands that only read.

use std::path::PathBuf;

use clap::Args;

use super::access::Reading;
use super::exit::Outcome;
use super::input;
use super::output::{Output, Text, count, list};
use super::trust::{self, Pinned, Trust};
use crate::operation::unconfirmed_note;
use crate::ops::audit::{self, Found};
use crate::ops::state::{self, Overview};
use crate::proof::Audit;
use crate::{CapabilityId, Health};

/// Show what a ledger holds
#[derive(Args)]
#[command(after_help = "Example:\n  sealbook status run")]
pub struct Status {
    #[command(flatten)]
    reading: Reading,
}

impl Status {
    pub fn run(self, out: &mut Output) -> Outcome {
        out.answer(&self.reading.caller(), state::Status {}, describe_overview)
    }
}

pub fn describe_overview(overview: &Overview, text: &mut Text) {
    text.field("ledger", overview.ledger);
    text.field("origin", &overview.origin);
    text.field("transactions", overview.transactions);
    text.field("digest", overview.digest);
    text.field("writer epoch", overview.writer_epoch);
    let with_version = |name: &String| Some(format!("{name}/{}", overview.capability_versions.get(name)?));
    text.field("capabilities", list(overview.capabilities.iter().filter_map(with_version)));
    for (name, knows) in &overview.readers {
        text.field("reader", format_args!("{name}: {}", list(knows)));
    }
    for (name, key) in &overview.authorities {
        text.field("authority", format_args!("{name}: {}", key.as_ref().map_or("revoked".into(), ToString::to_string)));
    }
    describe_gaps(overview.unconfirmed, &overview.uninterpreted, text);
}

/// Rebuild all state from the log, and print its digests
#[derive(Args)]
#[command(after_help = "Examples:\n  sealbook replay run\n  sealbook replay run --at 41 --json")]
pub struct Replay {
    #[command(flatten)]
    reading: Reading,
    /// Stop just after this transaction
    #[arg(long, value_name = "SEQ")]
    at: Option<u64>,
    /// Also replay transactions at the end that are whole and may not be durable
    #[arg(long)]
    unconfirmed: bool,
}

impl Replay {
    pub fn run(self, out: &mut Output) -> Outcome {
        let request = state::Replay { at: self.at, unconfirmed: self.unconfirmed };
        out.answer(&self.reading.caller(), request, |replayed, text| {
            let transactions = count(replayed.transactions, "transaction");
            text.line(format_args!("Replayed {transactions}. The state of each reducer:"));
            for (name, digest) in &replayed.states {
                text.field(name, digest);
            }
            describe_gaps(replayed.unconfirmed, &replayed.uninterpreted, text);
        })
    }
}

/// Check every byte, digest and rule
///
/// LEDGER may be a mirror's URL. At any URL the bytes are checked on this machine. The verdict is ok or torn_tail (exit 0), damaged or inconsistent
/// (exit 1), or needs_upgrade (exit 3).
#[derive(Args)]
#[command(after_help = "Examples:\n  sealbook verify run\n  sealbook verify run --checkpoint monday.note --key VKEY")]
pub struct Verify {
    #[command(flatten)]
    reading: Reading,
    #[command(flatten)]
    held: Held,
    /// For a mirror with several histories: the one to hold to the checkpoint
    #[arg(long, value_name = "ORIGIN")]
    history: Option<String>,
    /// Exit 3 if any retained material is missing or changed
    #[arg(long)]
    require_material: bool,
}

impl Verify {
    pub fn run(self, out: &mut Output) -> Outcome {
        let caller = self.reading.caller();
        let request =
            audit::Verify { held: self.held.read()?, history: self.history, require_material: self.require_material };
        out.answer(&caller, request, |verified, text| {
            describe_audit(verified.found.audit(), text);
            if let Found::InMirror(found) = &verified.found {
                super::mirror::describe_audit(found, text);
            }
        })
    }
}

/// Write an audit as one web page
///
/// It verifies and replays the whole ledger, runs no retained program, and exits as `verify` would.
#[derive(Args)]
#[command(after_help = "Example:\n  sealbook report run --output audit.html --checkpoint monday.note --key VKEY")]
pub struct Report {
    #[command(flatten)]
    reading: Reading,
    /// Where to write the page
    #[arg(long, value_name = "FILE")]
    output: PathBuf,
    #[command(flatten)]
    held: Held,
}

impl Report {
    pub fn run(self, out: &mut Output) -> Outcome {
        self.reading.check_apart(&self.output)?;
        let request = audit::Report { held: self.held.read()? };
        out.answer_with_document(self.reading.caller(), request, &self.output, |reported, text| {
            text.line(format_args!("{}: wrote {}", reported.audit.verification.status, reported.output));
        })
    }
}

/// What an auditor holds from elsewhere.
#[derive(Args)]
struct Held {
    /// A checkpoint that the ledger must extend
    #[arg(long, value_name = "FILE", requires = "keys")]
    checkpoint: Option<PathBuf>,
    #[command(flatten)]
    trust: Trust,
    #[command(flatten)]
    pinned: Pinned,
    /// The root key that the ledger must have been created with
    #[arg(long, value_name = "VKEY")]
    root_key: Option<String>,
}

impl Held {
    fn read(self) -> crate::operation::Outcome<audit::Held> {
        Ok(audit::Held {
            keys: self.trust.keys()?,
            checkpoint: input::parse_if_given(self.checkpoint.as_ref())?,
            origins: self.pinned.origins,
            root_key: self.root_key.map(|key| trust::verifier("--root-key", &key)).transpose()?,
        })
    }
}

fn describe_audit(audit: &Audit, text: &mut Text) {
    let found = &audit.verification;
    let intact = count(found.transactions, "transaction");
    text.line(match found.status {
        Health::Damaged => format!("damaged: {intact} intact from the start"),
        Health::Inconsistent => "inconsistent: the bytes are intact, and what they say does not hold".into(),
        status => format!("{status}: {intact} intact, up to the digest {}", found.digest),
    });
    found.findings.iter().for_each(|finding| text.line(format_args!("  {finding}")));
    describe_gaps(0, &found.uninterpreted, text);
    audit.recomputed.iter().for_each(|fact| text.field("recomputed", fact));
    audit.signature_verified.iter().for_each(|fact| text.field("verified", fact));
    audit.asserted.iter().for_each(|fact| text.field("only asserted", fact));
}

fn describe_gaps(unconfirmed: u64, uninterpreted: &[CapabilityId], text: &mut Text) {
    if !uninterpreted.is_empty() {
        text.line(format_args!("Not interpreted, and taken on integrity alone: {}", list(uninterpreted)));
    }
    if unconfirmed > 0 {
        text.line(unconfirmed_note(unconfirmed));
    }
}
