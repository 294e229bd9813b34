//! `kevctl kev run`.

use std::{
    fs,
    num::NonZeroUsize,
    path::{Path, PathBuf},
};

use anyhow::Context;
use clap::Args;
use jobs::settings;
use kev::{Change, KevDetails, KevRequest, Mode};
use rule::{Policy, Reason};
use strum::VariantArray;

use crate::{
    commands::{
        driving::{self, Describe},
        one_of,
    },
    exit::Exit,
    interrupt::Interrupt,
    output::{Output, Page},
    session::Session,
};

#[derive(Args)]
pub(crate) struct Run {
    /// Which candidates to cover [default: VULNETIX_KEV_MODE, or incremental]
    #[arg(long, value_parser = one_of::<Mode>())]
    mode: Option<Mode>,
    /// Run even if the last run was under a day ago, or CISA's list has never been synced
    #[arg(long)]
    force: bool,
    /// Report what would change, and change nothing
    #[arg(long)]
    dry_run: bool,
    /// In a backfill, prune even if over half would go or an evidence source has collapsed
    #[arg(long)]
    prune_override: bool,
    /// A TOML policy: rehearsed by a dry run, made the active one by a backfill
    #[arg(long, value_name = "FILE")]
    policy: Option<PathBuf>,
    /// CVEs to a shard
    #[arg(long, value_name = "N", default_value_t = KevRequest::default().shard_size)]
    shard_size: NonZeroUsize,
    /// Shards at a time. The default is one for each core, from 2 to 6
    #[arg(long, value_name = "N", default_value_t = driving::default_shards_at_once(), value_parser = driving::shards_at_once)]
    concurrency: NonZeroUsize,
    /// Replace a run that is still open
    #[arg(long)]
    supersede: bool,
}

impl Run {
    pub(super) async fn run(self, output: &Output, interrupt: Interrupt) -> anyhow::Result<Exit> {
        let defaults = settings::kev_defaults()?;
        let request = KevRequest {
            mode: self.mode.unwrap_or(defaults.mode),
            force: self.force || defaults.force,
            dry_run: self.dry_run || defaults.dry_run,
            prune_override: self.prune_override || defaults.prune_override,
            policy: self.policy.as_deref().map(read_policy).transpose()?,
            shard_size: self.shard_size,
            even_if_fresh: false,
        };
        request.check()?;
        if request.prune_override && request.mode != Mode::Backfill {
            output.note("The prune override is ignored outside --mode backfill.");
        }
        let session = Session::open(output).await?;
        if let Some(replica) = &session.addresses.replica {
            replica.connect().await?;
        }
        let runner = session.jobs_for(self.concurrency, Default::default()).await?.kev;
        let how = driving::here(output, self.concurrency, interrupt);
        let summary =
            session.unless_lost(output, runner.run_here(request, self.supersede, how)).await?;
        driving::report(output, &runner, &summary).await
    }
}

fn read_policy(path: &Path) -> anyhow::Result<Policy> {
    let refusal = || format!("cannot use the policy in {}", path.display());
    Policy::from_toml(&fs::read_to_string(path).with_context(refusal)?).with_context(refusal)
}

impl Describe for KevDetails {
    fn describe(&self, page: &mut Page) {
        let Self { processed, qualified, added, kept, skipped, already_listed, pruned, .. } = self;
        page.fields([
            ("mode", Some(self.mode.to_string())),
            ("candidates", Some(processed.to_string())),
            ("qualified", Some(format!("{qualified} ({added} added, {kept} kept)"))),
            (
                "skipped",
                Some(format!("{skipped} ({already_listed} because an authority got there first)")),
            ),
            ("pruned", Some(pruned.to_string())),
        ]);
        if let Some(changes) = &self.changes {
            let row =
                |change: &Change, kind: String| [change.cve_id.clone(), kind, change.cause.clone()];
            let made = changes.events.iter().map(|change| row(change, change.kind.to_string()));
            let held_back = changes
                .held_back
                .iter()
                .map(|change| row(change, "kept by the refusal".to_owned()));
            page.table(["CVE", "Would be", "Why"], made.chain(held_back));
            let counts = [&changes.reasons_before, &self.reasons_distribution];
            let rows = Reason::VARIANTS.iter().filter_map(|reason| {
                let [before, after] = counts.map(|counts| counts.get(reason).copied().unwrap_or(0));
                (before + after > 0)
                    .then(|| [reason.to_string(), before.to_string(), after.to_string()])
            });
            page.table(["Reason", "Entries before", "After"], rows);
            page.line(match &self.prune_refused {
                Some(_) => "The prune guard would refuse.",
                None => "The prune guard would not refuse.",
            });
        }
    }
}
