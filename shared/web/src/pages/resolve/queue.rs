//! The queue, and dismissing in bulk.

use axum::{extract::State, response::Redirect};
use maud::{Markup, html};
use relink::review::{self, QueueEntry};

use super::{BULK, Place, Posted, QUEUE, csrf, decide};
use crate::{
    App,
    api::actions::DismissMatching,
    auth::Reviewer,
    error::Failure,
    pages::{Frame, Section, parts},
    params::Form,
};

const PAGE_SIZE: u32 = 50;
const SUGGESTIONS_SHOWN: usize = 3;

pub(super) async fn page(
    by: Reviewer,
    State(app): State<App>,
    Form(place): Form<Place>,
) -> Result<Markup, Failure> {
    let queue = review::list(&app.pool, &place.filter(), PAGE_SIZE, place.offset).await?;
    let choices = [
        (None, "With or without suggestions"),
        (Some(true), "With a suggestion"),
        (Some(false), "With none"),
    ];
    Ok(Frame::new("Unlinked Exploits", Section::Resolve).signed_in(&by).around(html! {
        header.lead {
            div {
                p.eyebrow { "Resolve" }
                h1 { "Unlinked Exploits" }
                p { "The sweep could not safely link these to an advisory. Those with suggestions come first." }
            }
            (parts::figures([(queue.total, "pending")]))
        }
        (decide::receipt(&app, &place).await?)
        form.filters action=(QUEUE) data-submit-on-change { div.bar {
            input type="search" name="text" value=[&place.text] data-key="/" aria-label="Search the queue" placeholder="Search by title, id or key";
            input.short name="source" value=[&place.source] aria-label="Source" placeholder="Source, such as exploitdb";
            select #suggested name="suggested" aria-label="Suggestions" {
                @for (choice, label) in choices {
                    option value=(choice.map(|yes| yes.to_string()).unwrap_or_default()) selected[choice == place.suggested] { (label) }
                }
            }
            button { "Filter" }
        } }
        @if queue.items.is_empty() { p.empty { "Nothing here is waiting for review." } } @else {
            table.rows {
                thead { tr { th { "Exploit" } th { "Source" } th { "Body" } th { "Suggestions" } } }
                tbody { @for (entry, at) in queue.items.iter().zip(0..) { (row(entry, &place.at(place.offset.saturating_add(at)))) } }
            }
            (parts::pager(place.offset, PAGE_SIZE, queue.total, |offset| parts::address(QUEUE, &place.at(offset))))
            p.keys {
                kbd { "j" } kbd { "k" } " move " kbd { "Enter" } " open " kbd { "[" } kbd { "]" } " page " kbd { "/" } " search "
                a href=(parts::address(BULK, &place.at(0))) { "Dismiss all " (queue.total) "…" }
            }
        }
    }))
}

fn row(entry: &QueueEntry, place: &Place) -> Markup {
    html! {
        tr {
            td.name { a data-row href=(place.item(&entry.uuid, "")) { bdi { (entry.title.as_ref().unwrap_or(&entry.exploit_id)) } } }
            td.muted { (entry.source) " " (entry.exploit_id) }
            td.muted data-label="Body" { (entry.body_state.as_deref().unwrap_or_default().replace('_', " ")) }
            td { span.tags {
                @for id in entry.suggestions.iter().take(SUGGESTIONS_SHOWN) { span.tag.tier-b { (id) } }
                @if entry.suggestions.len() > SUGGESTIONS_SHOWN { span.tag { "+" (entry.suggestions.len() - SUGGESTIONS_SHOWN) } }
            } }
        }
    }
}

pub(super) async fn confirm_dismissal(
    by: Reviewer,
    State(app): State<App>,
    Form(place): Form<Place>,
) -> Result<Markup, Failure> {
    let counted = review::matching(&app.pool, &place.filter()).await?;
    Ok(Frame::new("Dismiss in bulk", Section::Resolve).signed_in(&by).around(html! {
        form.narrow.card.stack method="post" action=(parts::address(BULK, &place)) {
            h1 { "Dismiss " (counted.count) " pending " @if counted.count == 1 { "review?" } @else { "reviews?" } }
            p { "Each is recorded as having no advisory, and comes back only if its record changes." }
            dl.facts {
                dt { "Source" } dd { (place.source.as_deref().unwrap_or("any")) }
                dt { "Text" } dd { (place.text.as_deref().unwrap_or("any")) }
                dt { "Suggestions" } dd { @match place.suggested { Some(true) => "some", Some(false) => "none", None => "any" } }
            }
            (csrf(&by))
            input type="hidden" name="count" value=(counted.count);
            input type="hidden" name="version" value=(counted.version);
            label { "Reason" input name="why" maxlength="2000" autofocus; }
            div.bar { button.danger { "Dismiss " (counted.count) } a href=(parts::address(QUEUE, &place)) { "Cancel" } }
        }
    }))
}

pub(super) async fn dismiss(
    State(app): State<App>,
    Form(place): Form<Place>,
    Posted { by, fields, .. }: Posted<DismissMatching>,
) -> Result<Redirect, Failure> {
    fields?.take(&app, &by, &place.filter()).await?;
    Ok(Redirect::to(&parts::address(QUEUE, &place)))
}
