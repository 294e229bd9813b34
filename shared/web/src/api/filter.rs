//! The filters that the list and every download share.

use axum::{extract::FromRequestParts, http::request::Parts};
use chrono::NaiveDate;
use kev::catalogue::{Authority, Search, Sort};
use rule::Reason;
use serde::{Deserialize, de::DeserializeOwned};
use utoipa::{IntoParams, ToSchema};

use crate::{error::Failure, params};

#[derive(Default, PartialEq, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub(super) enum Mode {
    #[default]
    Any,
    All,
}

#[derive(Default, Deserialize, IntoParams)]
#[serde(rename_all = "camelCase", default)]
#[into_params(parameter_in = Query)]
pub(super) struct Filter {
    /// The authorities whose entries to add.
    #[param(pattern = "^(cisa|enisa)(,(cisa|enisa))*$")]
    include: Option<String>,
    /// Only entries with these reasons.
    reason: Vec<Reason>,
    /// Whether an entry needs any of the reasons, or all.
    mode: Mode,
    /// Words that must each be in the id, the name, or an affected vendor or product.
    q: Option<String>,
    /// Part of an affected vendor's name, in any case and with any punctuation.
    vendor: Option<String>,
    /// Part of an affected product's.
    product: Option<String>,
    /// The earliest `dateAdded`, which is the day of the first evidence.
    since: Option<NaiveDate>,
    /// The latest date added.
    until: Option<NaiveDate>,
    /// The earliest `firstListedAt`: what is new since this day.
    listed_since: Option<NaiveDate>,
    /// The order of the results.
    sort: Option<Sort>,
}

/// A query string: its filters as a search, and its other parameters as a `T`.
pub(super) struct Filtered<T>(pub(super) Search, pub(super) T);

/// For a route that has only the filters.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct NothingElse {}

impl<T: DeserializeOwned, S: Sync> FromRequestParts<S> for Filtered<T> {
    type Rejection = Failure;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self, Failure> {
        let query = parts.uri.query().unwrap_or_default().as_bytes();
        let known = Filter::into_params(|| None);
        let is_filter = |name: &str| known.iter().any(|parameter| parameter.name == name);
        let filter: Filter = params::decode(query, |name, _| is_filter(name))?;
        let rest =
            params::decode(query, |name, _| !is_filter(name) && name != params::CACHE_BUSTER)?;
        let names = filter.include.iter().flat_map(|names| names.split(','));
        let authorities: Vec<Authority> = (names.map(str::parse).collect::<Result<_, _>>())
            .map_err(|_| Failure::bad_request("include: it must be cisa, enisa or cisa,enisa"))?;
        let search = Search {
            sources: Authority::with_ours(&authorities),
            reasons: filter.reason,
            needs_all_reasons: filter.mode == Mode::All,
            words: filter.q,
            vendor: filter.vendor,
            product: filter.product,
            since: filter.since,
            until: filter.until,
            listed_since: filter.listed_since,
            sort: filter.sort.unwrap_or_default(),
            ..Search::default()
        };
        Ok(Self(search.checked()?, rest))
    }
}
