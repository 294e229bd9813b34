//! `kevctl relink`.

use std::{num::NonZeroUsize, path::PathBuf};

use clap::{Args, Subcommand};
use jobs::SweepOptions;
use relink::{RelinkDetails, RelinkJob, RelinkRequest};

use super::driving::{self, Describe};
use crate::{
    exit::Exit,
    interrupt::Interrupt,
    output::{Output, Page},
    session::Session,
};

/// Enough that some are fetching while others are writing.
pub(super) const SHARDS_AT_ONCE: NonZeroUsize = NonZeroUsize::new(4).expect("not zero");

#[derive(Subcommand)]
pub(crate) enum Relink {
    /// Link what exploits name or their bodies declare, and queue the rest for review
    Run(Run),
}

#[derive(Args)]
pub(crate) struct Run {
    /// Read bodies from a checkout of Exploit-DB, or Kali's /usr/share/exploitdb [default: KEVCTL_BODIES_DIR]
    #[arg(long, value_name = "DIR")]
    bodies: Option<PathBuf>,
    /// Report what would change, and change nothing
    #[arg(long)]
    dry_run: bool,
    /// Stop after this many exploits
    #[arg(long, value_name = "N")]
    limit: Option<NonZeroUsize>,
    /// Exploits to a shard
    #[arg(long, value_name = "N", default_value_t = RelinkRequest::default().page_size)]
    page_size: NonZeroUsize,
    /// Start after this exploit: an earlier sweep's cursor
    #[arg(long, value_name = "UUID")]
    after: Option<String>,
    /// Bodies being read at once. At most 4 shards share them
    #[arg(long, value_name = "N", default_value_t = RelinkJob::DEFAULT_FETCHES, value_parser = driving::up_to::<512>)]
    concurrency: NonZeroUsize,
    /// Download bodies again, even where a scan is stored
    #[arg(long)]
    rescan: bool,
    /// Replace a sweep that is still open
    #[arg(long)]
    supersede: bool,
}

impl Relink {
    pub(super) async fn run(self, output: &Output, interrupt: Interrupt) -> anyhow::Result<Exit> {
        let Self::Run(Run {
            bodies,
            dry_run,
            limit,
            page_size,
            after,
            concurrency,
            rescan,
            supersede,
        }) = self;
        let session = Session::open(output).await?;
        let shards = concurrency.min(SHARDS_AT_ONCE);
        let options = SweepOptions { fetches: concurrency, folder: bodies };
        let runner = session.jobs_for(shards, options).await?.relink;
        let how = driving::here(output, shards, interrupt);
        let request = RelinkRequest { dry_run, limit, after, page_size, rescan };
        let summary = session.unless_lost(output, runner.run_here(request, supersede, how)).await?;
        driving::report(output, &runner, &summary).await
    }
}

impl Describe for RelinkDetails {
    fn describe(&self, page: &mut Page) {
        let Self { bodies_fetched, bodies_missing, bodies_unreadable, .. } = self;
        let bodies = match self.recovery_skipped {
            true => {
                "not read: give --bodies, or set KEVCTL_BODIES_DIR or S3_BUCKET_NAME".to_owned()
            }
            false => format!(
                "{bodies_fetched} fetched, {bodies_missing} missing, {bodies_unreadable} unreadable"
            ),
        };
        page.fields([
            ("selected", Some(self.selected.to_string())),
            ("relinked", Some(self.relinked.to_string())),
            ("cited by a CVE record", Some(self.cited.to_string())),
            ("no longer cited", (self.uncited > 0).then(|| self.uncited.to_string())),
            ("recovered", Some(self.recovered.to_string())),
            ("queued for review", Some(self.queued.to_string())),
            ("ids reserved", Some(self.reserved.to_string())),
            ("reviews retired", Some(self.retired.to_string())),
            ("bodies", Some(bodies)),
            ("cursor", self.cursor.clone()),
        ]);
    }
}
