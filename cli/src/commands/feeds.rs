//! `kevctl feeds`.

use std::{cell::LazyCell, convert::Infallible, future::pending, num::NonZeroUsize, sync::Arc};

use chrono::Utc;
use clap::{Args, Subcommand, builder::TypedValueParser};
use fanout::{RunError, Runner, Summary};
use feeds::Kind;
use indicatif::MultiProgress;
use serde_json::json;
use sync::{SYNCED, SyncDetails, SyncJob, SyncRequest, status::FeedStatus};
use tokio::sync::watch;

use super::driving::{self, Describe};
use crate::{
    exit::Exit,
    interrupt::Interrupt,
    output::{Output, Page, or_blank},
    session::Session,
};

#[derive(Subcommand)]
pub(crate) enum Feeds {
    /// Download the public feeds and import them
    Sync(Sync),
    /// Each feed's age, count and last error
    Status,
}

#[derive(Args)]
pub(crate) struct Sync {
    /// Only these. vulncheck needs VULNCHECK_API_TOKEN
    #[arg(value_name = "KIND", value_parser = synced_kind())]
    kinds: Vec<Kind>,
    /// Download everything again, rather than what has changed
    #[arg(long)]
    full: bool,
    /// Take each download as right, even if it is older than what is stored or lacks much of it
    #[arg(long)]
    force: bool,
    /// Replace a sync that is still open
    #[arg(long)]
    supersede: bool,
}

fn synced_kind() -> impl TypedValueParser<Value = Kind> {
    let names = SYNCED.map(|(kind, _)| <&str>::from(kind));
    clap::builder::PossibleValuesParser::new(names).try_map(|name| name.parse())
}

impl Feeds {
    pub(super) async fn run(self, output: &Output, interrupt: Interrupt) -> anyhow::Result<Exit> {
        let Self::Sync(Sync { kinds, full, force, supersede }) = self else {
            return interrupt.cancels(status(output)).await;
        };
        let session = Session::open(output).await?;
        let runner = session.jobs().await?.feeds;
        let request = SyncRequest { kinds, full, force, only_due: false };
        let summary = session
            .unless_lost(output, sync(&runner, request, supersede, output, interrupt))
            .await?;
        let exit = driving::report(output, &runner, &summary).await?;
        Ok(if has_all_failed(&summary.details) { Exit::Failed } else { exit })
    }
}

/// Syncs every feed at once, and shows its progress.
pub(super) async fn sync(
    runner: &Arc<Runner<SyncJob>>,
    request: SyncRequest,
    supersede: bool,
    output: &Output,
    interrupt: Interrupt,
) -> Result<Summary<SyncDetails>, RunError> {
    let all_at_once = const { NonZeroUsize::new(SYNCED.len()).expect("not zero") };
    let bars = MultiProgress::new();
    let how = driving::here_with(
        bars.add(output.progress("syncing", "{pos}/{len} feeds")),
        all_at_once,
        interrupt,
    );
    tokio::select! {
        summary = runner.run_here(request, supersede, how) => summary,
        never = show_download(output, &bars, runner.job.progress.subscribe()) => match never {},
    }
}

pub(super) fn has_all_failed(SyncDetails { failed, feeds, .. }: &SyncDetails) -> bool {
    *failed > 0 && *failed == feeds.len()
}

/// A second bar, from when the whole CVE list starts to arrive.
async fn show_download(
    output: &Output,
    bars: &MultiProgress,
    mut progress: watch::Receiver<(u64, u64)>,
) -> Infallible {
    let bar = LazyCell::new(|| bars.add(output.progress("the CVE list", "{bytes}/{total_bytes}")));
    while progress.changed().await.is_ok() {
        let (arrived, length) = *progress.borrow();
        bar.set_length(length);
        bar.set_position(arrived);
    }
    pending().await
}

async fn status(output: &Output) -> anyhow::Result<Exit> {
    let session = Session::open(output).await?;
    let feeds = sync::status::all(session.pool(), Utc::now()).await?;
    let row = |feed: &FeedStatus| {
        let age = feed.age_seconds.map_or("never".to_owned(), jobs::ago);
        let age = if feed.stale { format!("{age}: STALE") } else { age };
        [feed.kind.clone(), age, or_blank(feed.records), or_blank(feed.last_error.as_ref())]
    };
    output.result(&json!({"feeds": feeds}), |page| {
        page.table(["Feed", "Refreshed", "Records", "Last error"], feeds.iter().map(row))
    })?;
    Ok(Exit::amber_if(feeds.iter().any(|feed| feed.stale)))
}

impl Describe for SyncDetails {
    fn describe(&self, page: &mut Page) {
        let rows = self.feeds.iter().map(|feed| {
            let result = match (&feed.error, &feed.held_back) {
                (Some(_), _) => "FAILED",
                (_, Some(_)) => "removals held back",
                _ => "up to date",
            };
            let (records, changed) = (feed.records.to_string(), feed.rows_changed.to_string());
            [feed.kind.to_string(), result.to_owned(), records, changed, feed.withdrawn.to_string()]
        });
        page.table(["Feed", "Result", "Records read", "Rows changed", "Withdrawn"], rows);
    }
}
