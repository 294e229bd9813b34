//! Taking an action from a page, and going on to the next exploit.

use axum::{
    extract::State,
    response::{IntoResponse, Redirect, Response},
};
use maud::{Markup, html};
use relink::review;
use serde::de::DeserializeOwned;

use super::{Place, Posted, QUEUE, item};
use crate::{
    App,
    api::actions::Action,
    error::Failure,
    pages::parts,
    params::{Form, Segment},
};

pub(super) async fn and_go_on<A: Action + DeserializeOwned>(
    State(app): State<App>,
    Segment(uuid): Segment,
    Form(place): Form<Place>,
    Posted { by, fields, typed }: Posted<A>,
) -> Result<Response, Failure> {
    let taken = match fields {
        Ok(action) => action.take(&app, &by, &uuid).await,
        Err(failure) => Err(failure),
    };
    if let Err(refusal) = taken {
        let page = item::render(&app, &by, &uuid, &place, Some((&refusal, &typed))).await?;
        return Ok((refusal.status, page).into_response());
    }
    if A::STAYS {
        return Ok(Redirect::to(&place.item(&uuid, "")).into_response());
    }
    // The exploit has left the queue, so the next has taken its place.
    let next = review::stretch(&app.pool, &place.filter(), 1, place.offset).await?;
    let address = match next.first() {
        Some(next) => place.item(&next.uuid, ""),
        None => parts::address(QUEUE, &place.at(0)),
    };
    Ok(Redirect::to(&format!("{address}&done={}", parts::escaped(&uuid))).into_response())
}

/// What became of the exploit that was just decided, as the database now has it.
pub(super) async fn receipt(app: &App, place: &Place) -> Result<Markup, Failure> {
    let Some(uuid) = &place.done else { return Ok(html! {}) };
    let done = app.item(uuid).await?;
    let links = Vec::from_iter(done.links.iter().map(|link| link.id.as_str())).join(", ");
    Ok(html! {
        @if done.status.as_deref() == Some("reviewed") {
            p.notice.good role="status" {
                a href=(place.item(uuid, "")) { bdi { (done.title.as_ref().unwrap_or(&done.exploit_id)) } }
                @if links.is_empty() { " is dismissed." } @else { " is linked to " (links) "." }
            }
        }
    })
}
