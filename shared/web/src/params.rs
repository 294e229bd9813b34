//! Reading what a request says. Whatever is wrong with it is a 400 that names the parameter.

use std::ops::RangeInclusive;

use advisory::CveId;
use axum::{
    body::Bytes,
    extract::{FromRequest, FromRequestParts, Path, Request},
    http::request::Parts,
};
use chrono::Utc;
use serde::de::DeserializeOwned;
use url::form_urlencoded;

use crate::error::Failure;

/// Clients add this parameter to defeat caches.
pub(crate) const CACHE_BUSTER: &str = "_t";

/// A query string.
pub(crate) struct Query<T>(pub(crate) T);

/// A form, from its query string or its body. A field that was left blank is absent.
pub(crate) struct Form<T>(pub(crate) T);

/// A JSON body.
pub(crate) struct JsonBody<T>(pub(crate) T);

/// The one variable part of a path.
pub(crate) struct Segment(pub(crate) String);

impl<T: DeserializeOwned, S: Sync> FromRequestParts<S> for Query<T> {
    type Rejection = Failure;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self, Failure> {
        decode(parts.uri.query().unwrap_or_default().as_bytes(), |name, _| name != CACHE_BUSTER)
            .map(Self)
    }
}

impl<T: DeserializeOwned> Form<T> {
    pub(crate) fn decode(encoded: &[u8]) -> Result<Self, Failure> {
        decode(encoded, |_, value| !value.trim().is_empty()).map(Self)
    }
}

impl<T: DeserializeOwned, S: Sync> FromRequestParts<S> for Form<T> {
    type Rejection = Failure;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self, Failure> {
        Self::decode(parts.uri.query().unwrap_or_default().as_bytes())
    }
}

impl<T: DeserializeOwned, S: Send + Sync> FromRequest<S> for JsonBody<T> {
    type Rejection = Failure;

    async fn from_request(request: Request, _: &S) -> Result<Self, Failure> {
        let body = body(request).await?;
        // A struct would also read itself from an array.
        let object: serde_json::Map<_, _> = serde_json::from_slice(&body).map_err(|error| {
            Failure::bad_request(format!("the body is not a JSON object: {error}"))
        })?;
        serde_path_to_error::deserialize(object).map(Self).map_err(in_plain_words)
    }
}

impl<S: Send + Sync> FromRequestParts<S> for Segment {
    type Rejection = Failure;

    async fn from_request_parts(parts: &mut Parts, state: &S) -> Result<Self, Failure> {
        let segment = Path::<String>::from_request_parts(parts, state).await.ok();
        let text = segment.map(|Path(text)| text).filter(|text| !text.contains('\0'));
        text.map(Self).ok_or_else(|| Failure::bad_request("id: it is not text"))
    }
}

pub(crate) async fn body(request: Request) -> Result<Bytes, Failure> {
    let body = Bytes::from_request(request, &()).await;
    body.map_err(|refusal| Failure::new(refusal.status(), refusal.body_text()))
}

pub(crate) fn decode<T: DeserializeOwned>(
    encoded: &[u8],
    is_kept: impl Fn(&str, &str) -> bool,
) -> Result<T, Failure> {
    let pairs = form_urlencoded::parse(encoded).filter(|(name, value)| is_kept(name, value));
    if let Some((name, _)) = pairs.clone().find(|(_, value)| value.contains('\0')) {
        return Err(Failure::bad_request(format!("{name}: it holds a NUL character")));
    }
    let kept = form_urlencoded::Serializer::new(String::new()).extend_pairs(pairs).finish();
    serde_path_to_error::deserialize(serde_html_form::Deserializer::from_bytes(kept.as_bytes()))
        .map_err(in_plain_words)
}

fn in_plain_words(error: impl ToString) -> Failure {
    let said = error.to_string();
    let missing = said
        .strip_prefix("missing field `")
        .map(|name| format!("{}: it must be given", name.trim_end_matches('`')));
    Failure::bad_request(missing.unwrap_or(said))
}

pub(crate) fn cve(name: &str, text: &str) -> Result<CveId, Failure> {
    CveId::parse(text, Utc::now().into())
        .map_err(|why| Failure::bad_request(format!("{name}: {why}")))
}

/// A page's size, where none was given the usual one.
pub(crate) fn limit(given: Option<u32>, usual: u32, most: u32) -> Result<u32, Failure> {
    let (limit, allowed) = (given.unwrap_or(usual), RangeInclusive::new(1, most));
    let refusal = || Failure::bad_request(format!("limit: it must be from 1 to {most}"));
    allowed.contains(&limit).then_some(limit).ok_or_else(refusal)
}
