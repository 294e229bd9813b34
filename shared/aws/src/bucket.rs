//! The S3 bucket: exploit bodies are read from it, and the archive and quarantine written to it.

use std::{env, path::Path};

use async_trait::async_trait;
use aws_sdk_s3::{Client, config::Builder, error::ProvideErrorMetadata, primitives::ByteStream};
use fanout::{Archive, BoxError};
use relink::{BodyReader, BodyStore};

use crate::Aws;

/// One bucket.
pub struct Bucket {
    client: Client,
    name: String,
}

impl Aws {
    /// The bucket with this name.
    pub fn bucket(&self, name: String) -> Bucket {
        // A store at an address of the user's own has no host name for each bucket.
        let has_own_endpoint =
            self.0.endpoint_url().is_some() || env::var_os("AWS_ENDPOINT_URL_S3").is_some();
        Bucket {
            client: Client::from_conf(
                Builder::from(&self.0).force_path_style(has_own_endpoint).build(),
            ),
            name,
        }
    }
}

/// S3's own code and message. The SDK's text also quotes the request's id, and a finding that held
/// that would differ on every sweep.
#[derive(Debug, thiserror::Error)]
#[error("S3 answered {status} {code}")]
struct Refused {
    status: u16,
    code: String,
}

#[async_trait]
impl BodyStore for Bucket {
    async fn open(&self, key: &str) -> Result<Option<BodyReader>, BoxError> {
        let error = match self.client.get_object().bucket(&self.name).key(key).send().await {
            Ok(object) => return Ok(Some(Box::pin(object.body.into_async_read()))),
            Err(error) => error,
        };
        match (error.raw_response().map(|response| response.status().as_u16()), error.code()) {
            // Not NoSuchBucket, and not the 403 that stands for a missing key without s3:ListBucket.
            (Some(404), Some("NoSuchKey" | "NotFound") | None) => Ok(None),
            (Some(status), code) if status >= 300 => {
                Err(Refused { status, code: code.unwrap_or("with no code").to_owned() }.into())
            }
            _ => Err(error.into()),
        }
    }
}

#[async_trait]
impl Archive for Bucket {
    async fn put(&self, key: &str, file: &Path) -> Result<(), BoxError> {
        let request =
            self.client.put_object().bucket(&self.name).key(key).content_type("application/json");
        request.body(ByteStream::from_path(file).await?).send().await?;
        Ok(())
    }
}
