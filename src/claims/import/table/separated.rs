//! CSV and its kin, as spreadsheets save them.

use std::io::Read;

use csv::{ReaderBuilder, StringRecord};

use super::super::report::Report;
use super::super::{Parsed, text};
use super::grid::{ROWS_ABOVE, holds_no_item};
use super::{Table, is_named, values};
use crate::memory;

/// Follows the text. The parser lets an open quote run to the end, and this then shows inside its cell.
const END: &str = "\n\u{2028}\n";

pub fn read(mut table: Table<'_>, text: &str) -> Parsed<Report> {
    if text.len() > memory::SMALL {
        // The parser keeps the place of each cell in a row.
        memory::check_room(32 * text.lines().map(str::len).max().unwrap_or_default())?;
    }
    let (separator, above, header) = find_header(&table, text).ok_or_else(|| table.no_header())?;
    table.numbers.may_have_decimal_comma = separator != b',';
    let named = header.iter().enumerate().filter(|(_, name)| !name.trim().is_empty());
    let width = named.last().map_or(0, |(last, _)| last + 1);

    for row in rows(text, separator).skip(above + 1) {
        let row = row.map_err(|error| error.to_string())?;
        if holds_no_item(&header, &row) {
            continue;
        }
        let has_open_quote = row.iter().any(|cell| cell.ends_with(END));
        if is_on_unended_line(&row, text) && (has_open_quote || is_cut(&table, &header, &row, width)) {
            // With no row before it, there is nothing to keep, and it is more likely a mistake.
            if !table.report.attempts.is_empty() {
                table.leave_out_torn(line_of(&row, text));
                break;
            }
        }
        let added = if has_open_quote {
            Err("a quote is never closed".into())
        } else if row.len() < width || row.iter().skip(width).any(|cell| !cell.trim().is_empty()) {
            Err(format!("the row has {} cells, and the header has {width}", row.len()))
        } else {
            table.add_cells(&header, &row)
        };
        added.map_err(|cause| format!("line {}: {cause}", line_of(&row, text)))?;
    }
    table.finish()
}

fn rows(text: &str, separator: u8) -> impl Iterator<Item = csv::Result<StringRecord>> {
    let mut builder = ReaderBuilder::new();
    builder.delimiter(separator).has_headers(false).flexible(true);
    builder.from_reader(text.as_bytes().chain(END.as_bytes())).into_records()
}

/// The separator that gives the header the most columns, how many rows are above it, and the header.
fn find_header(table: &Table<'_>, text: &str) -> Option<(u8, usize, StringRecord)> {
    let header_under = |separator| {
        let mut first_rows = rows(text, separator).take(ROWS_ABOVE).flatten().enumerate();
        first_rows.find(|(_, row)| table.is_header(row)).map(|(above, header)| (separator, above, header))
    };
    let headers = (*b"|\t;,").into_iter().filter_map(header_under);
    headers.max_by_key(|(_, above, header)| (header.len(), usize::MAX - above))
}

/// Whether a row lacks cells, or ends in the middle of its outcome.
fn is_cut(table: &Table<'_>, header: &StringRecord, row: &StringRecord, width: usize) -> bool {
    let ends_in_outcome = |(column, cell): (&str, &str)| {
        table.outcome_fields.iter().any(|field| is_named(column, field)) && values::is_cut_outcome(cell)
    };
    row.len() < width || header.iter().zip(row).last().is_some_and(ends_in_outcome)
}

fn is_on_unended_line(row: &StringRecord, text: &str) -> bool {
    text::lacks_last_newline(text) && text.get(start_of(row, text)..).is_some_and(|rest| !rest.contains(['\n', '\r']))
}

/// A row's position is that of any empty lines before it.
fn start_of(row: &StringRecord, text: &str) -> usize {
    let position = row.position().map_or(0, |position| position.byte() as usize);
    let rest = text.as_bytes().get(position..).unwrap_or_default();
    position + rest.iter().take_while(|byte| b"\r\n".contains(byte)).count()
}

fn line_of(row: &StringRecord, text: &str) -> usize {
    text::line_at(text, start_of(row, text))
}
