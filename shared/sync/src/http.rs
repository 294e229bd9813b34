//! Downloads, to a temporary file or as a stream: paced, conditional, bounded and retried.

use std::{
    io::{self, BufReader, Write},
    sync::Arc,
    time::Duration,
};

use backon::{ExponentialBuilder, Retryable};
use chrono::{DateTime, Utc};
use futures::{Stream, stream};
use reqwest::{
    Client, RequestBuilder, Response, StatusCode, Url,
    header::{self, HeaderMap},
};
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use tempfile::TempPath;
use tokio::{sync::Mutex, time::sleep};

use crate::{
    error::{DownloadError, SyncError},
    publishers,
};

const MAX_RETRIES: usize = 3;
const MAX_RETRY_AFTER: Duration = Duration::from_secs(120);
const MAX_DOWNLOAD_TIME: Duration = Duration::from_secs(600);

/// Ten times the largest file, and within a function's temporary storage.
const MAX_DOWNLOAD_MIB: u64 = 400;

/// How long to wait for a server, and between tries.
#[derive(Clone, Copy, Debug)]
pub struct RetryPolicy {
    /// Silence for this long fails a try.
    pub read_timeout: Duration,
    /// The wait before the second try, which doubles for each after it.
    pub first_delay: Duration,
}

impl Default for RetryPolicy {
    fn default() -> Self {
        Self { read_timeout: Duration::from_secs(60), first_delay: Duration::from_secs(1) }
    }
}

/// What lets a server answer that nothing has changed.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Validators {
    etag: Option<String>,
    last_modified: Option<String>,
}

impl Validators {
    /// For asking about another address, of which a time would say nothing.
    pub(crate) fn only_tag(&self) -> Self {
        Self { etag: self.etag.clone(), last_modified: None }
    }
}

pub(crate) struct Download {
    pub(crate) file: TempPath,
    /// Without its password or query.
    pub(crate) address: String,
    pub(crate) validators: Validators,
}

impl Download {
    pub(crate) fn unexpected(&self, what: impl Into<String>) -> SyncError {
        SyncError::Answer { address: self.address.clone(), what: what.into() }
    }

    pub(crate) fn json<T: DeserializeOwned>(&self) -> Result<T, SyncError> {
        serde_json::from_reader(BufReader::new(std::fs::File::open(&self.file)?)).map_err(|error| {
            self.unexpected(format!("did not answer with its usual JSON: {error}"))
        })
    }
}

#[derive(Clone)]
pub(crate) struct Http {
    client: Client,
    first_delay: Duration,
    /// Held while pausing, so that requests made at once still keep their distance.
    turn: Arc<Mutex<()>>,
}

impl Http {
    pub(crate) fn new(retry_policy: RetryPolicy, contact: Option<&str>) -> reqwest::Result<Self> {
        let contact = contact.map(|contact| format!(" ({contact})")).unwrap_or_default();
        let client = Client::builder()
            .user_agent(format!("kevctl/{}{contact}", env!("CARGO_PKG_VERSION")))
            .connect_timeout(retry_policy.read_timeout)
            .read_timeout(retry_policy.read_timeout)
            .timeout(MAX_DOWNLOAD_TIME)
            .build()?;
        Ok(Self { client, first_delay: retry_policy.first_delay, turn: Arc::default() })
    }

    /// Nothing, if it has not changed since it gave these validators.
    pub(crate) async fn if_changed(
        &self,
        url: &Url,
        known: &Validators,
    ) -> Result<Option<Download>, SyncError> {
        let conditions = [
            (header::IF_NONE_MATCH, &known.etag),
            (header::IF_MODIFIED_SINCE, &known.last_modified),
        ];
        let conditional = |request: RequestBuilder| {
            let held = conditions.iter().filter_map(|(name, value)| Some((name, value.as_ref()?)));
            held.fold(request, |request, (name, value)| request.header(name, value))
        };
        match self.get(url, conditional).await {
            // With no validators there was no question, and so "not modified" is no answer.
            Err(error)
                if error.status() == Some(StatusCode::NOT_MODIFIED)
                    && *known != Validators::default() =>
            {
                Ok(None)
            }
            other => other.map(Some),
        }
    }

    pub(crate) async fn get(
        &self,
        url: &Url,
        prepare: impl Fn(RequestBuilder) -> RequestBuilder,
    ) -> Result<Download, SyncError> {
        let (file, validators) =
            self.with_retries(url, || download(prepare(self.client.get(url.clone())))).await?;
        Ok(Download { file, address: redacted(url), validators })
    }

    /// Begins a download that is read as it arrives. The file at the address must never change.
    pub(crate) async fn stream(self, url: Url) -> Result<Body, SyncError> {
        let response = self.ask_from(&url, 0).await?;
        Ok(Body {
            address: redacted(&url),
            length: response.content_length(),
            http: self,
            url,
            response,
            position: 0,
            wanted: 0,
        })
    }

    async fn ask_from(&self, url: &Url, start: u64) -> Result<Response, SyncError> {
        self.with_retries(url, || {
            let request = self.client.get(url.clone()).header(header::ACCEPT_ENCODING, "identity");
            answer(
                if start > 0 {
                    request.header(header::RANGE, format!("bytes={start}-"))
                } else {
                    request
                },
                start > 0,
            )
        })
        .await
    }

