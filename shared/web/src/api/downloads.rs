//! The catalogue as a file, for scanners.

use axum::{
    extract::State,
    http::header::CONTENT_TYPE,
    response::{IntoResponse, Response},
};
use chrono::Utc;
use kev::{
    catalogue::Search,
    export::{CisaCatalogue, Export, Format},
};

use super::filter::{Filter, Filtered, NothingElse};
use crate::{App, error::Failure, layers::tag_of};

pub(super) async fn file(app: &App, search: Search, format: Format) -> Result<Response, Failure> {
    let (export, now) = (Export::read(&app.pool, search, format).await?, Utc::now());
    let kind =
        if format == Format::CisaJson { "application/json" } else { "text/csv; charset=utf-8" };
    let file = export.render(now)?;
    Ok((tag_of(&file), [(CONTENT_TYPE, kind)], file).into_response())
}

/// The catalogue in CISA's JSON schema. With `include=cisa,enisa`, it can stand in for CISA's file.
#[utoipa::path(get, path = "/v2/vulnetix-kev/known_exploited_vulnerabilities.json", params(Filter), responses(
    (status = 200, description = "The catalogue.", body = CisaCatalogue)))]
pub(super) async fn cisa_json(
    State(app): State<App>,
    Filtered(search, _): Filtered<NothingElse>,
) -> Result<Response, Failure> {
    file(&app, search, Format::CisaJson).await
}

/// The catalogue in CISA's columns.
#[utoipa::path(get, path = "/v2/vulnetix-kev/known_exploited_vulnerabilities.csv", params(Filter), responses(
    (status = 200, description = "The catalogue.", body = String, content_type = "text/csv")))]
pub(super) async fn cisa_csv(
    State(app): State<App>,
    Filtered(search, _): Filtered<NothingElse>,
) -> Result<Response, Failure> {
    file(&app, search, Format::CisaCsv).await
}
