//! The routes for programs, and the OpenAPI document that is made from them.

pub(crate) mod actions;
mod atom;
mod catalogue;
mod downloads;
mod filter;
mod listings;
mod reviews;
mod statistics;
mod vulnerability;

use std::sync::Arc;

use axum::{Json, Router, routing::get};
use kev::catalogue::{Sort, Source};
use rule::Reason;
use utoipa::{
    OpenApi,
    openapi::{
        Content, Ref, ResponseBuilder,
        security::{Http, HttpAuthScheme, SecurityRequirement, SecurityScheme},
    },
};
use utoipa_axum::{router::OpenApiRouter, routes};

use crate::{App, error::Failure};

#[derive(OpenApi)]
#[openapi(
    info(
        title = "kevctl",
        description = "Exploited vulnerabilities that no authority lists yet, with their evidence."
    ),
    components(schemas(Failure, Reason, Sort, Source, filter::Mode, catalogue::Encoding))
)]
struct Document;

pub(crate) fn routes() -> Router<App> {
    let (router, mut document) = OpenApiRouter::with_openapi(Document::openapi())
        .routes(routes!(catalogue::entries))
        .routes(routes!(catalogue::changes))
        .routes(routes!(atom::feed))
        .routes(routes!(downloads::cisa_json))
        .routes(routes!(downloads::cisa_csv))
        .routes(routes!(listings::listings))
        .routes(routes!(vulnerability::explanation))
        .routes(routes!(vulnerability::exploits))
        .routes(routes!(statistics::stats))
        .routes(routes!(statistics::trend))
        .routes(routes!(statistics::source_comparison))
        .routes(routes!(statistics::health))
        .routes(routes!(reviews::queue))
        .routes(routes!(reviews::dictionary))
        .routes(routes!(reviews::matching))
        .routes(routes!(reviews::item))
        .routes(routes!(reviews::body))
        .routes(routes!(actions::attach))
        .routes(routes!(actions::mint))
        .routes(routes!(actions::dismiss))
        .routes(routes!(actions::reopen))
        .routes(routes!(actions::reopen_bulk))
        .routes(routes!(reviews::bulk_actions))
        .routes(routes!(actions::unlink))
        .routes(routes!(actions::dismiss_matching))
        .split_for_parts();
    add_what_every_route_shares(&mut document);
    let document = Arc::new(document);
    router
        .route("/openapi.json", get(async move || Json(serde_json::json!(*document))))
        // Where a scanner that is given only a host looks for them.
        .route("/feed.atom", get(atom::feed))
        .route("/known_exploited_vulnerabilities.json", get(downloads::cisa_json))
        .route("/known_exploited_vulnerabilities.csv", get(downloads::cisa_csv))
}

fn add_what_every_route_shares(document: &mut utoipa::openapi::OpenApi) {
    let bearer = SecurityScheme::Http(Http::new(HttpAuthScheme::Bearer));
    document.components.get_or_insert_default().add_security_scheme("reviewer", bearer);
    let any = [
        ("400", "A parameter or field is wrong, and is named."),
        ("404", "There is no such thing."),
        ("413", "The request or its answer is too large."),
    ];
    let admin = [
        ("401", "A reviewer's token is needed."),
        ("403", "Reviewing is turned off, or a session's action lacks its X-CSRF-Token."),
        ("409", "The action is refused, and nothing has changed."),
    ];
    for (path, item) in &mut document.paths.paths {
        let is_admin = path.starts_with("/admin");
        for operation in [&mut item.get, &mut item.post].into_iter().flatten() {
            operation.tags = Some(vec![if is_admin { "review" } else { "catalogue" }.to_owned()]);
            operation.security =
                is_admin.then(|| vec![SecurityRequirement::new("reviewer", [""; 0])]);
            let responses = &mut operation.responses.responses;
            for (status, meaning) in any.iter().chain(admin.iter().filter(|_| is_admin)) {
                let failure = Content::new(Some(Ref::from_schema_name("Failure")));
                let response = ResponseBuilder::new()
                    .description(*meaning)
                    .content("application/json", failure);
                responses.insert((*status).to_owned(), response.into());
            }
            if !is_admin {
                let unchanged =
                    ResponseBuilder::new().description("The If-None-Match tag still holds.");
                responses.insert("304".to_owned(), unchanged.into());
            }
        }
    }
}
