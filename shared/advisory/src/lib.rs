//! Advisory ids, and the ways people spell them.

mod id;
mod mention;
mod named;
mod supplement;
mod text;
mod version;

pub use id::{AdvisoryId, CveId, IdError, Year, normalise, plain_characters};
pub use mention::{Mention, cve_mentions, cves_in};
pub use named::NamedIds;
pub use supplement::Supplement;
pub use text::{acts_on_display, inert, web_address};
pub use version::{sort_versions, version_numbers};
