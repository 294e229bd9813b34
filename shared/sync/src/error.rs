//! Why a feed was not brought up to date. What it had stored stays.

use std::time::Duration;

use reqwest::StatusCode;

#[derive(Debug, thiserror::Error)]
pub(crate) enum SyncError {
    #[error("cannot download {address}")]
    Download { address: String, source: DownloadError },
    #[error(transparent)]
    Import(#[from] feeds::ImportError),
    #[error("cannot read all of {address}")]
    Archive { address: String, source: feeds::FileError },
    /// It answered, but not as its documentation says.
    #[error("{address} {what}")]
    Answer { address: String, what: String },
    #[error("{0}")]
    Setup(String),
    #[error("the database did not answer")]
    Database(#[from] sqlx::Error),
    #[error("cannot use a temporary file")]
    File(#[from] std::io::Error),
}

#[derive(Debug, thiserror::Error)]
pub(crate) enum DownloadError {
    #[error("the server answered {0}")]
    Status(StatusCode, Option<Duration>),
    #[error("the server answered {0}, and asks for a wait of {1} seconds")]
    AskedToWait(StatusCode, u64),
    #[error("it is past the limit of {0} MiB")]
    TooLarge(u64),
    #[error(transparent)]
    Transport(reqwest::Error),
    #[error("cannot write a temporary file")]
    File(#[from] std::io::Error),
}

impl From<reqwest::Error> for DownloadError {
    fn from(error: reqwest::Error) -> Self {
        Self::Transport(error.without_url())
    }
}

impl SyncError {
    pub(crate) fn status(&self) -> Option<StatusCode> {
        match self {
            Self::Download { source: DownloadError::Status(status, _), .. } => Some(*status),
            _ => None,
        }
    }
}
