//! JSON records, however they are packed: alone, in an array, in an API page, or one to a line.

use std::{
    collections::BTreeMap,
    fmt,
    io::{self, BufRead, Cursor, Read},
};

use serde::{
    Deserializer as _,
    de::{self, DeserializeOwned, DeserializeSeed, IgnoredAny, MapAccess, SeqAccess, Visitor},
};
use serde_json::{Deserializer, value::RawValue};

use super::{Input, Parsed, Reader, Sink, Unreadable, lines};
use crate::{FileError, load::FeedRecord};

/// How much of a file is looked at to tell JSON Lines from one document.
const LOOK_AHEAD: u64 = 1 << 20;

/// Where a top-level object keeps its records.
#[derive(Clone, Copy)]
pub(crate) enum Layout {
    /// In an array under this key. An object without the key is itself a record.
    Under(&'static str),
    /// Each value is one.
    Values,
}

/// The other fields of the object that held the records.
pub(crate) type Envelope = BTreeMap<String, Box<RawValue>>;

/// Gives the sink what `convert` makes of each record in the input.
pub(crate) fn records<T: DeserializeOwned, R: FeedRecord>(
    input: &Input,
    sink: &mut Sink<R>,
    layout: Layout,
    convert: impl Fn(T) -> Parsed<R>,
) -> Result<Envelope, FileError> {
    records_in(input.open(&sink.meter)?, sink, layout, convert)
}

/// As [`records`], for an input that is already open.
pub(crate) fn records_in<T: DeserializeOwned, R: FeedRecord>(
    mut reader: Reader,
    sink: &mut Sink<R>,
    layout: Layout,
    convert: impl Fn(T) -> Parsed<R>,
) -> Result<Envelope, FileError> {
    let mut head = Vec::new();
    reader.by_ref().take(LOOK_AHEAD).read_to_end(&mut head)?;
    match head.trim_ascii_start().first() {
        Some(b'{' | b'[') => {}
        Some(b'<') => return Err(FileError::WrongKind("it is HTML or XML, not JSON".to_owned())),
        Some(_) => return Err(FileError::WrongKind("it is not JSON".to_owned())),
        None => return Err(FileError::WrongKind("it is empty".to_owned())),
    }
    let is_lines = is_json_lines(&head);
    let reader = Cursor::new(head).chain(reader);
    let mut walk = Walk {
        sink,
        layout,
        convert: &|text| convert(typed(text)?),
        line: None,
        count: 0,
        envelope: Envelope::new(),
        refusal: None,
    };
    if is_lines { walk.lines(reader) } else { walk.document(reader) }?;
    Ok(walk.envelope)
}

/// Two of the first three lines are whole objects, so that one broken line does not decide it.
/// With only two lines, one is enough.
fn is_json_lines(head: &[u8]) -> bool {
    let first: Vec<&[u8]> = head
        .split(|&byte| byte == b'\n')
        .map(<[u8]>::trim_ascii)
        .filter(|line| !line.is_empty())
        .take(3)
        .collect();
    let whole =
        first.iter().filter(|line| serde_json::from_slice::<IgnoredAny>(line).is_ok()).count();
    first.iter().take(2).all(|line| line.starts_with(b"{")) && whole > 0 && whole + 1 >= first.len()
}

/// One record, from its own text.
pub(crate) fn typed<T: DeserializeOwned>(text: &str) -> Result<T, Unreadable> {
    if !text.trim_start().starts_with('{') {
        return Err(Unreadable("it is not a JSON object".to_owned()));
    }
    serde_path_to_error::deserialize(&mut Deserializer::from_str(text)).map_err(|error| {
        let why = without_position(error.inner());
        Unreadable(if error.path().iter().len() == 0 {
            why
        } else {
            format!("{}: {why}", error.path())
        })
    })
}

/// The position would be within the record, and so mislead.
fn without_position(error: &serde_json::Error) -> String {
    let text = error.to_string();
    text.rsplit_once(" at line ").map_or(text.as_str(), |(what, _)| what).to_owned()
}

struct Walk<'a, R> {
    sink: &'a mut Sink<R>,
    layout: Layout,
    convert: &'a dyn Fn(&str) -> Parsed<R>,
    line: Option<usize>,
    count: usize,
    envelope: Envelope,
    /// Carried past serde, whose errors can hold only text.
    refusal: Option<FileError>,
}

