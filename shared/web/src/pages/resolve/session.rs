//! Signing in and out.

use axum::{
    extract::{Request, State},
    http::{HeaderMap, StatusCode, Uri, header::SET_COOKIE},
    response::{IntoResponse, Redirect, Response},
};
use maud::{Markup, html};
use serde::{Deserialize, de::IgnoredAny};

use super::{
    QUEUE, SIGN_IN,
    forms::{Posted, Typed},
};
use crate::{
    App, auth,
    error::Failure,
    pages::{Frame, Section},
    params::{self, Form},
};

#[derive(Deserialize)]
pub(super) struct Asked {
    next: Option<String>,
}

pub(super) async fn form(
    State(app): State<App>,
    Form(Asked { next }): Form<Asked>,
) -> Result<Markup, Failure> {
    app.reviewers.require_some()?;
    Ok(page(None, next.as_deref(), None))
}

/// The sign-in form, holding what a reviewer sent after their session had ended.
pub(super) fn expired(action: &Uri, typed: &Typed) -> Response {
    let next = action.path_and_query().map(ToString::to_string).filter(|it| it.starts_with(QUEUE));
    let said = "Your session has ended, so nothing was done. What you typed is kept.";
    let page = page(Some(said), next.as_deref(), next.as_ref().and(Some(typed)));
    (StatusCode::FORBIDDEN, page).into_response()
}

pub(super) async fn sign_in(State(app): State<App>, request: Request) -> Result<Response, Failure> {
    app.reviewers.require_some()?;
    let headers = request.headers().clone();
    let typed = Typed::parse(&params::body(request).await?);
    let is_console = |next: &&str| {
        next.starts_with("/admin/") && next.bytes().all(|byte| byte.is_ascii_graphic())
    };
    let (next, kept) =
        (typed.get("next").filter(is_console), typed.get("resend").and(Some(&typed)));
    let token = typed.get("token").unwrap_or_default();
    let Some(cookie) = app.reviewers.sign_in(&app.pool, token, &headers).await? else {
        return Ok((
            StatusCode::FORBIDDEN,
            page(Some("That is not a reviewer's token."), next, kept),
        )
            .into_response());
    };
    // The browser posts the kept fields again. They lack the new CSRF token, so they are shown and not acted on.
    let redirect = if kept.is_some() { Redirect::temporary } else { Redirect::to };
    Ok(([(SET_COOKIE, cookie)], redirect(next.unwrap_or(QUEUE))).into_response())
}

pub(super) async fn sign_out(
    State(app): State<App>,
    headers: HeaderMap,
    posted: Posted<IgnoredAny>,
) -> Result<Response, Failure> {
    posted.fields?;
    let cookie = auth::sign_out(&app.pool, &posted.by, &headers).await?;
    Ok(([(SET_COOKIE, cookie)], Redirect::to("/")).into_response())
}

fn page(problem: Option<&str>, next: Option<&str>, kept: Option<&Typed>) -> Markup {
    Frame::default().around("Sign in", Section::Resolve, html! {
        form.narrow.card.stack method="post" action=(SIGN_IN) {
            h1 { "Sign in to review" }
            @if let Some(problem) = problem { p.notice.bad role="alert" { (problem) } }
            @if let Some(next) = next { input type="hidden" name="next" value=(next); }
            @if let Some(kept) = kept {
                input type="hidden" name="resend" value="true";
                @for (name, value) in kept.own() { input type="hidden" name=(name) value=(value); }
            }
            label { "Your token" input type="password" name="token" required autofocus autocomplete="current-password"; }
            button { "Sign in" }
        }
    })
}
