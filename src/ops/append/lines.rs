//! Reads lines on a thread of their own, so that `append` can tell when its input has run dry.

use std::io::{self, BufRead, BufReader, Read};
use std::sync::mpsc::{self, Receiver, SyncSender};
use std::thread;

use crate::{Error, Result, limits};
use encoding_rs_io::DecodeReaderBytesBuilder;

use crate::operation::File;

/// JSON takes more room than what is stored.
const LONGEST_LINE: usize = 2 * limits::TRANSACTION_BYTES;
const BUFFER: usize = 64 << 10;

/// The lines that could be read without waiting.
#[derive(Default)]
pub struct Lines {
    first_number: u64,
    bytes: Vec<u8>,
    ends: Vec<usize>,
}

impl Lines {
    /// Each line that is not blank, trimmed, with its number.
    pub fn iter(&self) -> impl Iterator<Item = (u64, Result<&str>)> {
        let starts = std::iter::once(&0).chain(&self.ends);
        let lines =
            starts.zip(&self.ends).map(|(&start, &end)| text_of(self.bytes.get(start..end).unwrap_or_default()));
        (self.first_number..).zip(lines).filter(|(_, line)| !matches!(line, Ok("")))
    }

    pub fn bytes(&self) -> u64 {
        self.bytes.len() as u64
    }
}

fn text_of(line: &[u8]) -> Result<&str> {
    if line.strip_suffix(b"\n").unwrap_or(line).len() > LONGEST_LINE {
        return Err(Error::Invalid(format!("the line is longer than the limit of {} MiB", LONGEST_LINE >> 20)));
    }
    let text = str::from_utf8(line).map_err(|error| {
        Error::Invalid(format!("not valid UTF-8 at column {}; save the file as UTF-8", error.valid_up_to() + 1))
    })?;
    // Files that were joined end to end have a byte-order mark in the middle.
    Ok(text.trim_start_matches('\u{feff}').trim_ascii())
}

pub fn read(input: File) -> Receiver<Result<Lines>> {
    let (sender, receiver) = mpsc::sync_channel(2);
    thread::spawn(move || {
        if let Err(error) = send_all(input.contents, &sender) {
            // If nobody listens, nobody needs the rest of the input.
            let _ = sender.send(Err(Error::io("read", input.name, error)));
        }
    });
    receiver
}

fn send_all(bytes: Box<dyn Read + Send>, sender: &SyncSender<Result<Lines>>) -> io::Result<()> {
    let mut raw = BufReader::new(bytes);
    // The decoder waits for three bytes, and a first line of `1` would never get its answer.
    let text: Box<dyn Read> = match raw.fill_buf()? {
        [0xfe | 0xff, ..] => Box::new(DecodeReaderBytesBuilder::new().build(raw)),
        _ => Box::new(raw),
    };
    let mut text = BufReader::with_capacity(BUFFER, text);
    let mut lines = Lines { first_number: 1, ..Lines::default() };
    loop {
        let len = text.by_ref().take(LONGEST_LINE as u64 + 1).read_until(b'\n', &mut lines.bytes)?;
        if len == 0 {
            return Ok(());
        }
        lines.ends.push(lines.bytes.len());
        let unfinished = len > LONGEST_LINE && lines.bytes.last() != Some(&b'\n');
        if unfinished || !text.buffer().contains(&b'\n') {
            let next = Lines { first_number: lines.first_number + lines.ends.len() as u64, ..Lines::default() };
            if sender.send(Ok(std::mem::replace(&mut lines, next))).is_err() {
                return Ok(());
            }
        }
        if unfinished {
            text.skip_until(b'\n')?;
        }
    }
}
