//! The same three handlers, driven in one process over a queue in memory.

use std::{
    future::Future,
    num::NonZeroUsize,
    pin::pin,
    sync::{Arc, Mutex, PoisonError},
    time::Duration,
};

use async_trait::async_trait;
use backon::Retryable;
use tokio::task::JoinSet;

use crate::{
    BoxError, Delivery, FinaliseMessage, Job, Queue, RunError, RunId, RunState, Runner, Scheduled,
    ShardMessage, Shortfall, Summary, Trigger, ledger, runner::ZOMBIE_AGE,
};

/// The waits between tries. Together they outlast a database restart.
const RETRY_DELAYS: [Duration; 4] = [
    Duration::from_millis(100),
    Duration::from_millis(500),
    Duration::from_secs(2),
    Duration::from_secs(5),
];

/// Shards finished, out of all the run's.
#[derive(Clone, Copy, Debug)]
pub struct Progress {
    /// Finished.
    pub done: u64,
    /// Planned.
    pub total: u64,
}

/// How to drive a run here.
pub struct InProcess<Interrupt, OnProgress> {
    /// Shards at a time.
    pub concurrency: NonZeroUsize,
    /// Once this is ready, the run is closed as partial.
    pub interrupt: Interrupt,
    /// Told as shards finish.
    pub on_progress: OnProgress,
}

/// Holds shard messages. Finalise messages need no keeping: the driver always finalises.
#[derive(Default)]
struct MemoryQueue(Mutex<Vec<ShardMessage>>);

#[async_trait]
impl Queue for MemoryQueue {
    async fn send_shards(&self, messages: &[ShardMessage]) -> Result<(), BoxError> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).extend_from_slice(messages);
        Ok(())
    }

    async fn send_finalise(&self, _: &FinaliseMessage) -> Result<(), BoxError> {
        Ok(())
    }
}

impl<J: Job> Runner<J> {
    /// Schedules a run and sees it to its end.
    pub async fn run_here(
        self: &Arc<Self>,
        request: J::Request,
        supersede: bool,
        how: InProcess<impl Future<Output = ()>, impl FnMut(Progress)>,
    ) -> Result<Summary<J::Details>, RunError> {
        let (dry_run, nothing_done) = (J::is_dry_run(&request), J::nothing_done(&request));
        let queue = MemoryQueue::default();
        match self.schedule(&Trigger::Manual { request, supersede }, &queue).await? {
            Scheduled::Started { run_id } | Scheduled::Joined { run_id } => {
                self.drive(run_id, queue, how).await
            }
            Scheduled::Skipped { reason } => Ok(Summary::skipped(reason, dry_run, nothing_done)),
        }
    }

    /// Finishes a run's shards from the ledger, whatever became of their messages.
    pub async fn redrive_here(
        self: &Arc<Self>,
        run: RunId,
        how: InProcess<impl Future<Output = ()>, impl FnMut(Progress)>,
    ) -> Result<Summary<J::Details>, RunError> {
        let queue = MemoryQueue::default();
        self.send_unfinished(run, &queue).await?;
        self.drive(run, queue, how).await
    }

    async fn drive(
        self: &Arc<Self>,
        run: RunId,
        queue: MemoryQueue,
        how: InProcess<impl Future<Output = ()>, impl FnMut(Progress)>,
    ) -> Result<Summary<J::Details>, RunError> {
        let messages = queue.0.into_inner().unwrap_or_else(PoisonError::into_inner);
        let shortfall = self.work_through(run, messages, how).await?;
        if let Some(summary) = with_retries(|_| self.close(run, shortfall)).await? {
            return Ok(summary);
        }
        // Its state was another process's doing, or it was partial before and still is.
        let stored = ledger::find(&self.pool, run).await?.and_then(|record| record.summary);
        Ok(serde_json::from_value(stored.ok_or(Self::unknown(run))?)?)
    }

    /// Returns what to blame if the run turns out not to be finished.
    async fn work_through(
        self: &Arc<Self>,
        run: RunId,
        messages: Vec<ShardMessage>,
        InProcess { concurrency, interrupt, mut on_progress }: InProcess<
            impl Future<Output = ()>,
            impl FnMut(Progress),
        >,
    ) -> Result<Shortfall, RunError> {
        let record =
            with_retries(|_| ledger::find(&self.pool, run)).await?.ok_or(Self::unknown(run))?;
        let deadline = record.deadline.filter(|_| record.state == RunState::Open);
        // Kept back for closing the run: a shard that is stopped holds its connection until its
        // statement ends.
        let _spare = self.pool.acquire().await;
        let total = record.shard_count as u64;
        let mut progress = Progress { done: total - messages.len() as u64, total };
        let (mut waiting, mut working) = (messages.into_iter(), JoinSet::new());
        let mut interrupt = pin!(interrupt);
        // In an outage every shard would sit out its retries in turn. Stop once a few have.
        let mut failures_allowed = concurrency.get().max(3);
        let shortfall = loop {
            on_progress(progress);
            let time_left = deadline.map_or(ZOMBIE_AGE, |deadline| deadline - self.now());
            let Some(time_left) = time_left.to_std().ok().filter(|left| !left.is_zero()) else {
                break Shortfall::Deadline;
            };
            for message in waiting.by_ref().take(concurrency.get() - working.len()) {
                let runner = Arc::clone(self);
                working.spawn(async move {
                    let queue = MemoryQueue::default();
                    with_retries(|is_last_try| {
                        runner.work(
                            &message,
                            Delivery { is_last_try, time_limit: Duration::MAX },
                            &queue,
                        )
                    })
                    .await
                });
            }
            tokio::select! {
                biased;
                () = &mut interrupt => break Shortfall::Interrupted,
                () = tokio::time::sleep(time_left) => break Shortfall::Deadline,
                finished = working.join_next() => match finished {
                    Some(Ok(Ok(_))) => progress.done += 1,
                    Some(_) if failures_allowed > 1 => failures_allowed -= 1,
                    // `None`: every shard has ended. Closing ignores the shortfall if all succeeded.
                    Some(_) | None => break Shortfall::ShardFailed,
                },
            }
        };
        working.shutdown().await;
        Ok(shortfall)
    }
}

/// Each attempt is told whether it is the last.
async fn with_retries<T, E, Attempt: Future<Output = Result<T, E>>>(
    attempt: impl Fn(bool) -> Attempt,
) -> Result<T, E> {
    let mut attempts = 0;
    let counted = || {
        attempts += 1;
        attempt(attempts > RETRY_DELAYS.len())
    };
    counted.retry(RETRY_DELAYS.into_iter()).await
}
