use std::io::{self, IsTerminal};
use std::path::PathBuf;

use clap::Args;

use super::access::Writing;
use super::exit::Outcome;
use super::input;
use super::output::{Output, Text};
use crate::ops::append::{self, Appended};

/// Commit JSON Lines, one transaction a line
///
/// Each line is answered in order, as soon as it is durable. While the input is idle, other writers
/// can use the ledger.
#[derive(Args)]
#[command(after_help = r#"Examples:
  sealbook append run metrics.jsonl --stream metrics
  sealbook append run transactions.jsonl --json

Without --stream, a line is one record, or several with an optional retry key:
  {"type": "event", "data": {"stream": "runs", "body": {"any": "JSON"}, "expected_version": 0}}
  {"key": "retry-1", "records": [{"type": "event", "data": {"stream": "runs", "body": 1}}]}

An event may have a type and tags. A condition refuses its line if a matching event came after a position:
  {"type": "event", "data": {"stream": "s", "body": 1, "event_type": "Enrolled", "tags": ["course:1"]}, "condition": {"fail_if": [{"tags": ["course:1"]}], "after": 17}}"#)]
pub struct Append {
    #[command(flatten)]
    writing: Writing,
    /// The lines, or - for stdin
    #[arg(default_value = "-")]
    file: PathBuf,
    /// Take each line as the body of one event in this stream
    #[arg(long, value_name = "NAME")]
    stream: Option<String>,
    /// Carry on after a line that is refused
    #[arg(long)]
    keep_going: bool,
}

impl Append {
    pub fn run(self, out: &mut Output) -> Outcome {
        let lines = input::open(&self.file)?;
        let mut caller = self.writing.caller()?;
        // A bar would tangle with answers on the same terminal.
        if io::stdout().is_terminal() {
            caller = caller.on_progress(|_, _, _| ());
        }
        out.answers(&caller, append::Append { lines, stream: self.stream, keep_going: self.keep_going }, describe)
    }
}

/// A line that failed is told of on stderr.
fn describe(appended: &Appended, text: &mut Text) {
    if let Appended::Durable(receipt) = appended {
        let note = if receipt.duplicate { " duplicate" } else { "" };
        text.line(format_args!("{} {}{note}", receipt.seq, receipt.digest));
    }
}
