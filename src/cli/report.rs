use std::path::PathBuf;

use clap::Args;
use serde_json::json;

use crate::cli::access::Reading;
use crate::cli::exit::Outcome;
use crate::cli::output::{Output, with, write_file};
use crate::cli::proof::Held;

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
        let report = crate::report::of(&self.reading.options(), &self.reading.path, &self.held.expected()?)?;
        write_file(&self.output, |file| file.write_all(report.html.as_bytes()))?;
        let (status, output) = (report.audit.verification.status, self.output.display().to_string());
        if output != "-" {
            let value = with(&report.audit, json!({"output": output}));
            out.report(&value, |text| text.line(format_args!("{status}: wrote {output}")))?;
        }
        Ok(status.into())
    }
}
