//! Why a whole file was not imported. In every case the database is as it was.

use files::FileError;

use crate::Kind;

/// Why an import failed.
#[derive(Debug, thiserror::Error)]
#[error("cannot import {input} as {kind}")]
pub struct ImportError {
    /// What it was taken for.
    pub kind: Kind,
    /// The file or folder, as the user named it.
    pub input: String,
    #[source]
    pub(crate) cause: Failure,
}

#[derive(Debug, thiserror::Error)]
pub(crate) enum Failure {
    #[error(transparent)]
    Refused(#[from] FileError),
    #[error("the database did not take it")]
    Database(#[from] sqlx::Error),
    #[error("its reader stopped")]
    Reader(#[from] tokio::task::JoinError),
}
