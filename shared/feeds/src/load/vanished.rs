//! Withdrawing the records that a whole feed no longer has. A cut file looks just the same, so only
//! a few may go at once.

use std::collections::HashSet;

use sqlx::PgConnection;

use super::{Context, FeedRecord, revisions};

/// So many may always go.
const MAX_WITHDRAWN: usize = 10;
/// Or this share of the feed, if that is more.
const MAX_WITHDRAWN_PERCENT: usize = 2;

/// Something that the sync downloads whole, in one file or in pages.
#[derive(Clone, Debug)]
pub struct Origin {
    /// It is stored with each record, and is unique within a kind of feed.
    pub name: String,
    /// Whether it has every record of its kind, so that it also speaks for files imported by hand.
    pub is_whole_feed: bool,
}

impl Origin {
    /// Whether it speaks for a record that is stored with this origin.
    pub(super) fn covers(&self, stored: Option<&str>) -> bool {
        stored.map_or(self.is_whole_feed, |name| name == self.name)
    }
}

/// A record to withdraw.
#[derive(sqlx::FromRow)]
pub(crate) struct Gone {
    pub(crate) key: String,
    pub(crate) parts: Vec<String>,
}

/// What became of the records that a whole feed no longer has.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Withdrawal {
    /// Those that were removed.
    pub withdrawn: usize,
    /// Those that stay, because the feed is in doubt.
    pub held_back: usize,
    /// Rows that changed.
    pub rows_changed: u64,
    /// The same in words.
    pub note: Option<String>,
}

impl Withdrawal {
    /// Whether the missing records may go. No row has changed yet.
    pub(super) fn decide(missing: usize, limit: usize, unreadable: usize, force: bool) -> Self {
        let lacks = format!(
            "it lacks {}",
            rule::counted(missing as i64, "stored record", "stored records")
        );
        let held = |why: String| Self {
            held_back: missing,
            note: Some(format!(
                "{lacks}, {why}. None was removed: add --force if its publisher withdrew them"
            )),
            ..Self::default()
        };
        match missing {
            0 => Self::default(),
            _ if !force && missing > limit => {
                held(format!("and at most {limit} may go at once, as it may have been cut short"))
            }
            _ if !force && unreadable > 0 => {
                held("which may be among those that cannot be read".to_owned())
            }
            _ => Self {
                withdrawn: missing,
                note: Some(format!("{lacks}, now removed")),
                ..Self::default()
            },
        }
    }
}

/// Withdraws each record of the origin that is not among those that it has now.
pub(crate) async fn withdraw<R: FeedRecord>(
    transaction: &mut PgConnection,
    origin: &Origin,
    (seen, unreadable): (&HashSet<String>, usize),
    context: Context,
) -> sqlx::Result<Withdrawal> {
    let mut gone: Vec<Gone> = sqlx::query_as(
        "SELECT key, parts FROM kevctl_feed_record WHERE kind = $1 AND key <> '' AND (origin = $2 OR origin IS NULL AND $3) ORDER BY key",
    )
    .bind(context.kind.to_string())
    .bind(&origin.name)
    .bind(origin.is_whole_feed)
    .fetch_all(&mut *transaction)
    .await?;
    let limit = MAX_WITHDRAWN.max(gone.len() * MAX_WITHDRAWN_PERCENT / 100);
    gone.retain(|record| !seen.contains(&record.key));
    let mut withdrawal = Withdrawal::decide(gone.len(), limit, unreadable, context.force);
    if withdrawal.withdrawn > 0 {
        withdrawal.rows_changed = remove::<R>(transaction, &gone, context).await?;
    }
    Ok(withdrawal)
}

pub(super) async fn remove<R: FeedRecord>(
    transaction: &mut PgConnection,
    gone: &[Gone],
    context: Context,
) -> sqlx::Result<u64> {
    revisions::forget(transaction, context.kind, &keys(gone)).await?;
    R::withdraw(transaction, gone, context).await
}

pub(super) fn keys(gone: &[Gone]) -> Vec<&str> {
    gone.iter().map(|record| record.key.as_str()).collect()
}
