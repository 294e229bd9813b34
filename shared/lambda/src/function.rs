//! A function's clients, built once, and its handlers.

use std::process::ExitCode;

use aws_lambda_events::sqs::SqsBatchResponse;
use chrono::Utc;
use database::{Database, describe};
use fanout::{BoxError, FinaliseMessage, RunError, Scheduled, ShardMessage};
use jobs::{JobHealth, JobName, Jobs, LazyAws, settings, with_runner};
use lambda_runtime::{Diagnostic, LambdaEvent};
use serde_json::{Value, json};

use crate::{
    batch,
    event::{self, FinaliserEvent, SchedulerEvent},
    metrics,
    start::{self, Purpose, run},
};

const DEFAULT_MAX_RECEIVES: u32 = 5;

/// What every invocation shares.
pub struct Function {
    aws: LazyAws,
    database: Database,
    jobs: Jobs,
    queues: Box<dyn fanout::Queue>,
    /// The job whose queues those are. Unset, as when run locally, it serves any.
    own_job: Option<JobName>,
    max_receives: u32,
}

impl Function {
    /// Starts JSON logging, builds the clients and hands them to `serve`.
    pub async fn start(
        serve: impl AsyncFnOnce(&Self) -> Result<(), lambda_runtime::Error>,
    ) -> ExitCode {
        run(async { Box::pin(serve(&Box::pin(Self::from_env()).await?)).await }).await
    }

    async fn from_env() -> Result<Self, BoxError> {
        let aws = LazyAws::default();
        let database = start::database(&aws, Purpose::Jobs).await?;
        Ok(Self {
            jobs: Jobs::from_env(&database, &aws, Default::default()).await?,
            queues: aws.queues().await?,
            own_job: settings::parsed("KEVCTL_JOB", "kev, relink or feeds")?,
            max_receives: settings::parsed("MAX_RECEIVE_COUNT", "a number")?
                .unwrap_or(DEFAULT_MAX_RECEIVES),
            aws,
            database,
        })
    }

    /// Starts or joins a run.
    pub async fn schedule(&self, invocation: LambdaEvent<Value>) -> Result<Scheduled, Diagnostic> {
        let event = SchedulerEvent::parse(invocation.payload)
            .map_err(|error| failure("InvalidEvent", &error))?;
        self.accept(event.job().into()).map_err(|error| failure("InvalidEvent", &*error))?;
        let scheduled = match &event {
            SchedulerEvent::Kev(trigger) => {
                Box::pin(self.jobs.kev.schedule(trigger, &*self.queues)).await
            }
            SchedulerEvent::Relink(trigger) => {
                Box::pin(self.jobs.relink.schedule(trigger, &*self.queues)).await
            }
            SchedulerEvent::Feeds(trigger) => {
                Box::pin(self.jobs.feeds.schedule(trigger, &*self.queues)).await
            }
        };
        self.diagnosed(scheduled).await.map_err(|error| failure("RunFailed", &*error))
    }

    /// Processes a batch of shards.
    pub async fn work(
        &self,
        invocation: LambdaEvent<Value>,
    ) -> Result<SqsBatchResponse, Diagnostic> {
        let batch =
            event::typed(invocation.payload).map_err(|error| failure("InvalidEvent", &error))?;
        let work = async |message: ShardMessage, delivery| {
            let worked = with_runner!(self.jobs, self.accept(&message.job)?, |runner| runner
                .work(&message, delivery, &*self.queues)
                .await);
            self.diagnosed(worked).await.map(drop)
        };
        Ok(batch::process(batch, invocation.context.deadline(), self.max_receives, work).await)
    }

    /// Finalises the runs in a batch, or does the timer's round.
    pub async fn finalise(&self, invocation: LambdaEvent<Value>) -> Result<Value, Diagnostic> {
        match FinaliserEvent::parse(invocation.payload)
            .map_err(|error| failure("InvalidEvent", &error))?
        {
            FinaliserEvent::Timer(job) => Ok(json!(
                Box::pin(self.tick(job)).await.map_err(|error| failure("RunFailed", &*error))?
            )),
            FinaliserEvent::Batch(batch) => {
                let finalise = async |message: FinaliseMessage, _| {
                    let job = self.accept(&message.job)?;
                    let finalised = with_runner!(self.jobs, job, |runner| {
                        runner.finalise(message.run_id).await.map(|closed| {
                            closed.iter().for_each(|summary| metrics::of_run(job, summary))
                        })
                    });
                    self.diagnosed(finalised).await
                };
                Ok(json!(
                    batch::process(
                        batch,
                        invocation.context.deadline(),
                        self.max_receives,
                        finalise
                    )
                    .await
                ))
            }
        }
    }

    async fn tick(&self, job: JobName) -> Result<JobHealth, BoxError> {
        self.accept(job.into())?;
        let ticked = with_runner!(self.jobs, job, |runner| {
            runner
                .tick(&*self.queues)
                .await
                .map(|closed| closed.iter().for_each(|summary| metrics::of_run(job, summary)))
        });
        self.diagnosed(ticked).await?;
        let health = JobHealth::of(job, self.database.primary(), Utc::now()).await?;
        metrics::of_health(&health);
        Ok(health)
    }

    fn accept(&self, job: &str) -> Result<JobName, BoxError> {
        match (job.parse(), self.own_job) {
            (Ok(job), Some(own)) if job != own => {
                Err(format!("this function is deployed for the {own} job, not for {job}").into())
            }
            (Ok(job), _) => Ok(job),
            (Err(_), _) => Err(format!("there is no job {job:?}").into()),
        }
    }

    /// After a failure, reads the database's secret again in case it was rotated, and prefers the
    /// reason that it cannot be reached to a pool's bare time-out.
    async fn diagnosed<T>(&self, result: Result<T, RunError>) -> Result<T, BoxError> {
        if matches!(result, Err(RunError::Ledger(_) | RunError::Job { .. }))
            && let Some(addresses) =
                start::readdress(&self.database, &self.aws, Purpose::Jobs).await
        {
            addresses.check_reachable().await?;
        }
        Ok(result?)
    }
}

fn failure(kind: &str, error: &(dyn std::error::Error + 'static)) -> Diagnostic {
    Diagnostic { error_type: kind.to_owned(), error_message: describe(error) }
}
