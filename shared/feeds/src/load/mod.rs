//! Storing records, a batch at a time. Storing the same batch again changes no row.

pub(crate) mod advisories;
pub(crate) mod annotations;
pub(crate) mod attackers;
mod copy;
mod count;
pub(crate) mod details;
pub(crate) mod exploits;
pub(crate) mod honeypot;
pub(crate) mod listings;
pub(crate) mod lock;
pub(crate) mod observations;
pub(crate) mod revisions;
pub(crate) mod rules;
pub(crate) mod scores;
mod supplements;
pub(crate) mod vanished;
pub(crate) mod vendor;
pub(crate) mod vulncheck;
pub(crate) mod whole_list;

use chrono::{DateTime, Utc};
pub(crate) use count::Rows;
pub use count::count_stored;
use revisions::Current;
use rule::PossibleDates;
use sha1::{Digest, Sha1};
use sqlx::PgConnection;
use uuid::Uuid;
use vanished::Gone;

use crate::Kind;

/// How every id from [`row_id`] ends.
const OWN_ID_ENDING: &str = "6b657663";

/// What a loader knows of its import.
#[derive(Clone, Copy)]
pub(crate) struct Context {
    pub(crate) kind: Kind,
    pub(crate) now: DateTime<Utc>,
    /// The user has said that this input is right, whatever is stored.
    pub(crate) force: bool,
}

impl Context {
    fn possible(self) -> PossibleDates {
        PossibleDates::at(self.now)
    }
}

/// One record of a feed.
pub(crate) trait FeedRecord: Sized + Send + Sync + 'static {
    /// How many numbers at the start of a revision are not times.
    const COUNTERS: usize = 0;

    /// False where the file is dated as a whole, so that nothing is noted of each record.
    const IS_NOTED: bool = true;

    /// Its identity within its feed.
    fn key(&self) -> &str;

    /// The greater is the newer. Where a publisher gives nothing to go by, the last import wins.
    fn revision(&self) -> Vec<i64> {
        Vec::new()
    }

    /// What it claims, so that a later revision can withdraw it without touching what other
    /// programs wrote.
    fn parts(&self) -> Vec<String> {
        Vec::new()
    }

    /// Stores a batch, sorted by key, and returns how many rows changed.
    fn store(
        transaction: &mut PgConnection,
        batch: Vec<Current<Self>>,
        context: Context,
    ) -> impl Future<Output = sqlx::Result<u64>> + Send;

    /// Removes records that have vanished from their feed, and returns how many rows changed. A
    /// feed that is never fetched whole has no need of it.
    fn withdraw(
        _transaction: &mut PgConnection,
        _gone: &[Gone],
        _context: Context,
    ) -> impl Future<Output = sqlx::Result<u64>> + Send {
        async { Ok(0) }
    }
}

/// A UUID that is the same at every import, and whose ending marks its row as an import's. Rows
/// without the mark belong to other programs and are never deleted.
fn row_id(parts: &[&str]) -> String {
    // This is `Uuid::new_v5`, with a SHA-1 that uses the processor's own instructions.
    let hash = Sha1::new_with_prefix(Uuid::NAMESPACE_OID).chain_update(parts.join("\0")).finalize();
    let uuid = uuid::Builder::from_sha1_bytes(std::array::from_fn(|at| hash[at])).into_uuid();
    let mut id = uuid.hyphenated().encode_lower(&mut Uuid::encode_buffer()).to_owned();
    id.replace_range(id.len() - OWN_ID_ENDING.len().., OWN_ID_ENDING);
    id
}

/// One field of every row, to be bound as an array for `unnest`.
fn column<'a, Row, Field>(rows: &'a [Row], field: impl Fn(&'a Row) -> Field) -> Vec<Field> {
    rows.iter().map(field).collect()
}

/// Runs a statement that answers with the number of rows it changed. Its plan is never reused: a
/// first import takes a table from empty to large within one transaction.
macro_rules! changed_rows {
    ($transaction:expr, $sql:expr $(, $argument:expr)* $(,)?) => {
        sqlx::query_scalar::<_, i64>($sql)$(.bind($argument))*.persistent(false).fetch_one(&mut *$transaction).await.map(|count| count as u64)
    };
}
use changed_rows;

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_row_keeps_the_id_that_earlier_releases_gave_it() {
        let uuid = Uuid::new_v5(&Uuid::NAMESPACE_OID, b"exploitdb\x00990001").to_string();
        assert_eq!(row_id(&["exploitdb", "990001"]), format!("{}{OWN_ID_ENDING}", &uuid[..28]));
    }
}
