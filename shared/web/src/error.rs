//! What a caller is told of a failure. The cause of a fault of ours goes only to the log.

use axum::{
    Json,
    http::{HeaderValue, StatusCode, header},
    response::{IntoResponse, Response},
};
use kev::catalogue::TooManyWords;
use relink::review::{GcveError, ReviewError};
use serde::Serialize;
use utoipa::ToSchema;

/// A refusal or a fault.
#[derive(Clone, Debug, Serialize, ToSchema)]
pub(crate) struct Failure {
    #[serde(skip)]
    pub(crate) status: StatusCode,
    /// What is wrong, in words.
    pub(crate) error: String,
    /// An attach was refused that `force` may allow.
    #[serde(skip)]
    pub(crate) may_be_forced: bool,
}

impl Failure {
    pub(crate) fn new(status: StatusCode, error: impl ToString) -> Self {
        Self { status, error: error.to_string(), may_be_forced: false }
    }

    pub(crate) fn bad_request(error: impl ToString) -> Self {
        Self::new(StatusCode::BAD_REQUEST, error)
    }

    pub(crate) fn fault(cause: &(dyn std::error::Error + 'static)) -> Self {
        tracing::error!(error = database::describe(cause), "a request failed");
        Self::new(StatusCode::INTERNAL_SERVER_ERROR, "the server failed, and its log has the cause")
    }
}

impl From<sqlx::Error> for Failure {
    fn from(error: sqlx::Error) -> Self {
        Self::fault(&error)
    }
}

impl From<std::io::Error> for Failure {
    fn from(error: std::io::Error) -> Self {
        Self::fault(&error)
    }
}

impl From<TooManyWords> for Failure {
    fn from(error: TooManyWords) -> Self {
        Self::bad_request(format!("q: {error}"))
    }
}

impl From<GcveError> for Failure {
    fn from(error: GcveError) -> Self {
        Self::bad_request(error)
    }
}

impl From<ReviewError> for Failure {
    fn from(error: ReviewError) -> Self {
        use ReviewError::*;
        let status = match error {
            Database(cause) => return cause.into(),
            NoSuchExploit(_) | NoSuchBulkAction(_) => StatusCode::NOT_FOUND,
            BadId { .. } | BadText { .. } | IdCount(_) => StatusCode::BAD_REQUEST,
            Changed
            | AlreadyDecided { .. }
            | StillLinked(_)
            | NotInCorpus(_)
            | Rejected(_)
            | NotDismissed
            | NotLinked(_)
            | Taken { .. }
            | QueueChanged(_) => StatusCode::CONFLICT,
        };
        Self {
            may_be_forced: matches!(error, Rejected(_) | NotInCorpus(_)),
            ..Self::new(status, error)
        }
    }
}

impl IntoResponse for Failure {
    fn into_response(self) -> Response {
        let mut response = (self.status, Json(&self)).into_response();
        if self.status == StatusCode::UNAUTHORIZED {
            response
                .headers_mut()
                .insert(header::WWW_AUTHENTICATE, HeaderValue::from_static("Bearer"));
        }
        response.extensions_mut().insert(self);
        response
    }
}

/// The answer in place of one that is too large for its transport.
pub fn too_large() -> Response {
    let advice =
        "the answer is past the limit of 6 MB: send `Accept-Encoding: gzip`, or ask for less";
    Failure::new(StatusCode::PAYLOAD_TOO_LARGE, advice).into_response()
}
