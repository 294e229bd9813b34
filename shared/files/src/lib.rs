//! Text, CSV and XML as people save them. All of it streams.

mod refusal;
mod table;
mod text;
mod xml;

pub use refusal::Refusal;
pub use table::{Headings, Table};
pub use text::{BadBytes, text};
pub use xml::{Element, Xml};
