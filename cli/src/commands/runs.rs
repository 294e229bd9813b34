//! `kevctl runs`.

use anyhow::{Context, bail};
use clap::{Args, Subcommand};
use fanout::{
    Job, RunId, RunState, Runner, Summary,
    ledger::{self, RunRecord, ShardRecord},
};
use jobs::{JobName, with_runner};
use serde_json::json;

use super::{
    driving::{self, Describe},
    one_of,
};
use crate::{
    exit::Exit,
    interrupt::Interrupt,
    output::{Output, Page},
    session::Session,
};

#[derive(Subcommand)]
pub(crate) enum Runs {
    /// The newest runs
    List {
        /// Only this job's
        #[arg(long, value_parser = one_of::<JobName>())]
        job: Option<JobName>,
        /// How many
        #[arg(long, value_name = "N", default_value_t = 20)]
        limit: u32,
    },
    /// One run, with its summary and its unfinished shards
    Show {
        /// The run's id
        run: RunId,
    },
    /// Finish an open or partial run, prune included
    Redrive(Redrive),
}

#[derive(Args)]
pub(crate) struct Redrive {
    /// The run. Without a flag, its unfinished shards are done in this process
    #[arg(required_unless_present = "dlq")]
    run: Option<RunId>,
    /// Move messages back from the dead-letter queues of SHARD_QUEUE_URL and FINALISE_QUEUE_URL
    #[arg(long)]
    dlq: bool,
    /// Send the unfinished shards to SHARD_QUEUE_URL afresh, from the ledger
    #[arg(long, conflicts_with = "dlq")]
    send: bool,
}

impl Runs {
    pub(super) async fn run(self, output: &Output, interrupt: Interrupt) -> anyhow::Result<Exit> {
        match self {
            Self::List { job, limit } => interrupt.cancels(list(output, job, limit)).await,
            Self::Show { run } => interrupt.cancels(show(output, run)).await,
            Self::Redrive(Redrive { run: Some(run), dlq: false, send }) => {
                redrive(output, run, send, interrupt).await
            }
            Self::Redrive(Redrive { run, .. }) => interrupt.cancels(move_back(output, run)).await,
        }
    }
}

async fn list(output: &Output, job: Option<JobName>, limit: u32) -> anyhow::Result<Exit> {
    let session = Session::open(output).await?;
    let runs = ledger::newest(session.pool(), job.map(Into::into), limit).await?;
    let row = |run: &RunRecord| {
        let trigger = if run.dry_run {
            "dry run"
        } else if run.scheduled_for.is_some() {
            "schedule"
        } else {
            "by hand"
        };
        let warning = run
            .summary
            .as_ref()
            .and_then(|summary| summary["warnings"][0].as_str())
            .unwrap_or_default();
        let (started, shards) =
            (run.started_at.format("%F %T"), format!("{}/{}", run.shards_done, run.shard_count));
        [
            run.id.to_string(),
            run.job.clone(),
            started.to_string(),
            trigger.to_owned(),
            run.state.to_string(),
            shards,
            warning.to_owned(),
        ]
    };
    output.result(&json!({"runs": runs}), |page| {
        page.table(
            ["Run", "Job", "Started (UTC)", "Trigger", "State", "Shards", "Warning"],
            runs.iter().map(row),
        );
        if runs.is_empty() {
            page.line("There are no runs yet.");
        }
    })?;
    Ok(Exit::Done)
}

async fn find(session: &Session, run: RunId) -> anyhow::Result<(RunRecord, JobName)> {
    let record = ledger::find(session.pool(), run)
        .await?
        .with_context(|| format!("there is no run {run}"))?;
    let job =
        record.job.parse().with_context(|| format!("this kevctl has no job {}", record.job))?;
    Ok((record, job))
}

async fn show(output: &Output, run: RunId) -> anyhow::Result<Exit> {
    let session = Session::open(output).await?;
    let (record, job) = find(&session, run).await?;
    let shards = ledger::shards(session.pool(), run).await?;
    let (unsent, why_unsent) = fanout::unsent(session.pool(), run).await?;
    let mut document = json!(record);
    document["shards"] = json!(shards);
    document["outbox"] = json!({"unsent": unsent, "lastError": why_unsent});
    output.result(&document, |page| {
        match job {
            JobName::Kev => write_stored_summary::<kev::KevJob>(page, &record),
            JobName::Relink => write_stored_summary::<relink::RelinkJob>(page, &record),
            JobName::Feeds => write_stored_summary::<sync::SyncJob>(page, &record),
        }
        page.fields([
            ("started", Some(record.started_at.format("%F %T UTC").to_string())),
            ("shards done", Some(format!("{} of {}", record.shards_done, record.shard_count))),
            ("outbox", why_unsent.map(|why| format!("{unsent} unsent: {why}"))),
        ]);
        let row = |shard: &ShardRecord| {
            let range = format!("{} to {}", shard.first_key, shard.last_key);
            [
                shard.number.to_string(),
                range,
                shard.failures.to_string(),
                shard.last_error.clone().unwrap_or_default(),
            ]
        };
        page.table(
            ["Unfinished shard", "Keys", "Failures", "Last error"],
            shards.iter().filter(|shard| shard.done_at.is_none()).map(row),
        );
    })?;
    Ok(Exit::Done)
}

fn write_stored_summary<J: Job<Details: Describe>>(page: &mut Page, record: &RunRecord) {
    match record
        .summary
        .clone()
        .and_then(|summary| serde_json::from_value::<Summary<J::Details>>(summary).ok())
    {
        Some(summary) => driving::write_summary(page, J::NAME, &summary),
        None => page.line(format_args!("Run {} ({}): {}", record.id, record.job, record.state)),
    }
}

async fn redrive(
    output: &Output,
    run: RunId,
    send: bool,
    interrupt: Interrupt,
) -> anyhow::Result<Exit> {
    let session = Session::open(output).await?;
    let (record, job) = find(&session, run).await?;
    if record.state == RunState::Superseded {
        bail!("run {run} cannot be redriven: a newer run has taken its place");
    }
    let jobs = session.jobs().await?;
    with_runner!(jobs, job, |runner| match send {
        true => send_afresh(output, &session, runner, run).await,
        false => {
            let how = driving::here(output, driving::default_shards_at_once(), interrupt);
            let summary = session.unless_lost(output, runner.redrive_here(run, how)).await?;
            driving::report(output, runner, &summary).await
        }
    })
}

async fn send_afresh<J: Job>(
    output: &Output,
    session: &Session,
    runner: &Runner<J>,
    run: RunId,
) -> anyhow::Result<Exit> {
    let sent = runner.send_unfinished(run, &*session.aws.queues().await?).await?;
    output.result(&json!({"runId": run, "sent": sent}), |page| match sent {
        0 => page.line(format_args!("Run {run} has no unfinished shard to send.")),
        _ => page.line(format_args!("Sent the unfinished shards of run {run}: {sent}.")),
    })?;
    Ok(Exit::Done)
}

/// Needs no database, so that it works from outside the VPC.
async fn move_back(output: &Output, run: Option<RunId>) -> anyhow::Result<Exit> {
    let fanout::Moved { moved, left } = jobs::LazyAws::default().redrive(run).await?;
    output.result(&json!({"moved": moved, "left": left}), |page| {
        page.line(format_args!(
            "Moved {moved} messages back, and left {left} that name another run or none."
        ));
    })?;
    Ok(Exit::Done)
}
