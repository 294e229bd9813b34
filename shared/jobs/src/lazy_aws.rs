//! The AWS clients and secrets that the settings name.

use std::{io, path::PathBuf, sync::Arc};

use aws::Aws;
use database::ConnectError;
use fanout::BoxError;
use relink::{BodyStore, Folder};
use secrecy::SecretString;

use crate::settings::{self, SettingError};

/// Why the database's address or another secret could not be worked out.
#[derive(Debug, thiserror::Error)]
pub enum SetupError {
    /// It is not an address.
    #[error(transparent)]
    Address(#[from] ConnectError),
    /// A setting is missing or not understood.
    #[error(transparent)]
    Setting(#[from] SettingError),
    /// The file of roots is absent.
    #[error("DATABASE_CA_FILE is {}, which is not a file", .0.display())]
    NoRoots(PathBuf),
    /// The folder of bodies is not one.
    #[error("cannot read exploit bodies from {}", .0.display())]
    Folder(PathBuf, #[source] io::Error),
    /// Its secret could not be fetched.
    #[error("cannot read the secret in {0}")]
    Secret(&'static str, #[source] BoxError),
}

/// The SDK, loaded only if a setting turns out to need it.
#[derive(Default)]
pub struct LazyAws(tokio::sync::OnceCell<Aws>);

impl LazyAws {
    pub(crate) async fn get(&self) -> &Aws {
        self.0.get_or_init(|| Box::pin(Aws::from_env())).await
    }

    /// The configured bucket, if there is one.
    pub async fn bucket(&self) -> Option<Arc<aws::Bucket>> {
        let name = settings::text("S3_BUCKET_NAME")?;
        Some(Arc::new(self.get().await.bucket(name)))
    }

    /// Where exploit bodies are read from: this folder, or else the settings' folder or bucket.
    pub async fn bodies(
        &self,
        folder: Option<PathBuf>,
    ) -> Result<Option<Arc<dyn BodyStore>>, SetupError> {
        let Some(path) = folder.or(settings::text("KEVCTL_BODIES_DIR").map(Into::into)) else {
            return Ok(self.bucket().await.map(|bucket| bucket as _));
        };
        Ok(Some(Arc::new(Folder::open(&path).map_err(|error| SetupError::Folder(path, error))?)))
    }

    /// A setting that holds a secret itself, or the ARN of one.
    pub async fn secret(&self, name: &'static str) -> Result<Option<SecretString>, SetupError> {
        match settings::text(name) {
            Some(arn) if arn.starts_with("arn:aws") => self.fetch(name, &arn).await.map(Some),
            other => Ok(other.map(Into::into)),
        }
    }

    pub(crate) async fn fetch(
        &self,
        name: &'static str,
        arn: &str,
    ) -> Result<SecretString, SetupError> {
        Box::pin(self.get().await.secret(arn))
            .await
            .map_err(|error| SetupError::Secret(name, error))
    }

    /// The shard and finalise queues that the environment names.
    pub async fn queues(&self) -> Result<aws::Queues, SettingError> {
        let (shards, finalise) =
            (settings::required("SHARD_QUEUE_URL")?, settings::required("FINALISE_QUEUE_URL")?);
        Ok(self.get().await.queues(shards, finalise))
    }
}
