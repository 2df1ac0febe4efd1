//! Results on stdout and complaints on stderr, with users' text kept from steering the terminal.

use std::fmt::{self, Display, Write as _};
use std::fs::{File, Permissions};
use std::io::{self, BufWriter, ErrorKind, Stdout, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use crate::{Error, PendingFile, Receipt, Result};
use serde::Serialize;

use crate::cli::exit::{Exit, Outcome};

pub struct Output {
    pub json: bool,
    stdout: BufWriter<Stdout>,
    /// Whoever read the output has gone, as `head` does. The exit code still gives the verdict.
    pub closed: bool,
}

impl Output {
    pub fn new(json: bool) -> Self {
        Self { json, stdout: BufWriter::with_capacity(64 << 10, io::stdout()), closed: false }
    }

    /// Prints `value` under `--json`, and otherwise the lines that `describe` gives.
    pub fn report(&mut self, value: &impl Serialize, describe: impl FnOnce(&mut Text)) -> Result<()> {
        let written = if self.json {
            serde_json::to_writer(&mut self.stdout, value).map_err(io::Error::from).and_then(|()| writeln!(self.stdout))
        } else {
            let mut text = Text(String::new());
            describe(&mut text);
            self.stdout.write_all(text.0.as_bytes())
        };
        self.check(written)
    }

    /// Prints `value` under `--json`, and otherwise a text for other programs, byte for byte.
    pub fn document(&mut self, value: &impl Serialize, document: impl Display) -> Outcome {
        self.report(value, |text| text.0 = document.to_string())?;
        Ok(Exit::Yes)
    }

    /// Reports the one transaction that a command committed.
    pub fn done(&mut self, receipt: &Receipt, what: impl Display) -> Outcome {
        self.report(receipt, |text| text.line(format_args!("{what}, in transaction {}.", receipt.seq)))?;
        Ok(Exit::Yes)
    }

    /// Reports a record that was committed now, or with no receipt before. `more` holds further JSON keys.
    pub fn recorded(&mut self, receipt: Option<Receipt>, more: serde_json::Value, what: impl Display) -> Outcome {
        let seq = receipt.map(|receipt| receipt.seq);
        self.report(&with(&serde_json::json!({"seq": seq, "duplicate": seq.is_none()}), more), |text| match seq {
            Some(seq) => text.line(format_args!("Recorded {what}, in transaction {seq}.")),
            None => text.line(format_args!("The ledger has {what} already.")),
        })?;
        Ok(Exit::Yes)
    }

    pub fn flush(&mut self) -> Result<()> {
        let flushed = self.stdout.flush();
        self.check(flushed)
    }

    fn check(&mut self, written: io::Result<()>) -> Result<()> {
        match written {
            Err(error) if error.kind() == ErrorKind::BrokenPipe => self.closed = true,
            other => other.map_err(|error| Error::io("write to", "standard output", error))?,
        }
        Ok(())
    }
}

/// An object's keys, and some more.
pub fn with(value: &impl Serialize, more: serde_json::Value) -> impl Serialize {
    #[derive(Serialize)]
    struct Both<A, B> {
        #[serde(flatten)]
        value: A,
        #[serde(flatten)]
        more: B,
    }
    Both { value, more }
}

/// Lines for people.
pub struct Text(String);

impl Text {
    pub fn line(&mut self, line: impl Display) {
        // Writing to a string cannot fail.
        let _ = write!(Escaped(&mut self.0), "{line}");
        self.0.push('\n');
    }

    /// A line of a two-column table.
    pub fn field(&mut self, name: &str, value: impl Display) {
        self.line(format_args!("{name:<14} {value}"));
    }
}

/// Writes a file whole and durably, or not at all. `-` is stdout.
pub fn write_file<T>(path: &Path, fill: impl FnOnce(&mut dyn Write) -> io::Result<T>) -> Result<T> {
    let fill = |file: &mut dyn Write| {
        let mut buffered = BufWriter::with_capacity(1 << 16, file);
        fill(&mut buffered).and_then(|filled| buffered.flush().map(|()| filled))
    };
    let write = || {
        if path == "-" {
            return fill(&mut io::stdout().lock());
        }
        // A device or a pipe cannot be replaced.
        if path.metadata().is_ok_and(|found| !found.is_file()) {
            return fill(&mut File::create(path)?);
        }
        let mut file = PendingFile::new(path, Permissions::from_mode(0o666))?;
        let filled = fill(&mut file)?;
        file.publish().map(|()| filled)
    };
    write().map_err(|error| error.downcast().unwrap_or_else(|error| Error::io("write", path, error)))
}

pub fn complain(message: impl Display) {
    let mut text = Text(String::new());
    text.line(format_args!("sealbook: {message}"));
    // There is nowhere left to report a failure to.
    let _ = io::stderr().write_all(text.0.as_bytes());
}

/// `1 segment`, `2 segments`.
pub fn count(amount: u64, noun: &str) -> String {
    format!("{amount} {noun}{}", if amount == 1 { "" } else { "s" })
}

/// `a, b, c`, or `none`.
pub fn list(items: impl IntoIterator<Item = impl Display>) -> String {
    let items: Vec<_> = items.into_iter().map(|item| item.to_string()).collect();
    if items.is_empty() { "none".into() } else { items.join(", ") }
}

/// Spells out the characters that move the cursor, start a line or reorder text.
struct Escaped<'a>(&'a mut String);

impl fmt::Write for Escaped<'_> {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        for character in text.chars() {
            if character.is_control() || matches!(character, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}') {
                self.0.extend(character.escape_default());
            } else {
                self.0.push(character);
            }
        }
        Ok(())
    }
}
