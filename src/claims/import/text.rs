//! From bytes to text that the parsers take.

use std::borrow::Cow;

use serde_json::value::RawValue;

use super::Parsed;

/// UTF-8, or what a byte-order mark says.
pub(super) fn decode(bytes: &[u8]) -> Parsed<Cow<'_, str>> {
    match encoding_rs::UTF_8.decode(bytes) {
        (text, _, false) => Ok(text),
        (text, encoding, true) => {
            let line = line_at(&text, text.find(char::REPLACEMENT_CHARACTER).unwrap_or_default());
            Err(format!("line {line} is not valid {}; save the file as UTF-8", encoding.name()))
        }
    }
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

/// A string's contents, and the JSON of any other value, so a number keeps its digits.
pub(super) fn plain(value: &RawValue) -> String {
    serde_json::from_str(value.get()).unwrap_or_else(|_| value.get().into())
}
