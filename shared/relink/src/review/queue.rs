//! The pending reviews, and the decided ones.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use sqlx::{PgConnection, PgPool, Postgres, QueryBuilder};

/// Which reviews. Every part that is set must hold.
#[derive(Clone, Debug, Default, Serialize, Deserialize, utoipa::IntoParams)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct Filter {
    /// The exploit's source, ignoring case, hyphens, underscores and spaces.
    pub source: Option<String>,
    /// Words that must each be in the exploit's title, id, key or source, in an id that it names or
    /// that is suggested for it, or in a decision's ids or reason.
    pub text: Option<String>,
    /// Whether the sweep has anything to suggest.
    pub has_suggestion: Option<bool>,
    /// The decided reviews, latest first, in place of the pending ones.
    #[serde(skip)]
    pub decided: bool,
}

/// One line of the queue.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, sqlx::FromRow, utoipa::ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct QueueEntry {
    /// `Exploit.uuid`.
    pub uuid: String,
    /// Who published the exploit.
    pub source: String,
    /// The exploit's id in the collection that published it.
    pub exploit_id: String,
    /// The title that the collection gave it.
    pub title: Option<String>,
    /// How far its body was read.
    pub body_state: Option<String>,
    /// The ids suggested.
    #[sqlx(json)]
    pub suggestions: Vec<String>,
    /// What it is linked to.
    pub links: Vec<String>,
    /// The reviewer who made the latest decision.
    pub reviewed_by: Option<String>,
    /// The reason that the reviewer typed, if any.
    pub why: Option<String>,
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
    /// How many exploits the filter matches.
    pub count: usize,
    /// Differs if any of them is replaced or changed.
    pub version: String,
}

/// The pending reviews are ordered by this and then by id, as the index `kevctl_review_queue` is.
const RANK: &str = r#"kevctl_review_rank("qaChecks"::jsonb)"#;

/// The same for a search, which is quicker to sort than to walk that index for.
const STORED_RANK: &str = r#"coalesce(rank, kevctl_look_up_review_rank("recordId"))"#;

impl Filter {
    /// A query for these columns of the matching reviews, ready for more conditions.
    fn select(&self, columns: &str) -> QueryBuilder<Postgres> {
        let mut query = QueryBuilder::default();
        self.push_select(&mut query, columns);
        query
    }

