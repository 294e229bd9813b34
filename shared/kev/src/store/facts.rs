//! Reading the evidence: a few statements for any number of CVEs.

use std::collections::BTreeSet;

use sqlx::{AssertSqlSafe, PgConnection, PgPool, PgTransaction, types::Json};

use super::reports::{Report, ReportKind};
use crate::{
    entry::Texts,
    rule::{Evidence, Policy},
};

/// The addresses of Metasploit modules, as `LIKE` patterns.
pub(super) const METASPLOIT_URLS: [&str; 2] =
    ["%github.com/rapid7/metasploit-framework/%", "%rapid7.com/db/modules/%"];

/// Begins a snapshot for many CVEs' look-ups. Postgres would read a small table whole for each, and
/// any table that it last saw when it was small. Its penalty for that must not set off the compiler.
pub(crate) async fn begin_look_ups(pool: &PgPool) -> sqlx::Result<PgTransaction<'static>> {
    let begin =
        format!("{}; SET LOCAL enable_seqscan = off; SET LOCAL jit = off", database::SNAPSHOT);
    pool.begin_with(AssertSqlSafe(begin)).await
}

/// How far to count. A few CVEs have most of the rows.
#[derive(Clone, Copy)]
pub(crate) struct Depth {
    pub(crate) addresses: i64,
    pub(crate) days: i64,
}

impl Depth {
    /// [`Self::to_show`] counts far enough to try a threshold this many times higher.
    pub(crate) const WIDEST_MULTIPLE: u32 = 4;

    pub(crate) fn to_judge(Policy { thresholds, .. }: &Policy) -> Self {
        Self {
            addresses: thresholds.crowdsec_addresses.into(),
            days: thresholds.sustained_days.into(),
        }
    }

    pub(crate) fn to_show(policy: &Policy) -> Self {
        let further = |least: i64| (least * i64::from(Self::WIDEST_MULTIPLE)).max(1000);
        let Self { addresses, days } = Self::to_judge(policy);
        Self { addresses: further(addresses), days: further(days) }
    }
}

/// The CVEs that a run evaluates, sorted.
pub async fn candidates(pool: &PgPool) -> sqlx::Result<Vec<String>> {
    let half = |is_first: bool| {
        let query = sqlx::query_scalar::<_, String>(include_str!("candidates.sql"));
        query.bind(is_first).persistent(false).fetch_all(pool)
    };
    let (first, second) = futures::try_join!(half(true), half(false))?;
    Ok(BTreeSet::from_iter(first.into_iter().chain(second)).into_iter().collect())
}

/// A CVE's evidence as it is read.
#[derive(Clone, sqlx::FromRow)]
pub(crate) struct Facts {
    /// Without what the reports give.
    #[sqlx(flatten)]
    evidence: Evidence,
    /// One for each linked exploit or sighting. An artefact has no kind.
    report_kinds: Vec<Option<ReportKind>>,
    report_urls: Vec<Option<String>>,
    report_dates: Vec<Option<i64>>,
}

impl Facts {
    /// What the links say of exploitation, denials included, and the rest.
    pub(crate) fn split(self) -> (impl Iterator<Item = Report>, Evidence) {
        let links = self.report_kinds.into_iter().zip(self.report_urls).zip(self.report_dates);
        let reports = links
            .filter_map(|((kind, url), date)| Some(Report { kind: kind?, url, date, count: 1 }));
        (reports, self.evidence)
    }

    pub(crate) fn into_evidence(self) -> Evidence {
        let (reports, mut evidence) = self.split();
        for Report { kind, url, date, .. } in reports {
            let earliest = if kind.is_sighting() {
                evidence.sighting_urls.push(url);
                &mut evidence.sighting_date
            } else if kind == ReportKind::Gpz {
                &mut evidence.zero_day_date
            } else {
                continue;
            };
            *earliest = earliest.iter().copied().chain(date.filter(|&date| date > 0)).min();
        }
        evidence
    }
}

/// One for each id.
pub(crate) async fn evidence(
    connection: &mut PgConnection,
    cves: &[String],
    depth: Depth,
) -> sqlx::Result<Vec<Evidence>> {
    Ok(read(connection, cves, depth).await?.into_iter().map(Facts::into_evidence).collect())
}

/// One for each id.
pub(crate) async fn read(
    connection: &mut PgConnection,
    cves: &[String],
    depth: Depth,
) -> sqlx::Result<Vec<Facts>> {
    sqlx::query_as(include_str!("evidence.sql"))
        .bind(cves)
        .bind(depth.addresses)
        .bind(depth.days)
        .bind(METASPLOIT_URLS)
        .fetch_all(connection)
        .await
}

/// One for each id.
pub(crate) async fn texts(
    connection: &mut PgConnection,
    cves: &[String],
) -> sqlx::Result<Vec<(String, Json<Texts>)>> {
    sqlx::query_as(include_str!("texts.sql")).bind(cves).fetch_all(connection).await
}
