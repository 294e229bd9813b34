//! What every request shares, and the router.

use std::sync::Arc;

use axum::{Router, http::StatusCode};
use jobs::{LazyAws, SetupError, settings};
use relink::BodyStore;
use sqlx::PgPool;
use url::Url;

use crate::{
    api, assets,
    auth::{Reviewers, TokenError},
    error::Failure,
    layers, pages,
};

/// Why the routes cannot be served.
#[derive(Debug, thiserror::Error)]
pub enum StartError {
    /// The reviewers' tokens are not fit for use.
    #[error("KEVCTL_ADMIN_TOKENS is refused")]
    Tokens(#[from] TokenError),
    /// Their secret cannot be read.
    #[error(transparent)]
    Setup(#[from] SetupError),
}

/// The routes and what they read.
#[derive(Clone)]
pub struct App {
    /// Never a replica: a graduate must be withheld as soon as the authority's row lands.
    pub(crate) pool: PgPool,
    pub(crate) bodies: Option<Arc<dyn BodyStore>>,
    pub(crate) reviewers: Arc<Reviewers>,
    /// Where readers reach it, if that is not what their requests say.
    pub(crate) public_url: Option<Url>,
}

impl App {
    /// With the reviewers and the bucket that the settings name.
    pub async fn from_env(primary: PgPool, aws: &LazyAws) -> Result<Self, StartError> {
        let tokens = aws.secret("KEVCTL_ADMIN_TOKENS").await?;
        Ok(Self {
            pool: primary,
            public_url: settings::parsed(
                "KEVCTL_PUBLIC_URL",
                "an address such as https://kev.example",
            )
            .map_err(SetupError::from)?,
            reviewers: Arc::new(
                tokens.as_ref().map(Reviewers::parse).transpose()?.unwrap_or_default(),
            ),
            bodies: aws.bodies(None).await?,
        })
    }

    /// Without any, every admin route refuses.
    pub fn has_reviewers(&self) -> bool {
        !self.reviewers.is_empty()
    }

    /// Every route.
    pub fn router(self) -> Router {
        let routes = (api::routes().merge(pages::routes()).merge(assets::routes()))
            .fallback(async || {
                Failure::new(StatusCode::NOT_FOUND, "there is nothing at this address")
            })
            .method_not_allowed_fallback(async || {
                Failure::new(
                    StatusCode::METHOD_NOT_ALLOWED,
                    "this address does not take that kind of request",
                )
            });
        layers::around(routes).with_state(self)
    }
}
