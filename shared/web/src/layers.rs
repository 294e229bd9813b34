//! What happens to every request and every answer.

use std::{
    hash::{DefaultHasher, Hash, Hasher},
    time::Duration,
};

use axum::{
    Router,
    body::{Body, Bytes, to_bytes},
    extract::{DefaultBodyLimit, FromRequest, Request},
    http::{HeaderName, HeaderValue, StatusCode, header},
    middleware::{Next, from_fn},
    response::{IntoResponse, Response},
};

use tower_http::{
    CompressionLevel, compression::CompressionLayer, set_header::SetResponseHeaderLayer,
    timeout::TimeoutLayer,
};

use crate::{App, error::Failure, pages};

/// Just inside API Gateway's own.
const TIME_LIMIT: Duration = Duration::from_secs(25);
const MAX_URL_BYTES: usize = 8 << 10;

/// Many times the longest form.
const MAX_BODY_BYTES: usize = 64 << 10;

const POLICY: &str = "default-src 'none'; style-src 'self'; script-src 'self'; img-src 'self'; connect-src 'self'; \
                      form-action 'self'; base-uri 'none'; frame-ancestors 'none'";

fn is_admin(request: &Request) -> bool {
    request.uri().path().starts_with("/admin")
}

/// Wraps every route. The last layer is the outermost.
pub(crate) fn around(routes: Router<App>) -> Router<App> {
    let header =
        |name, value| SetResponseHeaderLayer::overriding(name, HeaderValue::from_static(value));
    routes
        .layer(from_fn(screen))
        .layer(DefaultBodyLimit::max(MAX_BODY_BYTES))
        .layer(TimeoutLayer::with_status_code(StatusCode::REQUEST_TIMEOUT, TIME_LIMIT))
        .layer(from_fn(errors_as_pages))
        .layer(from_fn(revalidate))
        .layer(header(header::CONTENT_SECURITY_POLICY, POLICY))
        .layer(header(header::X_CONTENT_TYPE_OPTIONS, "nosniff"))
        .layer(header(header::REFERRER_POLICY, "same-origin"))
        .layer(from_fn(cache_control))
        .layer(CompressionLayer::new().quality(CompressionLevel::Fastest))
}

/// Refuses what no route should see.
async fn screen(request: Request, next: Next) -> Result<Response, Failure> {
    if request.uri().path_and_query().is_some_and(|all| all.as_str().len() > MAX_URL_BYTES) {
        return Err(Failure::new(
            StatusCode::URI_TOO_LONG,
            "the address is past the limit of 8 KiB",
        ));
    }
    // Read before any refusal, as a body that is left unread costs the client its connection.
    let (head, body) = request.into_parts();
    let large =
        |_| Failure::new(StatusCode::PAYLOAD_TOO_LARGE, "the body is past the limit of 64 KiB");
    let body =
        Bytes::from_request(Request::from_parts(head.clone(), body), &()).await.map_err(large)?;
    let request = Request::from_parts(head, body.into());
    // Signing in has no session to tie a CSRF token to, so the browser's own word covers it.
    let site = request.headers().get("sec-fetch-site");
    if !request.method().is_safe() && site.is_some_and(|site| site != "same-origin") {
        return Err(Failure::new(StatusCode::FORBIDDEN, "this action came from another site"));
    }
    Ok(next.run(request).await)
}

/// A browser is shown a page where a program gets JSON.
async fn errors_as_pages(request: Request, next: Next) -> Response {
    let accepts = request.headers().get(header::ACCEPT).and_then(|value| value.to_str().ok());
    let is_browser = accepts.is_some_and(|accepts| accepts.contains("text/html"));
    let asked = request
        .uri()
        .path_and_query()
        .filter(|_| request.method().is_safe())
        .map(ToString::to_string);
    let mut response = next.run(request).await;
    if response.status() == StatusCode::REQUEST_TIMEOUT {
        response = Failure::new(StatusCode::SERVICE_UNAVAILABLE, "the request ran out of time")
            .into_response();
    }
    match response.extensions_mut().remove::<Failure>() {
        Some(failure) if is_browser => pages::failure(&failure, asked),
        _ => response,
    }
}

/// A tag for an answer that is made from these and the time. It is weak, as the bytes may differ.
pub(crate) fn tag_of(contents: &impl Hash) -> [(HeaderName, String); 1] {
    let mut hasher = DefaultHasher::new();
    contents.hash(&mut hasher);
    [(header::ETAG, format!("W/\"{:016x}\"", hasher.finish()))]
}

/// Tags each public answer by what it holds, so that any change shows, a removal included.
async fn revalidate(request: Request, next: Next) -> Response {
    let known = request.headers().get(header::IF_NONE_MATCH).and_then(|tags| tags.to_str().ok());
    let known = known.unwrap_or_default().to_owned();
    let is_public_read = request.method().is_safe() && !is_admin(&request);
    let mut response = next.run(request).await;
    if !is_public_read || response.status() != StatusCode::OK {
        return response;
    }
    if !response.headers().contains_key(header::ETAG) {
        let (head, body) = response.into_parts();
        response = match to_bytes(body, usize::MAX).await {
            Ok(bytes) => (head, tag_of(&bytes), Body::from(bytes)).into_response(),
            Err(error) => return Failure::fault(&error).into_response(),
        };
    }
    let tag = response.headers().get(header::ETAG).and_then(|tag| tag.to_str().ok());
    let opaque = |tag: &str| tag.trim().trim_start_matches("W/").to_owned();
    match tag.filter(|tag| known.split(',').any(|one| opaque(one) == opaque(tag) || one == "*")) {
        Some(tag) => (StatusCode::NOT_MODIFIED, [(header::ETAG, tag.to_owned())]).into_response(),
        None => response,
    }
}

async fn cache_control(request: Request, next: Next) -> impl IntoResponse {
    (
        [(header::CACHE_CONTROL, if is_admin(&request) { "no-store" } else { "no-cache" })],
        next.run(request).await,
    )
}
