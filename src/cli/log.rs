use crate::events::Event;
use crate::{Digest, Entry, Error, Reader, Result, StoredRecord};
use clap::Args;

use crate::cli::access::Reading;
use crate::cli::exit::{Exit, Outcome};
use crate::cli::output::{self, Output, Text};

/// Print transactions
///
/// A filter chooses transactions, and each is printed whole.
#[derive(Args)]
#[command(after_help = "Examples:
  sealbook log run --from 10 --to 20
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
        let mut reader = self.reading.reader()?;
        if let Some(name) = &self.record_type {
            reader.check_record_type(name)?;
        }
        if self.follow {
            return self.follow(&reader, out);
        }
        if self.unconfirmed {
            reader = reader.with_unconfirmed();
        }
        let mut entries = reader.entries(self.from..=self.to.unwrap_or(u64::MAX));
        if let Some(stream) = &self.stream {
            entries = entries.about::<Event>(stream);
        }
        while !out.closed
            && let Some(entry) = entries.next()
        {
            self.print(&entry?, out)?;
        }
        if let left_out @ 1.. = entries.unconfirmed() {
            out.flush()?;
            output::complain(crate::cli::audit::unconfirmed_note(left_out));
        }
        Ok(Exit::Yes)
    }

    fn follow(&self, reader: &Reader, out: &mut Output) -> Outcome {
        let mut follower = match (self.after, self.from.checked_sub(1)) {
            (None, _) => reader.follow(self.from),
            (Some(digest), Some(seq)) => reader.follow_after(seq, digest),
            (Some(_), None) => return Err(Error::Invalid("no transaction comes before 0, so drop --after".into())),
        };
        for _ in self.from..=self.to.unwrap_or(u64::MAX) {
            let mut entry = follower.try_next()?;
            if entry.is_none() {
                out.flush()?;
                entry = if out.closed { None } else { follower.next().transpose()? };
            }
            let Some(entry) = entry.filter(|_| !out.closed) else { break };
            let is_in = |stream: &String| entry.records_of::<Event>().flatten().any(|event| event.stream == *stream);
            if self.stream.as_ref().is_none_or(is_in) {
                self.print(&entry, out)?;
            }
        }
        Ok(Exit::Yes)
    }

    fn print(&self, entry: &Entry, out: &mut Output) -> Result<()> {
        if self.record_type.as_ref().is_some_and(|name| entry.records().all(|record| record.name() != name)) {
            return Ok(());
        }
        out.report(entry, |text| describe(entry, text))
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
