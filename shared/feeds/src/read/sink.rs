//! Where a parser puts its records. It batches them, counts them, and notices a file of the wrong kind.

use std::{fmt::Display, io, mem};

use advisory::{CveId, Year};
use chrono::{DateTime, Utc};
use serde::Serialize;

use super::Meter;
use crate::{FileError, load::FeedRecord};

const BATCH_RECORDS: usize = 2000;
const BATCH_TEXT_BYTES: u64 = 4 << 20;
const MAX_PROBLEMS_KEPT: usize = 20;
const MAX_PROBLEM_CHARS: usize = 200;

/// Keys are indexed, and an index entry has a size limit.
const MAX_KEY_BYTES: usize = 500;

/// A file that starts with this many bad records is not read to its end.
const BAD_START: usize = 200;

/// A record that was passed over.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct UnreadableRecord {
    /// Its line, its number or its file.
    pub place: String,
    /// What is wrong with it.
    pub why: String,
}

/// Why one record cannot be read.
#[derive(Clone, Debug)]
pub(crate) struct Unreadable(pub(crate) String);

/// The records that one entry of a file gives: usually one, and none if it is of no interest.
pub(crate) type Parsed<R> = Result<Vec<R>, Unreadable>;

impl Unreadable {
    pub(crate) fn field(name: &str, value: &str, why: impl Display) -> Self {
        Self(format!("{name} is {value:?}: {why}", value = format!("{value:.60}")))
    }

    pub(crate) fn missing(name: &str) -> Self {
        Self(format!("it has no {name}"))
    }

    pub(crate) fn unless_cve(name: &str, value: &str, now: Year) -> Result<CveId, Self> {
        CveId::parse(value, now).map_err(|why| Self::field(name, value, why))
    }
}

pub(crate) struct Batch<R> {
    pub(crate) records: Vec<R>,
    pub(crate) bytes_read: u64,
}

/// What a catalogue says of itself.
#[derive(Debug, Default)]
pub(crate) struct Release {
    pub(crate) version: Option<String>,
    pub(crate) date: Option<i64>,
    pub(crate) count: Option<usize>,
}

#[derive(Debug, Default)]
pub(crate) struct Tally {
    pub(crate) records: usize,
    pub(crate) ignored: usize,
    pub(crate) unreadable: usize,
    pub(crate) problems: Vec<UnreadableRecord>,
    pub(crate) release: Release,
}

pub(crate) struct Sink<R> {
    pub(crate) meter: Meter,
    pub(crate) year: Year,
    pub(crate) now: DateTime<Utc>,
    pub(crate) tally: Tally,
    /// Set where the names of its files show what the input is, so that bad records do not.
    pub(crate) is_of_its_kind: bool,
    /// Set where all the records are to be stored together.
    pub(crate) is_one_batch: bool,
    batch: Vec<R>,
    batch_started_at: u64,
    /// Answers false once nobody is listening.
    deliver: Box<dyn FnMut(Batch<R>) -> bool>,
}

impl<R: FeedRecord> Sink<R> {
    pub(crate) fn new(now: DateTime<Utc>, deliver: Box<dyn FnMut(Batch<R>) -> bool>) -> Self {
        Self {
            meter: Meter::default(),
            year: now.into(),
            now,
            tally: Tally::default(),
            is_of_its_kind: false,
            is_one_batch: false,
            batch: Vec::new(),
            batch_started_at: 0,
            deliver,
        }
    }

    pub(crate) fn take(&mut self, place: impl Display, parsed: Parsed<R>) -> Result<(), FileError> {
        self.meter.end_record();
        let parsed = parsed.and_then(|records| {
            match records.iter().find(|record| record.key().len() > MAX_KEY_BYTES) {
                Some(record) => Err(Unreadable::field(
                    "its id",
                    record.key(),
                    format!("longer than {MAX_KEY_BYTES} bytes"),
                )),
                None => Ok(records),
            }
        });
        match parsed {
            Ok(records) if records.is_empty() => self.tally.ignored += 1,
            Ok(records) => {
                self.tally.records += 1;
                self.batch.extend(records);
            }
            Err(Unreadable(why)) => {
                self.tally.unreadable += 1;
                if self.tally.problems.len() < MAX_PROBLEMS_KEPT {
                    let why = why.chars().take(MAX_PROBLEM_CHARS).collect();
                    self.tally.problems.push(UnreadableRecord { place: place.to_string(), why });
                }
                if self.tally.unreadable >= BAD_START {
                    self.check_kind()?;
                }
            }
        }
        let is_full = self.batch.len() >= BATCH_RECORDS
            || self.meter.text_bytes() - self.batch_started_at >= BATCH_TEXT_BYTES;
        if is_full && !self.is_one_batch {
            self.flush()?;
        }
        Ok(())
    }

    pub(crate) fn finish(mut self) -> Result<Tally, FileError> {
        self.check_kind()?;
        self.flush()?;
        Ok(self.tally)
    }

    fn check_kind(&self) -> Result<(), FileError> {
        match self.tally.problems.first() {
            Some(UnreadableRecord { place, why })
                if self.tally.records + self.tally.ignored == 0 && !self.is_of_its_kind =>
            {
                Err(FileError::WrongKind(format!("no record can be read ({place}: {why})")))
            }
            _ => Ok(()),
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        self.batch_started_at = self.meter.text_bytes();
        let batch =
            Batch { records: mem::take(&mut self.batch), bytes_read: self.meter.stored_bytes() };
        if batch.records.is_empty() || (self.deliver)(batch) {
            Ok(())
        } else {
            Err(io::ErrorKind::BrokenPipe.into())
        }
    }
}
