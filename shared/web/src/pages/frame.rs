//! What is around every page.

use std::convert::Infallible;

use axum::{extract::FromRequestParts, http::request::Parts};
use chrono::Utc;
use kev::freshness::{self, Gap};
use maud::{DOCTYPE, Markup, html};

use super::{parts, resolve};
use crate::{App, auth::Reviewer};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Section {
    Catalogue,
    Changes,
    Statistics,
    Status,
    Resolve,
    None,
}

const NAVIGATION: [(Section, &str, &str); 5] = [
    (Section::Catalogue, "/", "Catalogue"),
    (Section::Changes, "/changes", "Changes"),
    (Section::Statistics, "/statistics", "Statistics"),
    (Section::Status, "/status", "Health"),
    (Section::Resolve, resolve::QUEUE, "Resolve"),
];

/// Every page takes one, and so says when what it shows is out of date.
#[derive(Default)]
pub(super) struct Frame {
    gaps: Vec<Gap>,
    credits: Vec<&'static str>,
    /// The reviewer's name, and the hidden field that their forms carry.
    session: Option<(String, Markup)>,
}

impl FromRequestParts<App> for Frame {
    type Rejection = Infallible;

    async fn from_request_parts(_: &mut Parts, app: &App) -> Result<Self, Infallible> {
        Ok(Self::read(app).await)
    }
}

impl Frame {
    /// If the database fails, the page's own query reports it.
    pub(super) async fn read(app: &App) -> Self {
        Self {
            gaps: freshness::gaps(&app.pool, Utc::now()).await.unwrap_or_default(),
            ..Self::default()
        }
    }

    pub(super) fn crediting(self, credits: &[&'static str]) -> Self {
        Self { credits: credits.into(), ..self }
    }

    pub(super) fn signed_in(self, reviewer: &Reviewer) -> Self {
        Self { session: Some((reviewer.name.clone(), resolve::csrf(reviewer))), ..self }
    }

    /// Whether "no authority lists it" can be relied on.
    pub(super) fn is_current(&self) -> bool {
        self.gaps.is_empty()
    }

    fn staleness(&self) -> Markup {
        const MAX_NAMED: usize = 3;
        html! {
            @if !self.is_current() {
                p.notice.bad.stale {
                    strong { "This may be out of date. " }
                    @for gap in self.gaps.iter().take(MAX_NAMED) { (parts::sentence(&gap.to_string())) " " }
                    a href="/status" { @if self.gaps.len() > MAX_NAMED { "See what else is stale" } @else { "See its health" } }
                }
            }
        }
    }

    pub(super) fn around(self, title: &str, section: Section, content: Markup) -> Markup {
        html! {
            (DOCTYPE)
            html lang="en" {
                head {
                    meta charset="utf-8";
                    meta name="viewport" content="width=device-width, initial-scale=1";
                    title { (title) " · KEV Watch" }
                    link rel="stylesheet" href="/assets/style.css";
                    link rel="icon" href="/assets/icon.svg";
                    link rel="alternate" type="application/atom+xml" title="KEV Watch" href="/feed.atom";
                    script src="/assets/keys.js" defer {}
                }
                body {
                    a.skip href="#content" { "Skip to the content" }
                    (self.masthead(section))
                    @if !self.credits.is_empty() { p.credit { @for sentence in &self.credits { (credit(sentence)) " " } } }
                    main #content { (self.staleness()) (content) }
                    footer {
                        a href="/method" { "How the list is made" }
                        a href="/openapi.json" { "OpenAPI" }
                        span { "Dates are in UTC." }
                    }
                }
            }
        }
    }

    fn masthead(&self, current: Section) -> Markup {
        html! {
            header.masthead { div {
                a.brand href="/" { img src="/assets/icon.svg" alt="" width="24" height="24"; "KEV Watch" }
                nav aria-label="Sections" {
                    @for (section, address, name) in NAVIGATION {
                        a href=(address) aria-current=[(section == current).then_some("page")] { (name) }
                    }
                }
                @if let Some((name, csrf)) = &self.session {
                    form.session method="post" action=(resolve::SIGN_OUT) {
                        (csrf)
                        span { (name) }
                        button.quiet { "Sign out" }
                    }
                } @else {
                    form.why action="/why" role="search" {
                        input name="cve" required aria-label="Why is this not listed? Give a CVE id"
                            placeholder="Why is this not listed? CVE-…" autocomplete="off" spellcheck="false";
                        button.quiet { "Explain" }
                    }
                }
            } }
        }
    }
}

/// A credit ends with its address in brackets. Here the sentence links to it instead.
fn credit(sentence: &str) -> Markup {
    let (words, address) =
        sentence.trim_end_matches(").").rsplit_once(" (").unwrap_or((sentence, ""));
    html! { (parts::outside_link(Some(address), words)) "." }
}
