//! An experiment's assignments as a table, for a spreadsheet or a data frame.

use std::io::{self, Write};
use std::sync::Arc;

use parquet::basic::{Compression, LogicalType, Repetition, Type as Physical};
use parquet::data_type::{BoolType, ByteArrayType, DataType, DoubleType, Int64Type};
use parquet::errors::ParquetError;
use parquet::file::properties::WriterProperties;
use parquet::file::writer::{SerializedColumnWriter, SerializedFileWriter};
use parquet::schema::types::Type;

use crate::claims::read::items::{Item, Items};
use crate::macros::names;

const ROWS_IN_A_GROUP: usize = 1 << 16;

names! {
    /// A kind of file with rows and columns.
    pub enum TableFormat {
        Csv = "csv",
        Parquet = "parquet",
    }
}

type NumberOf<'a> = dyn Fn(&Item) -> Option<f64> + 'a;

/// A column, as the way to get its cell from an item.
enum Cells<'a> {
    Text(fn(&Item) -> Option<&str>),
    Count(fn(&Item) -> u32),
    Flag(fn(&Item) -> bool),
    Number(Box<NumberOf<'a>>),
}

fn columns(items: &Items) -> Vec<(String, Cells<'_>)> {
    let fixed = [
        ("id", Cells::Text(|item| Some(&item.id))),
        ("outcome", Cells::Text(|item| Some(item.outcome))),
        ("attempts", Cells::Count(|item| item.attempts)),
        ("attempts_passed", Cells::Count(|item| item.passed)),
        ("flaky", Cells::Flag(|item| item.flaky)),
        ("unfinished", Cells::Flag(|item| item.unfinished)),
        ("label", Cells::Text(|item| item.label.as_deref())),
        ("score", Cells::Number(Box::new(|item| item.score))),
        ("duration_seconds", Cells::Number(Box::new(|item| item.duration))),
    ];
    let metrics = items.metric_names().map(|name| {
        (format!("metrics.{name}"), Cells::Number(Box::new(move |item: &Item| item.metrics.get(name).copied())))
    });
    fixed.into_iter().map(|(name, cells)| (name.into(), cells)).chain(metrics).collect()
}

pub(super) fn write(format: TableFormat, items: &Items, to: &mut dyn Write) -> io::Result<()> {
    match format {
        TableFormat::Csv => write_csv(items, to),
        TableFormat::Parquet => to.write_all(&parquet_file(items).map_err(io::Error::other)?),
    }
}

fn write_csv(items: &Items, to: &mut dyn Write) -> io::Result<()> {
    let columns = columns(items);
    let mut table = csv::Writer::from_writer(to);
    table.write_record(columns.iter().map(|(name, _)| name))?;
    for item in items.iter() {
        table.write_record(columns.iter().map(|(_, cells)| match cells {
            Cells::Text(cell) => cell(&item).map(as_no_formula).unwrap_or_default(),
            Cells::Count(cell) => cell(&item).to_string(),
            Cells::Flag(cell) => cell(&item).to_string(),
            Cells::Number(cell) => cell(&item).map(|number| number.to_string()).unwrap_or_default(),
        }))?;
    }
    table.flush()
}

/// A spreadsheet would run a cell that starts so. One that starts with the mark itself gets it too, so that no two agree.
fn as_no_formula(text: &str) -> String {
    let is_risky = text.trim_start().starts_with(['=', '+', '-', '@', '\'']) || text.starts_with(['\t', '\r']);
    if is_risky { format!("'{text}") } else { text.into() }
}

fn parquet_file(items: &Items) -> Result<Vec<u8>, ParquetError> {
    let columns = columns(items);
    let fields = columns.iter().map(|(name, cells)| cells.field(name).map(Arc::new)).collect::<Result<_, _>>()?;
    let schema = Type::group_type_builder("items").with_fields(fields).build()?;
    let properties = WriterProperties::builder().set_compression(Compression::SNAPPY).build();
    let mut file = SerializedFileWriter::new(Vec::new(), schema.into(), properties.into())?;
    let mut rest = items.iter();
    while rest.len() > 0 {
        let rows = Vec::from_iter(rest.by_ref().take(ROWS_IN_A_GROUP));
        let mut group = file.next_row_group()?;
        for (_, cells) in &columns {
            group.next_column()?.map_or(Ok(()), |column| cells.write(&rows, column))?;
        }
        group.close()?;
    }
    file.into_inner()
}

impl Cells<'_> {
    fn field(&self, name: &str) -> Result<Type, ParquetError> {
        let (physical, logical) = match self {
            Self::Text(_) => (Physical::BYTE_ARRAY, Some(LogicalType::String)),
            Self::Count(_) => (Physical::INT64, None),
            Self::Flag(_) => (Physical::BOOLEAN, None),
            Self::Number(_) => (Physical::DOUBLE, None),
        };
        Type::primitive_type_builder(name, physical)
            .with_logical_type(logical)
            .with_repetition(Repetition::OPTIONAL)
            .build()
    }

    fn write(&self, rows: &[Item], column: SerializedColumnWriter<'_>) -> Result<(), ParquetError> {
        match self {
            Self::Text(cell) => write_column::<ByteArrayType>(rows, column, |item| cell(item).map(Into::into)),
            Self::Count(cell) => write_column::<Int64Type>(rows, column, |item| Some(cell(item).into())),
            Self::Flag(cell) => write_column::<BoolType>(rows, column, |item| Some(cell(item))),
            Self::Number(cell) => write_column::<DoubleType>(rows, column, cell),
        }
    }
}

fn write_column<T: DataType>(
    rows: &[Item],
    mut column: SerializedColumnWriter<'_>,
    cell: impl Fn(&Item) -> Option<T::T>,
) -> Result<(), ParquetError> {
    let cells = Vec::from_iter(rows.iter().map(cell));
    let is_present = Vec::from_iter(cells.iter().map(|cell| i16::from(cell.is_some())));
    column.typed::<T>().write_batch(&Vec::from_iter(cells.into_iter().flatten()), Some(&is_present), None)?;
    column.close()
}
