//! What every form and link of the console carries.

use axum::{
    extract::{FromRequest, Request},
    http::{StatusCode, header::ACCEPT},
    response::{IntoResponse, Response},
};
use maud::{Markup, html};
use relink::review::Filter;
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use url::form_urlencoded;

use super::{QUEUE, session};
use crate::{
    App,
    auth::Reviewer,
    error::Failure,
    pages::parts,
    params::{self, Form},
};

const CSRF_FIELD: &str = "csrf";
pub(super) const OVERRULE_FIELD: &str = "overrule";

/// Which list a reviewer came from, and which page of it.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(in crate::pages) struct Place {
    pub(super) source: Option<String>,
    pub(super) text: Option<String>,
    pub(super) suggested: Option<bool>,
    pub(super) decided: Option<bool>,
    pub(super) offset: Option<u32>,
    /// The exploit that was just decided.
    #[serde(skip_serializing)]
    pub(super) done: Option<String>,
}

impl Place {
    pub(super) fn filter(&self) -> Filter {
        let Self { source, text, suggested, decided, .. } = self.clone();
        Filter { source, text, has_suggestion: suggested, decided: decided.unwrap_or(false) }
    }

    pub(super) fn at(&self, offset: u32) -> Self {
        Self { offset: Some(offset).filter(|&offset| offset > 0), ..self.clone() }
    }

    /// `action` is empty, or starts with a slash.
    pub(in crate::pages) fn item(&self, uuid: &str, action: &str) -> String {
        parts::address(&format!("{QUEUE}/{}{action}", parts::escaped(uuid)), self)
    }
}

pub(in crate::pages) fn csrf(reviewer: &Reviewer) -> Markup {
    html! { input type="hidden" name=(CSRF_FIELD) value=[&reviewer.csrf]; }
}

/// A form's fields, as they were sent.
#[derive(Default)]
pub(super) struct Typed(pub(super) Vec<(String, String)>);

impl Typed {
    pub(super) fn parse(body: &[u8]) -> Self {
        Self(form_urlencoded::parse(body).into_owned().collect())
    }

    pub(super) fn get(&self, field: &str) -> Option<&str> {
        self.0.iter().find(|(name, _)| name == field).map(|(_, value)| value.as_str())
    }

    /// The action's own, without the console's and the sign-in form's.
    pub(super) fn own(&self) -> impl Iterator<Item = &(String, String)> {
        self.0.iter().filter(|(name, _)| {
            ![CSRF_FIELD, OVERRULE_FIELD, "token", "next", "resend"].contains(&name.as_str())
        })
    }
}

/// A reviewer's form. Without a valid CSRF token, `fields` is a refusal.
pub(super) struct Posted<T> {
    pub(super) by: Reviewer,
    pub(super) fields: Result<T, Failure>,
    pub(super) typed: Typed,
}

impl<T: DeserializeOwned> FromRequest<App> for Posted<T> {
    type Rejection = Response;

    async fn from_request(request: Request, app: &App) -> Result<Self, Response> {
        let (head, body) = request.into_parts();
        let body = params::body(Request::new(body)).await.map_err(IntoResponse::into_response)?;
        let typed = Typed::parse(&body);
        let is_browser = head
            .headers
            .get(ACCEPT)
            .is_some_and(|kinds| kinds.as_bytes().starts_with(b"text/html"));
        let by =
            app.reviewers.identify(&app.pool, &head.headers).await.map_err(
                |failure| match failure.status {
                    StatusCode::UNAUTHORIZED if is_browser => session::expired(&head.uri, &typed),
                    _ => failure.into_response(),
                },
            )?;
        let own =
            form_urlencoded::Serializer::new(String::new()).extend_pairs(typed.own()).finish();
        let fields =
            by.check_csrf(typed.get(CSRF_FIELD)).and_then(|()| Form::decode(own.as_bytes()));
        Ok(Self { by, fields: fields.map(|Form(fields)| fields), typed })
    }
}
