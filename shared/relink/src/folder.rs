//! Exploit bodies in a local folder, such as a checkout of Exploit-DB.

use std::{
    io::{self, ErrorKind},
    path::{Path, PathBuf},
};

use async_trait::async_trait;
use fanout::BoxError;
use tokio::fs::{self, File};

use crate::{BodyReader, BodyStore};

/// A key is a path from the folder's top.
pub struct Folder(PathBuf);

impl Folder {
    /// Fails unless it is a folder that can be read.
    pub fn open(path: &Path) -> io::Result<Self> {
        path.read_dir()?;
        path.canonicalize().map(Self)
    }
}

#[async_trait]
impl BodyStore for Folder {
    async fn open(&self, key: &str) -> Result<Option<BodyReader>, BoxError> {
        let path = match fs::canonicalize(self.0.join(key)).await {
            Ok(path) => path,
            Err(error)
                if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) =>
            {
                return Ok(None);
            }
            Err(error) => return Err(error.into()),
        };
        // Keys come from a feed. One that leaves by `..` or by a link must not even show what exists there.
        if !path.starts_with(&self.0) || !fs::metadata(&path).await?.is_file() {
            return Ok(None);
        }
        Ok(Some(Box::pin(File::open(path).await?)))
    }
}
