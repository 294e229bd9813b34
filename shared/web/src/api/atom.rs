//! The Atom feed of what was listed last.

use atom_syndication::{Entry, Feed, Link, Person, Text};
use axum::{
    extract::State,
    http::{HeaderMap, Uri, header},
    response::{IntoResponse, Response},
};
use chrono::TimeDelta;
use kev::{
    CatalogueEntry,
    catalogue::{self, Search, SearchResults, Sort},
};
use serde::Deserialize;
use url::Url;
use utoipa::IntoParams;

use super::filter::{Filter, Filtered};
use crate::{App, error::Failure};

const MIN_ENTRIES: u32 = 200;
const MAX_ENTRIES: u32 = 5000;

/// A reader who was away this long before the latest listing misses nothing.
const ALWAYS_KEPT: TimeDelta = TimeDelta::days(7);

#[derive(Default, Deserialize, IntoParams)]
#[serde(deny_unknown_fields, default)]
#[into_params(parameter_in = Query)]
pub(super) struct Paging {
    /// As in the feed's `next` link.
    #[param(value_type = i64, minimum = 0, maximum = 4294967295u32)]
    offset: u32,
}

/// Every entry from the last week of listings, and at least 200. The rest are behind a `next` link.
#[utoipa::path(get, path = "/v2/vulnetix-kev/feed.atom", params(Filter, Paging), responses(
    (status = 200, description = "An Atom feed.", body = String, content_type = "application/atom+xml")))]
pub(super) async fn feed(
    State(app): State<App>,
    uri: Uri,
    headers: HeaderMap,
    Filtered(search, Paging { offset }): Filtered<Paging>,
) -> Result<Response, Failure> {
    let own = own_address(&app, &uri, &headers)
        .ok_or_else(|| Failure::bad_request("Host: it is not a host's name"))?;
    let is_combined = search.sources.len() > 1;
    let search = Search { sort: Sort::Listed, one_row_per_cve: true, offset, ..search };
    let found = latest(&app, search).await?;
    let end = i64::from(offset) + found.entries.len() as i64;
    let mut subtitle = match is_combined {
        true => "Exploited vulnerabilities, with those that authorities list.".to_owned(),
        false => "Exploited vulnerabilities that no authority lists yet.".to_owned(),
    };
    let mut links = vec![link("alternate", own.join("/")), link("self", Ok(own.clone()))];
    if end < found.total {
        subtitle += &format!(" {} that were listed earlier are on later pages.", found.total - end);
        let mut next = own.clone();
        let others = own.query_pairs().filter(|(name, _)| name != "offset");
        next.query_pairs_mut().clear().extend_pairs(others).append_pair("offset", &end.to_string());
        links.push(link("next", Ok(next)));
    }
    let feed = Feed {
        id: "urn:kevctl:catalogue".to_owned(),
        title: "KEV Watch".into(),
        subtitle: Some(subtitle.into()),
        authors: vec![Person { name: "kevctl".to_owned(), ..Person::default() }],
        updated: found.entries.iter().map(|it| it.first_listed_at).max().unwrap_or_default().into(),
        rights: (!found.attributions.is_empty()).then(|| found.attributions.join(" ").into()),
        links,
        entries: found.entries.iter().map(|it| entry(it, &own)).collect(),
        ..Feed::default()
    };
    let kind = [(header::CONTENT_TYPE, "application/atom+xml; charset=utf-8")];
    Ok((kind, feed.to_string()).into_response())
}

async fn latest(app: &App, search: Search) -> sqlx::Result<SearchResults> {
    let least = Search { limit: Some(MIN_ENTRIES), ..search };
    let found = catalogue::search(&app.pool, &least).await?;
    let (Some(first), Some(last)) = (found.entries.first(), found.entries.last()) else {
        return Ok(found);
    };
    let since = (first.first_listed_at - ALWAYS_KEPT).date_naive();
    if last.first_listed_at.date_naive() < since || found.entries.len() < MIN_ENTRIES as usize {
        return Ok(found);
    }
    let week = Search {
        listed_since: least.listed_since.max(Some(since)),
        limit: Some(MAX_ENTRIES),
        ..least
    };
    Ok(SearchResults { total: found.total, ..catalogue::search(&app.pool, &week).await? })
}

/// The address that was asked for, as the reader knows it.
fn own_address(app: &App, uri: &Uri, headers: &HeaderMap) -> Option<Url> {
    let header = |name: &str| headers.get(name)?.to_str().ok();
    let asked = || {
        let scheme = header("x-forwarded-proto").or(uri.scheme_str()).filter(|&it| it == "https");
        let host = header("host").or(uri.host()).unwrap_or("localhost");
        advisory::web_address(&format!("{}://{host}", scheme.unwrap_or("http")))
    };
    app.public_url.clone().or_else(asked)?.join(uri.path_and_query()?.as_str()).ok()
}

fn link(relation: &str, url: Result<Url, url::ParseError>) -> Link {
    Link {
        rel: relation.to_owned(),
        href: url.map(String::from).unwrap_or_default(),
        ..Link::default()
    }
}

fn entry(entry: &CatalogueEntry, own: &Url) -> Entry {
    // XML cannot hold these even when they are escaped.
    let plain =
        |text: String| Text::plain(advisory::inert(&text).replace(['\u{FFFE}', '\u{FFFF}'], ""));
    let CatalogueEntry { cve_id, vulnerability_name, required_action, .. } = entry;
    let (why, page) = match entry.is_ours() {
        true => (entry.notes.clone(), crate::pages::entry_address(cve_id)),
        false => {
            (format!("Listed by {}.", entry.catalogue_name()), crate::pages::why_address(cve_id))
        }
    };
    let seen = entry.last_seen.map(|day| format!(" Last seen {day}.")).unwrap_or_default();
    Entry {
        id: format!("urn:kevctl:{}", advisory::inert(cve_id)),
        title: plain(format!("{cve_id}: {vulnerability_name}")),
        summary: Some(plain(format!("{why}{seen} {required_action}"))),
        updated: entry.first_listed_at.into(),
        links: vec![link("alternate", own.join(&page))],
        ..Entry::default()
    }
}
