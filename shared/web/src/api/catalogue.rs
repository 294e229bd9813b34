//! This catalogue, and its history.

use axum::{
    Json,
    extract::State,
    response::{IntoResponse, Response},
};
use chrono::Utc;
use kev::{
    catalogue::{self, Search},
    changes::{Events, Window},
    export::{Document, Format},
};
use serde::Deserialize;
use utoipa::{IntoParams, ToSchema};

use super::{
    downloads,
    filter::{Filter, Filtered},
};
use crate::{
    App,
    error::Failure,
    layers::tag_of,
    params::{self, Query},
};

#[derive(Default, PartialEq, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub(super) enum Encoding {
    #[default]
    Json,
    Csv,
}

#[derive(Default, Deserialize, IntoParams)]
#[serde(rename_all = "camelCase", deny_unknown_fields, default)]
#[into_params(parameter_in = Query)]
pub(super) struct Entries {
    /// CSV is always whole.
    format: Encoding,
    /// Adds each entry's Snort rules, Nuclei templates and Metasploit modules.
    #[serde(alias = "include-references")]
    #[param(pattern = "^(0|1|true|false)$")]
    include_references: Option<String>,
    #[param(minimum = 1, maximum = 5000, default = 1000)]
    limit: Option<u32>,
    #[param(value_type = i64, minimum = 0, maximum = 4294967295u32)]
    offset: u32,
}

/// The catalogue, newest first.
#[utoipa::path(get, path = "/v2/vulnetix-kev", params(Entries, Filter), responses(
    (status = 200, description = "The entries.", content((Document = "application/json"), (String = "text/csv")))))]
pub(super) async fn entries(
    State(app): State<App>,
    Filtered(search, asked): Filtered<Entries>,
) -> Result<Response, Failure> {
    let wants_references = match asked.include_references.as_deref() {
        None | Some("0" | "false") => false,
        Some("1" | "true") => true,
        Some(_) => return Err(Failure::bad_request("includeReferences: it must be 1 or 0")),
    };
    let limit = params::limit(asked.limit, 1000, 5000)?;
    if asked.format == Encoding::Csv {
        return downloads::file(&app, search, Format::Csv).await;
    }
    let search = Search { limit: Some(limit), offset: asked.offset, ..search };
    let (found, now) = (catalogue::search(&app.pool, &search).await?, Utc::now());
    let mut document = Document::new(&found, now);
    if wants_references {
        let cves = Vec::from_iter(found.entries.iter().map(|entry| entry.cve_id.as_str()));
        document = document.with_references(&kev::artefacts::of(&app.pool, &cves).await?);
    }
    Ok((tag_of(&(found.total, &found.attributions, document.items())), Json(document))
        .into_response())
}

#[derive(Default, Deserialize, IntoParams)]
#[serde(deny_unknown_fields, default)]
#[into_params(parameter_in = Query)]
pub(super) struct Cursor {
    /// The `cursor` of the last answer. Without it, the history is read from its start.
    #[param(value_type = i64, minimum = 0, maximum = 4294967295u32)]
    after: u32,
    #[param(minimum = 1, maximum = 1000, default = 1000)]
    limit: Option<u32>,
}

/// What entered, changed and left, oldest first. Following the cursor never skips an event.
#[utoipa::path(get, path = "/v2/vulnetix-kev/changes", params(Cursor), responses(
    (status = 200, description = "The events.", body = Events)))]
pub(super) async fn changes(
    State(app): State<App>,
    Query(Cursor { after, limit }): Query<Cursor>,
) -> Result<Json<Events>, Failure> {
    let limit = Some(params::limit(limit, 1000, 1000)?);
    let window = Window { after: after.into(), limit, ..Window::default() };
    Ok(Json(kev::changes::read(&app.pool, &window).await?))
}
