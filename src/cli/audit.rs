//! `status`, `replay` and `verify`: the commands that only read.

use std::collections::BTreeMap;

use crate::{CapabilityId, Health, State};
use clap::Args;
use serde_json::json;

use crate::cli::access::Reading;
use crate::cli::exit::{Exit, Outcome};
use crate::cli::output::{Output, Text, count, list};

/// Show what a ledger holds
#[derive(Args)]
#[command(after_help = "Example:\n  sealbook status run")]
pub struct Status {
    #[command(flatten)]
    reading: Reading,
}

impl Status {
    pub fn run(self, out: &mut Output) -> Outcome {
        print_status(&self.reading.reader()?.state()?, out)
    }
}

pub fn print_status(state: &State, out: &mut Output) -> Outcome {
    let capabilities = state.capabilities();
    let value = json!({
        "ledger": state.ledger_id(),
        "origin": state.origin(),
        "transactions": state.transactions(),
        "digest": state.digest(),
        "unconfirmed": state.unconfirmed(),
        "writer_epoch": state.writer_epoch(),
        "capabilities": Vec::from_iter(capabilities.iter().map(|id| &id.name)),
        "capability_versions": BTreeMap::from_iter(capabilities.iter().map(|id| (&id.name, id.version))),
        "uninterpreted": state.uninterpreted(),
        "readers": BTreeMap::from_iter(state.readers()),
        "authorities": BTreeMap::from_iter(state.authorities()),
    });
    out.report(&value, |text| {
        text.field("ledger", state.ledger_id());
        text.field("origin", state.origin());
        text.field("transactions", state.transactions());
        text.field("digest", state.digest());
        text.field("writer epoch", state.writer_epoch());
        text.field("capabilities", list(&capabilities));
        state.readers().for_each(|(name, knows)| text.field("reader", format_args!("{name}: {}", list(knows))));
        for (name, key) in state.authorities() {
            text.field("authority", format_args!("{name}: {}", key.map_or("revoked".into(), ToString::to_string)));
        }
        describe_gaps(state.unconfirmed(), &state.uninterpreted(), text);
    })?;
    Ok(Exit::Yes)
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
        let mut reader = self.reading.reader()?;
        if self.unconfirmed {
            reader = reader.with_unconfirmed();
        }
        let state = self.at.map_or_else(|| reader.replay(), |seq| reader.replay_to(seq))?;
        let states = state.digests()?;
        let value = json!({
            "transactions": state.transactions(),
            "digest": state.digest(),
            "states": states,
            "unconfirmed": state.unconfirmed(),
            "uninterpreted": state.uninterpreted(),
        });
        out.report(&value, |text| {
            text.line(format_args!(
                "Replayed {}. The state of each reducer:",
                count(state.transactions(), "transaction")
            ));
            states.iter().for_each(|(name, digest)| text.field(name, digest));
            describe_gaps(state.unconfirmed(), &state.uninterpreted(), text);
        })?;
        Ok(if self.reading.accounts_for(&state) { Exit::Yes } else { Exit::Inconclusive })
    }
}

/// Check every byte, digest and rule
///
/// LEDGER may be a mirror's URL. The verdict is ok or torn_tail (exit 0), damaged or inconsistent
/// (exit 1), or needs_upgrade (exit 3).
#[derive(Args)]
#[command(after_help = "Examples:\n  sealbook verify run\n  sealbook verify run --checkpoint monday.note --key VKEY")]
pub struct Verify {
    #[command(flatten)]
    reading: Reading,
    #[command(flatten)]
    held: crate::cli::proof::Held,
    /// For a mirror with several histories: the one to hold to the checkpoint
    #[arg(long, value_name = "ORIGIN")]
    history: Option<String>,
    /// Exit 3 if any retained material is missing or changed
    #[arg(long)]
    require_material: bool,
}

impl Verify {
    pub fn run(self, out: &mut Output) -> Outcome {
        let (options, expected) = (self.reading.options(), self.held.expected()?);
        let found = match (self.reading.url(), self.history) {
            (Some(url), history) => crate::cli::mirror::verify(url, history, &options, &expected, out)?,
            (None, Some(_)) => return Err(crate::Error::Invalid("--history is for a mirror's URL".into())),
            (None, None) => {
                let audit = crate::proof::audit(&options, &self.reading.path, &expected)?;
                out.report(&audit, |text| describe_audit(&audit, text))?;
                audit.verification
            }
        };
        Ok(match found.status.into() {
            Exit::Yes if self.require_material && !found.unavailable.is_empty() => Exit::Inconclusive,
            exit => exit,
        })
    }
}

pub fn describe_audit(audit: &crate::proof::Audit, text: &mut Text) {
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

pub fn unconfirmed_note(left_out: u64) -> String {
    format!("Left out: {} at the end; `sealbook recover` confirms them", count(left_out, "unconfirmed transaction"))
}
