//! `kevctl update`: the sync, the sweep and the KEV run, in that order.

use anyhow::ensure;
use fanout::{Status, Summary};
use jobs::Jobs;
use kev::{
    ChangeKind, KevDetails, KevRequest,
    changes::{self, Event, Window},
};
use relink::{RelinkDetails, RelinkRequest};
use serde::Serialize;
use sync::{SyncDetails, SyncRequest};

use super::{driving, feeds, relink::SHARDS_AT_ONCE};
use crate::{
    exit::Exit,
    interrupt::Interrupt,
    output::{Output, Page},
    session::Session,
};

/// A first update lists hundreds.
const MAX_CHANGES_SHOWN: usize = 30;

#[derive(Serialize)]
pub(super) struct Updated {
    feeds: Summary<SyncDetails>,
    relink: Summary<RelinkDetails>,
    kev: Summary<KevDetails>,
    changes: Vec<Event>,
}

pub(super) async fn run(output: &Output, interrupt: Interrupt) -> anyhow::Result<Exit> {
    let session = Session::open(output).await?;
    let jobs = session.jobs().await?;
    let updated = session.unless_lost(output, once(&jobs, false, output, &interrupt)).await?;
    output.result(&updated, |page| updated.write(page))?;
    Ok(updated.exit())
}

/// With `only_due`, each feed keeps to its publisher's pace.
pub(super) async fn once(
    jobs: &Jobs,
    only_due: bool,
    output: &Output,
    interrupt: &Interrupt,
) -> anyhow::Result<Updated> {
    let pool = &jobs.kev.pool;
    let after = changes::latest_cursor(pool).await?;
    let here = |concurrency| driving::here(output, concurrency, interrupt.clone());
    let request = SyncRequest { only_due, ..SyncRequest::default() };
    let feeds = feeds::sync(&jobs.feeds, request, false, output, interrupt.clone()).await?;
    ensure!(!interrupt.is_requested(), "interrupted");
    let relink =
        jobs.relink.run_here(RelinkRequest::default(), false, here(SHARDS_AT_ONCE)).await?;
    ensure!(!interrupt.is_requested(), "interrupted");
    let request = KevRequest { even_if_fresh: true, ..KevRequest::default() };
    let kev = jobs.kev.run_here(request, false, here(driving::default_shards_at_once())).await?;
    driving::note_announcements(output, &jobs.kev, &kev).await?;
    let changes = changes::read(pool, &Window { after, ..Window::default() }).await?.changes;
    Ok(Updated { feeds, relink, kev, changes })
}

impl Updated {
    fn exit(&self) -> Exit {
        let Self { feeds, relink, kev, .. } = self;
        let is_whole = [feeds.status, relink.status, kev.status] == [Status::Complete; 3];
        match feeds::has_all_failed(&feeds.details) {
            true => Exit::Failed,
            false => Exit::amber_if(!is_whole || feeds.amber || relink.amber || kev.amber),
        }
    }

    fn write(&self, page: &mut Page) {
        driving::write_summary(page, "feeds", &self.feeds);
        driving::write_summary(page, "relink", &self.relink);
        driving::write_summary(page, "kev", &self.kev);
        let mut shown = self.changes.clone();
        // What left the list is rarer, and must not be lost among what joined it.
        shown.sort_by_key(|event| {
            matches!(event.change.kind, ChangeKind::Listed | ChangeKind::ReasonsChanged)
        });
        shown.truncate(MAX_CHANGES_SHOWN);
        super::kev::changes::write(page, &shown);
        if let Some(first) = self.changes.first().filter(|_| self.changes.len() > shown.len()) {
            page.line(format_args!("For all of them: kevctl kev changes --after {}", first.id - 1));
        }
        page.line(self.outcome());
    }

    /// What went wrong, and then what changed, for a log.
    pub(super) fn log_lines(&self) -> impl Iterator<Item = String> {
        let Self { feeds, relink, kev, .. } = self;
        let skips =
            [&feeds.skip_reason, &relink.skip_reason, &kev.skip_reason].into_iter().flatten();
        let warnings = [&feeds.warnings, &relink.warnings, &kev.warnings].into_iter().flatten();
        skips.chain(warnings).map(|text| format!("warning: {text}")).chain([self.outcome()])
    }

    fn outcome(&self) -> String {
        let count = |kind| self.changes.iter().filter(|event| event.change.kind == kind).count();
        let [listed, graduated, removed, changed] = [
            ChangeKind::Listed,
            ChangeKind::Graduated,
            ChangeKind::Delisted,
            ChangeKind::ReasonsChanged,
        ]
        .map(count);
        format!(
            "{listed} listed, {graduated} graduated, {removed} removed, {changed} with other evidence."
        )
    }
}
