//! One CVE: its entry if it is served, and otherwise only why it is not.

use advisory::CveId;
use axum::{
    extract::State,
    http::StatusCode,
    response::{IntoResponse, Redirect, Response},
};
use chrono::Utc;
use kev::{
    CatalogueEntry,
    catalogue::{self, Search},
    explain::{Explanation, explain},
    export::Item,
};
use maud::{Markup, html};
use relink::LinkedExploits;
use serde::Deserialize;

use super::{Frame, Section, explanation, parts};
use crate::{
    App,
    error::Failure,
    params::{self, Form, Segment},
};

const EXPLOITS_SHOWN: u32 = 50;

async fn explained(app: &App, cve: &CveId) -> sqlx::Result<Explanation> {
    explain(&mut *app.pool.acquire().await?, cve, Utc::now()).await
}

pub(super) async fn page(
    State(app): State<App>,
    Segment(id): Segment,
) -> Result<Response, Failure> {
    let cve = params::cve("the address", &id)?;
    let (search, id) =
        (Search { cves: Some(vec![cve.to_string()]), ..Search::default() }, cve.clone().into());
    let (found, it, exploits) = tokio::try_join!(
        catalogue::search(&app.pool, &search),
        explained(&app, &cve),
        relink::exploits_of(&app.pool, &id, EXPLOITS_SHOWN, 0),
    )?;
    let frame = Frame::new(cve.as_str(), Section::Catalogue).crediting(&found.attributions);
    let Some(entry) = found.entries.first() else {
        let page = frame.around(html! {
            section.narrow {
                h1 { (cve) " is not in the catalogue" }
                p { (it.summary) }
                p { a href=(parts::why_address(cve.as_str())) { "See the evidence and its history" } }
            }
        });
        return Ok((StatusCode::NOT_FOUND, page).into_response());
    };
    let page = frame.around(html! {
        header.subject {
            p.eyebrow { (entry.cve_id) }
            h1 { bdi { (entry.vulnerability_name) } }
            (parts::evidence_tags(entry))
        }
        div.columns {
            div {
                (explanation::verdict(&it))
                section { h2 { "What to do" } p { (entry.required_action) } }
                section { h2 { "Description" } p.prose { bdi { (entry.short_description) } } }
                (explanation::details(&it))
                (exploit_list(&cve, &exploits))
            }
            aside { (facts(entry, &it)) (explanation::timeline(&it)) }
        }
    });
    Ok(page.into_response())
}

#[derive(Deserialize)]
pub(super) struct Asked {
    cve: String,
}

pub(super) async fn why(
    State(app): State<App>,
    Form(asked): Form<Asked>,
) -> Result<Response, Failure> {
    let cve = params::cve("that cannot be explained", &asked.cve)?;
    let it = explained(&app, &cve).await?;
    if it.listed {
        return Ok(Redirect::to(&parts::entry_address(cve.as_str())).into_response());
    }
    let frame = Frame::new(cve.as_str(), Section::None).crediting(&it.attributions);
    let page = frame.around(html! {
        header.subject {
            p.eyebrow { (cve) }
            h1 { "Why is this not listed?" }
            @if it.title.text != it.cve_id.as_str() { p { bdi { (it.title.text) } } }
        }
        div.columns {
            div { (explanation::verdict(&it)) (explanation::details(&it)) }
            aside { (explanation::timeline(&it)) }
        }
    });
    Ok(page.into_response())
}

fn facts(entry: &CatalogueEntry, it: &Explanation) -> Markup {
    let is_overdue = Item::on(Utc::now().date_naive(), entry).is_overdue();
    html! {
        dl.facts {
            dt { "Vendor" } dd { bdi { (entry.vendor_project) } }
            dt { "Product" } dd { bdi { (entry.product) } }
            dt { "First evidence" } dd { (entry.date_added) }
            dt { "First listed" } dd { (entry.first_listed_at.date_naive()) }
            @if let Some(due) = entry.due_date {
                dt { "Due" } dd.overdue[is_overdue] { (due) @if is_overdue { " (overdue)" } }
            }
            dt { "Ransomware" } dd { (entry.known_ransomware_campaign_use) }
            @if !entry.cwes.is_empty() { dt { "Weakness" } dd { (entry.cwes.join(", ")) } }
            @if let Some(score) = it.cvss_score {
                dt { "Severity" } dd { "CVSS " (format!("{score:.1}")) small { "Context, not evidence" } }
            }
            @if let Some(epss) = entry.epss.in_words() { dt { "EPSS" } dd { (epss) small { "A forecast, not evidence" } } }
            dt { "Name from" } dd { (it.title.rank) }
        }
    }
}

fn exploit_list(cve: &CveId, LinkedExploits { exploits, has_more }: &LinkedExploits) -> Markup {
    html! {
        section {
            h2 { "Exploits" }
            @if exploits.is_empty() { p.muted { "None is linked to it." } }
            ul.plain {
                @for exploit in exploits {
                    li {
                        (parts::outside_link(exploit.original_url.as_deref(), exploit.title.as_deref().unwrap_or(&exploit.exploit_id)))
                        small { (exploit.source) @if let Some(time) = exploit.date_published { " · " (time.date_naive()) } }
                    }
                }
            }
            @if *has_more { p { a href={ "/v2/vuln/" (cve) "/exploits?limit=500" } { "More, as JSON" } } }
        }
    }
}
