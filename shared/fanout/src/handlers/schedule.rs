//! The scheduler: one run for each trigger, planned whole before anything is sent.

use chrono::{DateTime, Utc};
use serde::Serialize;
use sqlx::{PgConnection, types::Json};

use crate::{
    Ending, FinaliseMessage, Job, Notice, NoticeEvent, Plan, Planned, Planning, Queue, RunError,
    RunId, Runner, ShardMessage, Tone, ledger,
    outbox::{self, Channel},
};

/// What asks for a run.
#[derive(Clone, Debug)]
pub enum Trigger<Request> {
    /// The schedule. Every delivery for one time leads to one run.
    Schedule {
        /// The time that it was due.
        time: DateTime<Utc>,
        /// Never a dry run.
        request: Request,
    },
    /// A person.
    Manual {
        /// What they asked for.
        request: Request,
        /// Replace an open run even if it looks alive.
        supersede: bool,
    },
}

/// What a trigger led to.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(tag = "status", rename_all = "lowercase", rename_all_fields = "camelCase")]
pub enum Scheduled {
    /// A new run.
    Started {
        /// The id of the run that was just planned.
        run_id: RunId,
    },
    /// The run that an earlier delivery of this event started.
    Joined {
        /// The id of the run that this trigger had already started.
        run_id: RunId,
    },
    /// Nothing.
    Skipped {
        /// A sentence for the operator.
        reason: String,
    },
}

impl<J: Job> Runner<J> {
    /// Plans a run, or joins the trigger's own, and sends its unfinished shards.
    #[tracing::instrument(skip_all, fields(job = J::NAME))]
    pub async fn schedule(
        &self,
        trigger: &Trigger<J::Request>,
        queue: &dyn Queue,
    ) -> Result<Scheduled, RunError> {
        let (Trigger::Schedule { request, .. } | Trigger::Manual { request, .. }) = trigger;
        let dry_run = J::is_dry_run(request);
        let scheduled = match self.open_run(trigger, dry_run).await {
            Ok(scheduled) => scheduled,
            Err(error) => {
                if !dry_run {
                    self.announce_failure(None, "planning failed", &error).await;
                }
                return Err(error);
            }
        };
        tracing::info!(?scheduled, "triggered");
        if let Scheduled::Started { run_id } | Scheduled::Joined { run_id } = scheduled {
            self.send_unfinished(run_id, queue).await?;
            if !dry_run {
                self.drain(Channel::Notification).await;
            }
        }
        Ok(scheduled)
    }

    /// Sends whatever the run still needs: its unfinished shards, or else its finalise message.
    /// Returns how many shards that was.
    pub async fn send_unfinished(
        &self,
        run_id: RunId,
        queue: &dyn Queue,
    ) -> Result<usize, RunError> {
        let record = ledger::find(&self.pool, run_id).await?.filter(|record| record.job == J::NAME);
        if !record.ok_or(Self::unknown(run_id))?.state.may_write() {
            return Ok(0);
        }
        let sent = self.send_shards(run_id, queue).await?;
        if sent == 0 {
            let message = FinaliseMessage { job: J::NAME.to_owned(), run_id };
            queue.send_finalise(&message).await.map_err(RunError::Queue)?;
        }
        Ok(sent)
    }

    pub(super) async fn send_shards(
        &self,
        run_id: RunId,
        queue: &dyn Queue,
    ) -> Result<usize, RunError> {
        let messages: Vec<ShardMessage> = ledger::unfinished_shards(&self.pool, run_id)
            .await?
            .into_iter()
            .map(|shard| ShardMessage { job: J::NAME.to_owned(), run_id, shard })
            .collect();
        queue.send_shards(&messages).await.map_err(RunError::Queue)?;
        sqlx::query("UPDATE kevctl_run SET shards_sent_at = $2 WHERE id = $1")
            .bind(run_id)
            .bind(self.now())
            .execute(&self.pool)
            .await?;
        Ok(messages.len())
    }

    async fn open_run(
        &self,
        trigger: &Trigger<J::Request>,
        dry_run: bool,
    ) -> Result<Scheduled, RunError> {
        let (run_id, scheduled_for, request, supersede) = match trigger {
            Trigger::Schedule { time, request } => {
                (RunId::scheduled(J::NAME, *time), Some(*time), request, false)
            }
            Trigger::Manual { request, supersede } => (RunId::random(), None, request, *supersede),
        };
        let mut transaction = self.pool.begin().await?;
        database::check_schema(&mut transaction).await?;

        let mut outgoing = None;
        if !dry_run {
            sqlx::query("SELECT pg_advisory_xact_lock(hashtext('kevctl plan ' || $1))")
                .bind(J::NAME)
                .execute(&mut *transaction)
                .await?;
            if scheduled_for.is_some() && ledger::find(&mut *transaction, run_id).await?.is_some() {
                return Ok(Scheduled::Joined { run_id });
            }
            if let Some(writer) = ledger::writer(&mut *transaction, J::NAME).await? {
                if writer.is_alive(self.now()) && !supersede {
                    let (id, since) = (writer.id, writer.started_at.format("%F %T UTC"));
                    let reason = format!(
                        "run {id} has been open since {since}: wait for it, redrive it or supersede it"
                    );
                    return Ok(Scheduled::Skipped { reason });
                }
                // It may have completed while this waited for its row.
                outgoing = ledger::lock(&mut transaction, writer.id)
                    .await?
                    .filter(|run| run.state.may_write());
            }
        }

        let planning =
            Planning { run: run_id, scheduled: scheduled_for.is_some(), now: self.now() };
        let planned = self.job.plan(&mut transaction, request, planning).await;
        let plan = match planned.map_err(RunError::during("plan the run"))? {
            Planned::Skip(reason) => return Ok(Scheduled::Skipped { reason }),
            Planned::Run(plan) => plan,
        };
        if let Some(record) = outgoing {
            let shards = ledger::shards(&mut *transaction, record.id).await?;
            self.change_state(&mut transaction, &record, shards, Ending::Superseded).await?;
        }
        self.store_plan(&mut transaction, plan, planning, scheduled_for, dry_run).await?;
        transaction.commit().await?;
        Ok(Scheduled::Started { run_id })
    }

    async fn store_plan(
        &self,
        transaction: &mut PgConnection,
        mut plan: Plan<J::Settings>,
        Planning { run, now, .. }: Planning,
        scheduled_for: Option<DateTime<Utc>>,
        dry_run: bool,
    ) -> Result<(), RunError> {
        plan.keys.sort_unstable();
        plan.keys.dedup();
        let shard_count = plan.keys.len().div_ceil(plan.shard_size.get());
        sqlx::query(include_str!("store_plan.sql"))
            .bind(run)
            .bind(J::NAME)
            .bind(scheduled_for)
            .bind(dry_run)
            .bind(plan.whole_range)
            .bind(Json(&plan.settings))
            .bind(&plan.keys)
            .bind(i32::try_from(plan.shard_size.get()).unwrap_or(i32::MAX))
            .bind(now)
            .bind(plan.has_deadline.then(|| now + self.timing.soft_deadline))
            .execute(&mut *transaction)
            .await?;
        if !dry_run {
            let notice = Notice {
                event: NoticeEvent::Started,
                tone: Tone::Green,
                job: J::NAME.to_owned(),
                run: Some(run),
                title: format!("{}: run started", J::NAME),
                lines: vec![format!("{} records in {shard_count} shards", plan.keys.len())],
            };
            outbox::add_notice(transaction, run, "open", &notice, now).await?;
        }
        Ok(())
    }
}