    fn push_select(&self, query: &mut QueryBuilder<Postgres>, columns: &str) {
        let patterns = self.patterns();
        query.push(format_args!(r#"SELECT {columns} FROM "AdminReview" "#));
        if !patterns.is_empty() {
            // OFFSET has the terms matched before the join, which then need not hold them.
            query
                .push("LEFT JOIN (SELECT exploit_uuid, rank, terms LIKE ALL (")
                .push_bind(&patterns);
            query.push(r#") AS is_match FROM kevctl_review_basis OFFSET 0) stored ON exploit_uuid = "recordId" "#);
        }
        query.push(r#"WHERE "recordType" = 'exploit-link' AND "#).push(match self.decided {
            true => r#"status <> 'pending' AND "reviewMethod" IS DISTINCT FROM 'qa'"#,
            false => "status = 'pending'",
        });
        if let Some(has_any) = self.has_suggestion {
            let rank = self.rank();
            query.push(format_args!(" AND {rank} {} 2", if has_any { "<" } else { "=" }));
        }
        if !patterns.is_empty() {
            query.push(
                r#" AND coalesce(is_match, kevctl_look_up_review_terms("recordId") LIKE ALL ("#,
            );
            query.push_bind(patterns).push("))");
        }
    }

    /// What a review's terms must be like. Their first line is the exploit's source.
    fn patterns(&self) -> Vec<String> {
        let source = self.source.iter().map(|it| it.to_lowercase().replace(['-', '_', ' '], ""));
        let source = source.map(|letters| format!("{}\n%", escaped(&letters)));
        source.chain(word_patterns(self.text.as_deref().unwrap_or_default())).collect()
    }

    fn rank(&self) -> &'static str {
        if self.patterns().is_empty() { RANK } else { STORED_RANK }
    }

    /// Begins a query that can read `matching`: each review's id, and the key that it is sorted by first.
    fn with_matching(&self) -> QueryBuilder<Postgres> {
        // A search is made once, however often it is read. The whole queue is read from its index.
        let once = if self.patterns().is_empty() { "NOT MATERIALIZED" } else { "MATERIALIZED" };
        let key = if self.decided { r#"-"AdminReview"."updatedAt""# } else { self.rank() };
        let mut query = QueryBuilder::new(format!("WITH matching AS {once} ("));
        self.push_select(&mut query, &format!(r#"{key} AS key, "recordId""#));
        query.push(") ");
        query
    }
}

/// A LIKE pattern for each word. Exploit-DB and its ids go by several spellings.
fn word_patterns(text: &str) -> Vec<String> {
    let text = advisory::plain_characters(text).to_lowercase();
    let text = text.replace("exploit-db", "exploitdb").replace("edb-id: ", "edb-id:");
    BTreeSet::from_iter(text.split_whitespace()).into_iter().map(pattern).collect()
}

fn pattern(word: &str) -> String {
    let number = ["edb-id:", "edb-", "edb:", "exploitdb:"]
        .iter()
        .find_map(|prefix| word.strip_prefix(prefix));
    match number.and_then(|number| number.parse::<u32>().ok()) {
        Some(number) => format!("%exploitdb:{number} %"),
        None => format!("%{}%", escaped(word)),
    }
}

fn escaped(text: &str) -> String {
    text.replace('\\', r"\\").replace('%', r"\%").replace('_', r"\_")
}

/// A page of the reviews.
pub async fn list(pool: &PgPool, filter: &Filter, limit: u32, offset: u32) -> sqlx::Result<Page> {
    let mut page = filter.with_matching();
    page.push(r#"SELECT (SELECT count(*) FROM matching), ARRAY(SELECT "recordId" FROM matching ORDER BY key, "recordId""#);
    page.push(" LIMIT ").push_bind(i64::from(limit));
    page.push(" OFFSET ").push_bind(i64::from(offset)).push(")");
    let (total, uuids): (i64, Vec<String>) = page.build_query_as().fetch_one(pool).await?;
    let items = sqlx::query_as(
        r#"SELECT e.uuid, source, "exploitId" AS exploit_id, title, "qaChecks"::jsonb #>> '{body,state}' AS body_state,
                  coalesce(jsonb_path_query_array("qaChecks"::jsonb, '$.suggestions[*].id ? (@.type() == "string")'), '[]') AS suggestions,
                  ARRAY(SELECT DISTINCT "cveId" FROM "ExploitCVE" WHERE "exploitUuid" = e.uuid ORDER BY 1) AS links,
                  "reviewedBy" AS reviewed_by, "qaChecks"::jsonb #>> '{decision,why}' AS why
           FROM unnest($1::text[]) WITH ORDINALITY page (uuid, position) JOIN "Exploit" e USING (uuid)
           JOIN "AdminReview" ON "recordType" = 'exploit-link' AND "recordId" = e.uuid
           ORDER BY position"#,
    );
    Ok(Page { total, items: items.bind(uuids).fetch_all(pool).await? })
}

/// The pending exploits just before and after this one. They go by its place in the order and not
/// by a count of rows, which other reviewers' decisions would shift.
pub async fn neighbours(
    pool: &PgPool,
    filter: &Filter,
    uuid: &str,
) -> sqlx::Result<(Option<String>, Option<String>)> {
    let mut query = Filter { decided: false, ..filter.clone() }.with_matching();
    query.push(format_args!(
        r#"SELECT (SELECT "recordId" FROM matching WHERE (key, "recordId") < (own_key, own_id) ORDER BY key DESC, "recordId" DESC LIMIT 1),
                  (SELECT "recordId" FROM matching WHERE (key, "recordId") > (own_key, own_id) ORDER BY key, "recordId" LIMIT 1)
           FROM (SELECT {RANK} AS own_key, "recordId" AS own_id FROM "AdminReview" WHERE "recordType" = 'exploit-link' AND "recordId" = "#
    ));
    query.push_bind(uuid).push(") own");
    Ok(query.build_query_as().fetch_optional(pool).await?.unwrap_or_default())
}

const DIGEST: &str =
    r#"count(*), coalesce(bit_xor(hashtextextended("recordId", "AdminReview"."updatedAt")), 0)"#;

impl From<(i64, i64)> for Matching {
    fn from((count, digest): (i64, i64)) -> Self {
        Self { count: count as usize, version: format!("{digest:x}") }
    }
}

/// Counts what a bulk dismissal would close.
pub async fn matching(pool: &PgPool, filter: &Filter) -> sqlx::Result<Matching> {
    filter.select(DIGEST).build_query_as::<(i64, i64)>().fetch_one(pool).await.map(Into::into)
}

/// The same, with every exploit's uuid.
pub(super) async fn all(
    transaction: &mut PgConnection,
    filter: &Filter,
) -> sqlx::Result<(Matching, Vec<String>)> {
    let mut query = filter.select(&format!(
        r#"{DIGEST}, coalesce(array_agg("recordId" ORDER BY "recordId"), '{{}}')"#
    ));
    let (count, digest, uuids) = query.build_query_as().fetch_one(transaction).await?;
    Ok((Matching::from((count, digest)), uuids))
}
