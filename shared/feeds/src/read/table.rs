//! CSV as people save it: any of the usual separators, a title above the header, headings in any
//! case, empty rows, and dates in the spreadsheet's own order.

use std::{
    cell::OnceCell,
    io::{Cursor, Read},
};

use csv::{ByteRecord, ReaderBuilder, StringRecord};

use super::{
    Input, Meter, Parsed, Reader, Sink, Text, Unreadable,
    date::{self, Order},
};
use crate::{Refusal, load::Record};

const SEPARATORS: [u8; 4] = *b",;\t|";
const HEADER_WITHIN_BYTES: u64 = 64 * 1024;

/// Read as if it followed the file's last byte. Where it turns up tells how the file ended: as a
/// row of its own, on the end of an unfinished line, or inside a quote that was never closed.
const END_MARK: &str = "\u{4}";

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
    headings: &'a [String],
    order: &'a dyn Fn() -> Option<Order>,
}

impl Row<'_> {
    /// Empty where the table has no such column.
    pub(crate) fn text(&self, column: &str) -> Text {
        let position = self.headings.iter().position(|heading| heading.chars().eq(letters(column)));
        position.and_then(|position| self.cells.get(position)).map(Text::new).unwrap_or_default()
    }

    pub(crate) fn date(&self, column: &str) -> Result<Option<i64>, Unreadable> {
        date::field_in_order(column, &self.text(column), self.order)
    }
}

/// Gives the sink what `convert` makes of each row. `reader` is the input, already open.
pub(crate) fn rows<R: Record>(
    input: &Input,
    reader: Reader,
    sink: &mut Sink<R>,
    columns: Columns,
    convert: impl Fn(&Row) -> Parsed<R>,
) -> Result<(), Refusal> {
    let mut table = Table::open(reader, columns)?;
    let known_order = OnceCell::new();
    let order = || *known_order.get_or_init(|| date_order(input, columns));
    while let Some((line, cells)) = table.next_row()? {
        let is_ragged = cells.len() < table.width
            || cells.iter().skip(table.headings.len()).any(|cell| !cell.trim().is_empty());
        let parsed = match is_ragged && !columns.keeps_ragged_rows {
            true => Err(Unreadable(format!(
                "it has {} cells, and the header {}",
                cells.len(),
                table.width
            ))),
            false => convert(&Row { cells: &cells, headings: &table.headings, order: &order }),
        };
        if let (Err(Unreadable(why)), Some(None)) = (&parsed, known_order.get()) {
            return Err(Refusal::Ambiguous(format!("line {line}: {why}")));
        }
        sink.take(format_args!("line {line}"), parsed)?;
    }
    Ok(())
}

/// Reads the whole input again, to see whether its dates agree on one order.
fn date_order(input: &Input, columns: Columns) -> Option<Order> {
    let meter = Meter::default();
    let mut table = Table::open(input.open(&meter).ok()?, columns).ok()?;
    let headings = table.headings.clone();
    let rows = std::iter::from_fn(|| table.next_row().ok().flatten());
    date::order_among(rows.flat_map(|(_, cells)| {
        meter.end_record();
        let row = Row { cells: &cells, headings: &headings, order: &|| None };
        Vec::from_iter(columns.dates.iter().map(|column| row.text(column)))
    }))
}

fn letters(heading: &str) -> impl Iterator<Item = char> {
    heading.chars().filter(char::is_ascii_alphanumeric).map(|letter| letter.to_ascii_lowercase())
}

struct Table {
    csv: csv::Reader<Box<dyn Read>>,
    headings: Vec<String>,
    /// Up to the last heading that is not blank.
    width: usize,
    lines_above: u64,
}

impl Table {
    fn open(mut reader: Reader, columns: Columns) -> Result<Self, Refusal> {
        let mut head = Vec::new();
        reader.by_ref().take(HEADER_WITHIN_BYTES).read_to_end(&mut head)?;
        let mut start = 0;
        for (above, line) in head.split_inclusive(|&byte| byte == b'\n').enumerate() {
            for separator in SEPARATORS {
                let mut candidate = csv_reader(separator, line);
                let found = candidate
                    .byte_records()
                    .flatten()
                    .find_map(|cells| Self::headings(&cells, columns));
                if let Some(headings) = found {
                    let after_header = start + candidate.position().byte() as usize;
                    let lines_above = above as u64 + candidate.position().line() - 1;
                    let ending = Cursor::new(format!("{END_MARK}\n{END_MARK}"));
                    let rest: Box<dyn Read> = Box::new(
                        Cursor::new(head[after_header..].to_vec()).chain(reader).chain(ending),
                    );
                    let width = headings
                        .iter()
                        .rposition(|heading| !heading.is_empty())
                        .map_or(0, |last| last + 1);
                    return Ok(Self {
                        csv: csv_reader(separator, rest),
                        headings,
                        width,
                        lines_above,
                    });
                }
            }
            start += line.len();
        }
        Err(Refusal::WrongKind(format!(
            "it has no header row with the columns {}",
            columns.required.join(", ")
        )))
    }

    fn headings(cells: &ByteRecord, columns: Columns) -> Option<Vec<String>> {
        let headings: Vec<String> =
            cells.iter().map(|cell| letters(&String::from_utf8_lossy(cell)).collect()).collect();
        let has =
            |column: &&str| headings.iter().any(|heading| heading.chars().eq(letters(column)));
        columns.required.iter().all(has).then_some(headings)
    }

    /// The next row that is neither empty nor the header again, with its line.
    fn next_row(&mut self) -> Result<Option<(u64, StringRecord)>, Refusal> {
        let mut bytes = ByteRecord::new();
        while self.csv.read_byte_record(&mut bytes).map_err(into_refusal)? {
            let line = self.lines_above + bytes.position().map_or(0, csv::Position::line);
            let mut cells = StringRecord::from_byte_record(bytes.clone()).map_err(|_| {
                Refusal::Malformed(format!("line {line} is not UTF-8: save the file as CSV UTF-8"))
            })?;
            if let Some(last) = cells
                .iter()
                .next_back()
                .and_then(|last| last.strip_suffix(END_MARK))
                .map(str::to_owned)
            {
                let is_quote_open = last.ends_with(&format!("{END_MARK}\n"));
                cells.truncate(cells.len() - 1);
                cells.push_field(&last);
                if is_quote_open || cells.len() < self.width && !cells.as_slice().trim().is_empty()
                {
                    return Err(Refusal::CutShort(format!(
                        "it stops in the middle of the row at line {line}"
                    )));
                }
            }
            let is_header = cells
                .iter()
                .zip(&self.headings)
                .all(|(cell, heading)| letters(cell).eq(heading.chars()));
            if !is_header && !cells.as_slice().trim().is_empty() {
                return Ok(Some((line, cells)));
            }
        }
        Ok(None)
    }
}

fn csv_reader<Source: Read>(separator: u8, source: Source) -> csv::Reader<Source> {
    ReaderBuilder::new().delimiter(separator).has_headers(false).flexible(true).from_reader(source)
}

fn into_refusal(error: csv::Error) -> Refusal {
    match error.into_kind() {
        csv::ErrorKind::Io(error) => error.into(),
        other => Refusal::Malformed(format!("{other:?}")),
    }
}
