//! The history of what reviewers have done. Nothing in it is ever changed.

use chrono::{DateTime, Utc};
use serde::Serialize;
use sqlx::{PgConnection, PgExecutor, types::Json};

/// One thing that a reviewer did to one exploit.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, sqlx::FromRow, utoipa::ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct Decision {
    /// `attach`, `mint`, `dismiss`, `unlink` or `reopen`. It is `review` where another program decided.
    pub action: String,
    /// The advisories that were linked or unlinked, or that a dismissal ruled out.
    pub ids: Vec<String>,
    /// The reason that the reviewer typed, if any.
    pub why: Option<String>,
    /// The reviewer's name.
    pub decided_by: String,
    /// When the decision was recorded.
    pub decided_at: DateTime<Utc>,
    /// The bulk action that it was part of.
    pub bulk_id: Option<String>,
}

impl Decision {
    /// What was done, as it follows the reviewer's name: "attached CVE-2021-44228".
    pub fn in_words(&self) -> String {
        let ids = self.ids.join(", ");
        let done = match self.action.as_str() {
            "attach" => format!("attached {ids}"),
            "mint" => format!("issued and attached {ids}"),
            "unlink" => format!("unlinked {ids}"),
            "dismiss" => "dismissed it".to_owned(),
            "reopen" => "reopened it".to_owned(),
            _ => "reviewed it".to_owned(),
        };
        if self.bulk_id.is_some() { done + ", in bulk" } else { done }
    }
}

/// A dismissal of many exploits at once.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, sqlx::FromRow, utoipa::ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct BulkAction {
    /// The id by which the whole action can be reopened.
    pub bulk_id: String,
    /// How many it dismissed.
    pub dismissed: i64,
    /// The reason that the reviewer typed, if any.
    pub why: Option<String>,
    /// The reviewer's name.
    pub decided_by: String,
    /// When the action was recorded.
    pub decided_at: DateTime<Utc>,
}

/// Each decision is with its exploit's uuid.
pub(crate) async fn record(
    transaction: &mut PgConnection,
    decisions: &[(&str, Decision)],
) -> sqlx::Result<()> {
    sqlx::query(
        r#"INSERT INTO kevctl_decision (exploit_uuid, action, ids, why, decided_by, decided_at, bulk_id)
           SELECT pair->>0, given.* FROM jsonb_array_elements($1) pair, jsonb_to_record(pair->1)
               AS given (action text, ids text[], why text, "decidedBy" text, "decidedAt" timestamptz, "bulkId" text)"#,
    )
    .bind(Json(decisions))
    .execute(transaction)
    .await?;
    Ok(())
}

/// Oldest first.
pub(crate) async fn of(
    connection: &mut PgConnection,
    exploit: &str,
) -> sqlx::Result<Vec<Decision>> {
    sqlx::query_as(
        "SELECT * FROM kevctl_decision WHERE exploit_uuid = $1
         UNION ALL SELECT NULL, *, NULL FROM kevctl_unrecorded_decision WHERE exploit_uuid = $1
         ORDER BY decided_at, id",
    )
    .bind(exploit)
    .fetch_all(connection)
    .await
}

/// The exploits of a bulk action on which nobody has acted since, each with the ids that it ruled out.
pub(crate) async fn unchanged_in(
    connection: &mut PgConnection,
    bulk_id: &str,
) -> sqlx::Result<Vec<(String, Vec<String>)>> {
    sqlx::query_as(
        "SELECT exploit_uuid, ids FROM kevctl_decision d WHERE bulk_id = $1 AND action = 'dismiss'
           AND id = (SELECT max(id) FROM kevctl_decision WHERE exploit_uuid = d.exploit_uuid)",
    )
    .bind(bulk_id)
    .fetch_all(connection)
    .await
}

/// The latest 20 bulk dismissals, or only the one with this id.
pub async fn bulk_actions(
    executor: impl PgExecutor<'_>,
    only: Option<&str>,
) -> sqlx::Result<Vec<BulkAction>> {
    sqlx::query_as(
        "SELECT bulk_id, count(*) AS dismissed, why, decided_by, decided_at FROM kevctl_decision
         WHERE bulk_id IS NOT NULL AND action = 'dismiss' AND ($1::text IS NULL OR bulk_id = $1)
         GROUP BY bulk_id, why, decided_by, decided_at ORDER BY decided_at DESC LIMIT 20",
    )
    .bind(only)
    .fetch_all(executor)
    .await
}