    async fn with_retries<T, Attempt: Future<Output = Result<T, DownloadError>>>(
        &self,
        url: &Url,
        attempt: impl Fn() -> Attempt,
    ) -> Result<T, SyncError> {
        let paced = || async {
            self.wait(publishers::pause(url)).await;
            attempt().await.map_err(|failure| match failure {
                DownloadError::Status(status, Some(wait)) if wait > MAX_RETRY_AFTER => {
                    DownloadError::AskedToWait(status, wait.as_secs())
                }
                other => other,
            })
        };
        let http = self.clone();
        paced
            .retry(
                ExponentialBuilder::new()
                    .with_min_delay(self.first_delay)
                    .with_max_times(MAX_RETRIES),
            )
            .sleep(move |length| {
                let http = http.clone();
                async move { http.wait(length).await }
            })
            .when(is_retryable)
            .adjust(|failure, delay| match failure {
                DownloadError::Status(_, Some(retry_after)) => delay.and(Some(*retry_after)),
                _ => delay,
            })
            .await
            .map_err(|source| SyncError::Download { address: redacted(url), source })
    }

    async fn wait(&self, length: Duration) {
        let until = tokio::time::Instant::now() + length;
        let _turn = self.turn.lock().await;
        if length >= self.first_delay {
            // Requests that were refused together share one long wait.
            tokio::time::sleep_until(until).await;
        } else if !length.is_zero() {
            sleep(length).await;
        }
    }
}

/// A download in progress.
pub(crate) struct Body {
    pub(crate) address: String,
    pub(crate) length: Option<u64>,
    http: Http,
    url: Url,
    response: Response,
    /// Where the response is in the file.
    position: u64,
    /// The first byte that has not been given yet.
    wanted: u64,
}

impl Body {
    /// Its bytes. A connection that breaks is made again from where it broke.
    pub(crate) fn chunks(self) -> impl Stream<Item = io::Result<impl AsRef<[u8]>>> {
        let broken = |error: SyncError| {
            io::Error::new(io::ErrorKind::ConnectionAborted, database::describe(&error))
        };
        stream::try_unfold(self, move |mut body| async move {
            let mut tries = 0;
            loop {
                match body.response.chunk().await {
                    Ok(None) => return Ok(None),
                    Ok(Some(chunk)) => {
                        // A server that ignores the range starts again.
                        let known = chunk.len().min((body.wanted - body.position) as usize);
                        body.position += chunk.len() as u64;
                        if body.position > body.wanted {
                            body.wanted = body.position;
                            return Ok(Some((chunk.slice(known..), body)));
                        }
                    }
                    Err(error) if tries == MAX_RETRIES => {
                        return Err(broken(SyncError::Download {
                            address: body.address,
                            source: error.into(),
                        }));
                    }
                    Err(_) => {
                        tries += 1;
                        body.response =
                            body.http.ask_from(&body.url, body.wanted).await.map_err(broken)?;
                        body.position = if body.response.status() == StatusCode::PARTIAL_CONTENT {
                            body.wanted
                        } else {
                            0
                        };
                    }
                }
            }
        })
    }
}

/// An address of the user's own may hold a password or a key.
fn redacted(url: &Url) -> String {
    format!("{}{}", url.origin().ascii_serialization(), url.path())
}

async fn answer(request: RequestBuilder, may_be_a_part: bool) -> Result<Response, DownloadError> {
    let response = request.send().await?;
    match response.status() {
        StatusCode::OK => Ok(response),
        StatusCode::PARTIAL_CONTENT if may_be_a_part => Ok(response),
        status => Err(DownloadError::Status(status, retry_after(response.headers()))),
    }
}

fn is_retryable(failure: &DownloadError) -> bool {
    match failure {
        DownloadError::Status(status, _) => {
            status.is_server_error()
                || [StatusCode::TOO_MANY_REQUESTS, StatusCode::REQUEST_TIMEOUT].contains(status)
        }
        other => matches!(other, DownloadError::Transport(_)),
    }
}

async fn download(request: RequestBuilder) -> Result<(TempPath, Validators), DownloadError> {
    let mut response = answer(request, false).await?;
    let text = |name| Some(response.headers().get(name)?.to_str().ok()?.to_owned());
    let validators =
        Validators { etag: text(header::ETAG), last_modified: text(header::LAST_MODIFIED) };
    let (mut file, mut size) = (tempfile::NamedTempFile::new()?, 0);
    while let Some(chunk) = response.chunk().await? {
        size += chunk.len() as u64;
        if size > MAX_DOWNLOAD_MIB << 20 {
            return Err(DownloadError::TooLarge(MAX_DOWNLOAD_MIB));
        }
        file.write_all(&chunk)?;
    }
    Ok((file.into_temp_path(), validators))
}

/// It is a number of seconds, or a date.
fn retry_after(headers: &HeaderMap) -> Option<Duration> {
    let text = headers.get(header::RETRY_AFTER)?.to_str().ok()?.trim();
    text.parse()
        .map(Duration::from_secs)
        .ok()
        .or_else(|| (DateTime::parse_from_rfc2822(text).ok()?.to_utc() - Utc::now()).to_std().ok())
}
