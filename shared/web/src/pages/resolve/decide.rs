//! Taking an action from a page, and going on to the next exploit.

use axum::{
    extract::State,
    http::StatusCode,
    response::{IntoResponse, Redirect, Response},
};
use relink::review;
use serde::de::DeserializeOwned;

use super::{
    Place, QUEUE,
    forms::{OVERRULE_FIELD, Posted},
    item,
};
use crate::{
    App,
    api::actions::Action,
    error::Failure,
    pages::{Frame, parts},
    params::{Form, Segment},
};

pub(super) async fn submit<A: Action + DeserializeOwned>(
    State(app): State<App>,
    Segment(uuid): Segment,
    Form(place): Form<Place>,
    Posted { by, fields, typed }: Posted<A>,
) -> Result<Response, Failure> {
    let attempt = async {
        let action = fields?;
        let before = app.item(&uuid).await?;
        if before.is_decided && !A::STAYS && typed.get(OVERRULE_FIELD).is_none() {
            let who = before.reviewed_by.as_deref().unwrap_or("someone");
            return Err(Failure::new(
                StatusCode::CONFLICT,
                format!("nothing was done, because {who} has already decided this exploit"),
            ));
        }
        if typed.get("version").is_some_and(|shown| shown != before.version) {
            return Err(Failure::new(
                StatusCode::CONFLICT,
                "nothing was done, because the exploit has changed since it was shown: check it and try again",
            ));
        }
        action.take(&app, &by, &uuid).await.map(|()| before.is_decided)
    };
    let was_decided = match attempt.await {
        Ok(was_decided) => was_decided,
        Err(refusal) => {
            let page = item::render(
                Frame::read(&app).await,
                &app,
                &by,
                &uuid,
                &place,
                Some(&refusal),
                &typed,
            )
            .await?;
            return Ok((refusal.status, page).into_response());
        }
    };
    if A::STAYS || was_decided {
        return Ok(Redirect::to(&place.item(&uuid, "")).into_response());
    }
    let (_, next) = review::neighbours(&app.pool, &place.filter(), &uuid).await?;
    let address =
        next.map_or_else(|| parts::address(QUEUE, &place.at(0)), |next| place.item(&next, ""));
    Ok(Redirect::to(&parts::address(&address, &[("done", uuid)])).into_response())
}
