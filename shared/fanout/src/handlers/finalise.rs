//! The finaliser: completeness first, then the job's last step, the summary, the announcement and
//! the new state in one transaction.

use sqlx::{PgConnection, types::Json};

use crate::{
    Closing, Ending, Job, Notice, NoticeEvent, RunError, RunId, RunState, Runner, Shortfall,
    Status, Summary, Tone,
    ledger::{self, RunRecord, ShardRecord},
    outbox::{self, Channel},
};

impl<J: Job> Runner<J> {
    /// Completes the run if the ledger shows it finished. Returns the summary if its state changed.
    pub async fn finalise(&self, run: RunId) -> Result<Option<Summary<J::Details>>, RunError> {
        self.settle(run, None).await
    }

    /// As [`Self::finalise`], but an open run that is not finished is closed as partial.
    pub async fn close(
        &self,
        run: RunId,
        why: Shortfall,
    ) -> Result<Option<Summary<J::Details>>, RunError> {
        self.settle(run, Some(why)).await
    }

    #[tracing::instrument(skip_all, fields(job = J::NAME, %run))]
    async fn settle(
        &self,
        run: RunId,
        shortfall: Option<Shortfall>,
    ) -> Result<Option<Summary<J::Details>>, RunError> {
        let settled = self.settle_in_ledger(run, shortfall).await;
        match &settled {
            Ok(Some(summary)) if summary.dry_run => {}
            Ok(_) => self.drain_outbox().await,
            Err(error) => {
                tracing::error!(error = database::describe(error), "finalising failed");
                self.announce_failure(Some(run), "finalising failed", error).await;
            }
        }
        settled
    }

    pub(crate) async fn drain_outbox(&self) {
        self.drain(Channel::Notification).await;
        self.drain(Channel::Webhook).await;
        self.drain(Channel::Object).await;
    }

    async fn settle_in_ledger(
        &self,
        run: RunId,
        shortfall: Option<Shortfall>,
    ) -> Result<Option<Summary<J::Details>>, RunError> {
        let mut transaction = self.pool.begin().await?;
        let record =
            ledger::lock(&mut transaction, run).await?.filter(|record| record.job == J::NAME);
        let record = record.ok_or(Self::unknown(run))?;
        if !record.state.may_write() {
            return Ok(None);
        }
        let shards = ledger::shards(&mut *transaction, run).await?;
        let shortfall = if shards.iter().all(|shard| shard.done_at.is_some()) {
            Some(Shortfall::Miscounted)
        } else {
            shortfall
        };
        let ending = match shortfall {
            _ if is_complete(&record, &shards) => Ending::Complete,
            Some(why) if record.state == RunState::Open => Ending::Partial(why),
            _ => return Ok(None),
        };
        let summary = self.change_state(&mut transaction, &record, shards, ending).await?;
        transaction.commit().await?;
        tracing::info!(status = %summary.status, warnings = ?summary.warnings, "run closed");
        Ok(Some(summary))
    }

