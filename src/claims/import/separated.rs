//! CSV and its kin, as spreadsheets save them.

use std::io::Read;

use csv::{ReaderBuilder, StringRecord};

use super::table::Table;
use super::{Parsed, Report};

/// A title and notes may take so many rows above the header.
const ROWS_ABOVE: usize = 50;
/// Follows the text. The parser lets an open quote run to the end, and this then shows inside its cell.
const END: &str = "\n\u{2028}\n";

/// The header is the first row that names the id, under the separator that gives it the most columns.
pub(super) fn read(mut table: Table<'_>, text: &str) -> Parsed<Report> {
    let rows = |separator| {
        ReaderBuilder::new()
            .delimiter(separator)
            .has_headers(false)
            .flexible(true)
            .from_reader(text.as_bytes().chain(END.as_bytes()))
            .into_records()
    };
    let id = table.id_fields.first().copied().unwrap_or_default();
    let header_under = |separator| {
        let mut first = rows(separator).take(ROWS_ABOVE).flatten().enumerate();
        first
            .find(|(_, row)| row.iter().any(|name| is_named(name, id)))
            .map(|(above, header)| (separator, above, header))
    };
    let found = (*b"|\t;,")
        .into_iter()
        .filter_map(header_under)
        .max_by_key(|(_, above, header)| (header.len(), usize::MAX - above));
    let (separator, above, header) =
        found.ok_or_else(|| format!("expected a header with a column `{id}`; name the id's column with --id-field"))?;
    table.decimal_comma = separator != b',';
    let width =
        header.iter().enumerate().filter(|(_, name)| !name.trim().is_empty()).last().map_or(0, |(last, _)| last + 1);

    for row in rows(separator).skip(above + 1) {
        let row = row.map_err(|error| error.to_string())?;
        let is_blank = |from| row.iter().skip(from).all(|cell| cell.trim().is_empty());
        // Files that were joined end to end repeat the header, perhaps after a byte-order mark.
        if is_blank(0) || row.iter().map(|cell| cell.trim_start_matches('\u{feff}')).eq(&header) {
            continue;
        }
        let taken = if row.iter().any(|cell| cell.ends_with(END)) {
            Err("a quote is never closed".into())
        } else if row.len() < width || !is_blank(width) {
            Err(format!("the row has {} cells, and the header has {width}", row.len()))
        } else {
            table.row(|field| cell(&header, &row, field))
        };
        taken.map_err(|cause| format!("line {}: {cause}", line_of(&row, text)))?;
    }
    table.finish()
}

/// A row's position is that of any empty lines before it.
fn line_of(row: &StringRecord, text: &str) -> usize {
    let start = row.position().map_or(0, |position| position.byte() as usize);
    super::text::line_at(text, start + text.bytes().skip(start).take_while(|byte| b"\r\n".contains(byte)).count())
}

fn is_named(name: &str, field: &str) -> bool {
    let spelling = |letter: u8| if b" -".contains(&letter) { b'_' } else { letter.to_ascii_lowercase() };
    name.trim().bytes().map(spelling).eq(field.trim().bytes().map(spelling))
}

fn cell(header: &StringRecord, row: &StringRecord, field: &str) -> Parsed<Option<String>> {
    let mut cells = header.iter().zip(row).filter(|(name, _)| is_named(name, field)).map(|(_, cell)| cell.to_owned());
    match (cells.next(), cells.next()) {
        (cell, None) => Ok(cell),
        _ => Err(format!("more than one column is named `{field}`")),
    }
}
