//! The pending reviews.

use serde::{Deserialize, Serialize};
use sqlx::{PgConnection, PgExecutor, PgPool};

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

/// Pending reviews of one rank.
#[derive(sqlx::FromRow)]
struct Group {
    rank: i32,
    count: i64,
    /// Only as many as were asked for.
    uuids: Vec<String>,
    digest: i64,
}

/// How much of the queue to read.
#[derive(Clone, Copy)]
struct Reach {
    uuids: u32,
    /// Whether to go on and count the rest.
    is_counted: bool,
}

/// The reviews that a filter matches, in the queue's order.
pub(super) struct Matched(Vec<Group>);

impl Matched {
    /// With every exploit's uuid.
    pub(super) async fn within(
        transaction: &mut PgConnection,
        filter: &Filter,
    ) -> sqlx::Result<Self> {
        groups(transaction, filter, None, Reach { uuids: u32::MAX, is_counted: true })
            .await
            .map(Self)
    }

    /// A filter reads each pending review's exploit, and Postgres is slower to start workers of its
    /// own than to do that, so two halves are asked at once.
    async fn of(pool: &PgPool, filter: &Filter, reach: Reach) -> sqlx::Result<Self> {
        let half = |is_first| groups(pool, filter, Some(is_first), reach);
        let (mut groups, second) = futures::try_join!(half(true), half(false))?;
        groups.extend(second);
        groups.sort_by_key(|group| group.rank);
        Ok(Self(groups))
    }

    pub(super) fn counted(&self) -> Matching {
        let digest = self.0.iter().fold(0, |digest, group| digest ^ group.digest);
        let count = self.0.iter().map(|group| group.count as usize).sum();
        Matching { count, version: format!("{digest:x}") }
    }

    pub(super) fn into_uuids(self) -> impl Iterator<Item = String> {
        self.0.into_iter().flat_map(|group| group.uuids)
    }
}

async fn groups(
    executor: impl PgExecutor<'_>,
    filter: &Filter,
    is_first_half: Option<bool>,
    reach: Reach,
) -> sqlx::Result<Vec<Group>> {
    sqlx::query_as(include_str!("queue.sql"))
        .bind(filter.ranks())
        .bind(&filter.source)
        .bind(&filter.text)
        .bind(is_first_half)
        .bind(i32::try_from(reach.uuids).unwrap_or(i32::MAX))
        .bind(reach.is_counted)
        .persistent(false)
        .fetch_all(executor)
        .await
}

/// A page of the queue.
pub async fn list(pool: &PgPool, filter: &Filter, limit: u32, offset: u32) -> sqlx::Result<Page> {
    let reach = Reach { uuids: offset.saturating_add(limit), is_counted: true };
    let matched = Matched::of(pool, filter, reach).await?;
    let total = matched.counted().count as i64;
    Ok(Page { total, items: entries(pool, matched, limit, offset).await? })
}

/// A page without its total, which is most of the work.
pub async fn stretch(
    pool: &PgPool,
    filter: &Filter,
    limit: u32,
    offset: u32,
) -> sqlx::Result<Vec<QueueEntry>> {
    let reach = Reach { uuids: offset.saturating_add(limit), is_counted: false };
    entries(pool, Matched::of(pool, filter, reach).await?, limit, offset).await
}

async fn entries(
    pool: &PgPool,
    matched: Matched,
    limit: u32,
    offset: u32,
) -> sqlx::Result<Vec<QueueEntry>> {
    sqlx::query_as(
        r#"SELECT e.uuid, source, "exploitId" AS exploit_id, title, checks #>> '{body,state}' AS body_state,
                  coalesce(jsonb_path_query_array(checks, '$.suggestions[*].id ? (@.type() == "string")'), '[]') AS suggestions
           FROM unnest($1::text[]) WITH ORDINALITY page (uuid, position) JOIN "Exploit" e USING (uuid),
                LATERAL (SELECT "qaChecks"::jsonb AS checks FROM "AdminReview"
                         WHERE "recordType" = 'exploit-link' AND "recordId" = e.uuid OFFSET 0) review
           ORDER BY position"#,
    )
    .bind(Vec::from_iter(matched.into_uuids().skip(offset as usize).take(limit as usize)))
    .persistent(false)
    .fetch_all(pool)
    .await
}

/// Counts what a bulk dismissal would close.
pub async fn matching(pool: &PgPool, filter: &Filter) -> sqlx::Result<Matching> {
    Ok(Matched::of(pool, filter, Reach { uuids: 0, is_counted: true }).await?.counted())
}
