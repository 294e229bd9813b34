//! One exploit, as a reviewer is shown it.

use advisory::Year;
use chrono::{DateTime, Utc};
use serde::Serialize;
use serde_json::Value;
use sqlx::{Connection, PgConnection};

use super::ReviewError;
use crate::{
    Findings,
    store::{
        decisions::{self, Decision},
        records,
    },
};

/// An exploit with its links and its review, if it has either.
#[derive(Clone, Debug, Serialize, utoipa::ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct ReviewItem {
    /// `Exploit.uuid`.
    pub uuid: String,
    /// Give this with an action, to have it refused if anything here has changed.
    pub version: String,
    /// The collection that published the exploit, such as `exploitdb`.
    pub source: String,
    /// The exploit's id in that collection.
    pub exploit_id: String,
    /// The title that the collection gave it.
    pub title: Option<String>,
    /// Where it was published.
    pub original_url: Option<String>,
    /// Where its body is archived.
    pub s3_key: Option<String>,
    /// What it names, normalised.
    pub named: Vec<String>,
    /// `pending` or `reviewed`.
    pub status: Option<String>,
    /// `qa`, `human_approved` or `human_edited`.
    pub review_method: Option<String>,
    /// The reviewer who made the latest decision.
    pub reviewed_by: Option<String>,
    /// What they did, and why.
    pub decision: Option<Value>,
    /// What the sweep found. Absent where another program wrote the review.
    pub findings: Option<Findings>,
    /// What it is linked to.
    pub links: Vec<Link>,
    /// What it may not be linked to.
    pub removals: Vec<Removal>,
    /// Whether a person has closed its review.
    pub is_decided: bool,
    /// All that reviewers have done to it, oldest first.
    pub history: Vec<Decision>,
}

/// A link, with its provenance where the sweep or a reviewer made it.
#[derive(Clone, Debug, Serialize, sqlx::FromRow, utoipa::ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct Link {
    /// The id of the linked advisory.
    pub id: String,
    /// How the link was found, if kevctl made it.
    pub method: Option<String>,
    /// By whom.
    pub made_by: Option<String>,
    /// From which line of the body.
    pub line_number: Option<i32>,
    /// That line, or the `cveIds` text.
    pub line: Option<String>,
}

impl Link {
    /// How it came about.
    pub fn in_words(&self) -> String {
        let by = self.made_by.as_deref().unwrap_or_default();
        match self.method.as_deref() {
            None | Some("named") => "named by the exploit's publisher".to_owned(),
            Some("cited") => "the CVE's record cites this exploit".to_owned(),
            Some("attached") => format!("attached by {by}"),
            Some("minted") => format!("issued by {by}"),
            Some(_) => "declared in the body".to_owned(),
        }
    }
}

/// A link that a reviewer ruled out.
#[derive(Clone, Debug, Serialize, sqlx::FromRow, utoipa::ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct Removal {
    /// The id of the advisory that was unlinked.
    pub id: String,
    /// By whom.
    pub removed_by: String,
    /// When the link was removed.
    pub removed_at: DateTime<Utc>,
    /// The reason that the reviewer typed, if any.
    pub why: Option<String>,
}

/// The uuid of the exploit with this uuid, or this `source:id`.
pub async fn find(connection: &mut PgConnection, name: &str) -> Result<String, ReviewError> {
    let (source, id) = name.split_once(':').unzip();
    sqlx::query_scalar(r#"SELECT uuid FROM "Exploit" WHERE uuid = $1 OR source = $2 AND "exploitId" = $3 ORDER BY uuid <> $1 LIMIT 1"#)
        .bind(name)
        .bind(source)
        .bind(id)
        .fetch_optional(connection)
        .await?
        .ok_or_else(|| ReviewError::NoSuchExploit(name.to_owned()))
}

/// Reads an exploit in one snapshot, so that its version stands for all that is shown.
pub async fn show(
    connection: &mut PgConnection,
    uuid: &str,
    now: Year,
) -> Result<ReviewItem, ReviewError> {
    let mut snapshot = connection.begin_with(database::SNAPSHOT).await?;
    let record = records::load(&mut snapshot, &[uuid.to_owned()], now).await?.pop();
    let record = record.ok_or_else(|| ReviewError::NoSuchExploit(uuid.to_owned()))?;
    let (exploit_id, title, original_url) = sqlx::query_as(
        r#"SELECT "exploitId", title, "originalUrl" FROM "Exploit" WHERE uuid = $1"#,
    )
    .bind(uuid)
    .fetch_one(&mut *snapshot)
    .await?;
    let links = sqlx::query_as(
        "SELECT id, method, made_by, line_number, line FROM unnest($2::text[]) WITH ORDINALITY linked (id, position)
         LEFT JOIN kevctl_link_origin ON exploit_uuid = $1 AND advisory_id = id ORDER BY position",
    )
    .bind(uuid)
    .bind(Vec::from_iter(&record.linked))
    .fetch_all(&mut *snapshot)
    .await?;
    let removals = sqlx::query_as("SELECT advisory_id AS id, removed_by, removed_at, why FROM kevctl_link_removal WHERE exploit_uuid = $1 ORDER BY 1")
        .bind(uuid)
        .fetch_all(&mut *snapshot)
        .await?;
    let history = decisions::of(&mut snapshot, uuid).await?;
    snapshot.commit().await?;

    let review = record.review.as_ref();
    let checks = review.map(|review| &review.checks);
    Ok(ReviewItem {
        version: record.version(),
        is_decided: record.is_decided(),
        history,
        named: record.named.spellings().into_iter().map(str::to_owned).collect(),
        status: review.map(|review| review.status.clone()),
        review_method: review.and_then(|review| review.method.clone()),
        reviewed_by: review.and_then(|review| review.reviewed_by.clone()),
        decision: checks.and_then(|checks| checks.get("decision").cloned()),
        findings: checks
            .filter(|checks| checks.get("body").is_some())
            .and_then(|checks| serde_json::from_value(checks.clone()).ok()),
        uuid: record.uuid,
        source: record.source,
        s3_key: record.s3_key,
        exploit_id,
        title,
        original_url,
        links,
        removals,
    })
}
