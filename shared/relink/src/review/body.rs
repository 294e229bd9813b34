//! An exploit's body, for a reviewer to read.

use fanout::BoxError;
use serde::Serialize;
use tokio::io::AsyncReadExt;
use utoipa::ToSchema;

use crate::BodyStore;

/// Ten times all but one body in a hundred.
const MAX_SHOWN_BYTES: usize = 256 << 10;

/// The start of a body, as text that can only be read.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct Body {
    /// Up to 256 KiB of it, with control characters replaced.
    pub text: String,
    /// Whether there is more.
    pub is_cut: bool,
}

/// Nothing, if the store has no such object.
pub async fn body(store: &dyn BodyStore, key: &str) -> Result<Option<Body>, BoxError> {
    let Some(reader) = store.open(key).await? else { return Ok(None) };
    let mut bytes = Vec::new();
    reader
        .take(MAX_SHOWN_BYTES as u64 + 1)
        .read_to_end(&mut bytes)
        .await
        .map_err(|error| format!("it was cut short ({error})"))?;
    let text =
        String::from_utf8_lossy(&bytes[..bytes.len().min(MAX_SHOWN_BYTES)]).replace("\r\n", "\n");
    let text = text.replace(|c| advisory::acts_on_display(c) && !"\n\t".contains(c), "\u{FFFD}");
    Ok(Some(Body { text, is_cut: bytes.len() > MAX_SHOWN_BYTES }))
}
