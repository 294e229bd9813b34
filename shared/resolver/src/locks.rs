//! The locks that keep those who write links from deadlocking, or from undoing each other's work.

use sqlx::PgConnection;

/// The parts of `Exploit` that can be imported side by side, in the order in which they are locked.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Part {
    /// CIRCL's sightings.
    Sightings,
    /// Every other source.
    Exploits,
}

impl Part {
    /// In order.
    pub const ALL: &[Self] = &[Self::Sightings, Self::Exploits];

    fn lock_name(self) -> &'static str {
        match self {
            Self::Sightings => "kevctl sightings",
            Self::Exploits => "kevctl links",
        }
    }
}

/// For a transaction that writes in several batches, and so in no single order: waits for every
/// other linker of these parts, and keeps them out until it ends.
pub async fn exclude_other_linkers(
    transaction: &mut PgConnection,
    parts: &[Part],
) -> sqlx::Result<()> {
    lock(transaction, "SELECT pg_advisory_xact_lock(hashtext(unnest($1::text[])))", parts).await
}

/// For a transaction that takes its locks in a fixed order: waits only for one that excludes others.
pub async fn join_other_linkers(transaction: &mut PgConnection) -> sqlx::Result<()> {
    let share = "SELECT pg_advisory_xact_lock_shared(hashtext(unnest($1::text[])))";
    lock(transaction, share, Part::ALL).await
}

async fn lock(
    transaction: &mut PgConnection,
    statement: &'static str,
    parts: &[Part],
) -> sqlx::Result<()> {
    let names = Vec::from_iter(parts.iter().map(|part| part.lock_name()));
    sqlx::query(statement).bind(names).execute(transaction).await.map(drop)
}

/// Locks exploits in a fixed order. Whoever changes links or reviews does this first and reads
/// afterwards, so that a reviewer's action is never overridden by an older plan.
pub async fn lock_exploits(transaction: &mut PgConnection, uuids: &[String]) -> sqlx::Result<()> {
    join_other_linkers(transaction).await?;
    sqlx::query(
        r#"SELECT count(*) FROM (
               SELECT FROM "Exploit" WHERE uuid = ANY ((SELECT $1)::text[])
               ORDER BY uuid COLLATE "C" FOR NO KEY UPDATE) locked"#,
    )
    .bind(uuids)
    .execute(transaction)
    .await?;
    Ok(())
}
