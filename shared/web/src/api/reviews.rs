//! Reading the review queue.

use std::time::Duration;

use axum::{Json, extract::State, http::StatusCode};
use chrono::Utc;
use relink::review::{
    self, Availability, Body, BulkAction, Filter, GcveBody, Matching, Page, ReviewItem,
};
use serde::Deserialize;
use utoipa::IntoParams;

use crate::{
    App,
    auth::Reviewer,
    error::Failure,
    params::{self, Query, Segment},
};

const BODY_TIME_LIMIT: Duration = Duration::from_secs(6);

#[derive(Default, Deserialize, IntoParams)]
#[serde(rename_all = "camelCase", deny_unknown_fields, default)]
#[into_params(parameter_in = Query)]
pub(super) struct Asked {
    /// The exploit's source.
    source: Option<String>,
    /// Words that must each be in its title, id, key or source, or in an id that it names or suggests.
    text: Option<String>,
    /// Whether the sweep has anything to suggest.
    has_suggestion: Option<bool>,
    /// The decided reviews instead, latest first.
    decided: bool,
    #[param(minimum = 1, maximum = 500, default = 50)]
    limit: Option<u32>,
    #[param(value_type = i64, minimum = 0, maximum = 4294967295u32)]
    offset: u32,
}

/// The pending reviews, those with suggestions first.
#[utoipa::path(get, path = "/admin/reviews/exploit-link", params(Asked), responses(
    (status = 200, description = "A page of the queue.", body = Page)))]
pub(super) async fn queue(
    _: Reviewer,
    State(app): State<App>,
    Query(Asked { source, text, has_suggestion, decided, limit, offset }): Query<Asked>,
) -> Result<Json<Page>, Failure> {
    let (filter, limit) =
        (Filter { source, text, has_suggestion, decided }, params::limit(limit, 50, 500)?);
    Ok(Json(review::list(&app.pool, &filter, limit, offset).await?))
}

/// The latest 20 bulk dismissals.
#[utoipa::path(get, path = "/admin/reviews/exploit-link/bulk-actions", responses(
    (status = 200, description = "Latest first.", body = Vec<BulkAction>)))]
pub(super) async fn bulk_actions(
    _: Reviewer,
    State(app): State<App>,
) -> Result<Json<Vec<BulkAction>>, Failure> {
    Ok(Json(review::bulk_actions(&app.pool, None).await?))
}

/// Counts what a bulk dismissal would close.
#[utoipa::path(get, path = "/admin/reviews/exploit-link/matching", params(Filter), responses(
    (status = 200, description = "What to give to the dismissal.", body = Matching)))]
pub(super) async fn matching(
    _: Reviewer,
    State(app): State<App>,
    Query(filter): Query<Filter>,
) -> Result<Json<Matching>, Failure> {
    Ok(Json(review::matching(&app.pool, &filter).await?))
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub(super) struct Lookup {
    /// `LABEL-YEAR-SEQUENCE`.
    #[param(example = "XPL-2026-1")]
    q: String,
}

/// Whether an id is free to mint.
#[utoipa::path(get, path = "/admin/reviews/exploit-link/dictionary", params(Lookup), responses(
    (status = 200, description = "Advice: the mint checks again.", body = Availability)))]
pub(super) async fn dictionary(
    _: Reviewer,
    State(app): State<App>,
    Query(Lookup { q }): Query<Lookup>,
) -> Result<Json<Availability>, Failure> {
    let body = GcveBody::parse(&q, Utc::now().into());
    let body = body.map_err(|why| Failure::bad_request(format!("q: {why}")))?;
    Ok(Json(review::dictionary(&mut *app.pool.acquire().await?, &body).await?))
}

/// One exploit, with its findings and links.
#[utoipa::path(get, path = "/admin/reviews/exploit-link/{uuid}", params(("uuid" = String, Path)), responses(
    (status = 200, description = "The exploit.", body = ReviewItem)))]
pub(super) async fn item(
    _: Reviewer,
    State(app): State<App>,
    Segment(uuid): Segment,
) -> Result<Json<ReviewItem>, Failure> {
    app.item(&uuid).await.map(Json)
}

/// The start of its body.
#[utoipa::path(get, path = "/admin/reviews/exploit-link/{uuid}/body", params(("uuid" = String, Path)), responses(
    (status = 200, description = "The body.", body = Body),
    (status = 502, description = "The bucket or folder failed.", body = Failure),
    (status = 504, description = "It did not answer.", body = Failure)))]
pub(super) async fn body(
    _: Reviewer,
    State(app): State<App>,
    Segment(uuid): Segment,
) -> Result<Json<Body>, Failure> {
    app.body_of(&app.item(&uuid).await?).await.map(Json)
}

impl App {
    pub(crate) async fn item(&self, uuid: &str) -> Result<ReviewItem, Failure> {
        Ok(review::show(&mut *self.pool.acquire().await?, uuid, Utc::now().into()).await?)
    }

    pub(crate) async fn body_of(&self, item: &ReviewItem) -> Result<Body, Failure> {
        let absent = |why| Failure::new(StatusCode::NOT_FOUND, why);
        let key = item.s3_key.as_ref().ok_or(absent("this exploit has no archived body"))?;
        let store = self.bodies.as_ref().ok_or(absent(
            "its body cannot be shown, as neither KEVCTL_BODIES_DIR nor S3_BUCKET_NAME is set",
        ))?;
        let silent = |_| {
            Failure::new(
                StatusCode::GATEWAY_TIMEOUT,
                "its body cannot be read: the bucket did not answer in time",
            )
        };
        let body = tokio::time::timeout(BODY_TIME_LIMIT, review::body(&**store, key))
            .await
            .map_err(silent)?;
        let body = body.map_err(|error| {
            Failure::new(
                StatusCode::BAD_GATEWAY,
                format!("its body cannot be read: {}", database::describe(&*error)),
            )
        })?;
        body.ok_or(absent("its body is not in the bucket or folder"))
    }
}
