//! The rules, templates and exploits behind the Tier C reasons, by name.

use std::collections::HashMap;

use chrono::NaiveDate;
use rule::Source;
use serde::Serialize;
use sqlx::PgPool;
use utoipa::ToSchema;

/// More than this of one kind says nothing new, and would swell every answer.
const MAX_OF_A_KIND: usize = 25;

/// One rule, template, module or exploit.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, ToSchema)]
pub struct Artefact {
    /// The collection that publishes it, such as Metasploit.
    #[serde(skip)]
    pub source: Source,
    /// Its publisher's id for it.
    pub id: String,
    /// Its title or message.
    pub title: Option<String>,
    /// As the feed gave it.
    pub url: Option<String>,
    /// When it was published.
    pub date: Option<NaiveDate>,
}

/// Each CVE's enabled artefacts, by kind and then by id.
pub async fn of(pool: &PgPool, cves: &[&str]) -> sqlx::Result<HashMap<String, Vec<Artefact>>> {
    let mut transaction = pool.begin().await?;
    let found = super::evidence::artefacts(&mut *transaction, cves).await?;
    transaction.commit().await?;
    let named = found.into_iter().map(|(cve, observations)| {
        let mut artefacts =
            Vec::from_iter(observations.into_iter().filter(|it| !it.is_denial).filter_map(|it| {
                let url = it.link.clone().or_else(|| (it.source.spec().page)(&cve, &it));
                Some(Artefact {
                    source: it.source,
                    id: it.id?,
                    title: it.words,
                    url,
                    date: super::day(it.first),
                })
            }));
        artefacts.sort_by(|a, b| (a.source, &a.id, &a.url).cmp(&(b.source, &b.id, &b.url)));
        artefacts.dedup();
        let kinds = artefacts.chunk_by(|a, b| a.source == b.source);
        (cve, kinds.flat_map(|kind| kind.iter().take(MAX_OF_A_KIND).cloned()).collect())
    });
    Ok(named.collect())
}
