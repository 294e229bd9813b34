//! Reaching Postgres: connections, the schema, and a private server for people who have none.

mod backup;
pub mod conditions;
mod connect;
mod indexes;
mod isolate;
mod private;
mod report;
mod schema;
mod secret;

pub use backup::{BackupError, backup, restore};
pub use connect::{Address, ConnectError, Database};
pub use isolate::{Isolated, isolate};
pub use private::{PrivatePostgres, PrivatePostgresError, SUPPORTED_VERSIONS, postgres_programs};
pub use report::describe;
pub use schema::{Migrated, SchemaError, check_schema, migrate};
pub use secret::Location;

/// Begins a transaction whose reads all see one moment.
pub const SNAPSHOT: &str = "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY";
