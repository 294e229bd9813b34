//! The router, behind API Gateway.

use std::{process::ExitCode, sync::Arc};

use axum::{
    body::to_bytes,
    extract::Request,
    http::StatusCode,
    middleware::{Next, from_fn},
    response::Response,
};
use jobs::LazyAws;
use lambda_http::{Adapter, Service, request::LambdaRequest};
use lambda_runtime::{LambdaEvent, service_fn};
use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};
use serde_json::Value;
use web::App;

use crate::start::{self, Purpose};

/// What API Gateway passes on as it came, and an address cannot hold.
const NOT_IN_ADDRESS: &AsciiSet =
    &CONTROLS.add(b' ').add(b'"').add(b'#').add(b'<').add(b'>').add(b'`');

/// Lambda's limit on an answer, less room for its headers.
const MAX_RESPONSE_BYTES: usize = 6_200_000;

/// Answers API Gateway's version 2 events until the process is stopped.
pub async fn api() -> ExitCode {
    start::run(async {
        let aws = LazyAws::default();
        let database = start::database(&aws, Purpose::Routes).await?;
        let router = App::from_env(database.primary().clone(), &aws).await?.router();
        let shared = Arc::new((database, aws));
        let adapt = move |request: Request, next: Next| {
            let shared = Arc::clone(&shared);
            async move {
                let response = next.run(request).await;
                if response.status() == StatusCode::INTERNAL_SERVER_ERROR {
                    Box::pin(start::readdress(&shared.0, &shared.1, Purpose::Routes)).await;
                }
                fitted(response).await
            }
        };
        let router = router.layer(from_fn(adapt));
        let answer = service_fn(|LambdaEvent { payload, context }| {
            let mut routes = Adapter::from(router.clone());
            async move {
                Ok::<_, lambda_runtime::Error>(
                    routes.call(LambdaEvent::new(request(payload)?, context)).await?,
                )
            }
        });
        Box::pin(lambda_runtime::run(answer)).await
    })
    .await
}

/// `lambda_http` panics on an address that is not well formed, so it is mended first.
fn request(mut event: Value) -> serde_json::Result<LambdaRequest> {
    for field in ["rawPath", "rawQueryString"] {
        if let Some(Value::String(text)) = event.get_mut(field) {
            *text = utf8_percent_encode(text, NOT_IN_ADDRESS).to_string();
        }
    }
    serde_json::from_str(&event.to_string())
}

/// An answer travels as a JSON string, or else in base 64. One that would not fit is refused,
/// since cutting it short would pass for a shorter catalogue.
async fn fitted(response: Response) -> Response {
    let (head, body) = response.into_parts();
    let fits = |bytes: &[u8]| {
        let escapes = bytes.iter().filter(|&&byte| byte < b' ' || b"\"\\".contains(&byte)).count();
        let as_text = if str::from_utf8(bytes).is_ok() { bytes.len() + escapes } else { 0 };
        as_text.max(bytes.len().div_ceil(3) * 4) <= MAX_RESPONSE_BYTES
    };
    match to_bytes(body, MAX_RESPONSE_BYTES).await {
        Ok(bytes) if fits(&bytes) => Response::from_parts(head, bytes.into()),
        _ => web::too_large(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn an_answer_that_would_not_fit_is_refused_whole() {
        for (text, times, status) in
            [("a", 4_000_000, 200), ("a", 7_000_000, 413), ("\"", 4_000_000, 413)]
        {
            assert_eq!(fitted(Response::new(text.repeat(times).into())).await.status(), status);
        }
    }
}
