//! The pages, rendered on the server. `maud` escapes all that goes into them, and only
//! [`parts::outside_link`] makes a link of an address from a feed.

mod catalogue;
mod changes;
mod charts;
mod entry;
mod explanation;
mod frame;
mod look_up;
mod method;
mod overview;
mod parts;
mod resolve;
mod statistics;
mod status;

use axum::{
    Router,
    http::StatusCode,
    response::{IntoResponse, Redirect, Response},
    routing::get,
};
use frame::{Frame, Section};
use maud::html;
pub(crate) use parts::{entry_address, why_address};

use crate::{App, error::Failure};

pub(crate) fn routes() -> Router<App> {
    Router::new()
        .route("/", get(catalogue::page))
        .route("/cve/{id}", get(entry::page))
        .route("/why", get(entry::why))
        .route("/changes", get(changes::page))
        .route("/statistics", get(statistics::page))
        .route("/status", get(status::page))
        .route("/method", get(method::page))
        .merge(resolve::routes())
}

/// `asked` is the address to come back to after signing in.
pub(crate) fn failure(Failure { status, error, .. }: &Failure, asked: Option<String>) -> Response {
    if *status == StatusCode::UNAUTHORIZED {
        return Redirect::to(&parts::address(
            resolve::SIGN_IN,
            &Vec::from_iter(asked.map(|it| ("next", it))),
        ))
        .into_response();
    }
    let title = status.canonical_reason().unwrap_or("Error");
    let page = Frame::default().around(
        title,
        Section::None,
        html! {
            section.narrow {
                h1 { (title) }
                p.notice.bad { (parts::sentence(error)) }
                p { a href="/" { "Back to the catalogue" } }
            }
        },
    );
    (*status, page).into_response()
}
