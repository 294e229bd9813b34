//! Creating the schema, and checking that it is there before any work starts.

use std::time::Duration;

use sqlx::{
    Connection, PgConnection,
    migrate::{MigrateError, Migrator},
};

use crate::indexes;

const PLATFORM: &str = include_str!("../../../migrations/0001_platform.sql");

/// Not sqlx's default name, which another program on the same database may be using.
const MIGRATIONS_TABLE: &str = "kevctl_migration";

/// Entries that were stored before this migration were judged by a looser rule.
const RELAY_MIGRATION: i64 = 7;
const RELAY_NOTE: &str = "Relayed and automated CIRCL sightings no longer count, so some stored entries may not qualify. \
    See which with `kevctl kev run --dry-run`. If the prune guard would keep them, remove them with \
    `kevctl kev run --mode backfill --prune-override`.";

/// Why the schema cannot be used or made.
#[derive(Debug, thiserror::Error)]
pub enum SchemaError {
    /// The migrations have not all been applied.
    #[error("the database lacks kevctl's current tables: run `kevctl migrate`")]
    NotMigrated,
    /// Platform tables are absent.
    #[error("the database has no table {}: restore it, or run `kevctl migrate` to create it empty", .0.join(", "))]
    MissingTables(Vec<String>),
    /// A migration failed.
    #[error("cannot migrate the database")]
    Migrate(#[from] MigrateError),
    /// A statement failed.
    #[error("cannot prepare the database")]
    Database(#[from] sqlx::Error),
}

/// What [`migrate`] had to do.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Migrated {
    /// Migrations applied.
    pub migrations: usize,
    /// Platform tables created.
    pub platform_tables: usize,
    /// Indexes built on platform tables.
    pub indexes: usize,
    /// What the operator has to do next.
    pub notes: Vec<&'static str>,
}

/// Creates whatever is missing, and alters no row of a platform table. Takes the connection, whose
/// end releases the lock however this returns.
pub async fn migrate(mut connection: PgConnection) -> Result<Migrated, SchemaError> {
    // Polled: a session that waits inside a statement would deadlock a concurrent index build.
    while !sqlx::query_scalar("SELECT pg_try_advisory_lock(hashtext('kevctl migrate'))")
        .fetch_one(&mut connection)
        .await?
    {
        tokio::time::sleep(Duration::from_millis(50)).await;
    }
    let platform_tables = missing_platform_tables(&mut connection).await?.len();
    let pending = pending_migrations(&mut connection).await?;
    if platform_tables > 0 {
        sqlx::raw_sql(PLATFORM).execute(&mut connection).await?;
    }
    migrator().run_direct(None, &mut connection, false).await?;
    let indexes = indexes::build_missing(&mut connection).await?;
    let has_entries: bool = sqlx::query_scalar("SELECT EXISTS (SELECT FROM kevctl_stored_kev)")
        .fetch_one(&mut connection)
        .await?;
    let notes =
        Vec::from_iter((has_entries && pending.contains(&RELAY_MIGRATION)).then_some(RELAY_NOTE));
    connection.close().await?;
    Ok(Migrated { migrations: pending.len(), platform_tables, indexes, notes })
}

/// Fails, saying what to do, unless the database is migrated and has every platform table.
pub async fn check_schema(connection: &mut PgConnection) -> Result<(), SchemaError> {
    if !pending_migrations(connection).await?.is_empty() {
        return Err(SchemaError::NotMigrated);
    }
    let missing = missing_platform_tables(connection).await?;
    if missing.is_empty() { Ok(()) } else { Err(SchemaError::MissingTables(missing)) }
}

fn migrator() -> Migrator {
    // `sqlx::migrate!` is this macro, behind a feature that also builds the query macros.
    let mut migrator = sqlx::sqlx_macros::migrate!("../../migrations");
    migrator.dangerous_set_table_name(MIGRATIONS_TABLE);
    migrator.set_locking(false);
    migrator
}

async fn pending_migrations(connection: &mut PgConnection) -> sqlx::Result<Vec<i64>> {
    let has_table = sqlx::query_scalar("SELECT to_regclass($1) IS NOT NULL")
        .bind(MIGRATIONS_TABLE)
        .fetch_one(&mut *connection)
        .await?;
    let applied: Vec<i64> = if has_table {
        sqlx::query_scalar("SELECT version FROM kevctl_migration WHERE success")
            .fetch_all(connection)
            .await?
    } else {
        Vec::new()
    };
    Ok(migrator()
        .iter()
        .map(|migration| migration.version)
        .filter(|version| !applied.contains(version))
        .collect())
}

/// Their names, quoted.
pub(crate) fn platform_tables() -> Vec<&'static str> {
    PLATFORM
        .lines()
        .filter_map(|line| line.trim().strip_prefix("CREATE TABLE ")?.split(' ').next())
        .collect()
}

async fn missing_platform_tables(connection: &mut PgConnection) -> sqlx::Result<Vec<String>> {
    sqlx::query_scalar("SELECT name FROM unnest($1::text[]) name WHERE to_regclass(name) IS NULL")
        .bind(platform_tables())
        .fetch_all(connection)
        .await
}
