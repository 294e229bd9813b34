//! Advisory ids, and the ways people spell them.

mod id;
mod mention;
mod named;
mod text;

pub use id::{AdvisoryId, CveId, IdError, Year, normalise, plain_characters};
pub use mention::{Mention, cve_mentions};
pub use named::NamedIds;
pub use text::{acts_on_display, inert, web_address};
