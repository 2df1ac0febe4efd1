use clap::Args;

use super::access::Reading;
use super::exit::Outcome;
use super::output::{Output, Text};
use crate::ops::log;
use crate::{Digest, Entry, StoredRecord};

/// Print transactions
///
/// A filter chooses transactions, and each is printed whole.
#[derive(Args)]
#[command(after_help = "Examples:
  sealbook log run --from 10 --to 20
  sealbook log run --tag course:1
  sealbook log run --stream metrics --json --follow")]
pub struct Log {
    #[command(flatten)]
    reading: Reading,
    /// The first sequence number to print
    #[arg(long, value_name = "SEQ", default_value_t = 0)]
    from: u64,
    /// The last sequence number to print
    #[arg(long, value_name = "SEQ")]
    to: Option<u64>,
    /// Only transactions that hold a record of this type (exit 2 if there is no such type)
    #[arg(long = "type", value_name = "TYPE")]
    record_type: Option<String>,
    /// Only transactions that hold an event of this stream
    #[arg(long, value_name = "NAME")]
    stream: Option<String>,
    /// Only transactions that hold an event with this tag; repeat it for an event that has them all
    #[arg(long = "tag", value_name = "TAG")]
    tags: Vec<String>,
    /// Also print transactions at the end that are whole and may not be durable
    #[arg(long, conflicts_with = "follow")]
    unconfirmed: bool,
    /// Keep printing transactions as they become durable
    #[arg(long)]
    follow: bool,
    /// With --follow: the digest of the transaction before --from; exit 1 if the history has changed
    #[arg(long, value_name = "DIGEST", requires_all = ["follow", "from"])]
    after: Option<Digest>,
}

impl Log {
    pub fn run(self, out: &mut Output) -> Outcome {
        let Self { reading, from, to, record_type, stream, tags, unconfirmed, follow, after } = self;
        out.answers(
            &reading.caller(),
            log::Log { from, to, record_type, stream, tags, unconfirmed, follow, after },
            describe,
        )
    }
}

pub fn describe(entry: &Entry, text: &mut Text) {
    let time = jiff::Timestamp::try_from(entry.time()).map_or("(no valid time)".into(), |time| format!("{time:.3}"));
    let signed = if entry.is_signed() { " (signed)" } else { "" };
    let key = entry.key().map(|key| format!("  key {key:?}")).unwrap_or_default();
    text.line(format_args!("{}  {:.12}  {time}  {}{signed}{key}", entry.seq(), entry.digest(), entry.authority()));
    entry.records().for_each(|record| text.line(format_args!("    {} {}", record.name(), data_of(&record))));
}

fn data_of(record: &StoredRecord<'_>) -> String {
    record.to_json().unwrap_or_else(|| format!("({} bytes, not interpreted)", record.payload().len()))
}
