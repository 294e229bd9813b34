//! The sync, as a job on the run protocol.
//!
//! Imports happen in the repeatable half of a shard, each in its own transaction, so that a paged
//! feed keeps what it has. That is safe because importing twice, or out of order, changes nothing.

use std::num::NonZeroUsize;

use async_trait::async_trait;
use chrono::{DateTime, Utc};
use fanout::{Applied, BoxError, Closing, Job, JobReport, Plan, Planned, Planning, Run};
use feeds::Kind;
use reqwest::StatusCode;
use serde::{Deserialize, Serialize};
use sqlx::{PgConnection, PgPool};
use tokio::sync::watch;

use crate::{
    Publishers, RetryPolicy, SYNCED, bookmarks,
    error::SyncError,
    http::Http,
    session::Session,
    sources,
    status::{self, Refresh},
};

/// One request for a sync.
#[derive(Clone, Debug, Default)]
pub struct SyncRequest {
    /// None means every feed that can be synced.
    pub kinds: Vec<Kind>,
    /// Forget the bookmarks, and download everything.
    pub full: bool,
    /// Take each download as right, even if it is older than what is stored or lacks much of it.
    pub force: bool,
    /// Leave out the feeds whose publishers were asked too lately.
    pub only_due: bool,
}

/// The terms of one sync.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Settings {
    force: bool,
}

/// What a sync did with one feed.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Synced {
    /// The feed that was synced.
    pub kind: Kind,
    /// Records downloaded and read.
    pub records: usize,
    /// Platform rows added, changed or removed.
    pub rows_changed: u64,
    /// Stored records that it no longer has, and that were removed.
    #[serde(default)]
    pub withdrawn: usize,
    /// Why others that it lacks were not.
    #[serde(default)]
    pub held_back: Option<String>,
    /// Records that could not be read.
    pub unreadable: usize,
    /// The first of those.
    pub problem: Option<String>,
    /// Why it is not up to date.
    pub error: Option<String>,
}

/// What a sync did.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct SyncDetails {
    /// Feeds that are not up to date.
    pub failed: usize,
    /// Over all feeds.
    pub rows_changed: u64,
    /// Each feed.
    pub feeds: Vec<Synced>,
}

/// Downloads and imports the public feeds.
pub struct SyncJob {
    /// Connections to the database that takes the imports.
    pub pool: PgPool,
    /// Where the feeds are.
    pub publishers: Publishers,
    /// How long to wait for them.
    pub retry_policy: RetryPolicy,
    /// Told how many bytes of the whole CVE list have arrived, and of how many.
    pub progress: watch::Sender<(u64, u64)>,
}

impl SyncJob {
    async fn sync(&self, run: &Run<Settings>, synced: &mut Synced) -> Result<(), SyncError> {
        let (Self { pool, publishers, retry_policy, progress }, kind) = (self, synced.kind);
        let setup =
            |error: &(dyn std::error::Error + 'static)| SyncError::Setup(database::describe(error));
        let address =
            publishers.address(kind).ok_or_else(|| SyncError::Setup(no_download(kind)))?;
        let http =
            Http::new(*retry_policy, publishers.contact.as_deref()).map_err(|e| setup(&e))?;
        let session = &mut Session {
            pool,
            http,
            kind,
            address,
            started_at: run.started_at,
            force: run.settings.force,
            progress,
            synced,
        };
        match (kind, &publishers.vulncheck_token) {
            (Kind::Circl, _) => Box::pin(sources::circl::sync(session)).await,
            (Kind::Msrc, _) => Box::pin(sources::msrc::sync(session)).await,
            (Kind::Shadowserver, _) => Box::pin(sources::shadowserver::sync(session)).await,
            (Kind::Cve, _) => Box::pin(sources::cve::sync(session)).await,
            (Kind::Vulncheck, Some(token)) => {
                let token = token().await.map_err(|error| setup(&*error))?;
                Box::pin(sources::vulncheck::sync(session, &token)).await
            }
            (Kind::Vulncheck, None) => Err(SyncError::Setup(NO_TOKEN.to_owned())),
            _ => match (Box::pin(sources::file::sync(session)).await, publishers.fallback(kind)) {
                (Err(error), Some(copy)) if error.status() == Some(StatusCode::FORBIDDEN) => {
                    session.address = copy;
                    Box::pin(sources::file::sync(session)).await
                }
                (result, _) => result,
            },
        }
    }
}

const NO_TOKEN: &str = "vulncheck needs VULNCHECK_API_TOKEN";

fn no_download(kind: Kind) -> String {
    format!("{kind} has no public download: import its files instead")
}

#[async_trait]
impl Job for SyncJob {
    const NAME: &'static str = "feeds";
    const SUMMARY_LABEL: &'static str = "kevctl_feeds_sync";

