//! Every catalogue's entries together.

use axum::{
    Json,
    extract::State,
    response::{IntoResponse, Response},
};
use chrono::{DateTime, NaiveDate, SubsecRound, Utc};
use kev::{
    catalogue::{self, Search, Sort, Source},
    export::ExportedEntry,
};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use crate::{
    App,
    error::Failure,
    layers::tag_of,
    params::{self, Query},
};

const ALL: [Source; 4] = [Source::Cisa, Source::Enisa, Source::Vulncheck, Source::Vulnetix];

#[derive(Default, Deserialize, IntoParams)]
#[serde(rename_all = "camelCase", deny_unknown_fields, default)]
#[into_params(parameter_in = Query)]
pub(super) struct Filter {
    /// Repeat it, or join ids with commas, for any of several.
    cve_id: Vec<String>,
    /// Without any, all.
    source: Vec<Source>,
    /// The earliest `dateAdded`.
    since: Option<NaiveDate>,
    /// The latest date added.
    until: Option<NaiveDate>,
    /// The earliest `firstListedAt`: what is new since this day.
    listed_since: Option<NaiveDate>,
    /// The latest `dueDate`.
    due_before: Option<NaiveDate>,
    /// The earliest due date.
    due_after: Option<NaiveDate>,
    /// Part of the vendor's name, in any case.
    vendor: Option<String>,
    /// Part of the product's.
    product: Option<String>,
    sort: Sort,
    #[param(minimum = 1, maximum = 200, default = 100)]
    limit: Option<u32>,
    #[param(value_type = i64, minimum = 0, maximum = 4294967295u32)]
    offset: u32,
}

#[derive(Serialize, ToSchema)]
struct Listings<'a> {
    /// How many are here.
    count: usize,
    /// How many listings match, on all pages together.
    total: i64,
    items: Vec<ExportedEntry<'a>>,
    limit: u32,
    offset: u32,
    /// The catalogues that were searched.
    sources: Vec<&'a str>,
    /// Credits that must be shown with the entries.
    attributions: Vec<&'a str>,
    timestamp: DateTime<Utc>,
}

/// The entries of this catalogue, CISA's, ENISA's and VulnCheck's.
#[utoipa::path(get, path = "/v2/kev", params(Filter), responses(
    (status = 200, description = "The entries.", body = Listings)))]
pub(super) async fn listings(
    State(app): State<App>,
    Query(asked): Query<Filter>,
) -> Result<Response, Failure> {
    let (limit, offset) = (params::limit(asked.limit, 100, 200)?, asked.offset);
    let ids = asked.cve_id.iter().flat_map(|ids| ids.split(','));
    let cves = ids.map(|id| Ok(params::cve("cveId", id)?.to_string()));
    let cves: Vec<String> = cves.collect::<Result<_, Failure>>()?;
    let search = Search {
        sources: if asked.source.is_empty() { ALL.into() } else { asked.source },
        cves: Some(cves).filter(|cves| !cves.is_empty()),
        listed_since: asked.listed_since,
        vendor: asked.vendor,
        product: asked.product,
        since: asked.since,
        until: asked.until,
        due_after: asked.due_after,
        due_before: asked.due_before,
        sort: asked.sort,
        limit: Some(limit),
        offset,
        ..Search::default()
    };
    let (found, now) = (catalogue::search(&app.pool, &search).await?, Utc::now());
    let listings = Listings {
        count: found.entries.len(),
        total: found.total,
        items: found
            .entries
            .iter()
            .map(|entry| ExportedEntry::on(now.date_naive(), entry))
            .collect(),
        limit,
        offset,
        sources: search.sources.iter().map(Into::into).collect(),
        attributions: found.attributions.clone(),
        timestamp: now.trunc_subsecs(0),
    };
    Ok((tag_of(&(&found, now.date_naive())), Json(listings)).into_response())
}
