//! Dismissing many exploits at once, and taking that back.

use axum::{extract::State, response::Redirect};
use maud::{Markup, html};
use relink::review::{self, BulkAction, Filter};
use rule::counted;
use serde::{Deserialize, Serialize};

use super::{BULK_DISMISS, BULK_REOPEN, Place, QUEUE, csrf, forms::Posted};
use crate::{
    App,
    api::actions::{DismissMatching, ReopenBulk},
    auth::Reviewer,
    error::Failure,
    pages::{Frame, Section, parts},
    params::Form,
};

const SAMPLES: u32 = 10;

/// What a bulk action has just done, for the page that follows it.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Outcome {
    bulk: Option<String>,
    left: Option<usize>,
    reopened: Option<usize>,
}

pub(super) async fn confirm(
    by: Reviewer,
    frame: Frame,
    State(app): State<App>,
    Form(place): Form<Place>,
) -> Result<Markup, Failure> {
    let filter = Filter { decided: false, ..place.filter() };
    let (matching, samples) = tokio::try_join!(
        review::matching(&app.pool, &filter),
        review::list(&app.pool, &filter, SAMPLES, 0)
    )?;
    let count = matching.count;
    Ok(frame.signed_in(&by).around("Dismiss in bulk", Section::Resolve, html! {
        form.narrow.card.stack method="post" action=(parts::address(BULK_DISMISS, &place)) {
            h1 { "Dismiss " (counted(count as i64, "pending review", "pending reviews")) "?" }
            p { "Each is recorded as having no advisory. You can reopen them afterwards, singly or together." }
            dl.facts {
                dt { "Source" } dd { (place.source.as_deref().unwrap_or("any")) }
                dt { "Words" } dd { (place.text.as_deref().unwrap_or("any")) }
                dt { "Suggestions" } dd { @match place.suggested { Some(true) => "some", Some(false) => "none", None => "any" } }
            }
            ul.plain aria-label="The first of them" {
                @for it in &samples.items {
                    li {
                        bdi { (it.title.as_ref().unwrap_or(&it.exploit_id)) }
                        @if !it.suggestions.is_empty() { small { "Suggests " (it.suggestions.join(", ")) } }
                    }
                }
                @if count > samples.items.len() { li.muted { "and " (count - samples.items.len()) " more" } }
            }
            (csrf(&by))
            input type="hidden" name="version" value=(matching.version);
            label { "Reason" input name="why" maxlength="2000" autocomplete="off"; }
            label { "To confirm, type " (count) input name="count" required pattern=(count) inputmode="numeric" autocomplete="off"; }
            div.bar { button.danger { "Dismiss " (count) } a href=(parts::address(QUEUE, &place)) { "Cancel" } }
        }
    }))
}

pub(super) async fn dismiss(
    State(app): State<App>,
    Form(place): Form<Place>,
    Posted { by, fields, .. }: Posted<DismissMatching>,
) -> Result<Redirect, Failure> {
    let done = fields?.take(&app, &by, &place.filter()).await?;
    let outcome = Outcome { bulk: done.bulk_id, left: Some(done.left_pending), reopened: None };
    Ok(Redirect::to(&parts::address(&parts::address(QUEUE, &place), &outcome)))
}

pub(super) async fn reopen(
    State(app): State<App>,
    Posted { by, fields, .. }: Posted<ReopenBulk>,
) -> Result<Redirect, Failure> {
    let reopened = Some(fields?.take(&app, &by).await?.reopened);
    Ok(Redirect::to(&parts::address(QUEUE, &Outcome { reopened, ..Outcome::default() })))
}

impl Outcome {
    pub(super) async fn receipt(&self, app: &App, by: &Reviewer) -> sqlx::Result<Markup> {
        let done = match &self.bulk {
            Some(id) => review::bulk_actions(&app.pool, Some(id)).await?,
            None => Vec::new(),
        };
        Ok(html! {
            @if !done.is_empty() { div role="status" { (list(&done, by)) } }
            @if let Some(left @ 1..) = self.left { p.notice { (left) " had changed since they were queued, and are still pending." } }
            @if let Some(count) = self.reopened { p.notice.good role="status" { "Reopened " (count) "." } }
        })
    }
}

pub(super) fn list(actions: &[BulkAction], by: &Reviewer) -> Markup {
    html! {
        section { ul.plain.offers {
            @for it in actions {
                li {
                    div {
                        strong { bdi { (it.decided_by) } } " dismissed " (it.dismissed) " in bulk, on " (it.decided_at.format("%F at %R")) "."
                        @if let Some(why) = &it.why { small { "Reason: " bdi { (why) } } }
                    }
                    form method="post" action=(BULK_REOPEN) {
                        (csrf(by))
                        input type="hidden" name="bulkId" value=(it.bulk_id);
                        button.quiet { "Reopen them" }
                    }
                }
            }
        } }
    }
}
