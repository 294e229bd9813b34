//! The pending reviews.

use serde::{Deserialize, Serialize};
use sqlx::PgConnection;

/// Which pending reviews. Every part that is set must hold.
#[derive(Clone, Debug, Default, Serialize, Deserialize, utoipa::IntoParams)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct Filter {
    /// `Exploit.source`.
    pub source: Option<String>,
    /// Text in the exploit's title, id, key or named ids, in any case.
    pub text: Option<String>,
    /// Whether the sweep has anything to suggest.
    pub has_suggestion: Option<bool>,
}

/// One line of the queue.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, sqlx::FromRow, utoipa::ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct QueueEntry {
    /// `Exploit.uuid`.
    pub uuid: String,
    /// Who published the exploit.
    pub source: String,
    /// Its id there.
    pub exploit_id: String,
    /// Its title.
    pub title: Option<String>,
    /// How far its body was read.
    pub body_state: Option<String>,
    /// The ids suggested.
    #[sqlx(json)]
    pub suggestions: Vec<String>,
}

/// Part of the queue.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, utoipa::ToSchema)]
pub struct Page {
    /// How many match the filter.
    pub total: i64,
    /// Those that lead to an advisory first, then those with any suggestion.
    pub items: Vec<QueueEntry>,
}

/// What a filter matched when it was counted.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, utoipa::ToSchema)]
pub struct Matching {
    /// How many.
    pub count: usize,
    /// Differs if any of them is replaced or changed.
    pub version: String,
}

impl Filter {
    /// As `kevctl_review_rank` gives them.
    fn ranks(&self) -> &'static [i32] {
        match self.has_suggestion {
            Some(true) => &[0, 1],
            Some(false) => &[2],
            None => &[0, 1, 2],
        }
    }
}

macro_rules! over_matching {
    ($filter:expr, $query:literal) => {
        sqlx::query_as(concat!(include_str!("queue.sql"), $query))
            .bind($filter.ranks())
            .bind(&$filter.source)
            .bind(&$filter.text)
            .persistent(false)
    };
}

/// A page of the queue.
pub async fn list(
    connection: &mut PgConnection,
    filter: &Filter,
    limit: u32,
    offset: u32,
) -> sqlx::Result<Page> {
    let (total, uuids): (i64, Vec<String>) = over_matching!(
        filter,
        r#"SELECT (SELECT count(*) FROM matching),
                  ARRAY(SELECT uuid FROM matching ORDER BY rank, uuid COLLATE "C" LIMIT $4 OFFSET $5)"#
    )
    .bind(i64::from(limit))
    .bind(i64::from(offset))
    .fetch_one(&mut *connection)
    .await?;
    let items = sqlx::query_as(
        r#"SELECT e.uuid, source, "exploitId" AS exploit_id, title, checks #>> '{body,state}' AS body_state,
                  coalesce(jsonb_path_query_array(checks, '$.suggestions[*].id ? (@.type() == "string")'), '[]') AS suggestions
           FROM unnest($1::text[]) WITH ORDINALITY page (uuid, position) JOIN "Exploit" e USING (uuid),
                LATERAL (SELECT "qaChecks"::jsonb AS checks FROM "AdminReview"
                         WHERE "recordType" = 'exploit-link' AND "recordId" = e.uuid OFFSET 0) review
           ORDER BY position"#,
    )
    .bind(uuids)
    .persistent(false)
    .fetch_all(connection)
    .await?;
    Ok(Page { total, items })
}

/// Counts what a bulk dismissal would close.
pub async fn matching(connection: &mut PgConnection, filter: &Filter) -> sqlx::Result<Matching> {
    Ok(matching_exploits(connection, filter).await?.1)
}

pub(super) async fn matching_exploits(
    connection: &mut PgConnection,
    filter: &Filter,
) -> sqlx::Result<(Vec<String>, Matching)> {
    let (mut uuids, version): (Vec<String>, String) = over_matching!(
        filter,
        "SELECT coalesce(array_agg(uuid), '{}'), to_hex(coalesce(bit_xor(hashtextextended(uuid, updated_at)), 0)) FROM matching"
    )
    .fetch_one(connection)
    .await?;
    uuids.sort_unstable();
    let matching = Matching { count: uuids.len(), version };
    Ok((uuids, matching))
}
