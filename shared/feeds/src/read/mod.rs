//! From files to rows, JSON values and lines, whatever feed they are.

pub(crate) mod archive;
pub(crate) mod date;
mod input;
pub(crate) mod json;
pub(crate) mod lines;
pub(crate) mod number;
mod sink;
pub(crate) mod table;
mod text;

pub use input::Input;
pub(crate) use input::{Meter, Reader};
pub use sink::UnreadableRecord;
pub(crate) use sink::{Batch, Parsed, Release, Sink, Tally, Unreadable};
pub(crate) use text::{List, Text};
