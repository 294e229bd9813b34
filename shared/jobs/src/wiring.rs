//! From settings to runners.

use std::{num::NonZeroUsize, path::PathBuf, sync::Arc};

use database::Database;
use fanout::{Archive, Job, Notifier, Runner, Timing};
use kev::KevJob;
use relink::RelinkJob;
use sync::SyncJob;

use crate::{
    LazyAws, SetupError,
    lazy_aws::BUCKET,
    settings,
    webhook::{self, Webhook},
};

const TOPIC: &str = "SNS_TOPIC_ARN";

/// The jobs, ready to run.
pub struct Jobs {
    /// Derives the catalogue from the evidence.
    pub kev: Arc<Runner<KevJob>>,
    /// Links orphaned exploits to their advisories.
    pub relink: Arc<Runner<RelinkJob>>,
    /// Downloads and imports the feeds.
    pub feeds: Arc<Runner<SyncJob>>,
}

/// What a command can choose about the sweep.
#[derive(Clone, Debug)]
pub struct SweepOptions {
    /// Bodies being read at once.
    pub fetches: NonZeroUsize,
    /// In place of the settings' folder or bucket.
    pub folder: Option<PathBuf>,
}

impl Default for SweepOptions {
    fn default() -> Self {
        Self { fetches: RelinkJob::DEFAULT_FETCHES, folder: None }
    }
}

struct Outputs {
    notifier: Option<Arc<dyn Notifier>>,
    webhook: Option<Arc<dyn Notifier>>,
    archive: Option<Arc<dyn Archive>>,
    timing: Timing,
}

impl Jobs {
    /// With the outputs and sources that the settings name.
    pub async fn from_env(
        database: &Database,
        aws: &LazyAws,
        SweepOptions { fetches, folder }: SweepOptions,
    ) -> Result<Self, SetupError> {
        let mut outputs =
            Outputs { notifier: None, webhook: None, archive: None, timing: settings::timing()? };
        let bodies = aws.bodies(folder).await?;
        if let Some(arn) = settings::text(TOPIC) {
            outputs.notifier = Some(aws.get(TOPIC).await?.topic(arn));
        }
        if let Some(address) = aws.secret(webhook::SETTING).await? {
            outputs.webhook = Some(Arc::new(Webhook::new(&address)?));
        }
        if let Some(bucket) = settings::text(BUCKET) {
            outputs.archive = Some(aws.get(BUCKET).await?.archive(bucket));
        }
        let (publishers, retry_policy) = crate::publishers::from_env()?;
        let pool = database.primary().clone();
        Ok(Self {
            feeds: outputs.runner(
                SyncJob { pool, publishers, retry_policy, progress: Default::default() },
                database,
            ),
            kev: outputs.runner(KevJob::new(database.clone()), database),
            relink: outputs
                .runner(RelinkJob::new(database.primary().clone(), bodies, fetches), database),
        })
    }
}

impl Outputs {
    fn runner<J: Job>(&self, job: J, database: &Database) -> Arc<Runner<J>> {
        let (notifier, archive) = (self.notifier.clone(), self.archive.clone());
        Arc::new(Runner {
            notifier,
            webhook: self.webhook.clone(),
            archive,
            timing: self.timing,
            ..Runner::new(job, database.primary().clone())
        })
    }
}
