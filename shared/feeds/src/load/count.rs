//! How much of a feed is stored.

use sqlx::PgConnection;

use crate::Kind;

/// The rows that stand for a feed's records, whoever wrote them.
pub(crate) enum Rows {
    /// Its rows of `Kev`.
    Listings,
    /// The rows of `Exploit` with this source.
    Exploits(&'static str),
    /// Its records in `kevctl_observation`.
    #[allow(dead_code, reason = "for the next feed that has only observations")]
    Observed,
    /// A table, and any condition.
    In(&'static str),
}

/// Counts the rows that stand for a feed's records.
pub async fn count_stored(connection: &mut PgConnection, kind: Kind) -> sqlx::Result<i64> {
    let rows = match kind.rows() {
        Rows::Listings => format!(r#""Kev" WHERE source = '{}'"#, super::listings::source(kind)),
        Rows::Exploits(source) => format!(r#""Exploit" WHERE source = '{source}'"#),
        Rows::Observed => format!(
            "(SELECT DISTINCT record FROM kevctl_observation WHERE feed = '{kind}' AND source <> 'withdrawn') records"
        ),
        Rows::In(rows) => rows.to_owned(),
    };
    let query = sqlx::AssertSqlSafe(format!("SELECT count(*) FROM {rows}"));
    sqlx::query_scalar(query).fetch_one(connection).await
}
