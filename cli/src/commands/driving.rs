//! What `kev run`, `relink run` and `runs redrive` share: progress, Ctrl-C and the summary.

use std::{num::NonZeroUsize, thread};

use fanout::{InProcess, Job, Progress, Runner, Status, Summary};
use indicatif::ProgressBar;

use crate::{
    exit::Exit,
    interrupt::Interrupt,
    output::{Output, Page},
    session::MAX_CONCURRENT_SHARDS,
};

/// One for each core, as Postgres often shares them, and within what any server can spare.
pub(super) fn default_shards_at_once() -> NonZeroUsize {
    let [least, most] = [2, 6].map(|count| NonZeroUsize::new(count).expect("not zero"));
    thread::available_parallelism().map_or(least, |cores| cores.clamp(least, most))
}

/// A job's own part of a summary, as people read it.
pub(super) trait Describe {
    fn describe(&self, page: &mut Page);
}

/// Parses a count from 1 to `MAX`.
pub(super) fn up_to<const MAX: u32>(text: &str) -> Result<NonZeroUsize, String> {
    text.parse()
        .ok()
        .filter(|count: &NonZeroUsize| count.get() <= MAX as usize)
        .ok_or(format!("it must be from 1 to {MAX}"))
}

pub(super) fn shards_at_once(text: &str) -> Result<NonZeroUsize, String> {
    up_to::<MAX_CONCURRENT_SHARDS>(text)
}

/// The progress bar lasts as long as what this returns.
pub(super) fn here(
    output: &Output,
    concurrency: NonZeroUsize,
    interrupt: Interrupt,
) -> InProcess<impl Future<Output = ()>, impl FnMut(Progress)> {
    here_with(output.progress("running", "{pos}/{len} shards"), concurrency, interrupt)
}

pub(super) fn here_with(
    bar: ProgressBar,
    concurrency: NonZeroUsize,
    interrupt: Interrupt,
) -> InProcess<impl Future<Output = ()>, impl FnMut(Progress)> {
    let on_progress = move |Progress { done, total }| {
        bar.set_length(total);
        bar.set_position(done);
    };
    InProcess { concurrency, interrupt: interrupt.requested(), on_progress }
}

pub(super) async fn report<J: Job<Details: Describe>>(
    output: &Output,
    runner: &Runner<J>,
    summary: &Summary<J::Details>,
) -> anyhow::Result<Exit> {
    output.result(summary, |page| write_summary(page, J::NAME, summary))?;
    note_announcements(output, runner, summary).await?;
    Ok(Exit::amber_if(summary.amber))
}

/// The watches' alerts, and whatever could not be sent.
pub(super) async fn note_announcements<J: Job>(
    output: &Output,
    runner: &Runner<J>,
    summary: &Summary<J::Details>,
) -> sqlx::Result<()> {
    if let Some(run) = summary.run_id {
        kev::watch::announced_by(&runner.pool, run)
            .await?
            .iter()
            .for_each(|alert| output.note(alert));
    }
    let has_outputs =
        runner.notifier.is_some() || runner.webhook.is_some() || runner.archive.is_some();
    if let Some(run) = summary.run_id.filter(|_| has_outputs)
        && let (_, Some(why)) = fanout::unsent(&runner.pool, run).await?
    {
        output.note(format_args!("warning: the run is stored, but its announcement or archive is still in the outbox: {why}"));
    }
    Ok(())
}

pub(super) fn write_summary(page: &mut Page, job: &str, summary: &Summary<impl Describe>) {
    let Some(run) = summary.run_id else {
        return page.line(format_args!(
            "Skipped: {}.",
            summary.skip_reason.as_deref().unwrap_or_default()
        ));
    };
    let kind = if summary.dry_run { "Dry run" } else { "Run" };
    page.line(format_args!(
        "{kind} {run} ({job}): {} in {:.2} s",
        summary.status, summary.elapsed_seconds
    ));
    summary.details.describe(page);
    for warning in &summary.warnings {
        page.line(format_args!("warning: {warning}"));
    }
    if summary.status == Status::Partial {
        page.line(format_args!("To finish it: kevctl runs redrive {run}"));
    }
}
