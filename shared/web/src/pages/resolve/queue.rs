//! The lists of pending and of decided exploits.

use axum::extract::State;
use maud::{Markup, html};
use relink::review::{self, QueueEntry};

use super::{BULK_DISMISS, Place, QUEUE, bulk, item};
use crate::{
    App,
    auth::Reviewer,
    error::Failure,
    pages::{Frame, Section, parts},
    params::Form,
};

const PAGE_SIZE: u32 = 50;
const MAX_TAGS: usize = 3;

pub(super) async fn page(
    by: Reviewer,
    frame: Frame,
    Form(outcome): Form<bulk::Outcome>,
    State(app): State<App>,
    Form(place): Form<Place>,
) -> Result<Markup, Failure> {
    let (filter, offset) = (place.filter(), place.offset.unwrap_or(0));
    let queue = review::list(&app.pool, &filter, PAGE_SIZE, offset).await?;
    let bulk_actions =
        if filter.decided { review::bulk_actions(&app.pool, None).await? } else { Vec::new() };
    let (title, lead, other) = match filter.decided {
        true => ("Decided", "What reviewers have linked or dismissed, latest first.", "Pending"),
        false => (
            "Unlinked Exploits",
            "The sweep could not safely link these to an advisory. Those with suggestions come first.",
            "Decided",
        ),
    };
    let other_list = Place { decided: (!filter.decided).then_some(true), ..place.at(0) };
    let choices = [
        (None, "With or without suggestions"),
        (Some(true), "With a suggestion"),
        (Some(false), "With none"),
    ];
    Ok(frame.signed_in(&by).around(title, Section::Resolve, html! {
        header.lead {
            div {
                p.eyebrow { "Resolve" }
                h1 { (title) }
                p { (lead) " " a href=(parts::address(QUEUE, &other_list)) { (other) " exploits →" } }
            }
            (parts::figures([(queue.total, if filter.decided { "decided" } else { "pending" })]))
        }
        (item::receipt(&app, &place).await?)
        (outcome.receipt(&app, &by).await?)
        @if !bulk_actions.is_empty() { (bulk::list(&bulk_actions, &by)) }
        form.filters action=(QUEUE) autocomplete="off" data-submit-on-change { div.bar {
            @if filter.decided { input type="hidden" name="decided" value="true"; }
            input type="search" name="text" value=[&place.text] data-key="/" aria-label="Search the queue" placeholder="Search by title, id or CVE";
            input.short name="source" value=[&place.source] aria-label="Source" placeholder="Source, such as Exploit-DB";
            select #suggested name="suggested" aria-label="Suggestions" {
                @for (choice, label) in choices {
                    option value=(choice.map(|yes| yes.to_string()).unwrap_or_default()) selected[choice == place.suggested] { (label) }
                }
            }
            button { "Filter" }
        } }
        @if queue.items.is_empty() { p.empty {
            @if queue.total > 0 { "This page is past the end. " a href=(parts::address(QUEUE, &place.at(0))) { "Go to the first" } }
            @else if filter.decided { "No decided exploit matches." } @else { "Nothing here is waiting for review." }
        } } @else {
            table.rows {
                thead { tr { th { "Exploit" } th { "Source" } @if filter.decided { th { "By" } th { "Outcome" } } @else { th { "Body" } th { "Suggestions" } } } }
                tbody { @for entry in &queue.items { (row(entry, &place)) } }
            }
            (parts::pager(offset, PAGE_SIZE, queue.total, |offset| parts::address(QUEUE, &place.at(offset))))
            p.keys {
                kbd { "j" } kbd { "k" } " move " kbd { "Enter" } " open " kbd { "[" } kbd { "]" } " page " kbd { "/" } " search "
                @if !filter.decided { a href=(parts::address(BULK_DISMISS, &place.at(0))) { "Dismiss all " (queue.total) "…" } }
            }
        }
    }))
}

fn row(entry: &QueueEntry, place: &Place) -> Markup {
    html! {
        tr {
            td.name { a data-row href=(place.item(&entry.uuid, "")) { bdi { (entry.title.as_ref().unwrap_or(&entry.exploit_id)) } } }
            td.muted { (parts::source_name(&entry.source)) " " (entry.exploit_id) }
            @if place.filter().decided {
                td.muted data-label="By" { (entry.reviewed_by.as_deref().unwrap_or_default()) @if let Some(why) = &entry.why { small { bdi { (why) } } } }
                td { @if entry.links.is_empty() { span.tag { "Dismissed" } } @else { (tags(&entry.links, "good")) } }
            } @else {
                td.muted data-label="Body" { (entry.body_state.as_deref().unwrap_or_default().replace('_', " ")) }
                td { (tags(&entry.suggestions, "tier-b")) }
            }
        }
    }
}

fn tags(ids: &[String], class: &str) -> Markup {
    html! {
        span.tags {
            @for id in ids.iter().take(MAX_TAGS) { span.tag.(class) { (id) } }
            @if ids.len() > MAX_TAGS { span.tag { "+" (ids.len() - MAX_TAGS) } }
        }
    }
}
