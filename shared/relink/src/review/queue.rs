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
    /// Words that must each be in the exploit's title, id, key or source, or in an id that it names.
    /// A word with a digit also matches suggested ids. A decision's ids and reason match too.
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

/// The order of the pending reviews, which the index `kevctl_review_queue` holds.
const POSITION: &str = r#"kevctl_review_rank("qaChecks"::jsonb), "recordId""#;

impl Filter {
    /// A query for these columns of the matching reviews, ready for more conditions.
    fn select(&self, columns: &str) -> QueryBuilder<Postgres> {
        let patterns = patterns(self.text.as_deref().unwrap_or_default());
        let mut query = QueryBuilder::new(format!(r#"SELECT {columns} FROM "AdminReview" "#));
        if self.source.is_some() || !patterns.is_empty() {
            // With a plain join Postgres tries the filter on every exploit, which takes six times as long.
            query
                .push(r#", LATERAL (SELECT * FROM "Exploit" WHERE uuid = "recordId" OFFSET 0) e "#);
        }
        query.push(r#"WHERE "recordType" = 'exploit-link' AND "#).push(match self.decided {
            true => r#"status <> 'pending' AND "reviewMethod" IS DISTINCT FROM 'qa'"#,
            false => "status = 'pending'",
        });
        if let Some(has_any) = self.has_suggestion {
            query.push(r#" AND kevctl_review_rank("qaChecks"::jsonb) "#).push(if has_any {
                "< 2"
            } else {
                "= 2"
            });
        }
        if let Some(source) = &self.source {
            let letters = source.to_lowercase().replace(['-', '_', ' '], "");
            query.push(" AND translate(source, '-_', '') = ").push_bind(letters);
        }
        if !patterns.is_empty() {
            query.push(r#" AND lower(concat_ws(' ', title, source || ':' || "exploitId", "s3Key", "cveIds", ''"#);
            if self.decided {
                query.push(r#", "qaChecks"::jsonb #>> '{decision,ids}', "qaChecks"::jsonb #>> '{decision,why}'"#);
            }
            // Suggestions are slow to read, so they are searched only for what could be an id.
            if patterns.iter().any(|it| it.contains(|c: char| c.is_ascii_digit())) {
                query.push(r#", CASE WHEN "qaChecks"::jsonb->'suggestions' <> '[]'
                                     THEN jsonb_path_query_array("qaChecks"::jsonb, '$.suggestions.**.id') END"#);
            }
            query.push(")) LIKE ALL (").push_bind(patterns).push(")");
        }
        query
    }

    fn order(&self) -> String {
        format!(
            " ORDER BY {}",
            if self.decided { r#""AdminReview"."updatedAt" DESC, "recordId""# } else { POSITION }
        )
    }
}

/// A LIKE pattern for each word. Exploit-DB and its ids go by several spellings.
fn patterns(text: &str) -> Vec<String> {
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
        None => format!("%{}%", word.replace('\\', r"\\").replace('%', r"\%").replace('_', r"\_")),
    }
}

/// A page of the reviews.
pub async fn list(pool: &PgPool, filter: &Filter, limit: u32, offset: u32) -> sqlx::Result<Page> {
    let (mut count, mut page) = (filter.select("count(*)"), filter.select(r#""recordId""#));
    page.push(filter.order())
        .push(" LIMIT ")
        .push_bind(i64::from(limit))
        .push(" OFFSET ")
        .push_bind(i64::from(offset));
    let (total, uuids) = futures::try_join!(
        count.build_query_scalar().fetch_one(pool),
        page.build_query_scalar::<String>().fetch_all(pool),
    )?;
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
    let nearest = async |comparison: &str, direction: &str| {
        let mut query = Filter { decided: false, ..filter.clone() }.select(r#""recordId""#);
        query.push(format_args!(
            r#" AND ({POSITION}) {comparison} (SELECT {POSITION} FROM "AdminReview" WHERE "recordType" = 'exploit-link' AND "recordId" = "#
        ));
        query.push_bind(uuid).push(format_args!(
            ") ORDER BY {} {direction} LIMIT 1",
            POSITION.replace(',', &format!(" {direction},"))
        ));
        query.build_query_scalar().fetch_optional(pool).await
    };
    futures::try_join!(nearest("<", "DESC"), nearest(">", "ASC"))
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
