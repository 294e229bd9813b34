//! Importing public feeds in their publishers' own formats.
//!
//! `read` turns files into rows, JSON values and lines, `parse` turns those into records, and
//! `load` stores them. All of it streams, and one file is one transaction.

mod discover;
mod error;
mod import;
mod load;
mod parse;
mod read;
mod repair;

pub use discover::{DiscoverError, inputs_in_directory, inputs_of_kind};
pub use error::ImportError;
pub use files::FileError;
pub use import::{ImportOptions, Imported, SnapshotImport, check, import};
pub use load::{
    count_stored,
    lock::ImportLock,
    vanished::{Origin, Withdrawal},
};
pub use parse::Kind;
pub use read::{
    Input, UnreadableRecord,
    archive::{RecordFile, read_archive},
};
pub use repair::{Repaired, repair_sightings};