    type Request = SyncRequest;
    type Settings = Settings;
    type Gathered = Vec<Synced>;
    type Outcome = Vec<Synced>;
    type Details = SyncDetails;

    fn is_dry_run(_: &SyncRequest) -> bool {
        false
    }

    fn nothing_done(_: &SyncRequest) -> SyncDetails {
        SyncDetails::default()
    }

    async fn plan(
        &self,
        transaction: &mut PgConnection,
        SyncRequest { kinds, full, force, only_due }: &SyncRequest,
        planning: Planning,
    ) -> Result<Planned<Settings>, BoxError> {
        let mut available = SYNCED.map(|(kind, _)| kind).to_vec();
        available
            .retain(|&kind| kind != Kind::Vulncheck || self.publishers.vulncheck_token.is_some());
        match kinds.iter().find(|kind| !available.contains(kind)) {
            Some(Kind::Vulncheck) => return Err(NO_TOKEN.into()),
            Some(&other) => return Err(no_download(other).into()),
            None => {}
        }
        if *only_due {
            let statuses = status::all(&mut *transaction, planning.now).await?;
            available.retain(|&kind| {
                let status = statuses.iter().find(|it| it.kind == <&str>::from(kind));
                status.is_none_or(|it| it.is_due(self.publishers.min_interval(kind), planning.now))
            });
        }
        let keys = if kinds.is_empty() { &available } else { kinds };
        let keys = Vec::from_iter(keys.iter().map(Kind::to_string));
        if *full {
            bookmarks::forget(transaction, &keys).await?;
        }
        Ok(Planned::Run(Plan {
            keys,
            shard_size: NonZeroUsize::MIN,
            whole_range: kinds.is_empty(),
            // A first sync by hand takes as long as the connection makes it.
            has_deadline: planning.scheduled,
            settings: Settings { force: *force },
        }))
    }

    async fn gather(&self, run: &Run<Settings>, keys: &[String]) -> Result<Vec<Synced>, BoxError> {
        let mut all = Vec::new();
        for key in keys {
            let kind = key.parse()?;
            let mut synced = Synced {
                kind,
                records: 0,
                rows_changed: 0,
                withdrawn: 0,
                held_back: None,
                unreadable: 0,
                problem: None,
                error: None,
            };
            let failure = self.sync(run, &mut synced).await.err();
            synced.error = failure.map(|error| advisory::inert(&database::describe(&error)));
            all.push(synced);
        }
        Ok(all)
    }

    async fn apply(
        &self,
        transaction: &mut PgConnection,
        _: &Run<Settings>,
        all: Vec<Synced>,
        now: DateTime<Utc>,
    ) -> Result<Applied<Vec<Synced>>, BoxError> {
        for Synced { kind, error, .. } in &all {
            match error {
                Some(error) => status::failed(transaction, *kind, error, now).await?,
                None => status::refreshed(transaction, *kind, Refresh::Sync, now).await?,
            }
        }
        Ok(Applied { processed: all.len(), outcome: all })
    }

    async fn finish(
        &self,
        _: &mut PgConnection,
        _: &Run<Settings>,
        closing: Closing<Vec<Synced>>,
    ) -> Result<JobReport<SyncDetails>, BoxError> {
        let feeds = closing.outcomes.concat();
        let warnings = Vec::from_iter(feeds.iter().flat_map(|feed| {
            let Synced { kind, unreadable, .. } = feed;
            let unread =
                |first| format!("{kind}: {unreadable} records are unreadable, first {first}");
            let failure = feed.error.as_ref().map(|error| format!("{kind}: {error}"));
            let held_back = feed.held_back.as_ref().map(|why| format!("{kind}: {why}"));
            [failure, held_back, feed.problem.as_ref().map(unread)].into_iter().flatten()
        }));
        let failed = feeds.iter().filter(|feed| feed.error.is_some()).count();
        let rows_changed = feeds.iter().map(|feed| feed.rows_changed).sum();
        Ok(JobReport {
            value: feeds.len() - failed,
            lines: vec![format!(
                "{} feeds, {failed} failed: {rows_changed} rows changed",
                feeds.len()
            )],
            details: SyncDetails { failed, rows_changed, feeds },
            amber: !warnings.is_empty(),
            warnings,
            alerts: Vec::new(),
            objects: Vec::new(),
        })
    }
}
