//! What happens to every request and every answer.

use std::{
    hash::{DefaultHasher, Hash, Hasher},
    time::Duration,
};

use axum::{
    body::{Body, to_bytes},
    extract::Request,
    http::{HeaderName, HeaderValue, StatusCode, header},
    middleware::Next,
    response::{IntoResponse, Response},
};

use crate::{error::Failure, pages};

/// Just inside API Gateway's own.
const TIME_LIMIT: Duration = Duration::from_secs(25);
const LONGEST_ADDRESS: usize = 8 << 10;

/// Many times the longest form.
const LARGEST_BODY: usize = 64 << 10;

const POLICY: &str = "default-src 'none'; style-src 'self'; script-src 'self'; img-src 'self'; connect-src 'self'; \
                      form-action 'self'; base-uri 'none'; frame-ancestors 'none'";

fn is_admin(request: &Request) -> bool {
    request.uri().path().starts_with("/admin")
}

/// Refuses what no route should see, and bounds the rest.
pub(crate) async fn screen(request: Request, next: Next) -> Result<Response, Failure> {
    if request.uri().path_and_query().is_some_and(|all| all.as_str().len() > LONGEST_ADDRESS) {
        return Err(Failure::new(
            StatusCode::URI_TOO_LONG,
            "the address is past the limit of 8 KiB",
        ));
    }
    let late = |_| Failure::new(StatusCode::SERVICE_UNAVAILABLE, "the request ran out of time");
    tokio::time::timeout(TIME_LIMIT, admit(request, next)).await.map_err(late)?
}

async fn admit(request: Request, next: Next) -> Result<Response, Failure> {
    // Read before any refusal, as a body that is left unread costs the client its connection.
    let (head, body) = request.into_parts();
    let large =
        |_| Failure::new(StatusCode::PAYLOAD_TOO_LARGE, "the body is past the limit of 64 KiB");
    let request =
        Request::from_parts(head, to_bytes(body, LARGEST_BODY).await.map_err(large)?.into());
    // Signing in has no session to tie a CSRF token to, so the browser's own word covers it.
    let site = request.headers().get("sec-fetch-site");
    if !request.method().is_safe() && site.is_some_and(|site| site != "same-origin") {
        return Err(Failure::new(StatusCode::FORBIDDEN, "this action came from another site"));
    }
    Ok(next.run(request).await)
}

/// A browser is shown a page where a program gets JSON.
pub(crate) async fn errors_as_pages(request: Request, next: Next) -> Response {
    let accepts = request.headers().get(header::ACCEPT).and_then(|value| value.to_str().ok());
    let is_browser = accepts.is_some_and(|accepts| accepts.contains("text/html"));
    let asked = request
        .uri()
        .path_and_query()
        .filter(|_| request.method().is_safe())
        .map(ToString::to_string);
    let mut response = next.run(request).await;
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
pub(crate) async fn revalidate(request: Request, next: Next) -> Response {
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

pub(crate) async fn secure(request: Request, next: Next) -> Response {
    let is_admin = is_admin(&request);
    let mut response = next.run(request).await;
    let always = [
        (header::CONTENT_SECURITY_POLICY, POLICY),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
        (header::REFERRER_POLICY, "same-origin"),
        (header::CACHE_CONTROL, if is_admin { "no-store" } else { "no-cache" }),
    ];
    for (name, value) in always {
        response.headers_mut().insert(name, HeaderValue::from_static(value));
    }
    response
}
