//! Rows of cells under a header, as a spreadsheet has them.

use csv::StringRecord;

use super::super::{Parsed, plan};
use super::{Table, in_column, is_named};
use crate::claims::results::origin::{Origin, Role};
use crate::domain::quoted;

/// A title and notes may take so many rows above the header.
pub(super) const ROWS_ABOVE: usize = 50;

impl Table<'_> {
    /// The header is the first row that names the id.
    pub(super) fn is_header(&self, row: &StringRecord) -> bool {
        row.iter().any(|column| is_named(column, self.first_id_field()))
    }

    pub(super) fn no_header(&self) -> String {
        format!("expected a header with a column `{}`; name the id's column with --id-field", self.first_id_field())
    }

    fn first_id_field(&self) -> &str {
        self.id_fields.first().copied().unwrap_or_default()
    }

    pub(super) fn add_cells(&mut self, header: &StringRecord, cells: &StringRecord) -> Parsed<()> {
        let row = |field: &str| Ok(in_column(header.iter().zip(cells), field)?.map(String::from));
        let first_cell = cells.iter().find(|cell| !cell.trim().is_empty()).unwrap_or_default();
        let id = row(self.first_id_field())?.filter(|id| !id.is_empty());
        // A total has its label in the id's column, or in the first.
        let label = id.as_deref().unwrap_or(first_cell);
        let role = if plan::is_total(label) { Role::Total } else { Role::Row };
        if role == Role::Total && self.claim.is_none() {
            let advice = "remove it or, if it is an id, give the plan as a JSON array";
            return Err(format!("the row {} looks like a total; {advice}", quoted(label)));
        }
        match self.add(&row) {
            Ok(()) if self.claim.is_some() => self.report.came_from(Origin { role, ..Origin::default() }),
            Ok(()) => {}
            Err(_) if role == Role::Total => self.report.warn(format!("left out the row {}", quoted(label))),
            Err(cause) => return Err(cause),
        }
        Ok(())
    }
}

/// Whether a row is blank, or repeats the header, as in files that were joined end to end.
pub(super) fn holds_no_item(header: &StringRecord, cells: &StringRecord) -> bool {
    cells.iter().all(|cell| cell.trim().is_empty())
        || cells.iter().map(|cell| cell.trim_start_matches('\u{feff}')).eq(header)
}
