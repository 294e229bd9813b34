//! Announcements and archive objects: written with the change that they report, sent afterwards,
//! and at least once.

use std::io::Write;

use chrono::{DateTime, TimeDelta, Utc};
use futures::TryStreamExt;
use sqlx::{PgConnection, PgExecutor};
use tempfile::NamedTempFile;

use crate::{BoxError, Job, Notice, NoticeEvent, RunError, RunId, Runner, StoredObject, Tone};

/// How long one sender has a row to itself. Shorter than the timer's period, so that the next
/// tick takes over from a sender that died.
const LEASE: TimeDelta = TimeDelta::minutes(3);

/// A notice older than this is no longer news, say when a topic is first set up.
const NOTICE_LIFETIME: TimeDelta = TimeDelta::days(14);

/// So many fit in one chat message.
pub(crate) const ALERTS_IN_A_MESSAGE: usize = 12;

#[derive(Clone, Copy, Debug, PartialEq, Eq, sqlx::Type)]
#[sqlx(type_name = "text", rename_all = "lowercase")]
pub(crate) enum Channel {
    Notification,
    Object,
    Webhook,
}

pub(crate) async fn add_notice(
    executor: impl PgExecutor<'_>,
    run: RunId,
    occasion: &str,
    notice: &Notice,
    now: DateTime<Utc>,
) -> Result<(), RunError> {
    Ok(add(executor, run, occasion, Channel::Notification, &serde_json::to_string(notice)?, now)
        .await?)
}

/// As many messages as the alerts need, each a copy of the run's notice with other words.
pub(crate) async fn add_alerts(
    transaction: &mut PgConnection,
    run: RunId,
    notice: &Notice,
    alerts: &[String],
    now: DateTime<Utc>,
) -> Result<(), RunError> {
    for (number, lines) in alerts.chunks(ALERTS_IN_A_MESSAGE).enumerate() {
        let title = "newly listed as exploited, in what you watch".to_owned();
        let message =
            serde_json::to_string(&Notice { title, lines: lines.into(), ..notice.clone() })?;
        add(&mut *transaction, run, &format!("alerts {number}"), Channel::Webhook, &message, now)
            .await?;
    }
    Ok(())
}

pub(crate) async fn add_object(
    transaction: &mut PgConnection,
    run: RunId,
    object: &StoredObject,
    now: DateTime<Utc>,
) -> sqlx::Result<()> {
    add(transaction, run, &object.key, Channel::Object, &object.json, now).await
}

/// Adds text to the end of an object that the run's report will name.
pub async fn append_to_object(
    transaction: &mut PgConnection,
    run: RunId,
    key: &str,
    text: &str,
) -> sqlx::Result<()> {
    let append =
        sqlx::query("INSERT INTO kevctl_outbox_part (run_id, key, text) VALUES ($1, $2, $3)");
    append.bind(run).bind(key).bind(text).execute(transaction).await.map(drop)
}

async fn add(
    executor: impl PgExecutor<'_>,
    run: RunId,
    occasion: &str,
    channel: Channel,
    payload: &str,
    now: DateTime<Utc>,
) -> sqlx::Result<()> {
    sqlx::query(
        "INSERT INTO kevctl_outbox (run_id, occasion, channel, payload, created_at) VALUES ($1, $2, $3, $4, $5)
         ON CONFLICT DO NOTHING",
    )
    .bind(run)
    .bind(occasion)
    .bind(channel)
    .bind(payload)
    .bind(now)
    .execute(executor)
    .await?;
    Ok(())
}

impl<J: Job> Runner<J> {
    /// Sends what it can. A failure is logged and left for the timer: it never undoes a run.
    pub(crate) async fn drain(&self, channel: Channel) {
        let is_configured = match channel {
            Channel::Notification => self.notifier.is_some(),
            Channel::Object => self.archive.is_some(),
            Channel::Webhook => self.webhook.is_some(),
        };
        if is_configured && let Err(error) = self.send_waiting(channel).await {
            let error = database::describe(&*error);
            tracing::warn!(job = J::NAME, ?channel, error, "the outbox will be tried again");
        }
    }

