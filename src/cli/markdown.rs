//! What answers in Markdown have in common.
//!
//! Users' text stands only in code spans, where no markup, link or mention is made of it. It never stands in a table,
//! where a bar would end even a code span.

use super::output::{Output, Text};
use crate::Caveat;
use crate::operation::Failure;
use crate::text::shortened;

/// A comment on a pull request has a limit of its own.
const LONGEST_TEXT: usize = 1000;

/// A code span. [`Text`] spells out any line break in it.
pub fn code(text: &str) -> String {
    let text = shortened(text, LONGEST_TEXT);
    let longest_run = text.split(|letter| letter != '`').map(str::len).max().unwrap_or_default();
    let fence = "`".repeat(longest_run + 1);
    let is_padded = longest_run > 0 || text.is_empty() || text.starts_with(' ');
    if is_padded { format!("{fence} {text} {fence}") } else { format!("{fence}{text}{fence}") }
}

pub fn check_one_form(markdown: bool, out: &Output) -> Result<(), Failure> {
    if markdown && out.is_json() { Err(Failure::usage("give --markdown or --json, and not both")) } else { Ok(()) }
}

pub fn caveats(caveats: &[Caveat], text: &mut Text) {
    if !caveats.is_empty() {
        ["", "**Caveats**", ""].into_iter().for_each(|line| text.line(line));
    }
    for caveat in caveats {
        let (own_words, users_text) = caveat.parts();
        let users_text = users_text.map(|users_text| format!(": {}", code(users_text))).unwrap_or_default();
        text.line(format_args!("- {}: {own_words}{users_text}", code(caveat.code)));
    }
}