impl<R: FeedRecord> Walk<'_, R> {
    fn lines(&mut self, reader: impl BufRead) -> Result<(), FileError> {
        lines::for_each(reader, |line| {
            self.line = Some(line.number);
            // Checked first, so that a broken line gives no records at all.
            match serde_json::from_slice::<&RawValue>(line.bytes) {
                _ if line.bytes.is_empty() => Ok(()),
                Ok(whole) if whole.get().starts_with(['{', '[']) => {
                    Deserializer::from_str(whole.get())
                        .deserialize_any(&mut *self)
                        .map_err(|error| self.refuse(error))
                }
                Ok(whole) => self
                    .sink
                    .take(format_args!("line {}", line.number), (self.convert)(whole.get())),
                Err(error) if error.is_eof() && !line.is_ended => Err(FileError::CutShort(
                    format!("it stops in the middle of line {}", line.number),
                )),
                Err(error) => self.sink.take(
                    format_args!("line {}", line.number),
                    Err(Unreadable(without_position(&error))),
                ),
            }
        })
    }

    /// One document, or several end to end.
    fn document(&mut self, reader: impl BufRead) -> Result<(), FileError> {
        let mut documents = Deserializer::from_reader(io::BufReader::new(reader));
        loop {
            documents.deserialize_any(&mut *self).map_err(|error| self.refuse(error))?;
            match documents.end() {
                Ok(()) => return Ok(()),
                Err(error) if error.is_io() => return Err(self.refuse(error)),
                Err(_) => {}
            }
        }
    }

    fn refuse(&mut self, error: serde_json::Error) -> FileError {
        self.refusal.take().unwrap_or_else(|| match error.classify() {
            serde_json::error::Category::Io => io::Error::from(error).into(),
            serde_json::error::Category::Eof => {
                FileError::CutShort(format!("its JSON stops at line {}", error.line()))
            }
            _ => FileError::Malformed(error.to_string()),
        })
    }

    fn record<E: de::Error>(&mut self, text: &str) -> Result<(), E> {
        self.count += 1;
        let (unit, number) = self.line.map_or(("record", self.count), |line| ("line", line));
        self.sink.take(format_args!("{unit} {number}"), (self.convert)(text)).map_err(|refusal| {
            self.refusal = Some(refusal);
            E::custom("refused")
        })
    }
}

impl<'de, R: FeedRecord> DeserializeSeed<'de> for &mut Walk<'_, R> {
    type Value = ();

    fn deserialize<D: serde::Deserializer<'de>>(self, records: D) -> Result<(), D::Error> {
        records.deserialize_seq(self)
    }
}

impl<'de, R: FeedRecord> Visitor<'de> for &mut Walk<'_, R> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("records")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut records: A) -> Result<(), A::Error> {
        while let Some(record) = records.next_element::<Box<RawValue>>()? {
            self.record(record.get())?;
        }
        Ok(())
    }

    fn visit_map<A: MapAccess<'de>>(self, mut fields: A) -> Result<(), A::Error> {
        let (mut others, mut holds_records) = (Envelope::new(), false);
        while let Some(key) = fields.next_key::<String>()? {
            match self.layout {
                Layout::Values => self.record(fields.next_value::<Box<RawValue>>()?.get())?,
                Layout::Under(name) if key == name => fields.next_value_seed(&mut *self)?,
                Layout::Under(_) => {
                    others.insert(key, fields.next_value()?);
                    continue;
                }
            }
            holds_records = true;
        }
        if holds_records {
            self.envelope = others;
            return Ok(());
        }
        self.record(&serde_json::to_string(&others).map_err(de::Error::custom)?)
    }
}
