//! Text, CSV and XML as people save them. All of it streams.

mod error;
mod table;
mod text;
mod xml;

pub use error::FileError;
pub use table::{Headings, Table};
pub use text::{BadBytes, text};
pub use xml::{Element, Xml};
