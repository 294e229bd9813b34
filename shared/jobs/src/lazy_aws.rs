//! The AWS clients and secrets that the settings name.

use std::{io, path::PathBuf, sync::Arc};

use database::ConnectError;
use fanout::{BoxError, Moved, Queue, RunId};
use relink::{BodyStore, Folder};
use secrecy::SecretString;

use crate::{
    clients::Clients,
    settings::{self, SettingError},
};

pub(crate) const BUCKET: &str = "S3_BUCKET_NAME";
const SHARD_QUEUE: &str = "SHARD_QUEUE_URL";

/// Why something that the settings name could not be reached.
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
    /// The dead-letter queues could not be emptied.
    #[error("cannot redrive")]
    Redrive(#[source] BoxError),
    /// The `aws` feature was off.
    #[error("{0} needs AWS, which `make demo` leaves out of kevctl: use one from `cargo install`")]
    BuiltWithoutAws(&'static str),
}

/// The SDK, loaded only if a setting turns out to need it.
#[derive(Default)]
pub struct LazyAws(tokio::sync::OnceCell<Option<Clients>>);

impl LazyAws {
    /// `setting` is the one that needs it.
    pub(crate) async fn get(&self, setting: &'static str) -> Result<&Clients, SetupError> {
        let clients = self.0.get_or_init(Clients::from_env).await;
        clients.as_ref().ok_or(SetupError::BuiltWithoutAws(setting))
    }

    /// Where exploit bodies are read from: this folder, or else the settings' folder or bucket.
    pub async fn bodies(
        &self,
        folder: Option<PathBuf>,
    ) -> Result<Option<Arc<dyn BodyStore>>, SetupError> {
        let Some(path) = folder.or(settings::text("KEVCTL_BODIES_DIR").map(Into::into)) else {
            let Some(bucket) = settings::text(BUCKET) else { return Ok(None) };
            return Ok(Some(self.get(BUCKET).await?.bodies(bucket)));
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
        self.get(name).await?.secret(arn).await.map_err(|error| SetupError::Secret(name, error))
    }

    /// The shard and finalise queues that the environment names.
    pub async fn queues(&self) -> Result<Box<dyn Queue>, SetupError> {
        let urls = queue_urls()?;
        Ok(self.get(SHARD_QUEUE).await?.queues(urls))
    }

    /// Moves the messages of one run, or of every run, back from those queues' dead-letter queues.
    pub async fn redrive(&self, run: Option<RunId>) -> Result<Moved, SetupError> {
        let urls = queue_urls()?;
        self.get(SHARD_QUEUE).await?.redrive(urls, run).await.map_err(SetupError::Redrive)
    }
}

fn queue_urls() -> Result<[String; 2], SettingError> {
    Ok([settings::required(SHARD_QUEUE)?, settings::required("FINALISE_QUEUE_URL")?])
}
