//! Recent changes.

use axum::extract::State;
use kev::changes::{self, Window};
use maud::{Markup, html};
use serde::Deserialize;

use super::{Frame, Section, parts};
use crate::{App, error::Failure, params::Form};

const PAGE_SIZE: u32 = 100;

#[derive(Deserialize)]
pub(super) struct Asked {
    before: Option<i64>,
}

pub(super) async fn page(
    frame: Frame,
    State(app): State<App>,
    Form(Asked { before }): Form<Asked>,
) -> Result<Markup, Failure> {
    let window = Window { before, newest_first: true, limit: Some(PAGE_SIZE), ..Window::default() };
    let events = changes::read(&app.pool, &window).await?;
    let credits = kev::catalogue::attributions(&app.pool).await?;
    let days =
        events.changes.chunk_by(|a, b| a.occurred_at.date_naive() == b.occurred_at.date_naive());
    Ok(frame.crediting(&credits).around("Changes", Section::Changes, html! {
        header.lead { div { h1 { "Changes" } p { "What entered the catalogue, what left it, and why." } } }
        @if events.changes.is_empty() { p.empty { "Nothing has changed yet." } }
        @for day in days {
            section {
                h2 { (day[0].occurred_at.format("%A, %-d %B %Y")) }
                table.rows.events { tbody {
                    @for event in day {
                        tr {
                            td.id { a data-row href=(parts::why_address(&event.change.cve_id)) { (event.change.cve_id) } }
                            td { (parts::change_tag(event)) }
                            td.name { @if let Some(name) = &event.vulnerability_name { bdi { (name) } } small { (parts::cause(event)) } }
                            td.date { (event.occurred_at.format("%R")) }
                        }
                    }
                } }
            }
        }
        nav.pager aria-label="Pages" {
            @if before.is_some() { a href="/changes" { "← Newest" } }
            @if events.has_more { a rel="next" data-key="]" href={ "/changes?before=" (events.cursor) } { "Older →" } }
        }
    }))
}
