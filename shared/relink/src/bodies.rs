//! Fetching and scanning bodies, with a bound on requests in flight and on memory.

use std::{num::NonZeroUsize, pin::Pin, sync::Arc};

use async_trait::async_trait;
use fanout::BoxError;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use tokio::{
    io::{AsyncRead, AsyncReadExt},
    sync::Semaphore,
};

use crate::{
    BodyState,
    scan::{Scan, scan},
};

const MAX_BODY_BYTES: u64 = 16 << 20;

/// Nearly every body is smaller than this. The others are read only a few at a time.
const ORDINARY_BODY: u64 = 128 << 10;
const LARGE_BODIES_AT_ONCE: usize = 2;

/// No object has this key, so a store that is well answers that it is missing.
const PROBE_KEY: &str = "kevctl/no-such-object";

/// An object's bytes, as they arrive.
pub type BodyReader = Pin<Box<dyn AsyncRead + Send>>;

/// Where exploit bodies are archived.
#[async_trait]
pub trait BodyStore: Send + Sync {
    /// Starts to read an object. `None` only if the store says that there is no such key: being
    /// refused is an error.
    async fn open(&self, key: &str) -> Result<Option<BodyReader>, BoxError>;
}

/// What was found in a body that could be read.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct ScannedBody {
    pub(crate) state: BodyState,
    /// Unknown for a body that was not read to its end.
    pub(crate) sha256: Option<String>,
    #[serde(flatten)]
    pub(crate) scan: Scan,
}

/// What came of asking for a body.
#[derive(Clone, Debug)]
pub(crate) enum Fetched {
    Scanned(ScannedBody),
    Missing,
    Unreadable(String),
}

/// The store is failing as a whole, so its silence says nothing about any one body.
#[derive(Debug, thiserror::Error)]
#[error("the exploit bodies' bucket cannot be read")]
pub(crate) struct Outage(#[source] pub(crate) BoxError);

pub(crate) struct Fetcher {
    store: Arc<dyn BodyStore>,
    requests: Semaphore,
    large_bodies: Semaphore,
}

impl Fetcher {
    pub(crate) fn new(store: Arc<dyn BodyStore>, at_once: NonZeroUsize) -> Self {
        Self {
            store,
            requests: Semaphore::new(at_once.get()),
            large_bodies: Semaphore::new(LARGE_BODIES_AT_ONCE),
        }
    }

    /// A failure is the object's own only if the store then answers, and the object fails again.
    pub(crate) async fn fetch(&self, key: &str) -> Result<Fetched, Outage> {
        let _turn = self.requests.acquire().await;
        if let Ok(fetched) = self.read(key).await {
            return Ok(fetched);
        }
        self.store.open(PROBE_KEY).await.map_err(Outage)?;
        match self.read(key).await {
            Ok(fetched) => Ok(fetched),
            Err(error) => {
                self.store.open(PROBE_KEY).await.map_err(Outage)?;
                Ok(Fetched::Unreadable(database::describe(&*error)))
            }
        }
    }

    async fn read(&self, key: &str) -> Result<Fetched, BoxError> {
        let Some(mut reader) = self.store.open(key).await? else { return Ok(Fetched::Missing) };
        let mut body = Vec::new();
        (&mut reader).take(ORDINARY_BODY).read_to_end(&mut body).await?;
        if (body.len() as u64) < ORDINARY_BODY {
            return Ok(Fetched::Scanned(examine(&body)));
        }
        let _turn = self.large_bodies.acquire().await;
        reader.take(MAX_BODY_BYTES + 1 - ORDINARY_BODY).read_to_end(&mut body).await?;
        Ok(Fetched::Scanned(tokio::task::spawn_blocking(move || examine(&body)).await?))
    }
}

fn examine(body: &[u8]) -> ScannedBody {
    if body.len() as u64 > MAX_BODY_BYTES {
        // Reading stopped in mid-line, perhaps in the middle of an id.
        let whole_lines = body.iter().rposition(|&byte| byte == b'\n').unwrap_or(0);
        return ScannedBody {
            state: BodyState::TooLarge,
            sha256: None,
            scan: scan(&body[..whole_lines]),
        };
    }
    let state = match body {
        _ if body.trim_ascii().is_empty() => BodyState::Empty,
        _ if body.contains(&0) => BodyState::Binary,
        _ => BodyState::Scanned,
    };
    ScannedBody { state, sha256: Some(hex::encode(Sha256::digest(body))), scan: scan(body) }
}
