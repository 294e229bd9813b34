//! An exploit's body. A slow bucket never holds up the page: the script fetches the body afterwards.

use std::time::Duration;

use axum::extract::State;
use maud::{Markup, html};
use relink::review::{Body, ReviewItem};

use super::Place;
use crate::{App, auth::Reviewer, error::Failure, pages::parts, params::Segment};

const PAGE_WAITS: Duration = Duration::from_millis(250);

/// Past this many, the markup would outweigh the text.
const MAX_NUMBERED_LINES: usize = 5000;

pub(super) async fn if_quick(app: &App, item: &ReviewItem) -> Markup {
    let address = Place::default().item(&item.uuid, "/body");
    tokio::time::timeout(PAGE_WAITS, read(app, item)).await.unwrap_or_else(|_| {
        html! { p.muted data-fetch=(address) { "The bucket is slow to answer. " a href=(address) { "Open the body by itself" } } }
    })
}

pub(super) async fn fragment(
    _: Reviewer,
    State(app): State<App>,
    Segment(uuid): Segment,
) -> Result<Markup, Failure> {
    Ok(read(&app, &app.item(&uuid).await?).await)
}

async fn read(app: &App, item: &ReviewItem) -> Markup {
    let suggestions = item.findings.iter().flat_map(|findings| &findings.suggestions);
    let cited = Vec::from_iter(suggestions.map(|one| one.line_number));
    let body = app.body_of(item).await;
    html! {
        @match body {
            Err(failure) => p.notice[failure.status.is_server_error()] { (parts::sentence(&failure.error)) },
            Ok(Body { text, is_cut }) => {
                pre.body tabindex="0" {
                    @for (line, number) in text.trim_end().splitn(MAX_NUMBERED_LINES, '\n').zip(1..) {
                        @if cited.contains(&number) { mark id={ "L" (number) } { (line) "\n" } } @else { span { (line) "\n" } }
                    }
                }
                @if is_cut { p.muted { "Only its first 256 KiB are shown." } }
            },
        }
    }
}
