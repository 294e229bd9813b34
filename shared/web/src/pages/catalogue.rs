//! The catalogue, with its search and filters.

use axum::extract::State;
use chrono::{NaiveDate, Utc};
use kev::{
    CatalogueEntry,
    catalogue::{self, Search, Sort},
    export::Item,
};
use maud::{Markup, html};
use rule::{Reason, Tier};
use serde::{Deserialize, Serialize};
use strum::VariantArray;

use super::{Frame, Section, parts};
use crate::{App, error::Failure, params::Form};

const PAGE_SIZE: u32 = 50;

const ORDERS: [(Sort, &str); 6] = [
    (Sort::Listed, "Newly listed"),
    (Sort::Added, "Newest evidence"),
    (Sort::Due, "Due first"),
    (Sort::Epss, "Highest EPSS"),
    (Sort::Vendor, "Vendor"),
    (Sort::Cve, "CVE id"),
];

const TIERS: [(Tier, &str); 3] =
    [(Tier::A, "Direct"), (Tier::B, "Sensors"), (Tier::C, "Artefacts")];

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Asked {
    q: Option<String>,
    reason: Vec<Reason>,
    all: bool,
    sort: Option<Sort>,
    offset: u32,
}

pub(super) async fn page(
    State(app): State<App>,
    Form(asked): Form<Asked>,
) -> Result<Markup, Failure> {
    let search = Search {
        words: asked.q.clone(),
        reasons: asked.reason.clone(),
        needs_all_reasons: asked.all,
        sort: asked.sort.unwrap_or(Sort::Listed),
        limit: Some(PAGE_SIZE),
        offset: asked.offset,
        ..Search::default()
    };
    let now = Utc::now();
    let (found, stats, health) = tokio::try_join!(
        catalogue::search(&app.pool, &search),
        kev::statistics::stats(&app.pool, now),
        jobs::JobHealth::of(jobs::JobName::Kev, &app.pool, now),
    )?;
    let asked_cve = asked.q.as_deref().and_then(|q| advisory::CveId::parse(q, now.into()).ok());
    Ok(Frame::new("Catalogue", Section::Catalogue).crediting(&found.attributions).around(html! {
        header.lead {
            div {
                h1 { "Exploited, and not yet on an official list" }
                p { "Vulnerabilities with evidence of exploitation that neither CISA nor ENISA lists." }
            }
            (parts::figures([(stats.listed, "listed"), (stats.new_this_week, "new this week"), (stats.graduated, "graduated")]))
        }
        @if !health.healthy {
            p.notice.bad { "No run has completed in the last 26 hours, so this may be out of date. " a href="/status" { "See its health" } }
        }
        (filters(&asked, search.sort))
        @if found.entries.is_empty() {
            p.empty {
                "No listed entry matches. "
                @if let Some(cve) = asked_cve { a href=(parts::why_address(cve.as_str())) { "Why is " (cve) " not listed?" } }
            }
        } @else {
            table.rows.entries {
                thead { tr { th { "CVE" } th { "Vulnerability" } th { "Evidence" } th { "First evidence" } th { "Due" } } }
                tbody { @for entry in &found.entries { (row(entry, now.date_naive())) } }
            }
        }
        (parts::pager(asked.offset, PAGE_SIZE, found.total, |offset| parts::address("/", &Asked { offset, ..asked.clone() })))
    }))
}

fn filters(asked: &Asked, sort: Sort) -> Markup {
    html! {
        form.filters action="/" data-submit-on-change {
            div.bar {
                input #q type="search" name="q" value=[&asked.q] data-key="/" aria-label="Search the catalogue"
                    placeholder="Search by CVE, vendor, product or name";
                select #sort name="sort" aria-label="Order" {
                    @for (order, label) in ORDERS { option value=(order) selected[order == sort] { (label) } }
                }
                button { "Search" }
            }
            details #reasons open[!asked.reason.is_empty()] {
                summary { "Filter by evidence" }
                @for (tier, name) in TIERS {
                    fieldset {
                        legend { (name) }
                        @for &reason in Reason::VARIANTS.iter().filter(|reason| reason.tier() == tier) {
                            label.choice.(parts::tier_class(tier)) {
                                input #(reason) type="checkbox" name="reason" value=(reason) checked[asked.reason.contains(&reason)];
                                (parts::reason_label(reason))
                            }
                        }
                    }
                }
                label.tick { input #all type="checkbox" name="all" value="true" checked[asked.all]; "Entries must have all of these" }
            }
        }
    }
}

fn row(entry: &CatalogueEntry, today: NaiveDate) -> Markup {
    html! {
        tr {
            td.id { a data-row href=(parts::entry_address(&entry.cve_id)) { (entry.cve_id) } }
            td.name { bdi { (entry.vulnerability_name) } small { bdi { (entry.vendor_and_product()) } } }
            td { (parts::evidence_tags(entry)) }
            td.date data-label="First evidence" { (entry.date_added) }
            td.date.overdue[Item::on(today, entry).is_overdue()] data-label="Due" {
                @if let Some(due) = entry.due_date { (due) }
            }
        }
    }
}
