//! The reviewer's console.

mod actions;
mod body;
mod bulk;
mod decide;
mod forms;
mod item;
mod queue;
mod session;

use axum::{
    Router,
    response::Redirect,
    routing::{MethodRouter, get, post},
};
pub(super) use forms::{Place, csrf};
use serde::de::DeserializeOwned;

use crate::{
    App,
    api::actions::{Action, Attach, Dismiss, Mint, Reopen, Unlink},
    auth::Reviewer,
    params::{Form, Segment},
};

pub(super) const QUEUE: &str = "/admin/resolve";
pub(super) const SIGN_IN: &str = "/admin/sign-in";
pub(super) const SIGN_OUT: &str = "/admin/sign-out";
const BULK_DISMISS: &str = "/admin/dismiss";
const BULK_REOPEN: &str = "/admin/reopen";

pub(super) fn routes() -> Router<App> {
    let to_queue = async |_: Reviewer| Redirect::to(QUEUE);
    Router::new()
        .route("/admin", get(to_queue))
        .route(SIGN_IN, get(session::form).post(session::sign_in))
        .route(SIGN_OUT, post(session::sign_out).get(to_queue))
        .route(QUEUE, get(queue::page))
        .route(BULK_DISMISS, get(bulk::confirm).post(bulk::dismiss))
        .route(BULK_REOPEN, post(bulk::reopen).get(to_queue))
        .route("/admin/resolve/{uuid}", get(item::page))
        .route("/admin/resolve/{uuid}/body", get(body::fragment))
        .route("/admin/resolve/{uuid}/attach", action::<Attach>())
        .route("/admin/resolve/{uuid}/mint", action::<Mint>())
        .route("/admin/resolve/{uuid}/dismiss", action::<Dismiss>())
        .route("/admin/resolve/{uuid}/unlink", action::<Unlink>())
        .route("/admin/resolve/{uuid}/reopen", action::<Reopen>())
}

/// A refused form leaves its address in the browser, so opening that leads back to the exploit.
fn action<A: Action + DeserializeOwned + 'static>() -> MethodRouter<App> {
    let back = async |Segment(uuid): Segment, Form(place): Form<Place>| {
        Redirect::to(&place.item(&uuid, ""))
    };
    post(decide::submit::<A>).get(back)
}