    /// Oldest first, stopping at a failure: the rest would meet the same outage.
    async fn send_waiting(&self, channel: Channel) -> Result<(), BoxError> {
        while let Some((id, occasion, payload)) = self.lease_next(channel).await? {
            let notifier = if channel == Channel::Webhook { &self.webhook } else { &self.notifier };
            let sent = match (channel, notifier, &self.archive) {
                (Channel::Notification | Channel::Webhook, Some(notifier), _) => {
                    notifier.publish(&serde_json::from_str(&payload)?).await
                }
                (Channel::Object, _, Some(archive)) => {
                    archive.put(&occasion, self.assemble(id, &payload).await?.path()).await
                }
                _ => return Ok(()),
            };
            if let Err(error) = sent {
                sqlx::query(
                    "UPDATE kevctl_outbox SET leased_until = NULL, last_error = $2 WHERE id = $1",
                )
                .bind(id)
                .bind(database::describe(&*error))
                .execute(&self.pool)
                .await?;
                return Err(error);
            }
            sqlx::query(
                "WITH sent AS (UPDATE kevctl_outbox SET sent_at = $2, payload = NULL, last_error = NULL WHERE id = $1 RETURNING run_id, occasion)
                 DELETE FROM kevctl_outbox_part part USING sent WHERE part.run_id = sent.run_id AND key = occasion",
            )
                .bind(id)
                .bind(self.now())
                .execute(&self.pool)
                .await?;
        }
        Ok(())
    }

    /// An object's payload and its parts, in a temporary file.
    async fn assemble(&self, id: i64, payload: &str) -> Result<NamedTempFile, BoxError> {
        let mut file = NamedTempFile::new()?;
        file.write_all(payload.as_bytes())?;
        let mut parts = sqlx::query_scalar::<_, String>(
            "SELECT text FROM kevctl_outbox_part WHERE (run_id, key) = (SELECT run_id, occasion FROM kevctl_outbox WHERE id = $1) ORDER BY number",
        )
        .bind(id)
        .fetch(&self.pool);
        while let Some(part) = parts.try_next().await? {
            file.write_all(part.as_bytes())?;
        }
        Ok(file)
    }

    async fn lease_next(&self, channel: Channel) -> sqlx::Result<Option<(i64, String, String)>> {
        let now = self.now();
        sqlx::query_as(
            "UPDATE kevctl_outbox SET leased_until = $4 WHERE id = (
                 SELECT o.id FROM kevctl_outbox o JOIN kevctl_run r ON r.id = o.run_id
                 WHERE r.job = $1 AND channel = $2 AND sent_at IS NULL AND (leased_until IS NULL OR leased_until <= $3)
                   AND (channel = 'object' OR created_at > $5)
                 ORDER BY o.id LIMIT 1 FOR UPDATE OF o SKIP LOCKED)
             RETURNING id, occasion, payload",
        )
        .bind(J::NAME)
        .bind(channel)
        .bind(now)
        .bind(now + LEASE)
        .bind(now - NOTICE_LIFETIME)
        .fetch_optional(&self.pool)
        .await
    }

    /// Announces a failure: once for a run and title where the outbox can be written, and directly
    /// where it cannot, as when the database itself is what failed.
    pub(crate) async fn announce_failure(&self, run: Option<RunId>, title: &str, error: &RunError) {
        let notice = Notice {
            event: NoticeEvent::Errored,
            tone: Tone::Red,
            job: J::NAME.to_owned(),
            run,
            title: format!("{}: {title}", J::NAME),
            lines: vec![database::describe(error)],
        };
        if let Some(run) = run {
            match crate::ledger::find(&self.pool, run).await {
                Ok(Some(record)) if !record.dry_run => {
                    if add_notice(&self.pool, run, title, &notice, self.now()).await.is_ok() {
                        return self.drain(Channel::Notification).await;
                    }
                }
                Ok(_) => return,
                Err(_) => {}
            }
        }
        if let Some(notifier) = &self.notifier
            && let Err(error) = notifier.publish(&notice).await
        {
            tracing::warn!(
                job = J::NAME,
                error = database::describe(&*error),
                "a failure was not announced"
            );
        }
    }
}

/// How many of a run's notices and objects have not been sent, and the last reason why.
pub async fn unsent(
    executor: impl PgExecutor<'_>,
    run: RunId,
) -> sqlx::Result<(i64, Option<String>)> {
    sqlx::query_as(
        "SELECT count(*), max(last_error) FROM kevctl_outbox WHERE run_id = $1 AND sent_at IS NULL",
    )
    .bind(run)
    .fetch_one(executor)
    .await
}