    /// The caller holds the run's row `FOR UPDATE`.
    pub(crate) async fn change_state(
        &self,
        transaction: &mut PgConnection,
        record: &RunRecord,
        shards: Vec<ShardRecord>,
        ending: Ending,
    ) -> Result<Summary<J::Details>, RunError> {
        let now = self.now();
        let mut warnings = Vec::from_iter(ending_warning(record, &shards, ending));
        let closing = Closing {
            ending,
            processed: processed(&shards),
            checkpoint: shards
                .iter()
                .take_while(|s| s.done_at.is_some())
                .last()
                .map(|s| s.last_key.clone()),
            outcomes: shards
                .into_iter()
                .filter_map(|shard| shard.outcome.map(serde_json::from_value))
                .collect::<Result<_, _>>()?,
            has_archive: self.archive.is_some(),
            now,
        };
        let report = self.job.finish(transaction, &record.run()?, closing).await;
        let report = report.map_err(RunError::during("finish the run"))?;
        warnings.extend(report.warnings);

        let (state, status) = match ending {
            Ending::Complete => (RunState::Complete, Status::Complete),
            Ending::Partial(_) => (RunState::Partial, Status::Partial),
            Ending::Superseded => (RunState::Superseded, Status::Superseded),
        };
        let is_overtime = ending == Ending::Partial(Shortfall::Deadline);
        let summary = Summary {
            run_id: Some(record.id),
            status,
            skip_reason: None,
            dry_run: record.dry_run,
            details: report.details,
            soft_deadline_hit: record.deadline_hit || is_overtime,
            elapsed_seconds: (now - record.started_at).num_milliseconds() as f64 / 1000.0,
            amber: report.amber || ending != Ending::Complete,
            warnings,
        };
        sqlx::query(
            r#"WITH run AS (
                   UPDATE kevctl_run SET state = $2, closed_at = $3, deadline_hit = $4, summary = $5 WHERE id = $1
                   RETURNING dry_run, summary_timestamp)
               INSERT INTO "SummaryLog" (label, "timestamp", value, metadata)
               SELECT $6, summary_timestamp, $7, $5 FROM run WHERE NOT dry_run
               ON CONFLICT (label, "timestamp") DO UPDATE SET value = excluded.value, metadata = excluded.metadata"#,
        )
        .bind(record.id)
        .bind(state)
        .bind(now)
        .bind(summary.soft_deadline_hit)
        .bind(Json(&summary))
        .bind(J::SUMMARY_LABEL)
        .bind(report.value as i64)
        .execute(&mut *transaction)
        .await?;

        if !record.dry_run {
            let notice = Notice {
                event: if is_overtime { NoticeEvent::Overtime } else { NoticeEvent::Completed },
                tone: if summary.amber || !summary.warnings.is_empty() {
                    Tone::Amber
                } else {
                    Tone::Green
                },
                job: J::NAME.to_owned(),
                run: Some(record.id),
                title: format!("{}: run {status}", J::NAME),
                lines: [&summary.warnings[..], &first_of(&report.alerts), &report.lines].concat(),
            };
            outbox::add_notice(&mut *transaction, record.id, &state.to_string(), &notice, now)
                .await?;
            outbox::add_alerts(transaction, record.id, &notice, &report.alerts, now).await?;
            for object in &report.objects {
                outbox::add_object(transaction, record.id, object, now).await?;
            }
        }
        Ok(summary)
    }
}

/// As many as leave room for the rest of a notice. Those that follow are named only by count.
fn first_of(alerts: &[String]) -> Vec<String> {
    let (shown, rest) = alerts.split_at(alerts.len().min(outbox::ALERTS_IN_A_MESSAGE));
    let more = (!rest.is_empty())
        .then(|| format!("{} more alerts: see kevctl watch list NAME", rest.len()));
    shown.iter().cloned().chain(more).collect()
}

/// The completeness check: every planned shard is there and done, and every key is accounted for.
fn is_complete(record: &RunRecord, shards: &[ShardRecord]) -> bool {
    record.is_finished()
        && shards.iter().all(|shard| shard.processed == Some(shard.key_count))
        && processed(shards) == record.key_count as usize
}

fn processed(shards: &[ShardRecord]) -> usize {
    shards.iter().filter_map(|shard| shard.processed).map(|count| count as usize).sum()
}

fn ending_warning(record: &RunRecord, shards: &[ShardRecord], ending: Ending) -> Option<String> {
    let why = match ending {
        Ending::Complete => return None,
        Ending::Partial(shortfall) => shortfall.to_string(),
        Ending::Superseded => "a newer run took over".to_owned(),
    };
    let failure = shards.iter().filter(|shard| shard.done_at.is_none()).find_map(|shard| {
        Some(format!("; shard {}: {}", shard.number, shard.last_error.as_ref()?))
    });
    Some(format!(
        "{why}, with {} of {} shards done{}",
        record.shards_done,
        record.shard_count,
        failure.unwrap_or_default()
    ))
}
