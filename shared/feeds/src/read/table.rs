//! A feed's CSV rows, with dates in the spreadsheet's own order.

use std::cell::OnceCell;

use csv::StringRecord;
use files::{Headings, Table};

use super::{
    Input, Meter, Parsed, Reader, Sink, Text, Unreadable,
    date::{self, Order},
};
use crate::{FileError, load::FeedRecord};

/// The columns that a feed needs.
#[derive(Clone, Copy)]
pub(crate) struct Columns {
    /// These mark the header row.
    pub(crate) required: &'static [&'static str],
    /// These hold dates, all in one order.
    pub(crate) dates: &'static [&'static str],
    /// Whether a row with too few or too many cells is still read, for the sake of its first.
    pub(crate) keeps_ragged_rows: bool,
}

/// One row of a table.
pub(crate) struct Row<'a> {
    cells: &'a StringRecord,
    headings: &'a Headings,
    order: &'a dyn Fn() -> Option<Order>,
}

impl Row<'_> {
    /// Empty where the table has no such column.
    pub(crate) fn text(&self, column: &str) -> Text {
        let position = self.headings.position(column);
        position.and_then(|position| self.cells.get(position)).map(Text::new).unwrap_or_default()
    }

    pub(crate) fn date(&self, column: &str) -> Result<Option<i64>, Unreadable> {
        date::field_in_order(column, &self.text(column), self.order)
    }
}

/// Gives the sink what `convert` makes of each row. `reader` is the input, already open.
pub(crate) fn rows<R: FeedRecord>(
    input: &Input,
    reader: Reader,
    sink: &mut Sink<R>,
    columns: Columns,
    convert: impl Fn(&Row) -> Parsed<R>,
) -> Result<(), FileError> {
    let mut table = open(reader, columns)?;
    let known_order = OnceCell::new();
    let order = || *known_order.get_or_init(|| date_order(input, columns));
    while let Some((line, cells)) = table.next_row()? {
        let parsed = match table.headings().is_ragged(&cells) && !columns.keeps_ragged_rows {
            true => Err(Unreadable(format!(
                "it has {} cells, and the header {}",
                cells.len(),
                table.headings().width()
            ))),
            false => convert(&Row { cells: &cells, headings: table.headings(), order: &order }),
        };
        if let (Err(Unreadable(why)), Some(None)) = (&parsed, known_order.get()) {
            return Err(FileError::Ambiguous(format!("line {line}: {why}")));
        }
        sink.take(format_args!("line {line}"), parsed)?;
    }
    Ok(())
}

/// Reads the whole input again, to see whether its dates agree on one order.
fn date_order(input: &Input, columns: Columns) -> Option<Order> {
    let meter = Meter::default();
    let mut table = open(input.open(&meter).ok()?, columns).ok()?;
    let headings = table.headings().clone();
    let rows = std::iter::from_fn(|| table.next_row().ok().flatten());
    date::order_among(rows.flat_map(|(_, cells)| {
        meter.end_record();
        let row = Row { cells: &cells, headings: &headings, order: &|| None };
        Vec::from_iter(columns.dates.iter().map(|column| row.text(column)))
    }))
}

fn open(reader: Reader, columns: Columns) -> Result<Table<'static>, FileError> {
    Table::open(reader, |headings| headings.has_all(columns.required))?.ok_or_else(|| {
        let required = columns.required.join(", ");
        FileError::WrongKind(format!("it has no header row with the columns {required}"))
    })
}
