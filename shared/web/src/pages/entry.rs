//! One CVE: its entry if it is served, and otherwise why it is not.

use advisory::CveId;
use axum::{
    extract::State,
    http::{HeaderMap, StatusCode},
    response::{IntoResponse, Redirect, Response},
};
use chrono::Utc;
use kev::{
    CatalogueEntry,
    catalogue::{self, Search},
    explain::{Explanation, explain_counting_to},
};
use maud::{Markup, html};
use relink::LinkedExploits;
use serde::Deserialize;

use super::{Frame, Section, explanation, overview, parts, resolve::Place};
use crate::{
    App,
    error::Failure,
    params::{Form, Segment},
};

const MAX_EXPLOITS: u32 = 50;

/// Counting more would slow a page, and tell its reader nothing new.
const MAX_ADDRESSES: u32 = 5000;

/// The explanation, and the list of exploits.
async fn read(app: &App, cve: &CveId, headers: &HeaderMap) -> sqlx::Result<(Explanation, Markup)> {
    let mut connection = app.pool.acquire().await?;
    let it = explain_counting_to(Some(MAX_ADDRESSES), &mut connection, cve, Utc::now()).await?;
    let exploits =
        relink::exploits_among(&mut *connection, &it.linked_exploits, MAX_EXPLOITS).await?;
    drop(connection);
    let is_reviewer = app.reviewers.identify(&app.pool, headers).await.is_ok();
    Ok((it, exploit_list(cve, &exploits, is_reviewer)))
}

fn no_id(text: &str) -> Failure {
    Failure::bad_request(format!("“{text:.80}” is not a CVE id. One looks like CVE-2021-44228"))
}

pub(super) async fn page(
    frame: Frame,
    State(app): State<App>,
    headers: HeaderMap,
    Segment(id): Segment,
) -> Result<Response, Failure> {
    let cve = advisory::cves_in(&id, Utc::now().into()).pop().ok_or_else(|| no_id(&id))?;
    let search = Search { cves: Some(vec![cve.to_string()]), ..Search::default() };
    let (found, (it, exploits)) =
        tokio::try_join!(catalogue::search(&app.pool, &search), read(&app, &cve, &headers))?;
    let frame = frame.crediting(&found.attributions);
    let Some(entry) = found.entries.first() else {
        let page = frame.around(cve.as_str(), Section::Catalogue, html! {
            section.narrow {
                h1 { (cve) " is not in the catalogue" }
                p { (it.summary) }
                p { a href=(parts::why_address(cve.as_str())) { "See the evidence and its history" } }
            }
        });
        return Ok((StatusCode::NOT_FOUND, page).into_response());
    };
    let page = frame.around(cve.as_str(), Section::Catalogue, html! {
        header.subject { p.eyebrow { (entry.cve_id) } h1 { bdi { (entry.vulnerability_name) } } }
        (overview::answers(&it))
        div.columns {
            div {
                (overview::attack_days(&it))
                section { h2 { "Description" } p.prose { bdi { (entry.short_description) } } }
                (overview::products(&it))
                (explanation::verdict(&it))
                (explanation::details(&it))
                (exploits)
            }
            aside { (facts(Some(entry), &it)) (explanation::timeline(&it)) }
        }
    });
    Ok(page.into_response())
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Asked {
    cve: String,
}

pub(super) async fn why(
    frame: Frame,
    State(app): State<App>,
    headers: HeaderMap,
    Form(asked): Form<Asked>,
) -> Result<Response, Failure> {
    let cve = match advisory::cves_in(&asked.cve, Utc::now().into()).as_slice() {
        [only] => only.clone(),
        [] if !asked.cve.is_empty() => return Err(no_id(&asked.cve)),
        _ => return Ok(Redirect::to(&parts::address("/", &[("q", asked.cve)])).into_response()),
    };
    let (it, exploits) = read(&app, &cve, &headers).await?;
    if it.listed {
        return Ok(Redirect::to(&parts::entry_address(cve.as_str())).into_response());
    }
    let page = frame.crediting(&it.attributions).around(cve.as_str(), Section::None, html! {
        header.subject {
            p.eyebrow { (cve) }
            h1 { @if it.authorities.is_empty() { "Why is this not listed?" } @else { "Exploited, and on an official list" } }
            @if it.title.text != it.cve_id.as_str() { p { bdi { (it.title.text) } } }
        }
        div.columns {
            div {
                (explanation::verdict(&it))
                (overview::answers(&it))
                (overview::attack_days(&it))
                (overview::products(&it))
                (explanation::details(&it))
                (exploits)
            }
            aside { (facts(None, &it)) (explanation::timeline(&it)) }
        }
    });
    Ok(page.into_response())
}

fn facts(entry: Option<&CatalogueEntry>, it: &Explanation) -> Markup {
    html! {
        dl.facts {
            @if let Some(entry) = entry {
                @if entry.vendor_project != ::entry::UNKNOWN { dt { "Vendor" } dd { (parts::vendor_link(&entry.vendor_project)) } }
                dt { "Product" } dd { bdi { (entry.product) } }
                dt { "First evidence" } dd { (entry.date_added) }
                dt { "First listed" } dd { (entry.first_listed_at.date_naive()) }
                @if let Some(due) = entry.due_date { dt { "Due" } dd { (due) small { "Counted from the first evidence" } } }
                dt { "Ransomware" } dd { (entry.known_ransomware_campaign_use) }
                @if !entry.cwes.is_empty() { dt { "Weakness" } dd { (entry.cwes.join(", ")) } }
                dt { "Name from" } dd { (it.title.rank) }
            }
            @if let Some(score) = it.cvss_score { dt { "Severity" } dd { "CVSS " (format!("{score:.1}")) small { "Context, not evidence" } } }
            @if let Some(epss) = it.epss.in_words() { dt { "EPSS" } dd { (epss) small { "A forecast, not evidence" } } }
        }
    }
}

fn exploit_list(
    cve: &CveId,
    LinkedExploits { exploits, has_more }: &LinkedExploits,
    is_reviewer: bool,
) -> Markup {
    html! {
        @if !exploits.is_empty() {
            section {
                h2 { "Exploits" }
                ul.plain {
                    @for exploit in exploits {
                        li {
                            (parts::outside_link(exploit.original_url.as_deref(), exploit.title.as_deref().unwrap_or(&exploit.exploit_id)))
                            small {
                                (parts::source_name(&exploit.source))
                                @if let Some(time) = exploit.date_published {
                                    " · " @if exploit.source == "metasploit" { "flaw disclosed " } (time.date_naive())
                                }
                                @if is_reviewer { " · " a href=(Place::default().item(&exploit.uuid, "")) { "Review this link" } }
                            }
                        }
                    }
                }
                @if *has_more { p { a href={ "/v2/vuln/" (cve) "/exploits?limit=500" } { "More, as JSON" } } }
            }
        }
    }
}
