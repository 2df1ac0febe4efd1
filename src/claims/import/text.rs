//! From bytes to text that the parsers take.

use std::borrow::Cow;

use encoding_rs::{Encoding, UTF_8};
use serde::Deserialize;
use serde_json::value::RawValue;

use super::Parsed;
use crate::memory;

/// The text of a result file. Tests print anything, so bytes that do not decode are replaced.
pub(super) struct Text<'a> {
    text: Cow<'a, str>,
    encoding: &'static Encoding,
    has_stray_bytes: bool,
}

impl<'a> Text<'a> {
    /// UTF-8, or what a byte-order mark says.
    pub fn of(bytes: &'a [u8]) -> Parsed<Self> {
        Self::in_encoding(bytes, UTF_8)
    }

    pub fn in_encoding(bytes: &'a [u8], encoding: &'static Encoding) -> Parsed<Self> {
        // A byte may decode to three, and a parser copies what it keeps.
        memory::check_room(3 * bytes.len())?;
        let (text, encoding, has_stray_bytes) = encoding.decode(bytes);
        Ok(Self { text, encoding, has_stray_bytes })
    }

    pub fn as_str(&self) -> &str {
        &self.text
    }

    /// Where the first bytes that did not decode are, if there are any.
    pub fn first_fault(&self) -> Option<String> {
        let at = self.has_stray_bytes.then(|| self.text.find(char::REPLACEMENT_CHARACTER).unwrap_or_default())?;
        Some(format!("line {} is not valid {}", line_at(&self.text, at), self.encoding.name()))
    }
}

/// The text of a file in which every byte matters, such as a list of ids.
pub(super) fn decode(bytes: &[u8]) -> Parsed<Cow<'_, str>> {
    let text = Text::of(bytes)?;
    if let Some(fault) = text.first_fault() {
        return Err(format!("{fault}; save the file as UTF-8"));
    }
    Ok(text.text)
}

/// Enough of a file's start to tell its format by.
pub(super) fn start_of(bytes: &[u8]) -> Cow<'_, str> {
    UTF_8.decode(bytes.get(..64 << 10).unwrap_or(bytes)).0
}

pub(super) fn line_at(text: &str, offset: usize) -> usize {
    1 + text.bytes().take(offset).filter(|&byte| byte == b'\n').count()
}

/// The lines that are not blank, with their numbers.
pub(super) fn lines(text: &str) -> impl Iterator<Item = (usize, &str)> {
    // Files that were joined end to end have a byte-order mark in the middle.
    let lines = text.lines().flat_map(|line| line.split('\r')).map(|line| line.trim_start_matches('\u{feff}'));
    (1..).zip(lines).filter(|(_, line)| !line.trim().is_empty())
}

/// Whether the writer may have been stopped in the middle of the last line.
pub(super) fn lacks_last_newline(text: &str) -> bool {
    !text.ends_with(['\n', '\r'])
}

/// Whether a line of JSON is good as far as it goes. A crash may leave zeros or half a character after it.
pub(super) fn is_cut_json(line: &str) -> bool {
    let written = line.trim_end_matches(['\0', char::REPLACEMENT_CHARACTER]);
    serde_json::from_str::<serde::de::IgnoredAny>(written).is_err_and(|error| error.is_eof())
}

pub(super) fn json<'a, T: Deserialize<'a>>(text: &'a str) -> Parsed<T> {
    memory::check_room_for_json(text)?;
    serde_json::from_str(text).map_err(|error| error.to_string())
}

/// Like [`json`], for one line of a file, where the parser's own line number would mislead.
pub(super) fn json_line<'a, T: Deserialize<'a>>(line: &'a str) -> Parsed<T> {
    memory::check_room_for_json(line)?;
    serde_json::from_str(line).map_err(|error| {
        format!("expected a JSON object: {} at column {}", crate::ledger::json_cause(&error), error.column())
    })
}

/// A string's contents, and the JSON of any other value, so a number keeps its digits.
pub(super) fn plain(value: &RawValue) -> String {
    serde_json::from_str(value.get()).unwrap_or_else(|_| value.get().into())
}
