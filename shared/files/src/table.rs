//! CSV as people save it: any of the usual separators, a title above the header, headings in any
//! case, and empty rows.

use std::io::{Cursor, Read};

use csv::{ByteRecord, ReaderBuilder, StringRecord};

use crate::FileError;

const SEPARATORS: [u8; 4] = *b",;\t|";
const HEADER_WITHIN_BYTES: u64 = 64 * 1024;

/// Read as if it followed the file's last byte. Where it turns up tells how the file ended: as a
/// row of its own, on the end of an unfinished line, or inside a quote that was never closed.
const END_MARK: &str = "\u{4}";

/// A header row. Headings match by their letters and digits, in any case.
#[derive(Clone, Debug)]
pub struct Headings(Vec<String>);

impl Headings {
    fn of(cells: &ByteRecord) -> Self {
        Self(cells.iter().map(|cell| letters(&String::from_utf8_lossy(cell)).collect()).collect())
    }

    /// Where a column is.
    pub fn position(&self, column: &str) -> Option<usize> {
        self.0.iter().position(|heading| heading.chars().eq(letters(column)))
    }

    /// Whether every one of the columns is there.
    pub fn has_all(&self, columns: &[&str]) -> bool {
        columns.iter().all(|column| self.position(column).is_some())
    }

    /// How many there are, up to the last that is not blank.
    pub fn width(&self) -> usize {
        self.0.iter().rposition(|heading| !heading.is_empty()).map_or(0, |last| last + 1)
    }

    /// Whether a row has too few cells, or text beyond the last column.
    pub fn is_ragged(&self, cells: &StringRecord) -> bool {
        cells.len() < self.width()
            || cells.iter().skip(self.0.len()).any(|cell| !cell.trim().is_empty())
    }
}

fn letters(heading: &str) -> impl Iterator<Item = char> {
    heading.chars().filter(char::is_ascii_alphanumeric).map(|letter| letter.to_ascii_lowercase())
}

/// The rows below a header.
pub struct Table<'a> {
    csv: csv::Reader<Box<dyn Read + 'a>>,
    headings: Headings,
    lines_above: u64,
}

impl<'a> Table<'a> {
    /// Gives nothing if no line of the first 64 KiB is the header.
    pub fn open(
        mut reader: impl Read + 'a,
        is_header: impl Fn(&Headings) -> bool,
    ) -> Result<Option<Self>, FileError> {
        let mut head = Vec::new();
        reader.by_ref().take(HEADER_WITHIN_BYTES).read_to_end(&mut head)?;
        let mut start = 0;
        for (above, line) in head.split_inclusive(|&byte| byte == b'\n').enumerate() {
            for separator in SEPARATORS {
                let mut candidate = csv_reader(separator, line);
                let rows = candidate.byte_records().flatten();
                if let Some(headings) = rows.map(|cells| Headings::of(&cells)).find(&is_header) {
                    let after_header = start + candidate.position().byte() as usize;
                    let lines_above = above as u64 + candidate.position().line() - 1;
                    let ending = Cursor::new(format!("{END_MARK}\n{END_MARK}"));
                    let rest: Box<dyn Read> = Box::new(
                        Cursor::new(head[after_header..].to_vec()).chain(reader).chain(ending),
                    );
                    let csv = csv_reader(separator, rest);
                    return Ok(Some(Self { csv, headings, lines_above }));
                }
            }
            start += line.len();
        }
        Ok(None)
    }

    /// The columns' names, from the header row.
    pub fn headings(&self) -> &Headings {
        &self.headings
    }

    /// The next row that is neither empty nor the header again, with its line.
    pub fn next_row(&mut self) -> Result<Option<(u64, StringRecord)>, FileError> {
        let mut bytes = ByteRecord::new();
        while self.csv.read_byte_record(&mut bytes).map_err(into_refusal)? {
            let line = self.lines_above + bytes.position().map_or(0, csv::Position::line);
            let mut cells = StringRecord::from_byte_record(bytes.clone()).map_err(|_| {
                FileError::Malformed(format!(
                    "line {line} is not UTF-8: save the file as CSV UTF-8"
                ))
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
                let is_short = cells.len() < self.headings.width();
                if is_quote_open || is_short && !cells.as_slice().trim().is_empty() {
                    return Err(FileError::CutShort(format!(
                        "it stops in the middle of the row at line {line}"
                    )));
                }
            }
            let is_header = cells
                .iter()
                .zip(&self.headings.0)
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

fn into_refusal(error: csv::Error) -> FileError {
    match error.into_kind() {
        csv::ErrorKind::Io(error) => error.into(),
        other => FileError::Malformed(format!("{other:?}")),
    }
}
