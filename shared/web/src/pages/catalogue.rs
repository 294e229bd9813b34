//! The catalogue, with its search and filters.

use axum::{
    extract::State,
    response::{IntoResponse, Redirect, Response},
};
use chrono::Utc;
use kev::{
    CatalogueEntry,
    catalogue::{self, Search, SearchResults, Sort},
};
use maud::{Markup, html};
use rule::{Reason, Tier};
use serde::{Deserialize, Serialize};
use strum::VariantArray;

use super::{Frame, Section, look_up, parts};
use crate::{App, error::Failure, params::Form};

const PAGE_SIZE: u32 = 50;

const ORDERS: [(Sort, &str); 7] = [
    (Sort::Listed, "Newly listed"),
    (Sort::Seen, "Last attacked"),
    (Sort::Epss, "Highest EPSS"),
    (Sort::Added, "Latest first evidence"),
    (Sort::Due, "Due first"),
    (Sort::Vendor, "Vendor"),
    (Sort::Cve, "CVE id"),
];

const TIERS: [(Tier, &str); 3] =
    [(Tier::A, "Direct"), (Tier::B, "Sensors"), (Tier::C, "Artefacts")];

const DOWNLOADS: [(&str, &str); 6] = [
    ("CSV", "/v2/vulnetix-kev?format=csv"),
    ("JSON", "/v2/vulnetix-kev?limit=5000"),
    ("CISA's CSV", "/known_exploited_vulnerabilities.csv"),
    ("CISA's JSON", "/known_exploited_vulnerabilities.json"),
    ("Combined with CISA and ENISA", "/known_exploited_vulnerabilities.json?include=cisa,enisa"),
    ("Atom", "/feed.atom"),
];

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Asked {
    q: Option<String>,
    vendor: Option<String>,
    product: Option<String>,
    reason: Vec<Reason>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    all: bool,
    sort: Option<Sort>,
    offset: Option<u32>,
}

impl Asked {
    fn at(&self, offset: u32) -> String {
        parts::address("/", &Self { offset: Some(offset).filter(|&it| it > 0), ..self.clone() })
    }

    /// The same filters, as the API spells them.
    fn download(&self, path: &str) -> String {
        let filtered = parts::address(path, &Self { all: false, offset: None, ..self.clone() });
        parts::address(&filtered, &Vec::from_iter(self.all.then_some(("mode", "all"))))
    }
}

pub(super) async fn page(
    frame: Frame,
    State(app): State<App>,
    Form(asked): Form<Asked>,
) -> Result<Response, Failure> {
    let search = Search {
        words: asked.q.clone(),
        vendor: asked.vendor.clone(),
        product: asked.product.clone(),
        reasons: asked.reason.clone(),
        needs_all_reasons: asked.all,
        sort: asked.sort.unwrap_or(Sort::Listed),
        limit: Some(PAGE_SIZE),
        offset: asked.offset.unwrap_or(0),
        ..Search::default()
    }
    .checked()?;
    let now = Utc::now();
    let (found, stats) = tokio::try_join!(
        catalogue::search(&app.pool, &search),
        kev::statistics::headline(&app.pool, now)
    )?;
    if found.entries.is_empty() && found.total > 0 {
        return Ok(Redirect::to(&asked.at((found.total as u32 - 1) / PAGE_SIZE * PAGE_SIZE))
            .into_response());
    }
    let (results, credits) =
        match advisory::cves_in(asked.q.as_deref().unwrap_or_default(), now.into()).as_slice() {
            [] => (list(&found, &asked), found.attributions),
            pasted => look_up::table(&app.pool, pasted, frame.is_current()).await?,
        };
    let lead = match frame.is_current() {
        true => "Vulnerabilities with evidence of exploitation that neither CISA nor ENISA lists. ",
        false => {
            "Vulnerabilities with evidence of exploitation that are not in our copies of CISA's and ENISA's lists. "
        }
    };
    let page = frame.crediting(&credits).around("Catalogue", Section::Catalogue, html! {
        header.lead {
            div { h1 { "Exploited, and not yet on an official list" } p { (lead) a href="/method" { "How it is made" } } }
            (parts::figures([(stats.listed, "listed"), (stats.new_this_week, "new this week"), (stats.graduated, "now official")]))
        }
        (filters(&asked, search.sort))
        (results)
    });
    Ok(page.into_response())
}

fn list(found: &SearchResults, asked: &Asked) -> Markup {
    html! {
        @if found.entries.is_empty() { p.empty { "No listed entry matches. " a href="/" { "Show them all" } } } @else {
            nav.downloads aria-label="Downloads" {
                span { (rule::counted(found.total, "entry", "entries")) }
                @for (name, path) in DOWNLOADS { a href=(asked.download(path)) download=[path.contains("csv").then_some("kev.csv")] { (name) } }
            }
            table.rows.entries {
                thead { tr { th { "CVE" } th { "Vulnerability" } th { "Evidence" } th { "Last seen" } th { "EPSS" } } }
                tbody { @for entry in &found.entries { (row(entry)) } }
            }
            (parts::pager(asked.offset.unwrap_or(0), PAGE_SIZE, found.total, |offset| asked.at(offset)))
        }
    }
}

fn filters(asked: &Asked, sort: Sort) -> Markup {
    html! {
        form.filters action="/" autocomplete="off" data-submit-on-change {
            div.bar {
                input #q type="search" name="q" value=[&asked.q] data-key="/" aria-label="Search the catalogue"
                    placeholder="Search, or paste any text with CVE ids";
                input.short name="vendor" value=[&asked.vendor] aria-label="Vendor" placeholder="Vendor";
                @if let Some(product) = &asked.product { input.short name="product" value=(product) aria-label="Product"; }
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

fn row(entry: &CatalogueEntry) -> Markup {
    let product =
        entry.product.strip_prefix(&format!("{} ", entry.vendor_project)).unwrap_or(&entry.product);
    let adds_something =
        product != entry::UNKNOWN && !product.eq_ignore_ascii_case(&entry.vendor_project);
    html! {
        tr {
            td.id { a data-row href=(parts::entry_address(&entry.cve_id)) { (entry.cve_id) } }
            td.name {
                bdi { (entry.vulnerability_name) }
                small { (parts::vendor_link(&entry.vendor_project)) @if adds_something { " " bdi { (product) } } }
            }
            td { (parts::evidence_tags(entry)) }
            td.date data-label="Last seen" { (parts::last_seen(entry.last_seen)) }
            td.date data-label=[entry.epss.epss.map(|_| "EPSS")] { (parts::epss(entry.epss.epss)) }
        }
    }
}
