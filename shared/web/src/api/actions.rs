//! A reviewer's actions, for the API and the pages alike. Each answers with the exploit as it then is.

use axum::{Json, extract::State};
use chrono::Utc;
use relink::review::{
    self, Dismissed, Filter, GcveBody, Matching, NewAdvisory, ReviewItem, Subject,
};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{
    App,
    auth::Reviewer,
    error::Failure,
    params::{JsonBody, Query, Segment},
};

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Attach {
    /// The advisories. One that is refused refuses them all.
    #[serde(default)]
    #[schema(required)]
    ids: Vec<String>,
    /// Attach even a CVE that is rejected, or that has no record and was not suggested.
    #[serde(default)]
    force: bool,
    /// The version that was shown. The action is refused if the exploit has changed since.
    version: Option<String>,
    /// The reason, kept with the decision.
    why: Option<String>,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Mint {
    /// `LABEL-YEAR-SEQUENCE`, issued exactly as given.
    id: String,
    title: String,
    description: String,
    /// Must be true: an issued id cannot be taken back.
    #[serde(default)]
    confirm: bool,
    version: Option<String>,
    why: Option<String>,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Dismiss {
    version: Option<String>,
    why: Option<String>,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Reopen {
    version: Option<String>,
    why: Option<String>,
}

#[derive(Deserialize, ToSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(crate) struct ReopenBulk {
    /// As the dismissal gave it.
    pub(crate) bulk_id: String,
    why: Option<String>,
}

#[derive(Serialize, ToSchema)]
pub(crate) struct Reopened {
    /// Those that someone has acted on since are left as they are.
    pub(crate) reopened: usize,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Unlink {
    /// The advisory that the exploit is wrongly linked to.
    id: String,
    version: Option<String>,
    why: Option<String>,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct DismissMatching {
    /// As `matching` gave it.
    count: usize,
    /// Likewise.
    version: String,
    why: Option<String>,
}

/// Something that a reviewer does to one exploit.
pub(crate) trait Action: Send + Sync {
    /// Whether there is more to decide about the exploit afterwards.
    const STAYS: bool = false;

    fn take(
        &self,
        app: &App,
        by: &Reviewer,
        uuid: &str,
    ) -> impl Future<Output = Result<(), Failure>> + Send;
}

fn subject<'a>(uuid: &'a str, version: &'a Option<String>) -> Subject<'a> {
    Subject { uuid, version: version.as_deref() }
}

impl Action for Attach {
    async fn take(&self, app: &App, by: &Reviewer, uuid: &str) -> Result<(), Failure> {
        let ids = self.ids.iter().flat_map(|ids| ids.split(',')).filter(|id| !id.trim().is_empty());
        let (ids, acting) =
            (Vec::from_iter(ids.map(str::to_owned)), by.acting(self.why.as_deref()));
        review::attach(&app.pool, subject(uuid, &self.version), &ids, self.force, acting).await?;
        Ok(())
    }
}

impl Action for Mint {
    async fn take(&self, app: &App, by: &Reviewer, uuid: &str) -> Result<(), Failure> {
        let body = GcveBody::parse(&self.id, Utc::now().into())?;
        if !self.confirm {
            return Err(Failure::bad_request(
                "confirm: it is needed, as an issued id cannot be taken back",
            ));
        }
        let new = NewAdvisory { body: &body, title: &self.title, description: &self.description };
        Ok(review::mint(
            &app.pool,
            subject(uuid, &self.version),
            new,
            by.acting(self.why.as_deref()),
        )
        .await?)
    }
}

impl Action for Dismiss {
    async fn take(&self, app: &App, by: &Reviewer, uuid: &str) -> Result<(), Failure> {
        let acting = by.acting(self.why.as_deref());
        Ok(review::dismiss(&app.pool, subject(uuid, &self.version), acting).await?)
    }
}

impl Action for Unlink {
    const STAYS: bool = true;

    async fn take(&self, app: &App, by: &Reviewer, uuid: &str) -> Result<(), Failure> {
        let acting = by.acting(self.why.as_deref());
        review::unlink(&app.pool, subject(uuid, &self.version), &self.id, acting).await?;
        Ok(())
    }
}

impl Action for Reopen {
    const STAYS: bool = true;

    async fn take(&self, app: &App, by: &Reviewer, uuid: &str) -> Result<(), Failure> {
        Ok(review::reopen(&app.pool, subject(uuid, &self.version), by.acting(self.why.as_deref()))
            .await?)
    }
}

impl ReopenBulk {
    pub(crate) async fn take(&self, app: &App, by: &Reviewer) -> Result<Reopened, Failure> {
        let reopened =
            review::reopen_bulk(&app.pool, &self.bulk_id, by.acting(self.why.as_deref())).await?;
        Ok(Reopened { reopened })
    }
}

impl DismissMatching {
    pub(crate) async fn take(
        self,
        app: &App,
        by: &Reviewer,
        filter: &Filter,
    ) -> Result<Dismissed, Failure> {
        let counted = Matching { count: self.count, version: self.version };
        Ok(review::dismiss_matching(&app.pool, filter, &counted, by.acting(self.why.as_deref()))
            .await?)
    }
}

macro_rules! route {
    ($(#[$doc:meta])* $name:ident, $path:literal, $action:ident) => {
        $(#[$doc])*
        #[utoipa::path(post, path = $path, params(("uuid" = String, Path)), request_body = $action,
            responses((status = 200, description = "The exploit, as it now is.", body = ReviewItem)))]
        pub(super) async fn $name(
            by: Reviewer,
            State(app): State<App>,
            Segment(uuid): Segment,
            JsonBody(action): JsonBody<$action>,
        ) -> Result<Json<ReviewItem>, Failure> {
            action.take(&app, &by, &uuid).await?;
            app.item(&uuid).await.map(Json)
        }
    };
}

route!(
    /// Links an exploit to advisories.
    attach, "/admin/reviews/exploit-link/{uuid}/attach", Attach
);
route!(
    /// Issues a GCVE id, and links the exploit to it.
    mint, "/admin/reviews/exploit-link/{uuid}/mint", Mint
);
route!(
    /// Decides that no advisory applies.
    dismiss, "/admin/reviews/exploit-link/{uuid}/dismiss", Dismiss
);
route!(
    /// Removes a wrong link for good.
    unlink, "/admin/reviews/exploit-link/{uuid}/unlink", Unlink
);

route!(
    /// Puts a dismissed exploit back in the queue.
    reopen, "/admin/reviews/exploit-link/{uuid}/reopen", Reopen
);

/// Reopens what a bulk action dismissed.
#[utoipa::path(post, path = "/admin/reviews/exploit-link/reopen", request_body = ReopenBulk,
    responses((status = 200, description = "How many were reopened.", body = Reopened)))]
pub(super) async fn reopen_bulk(
    by: Reviewer,
    State(app): State<App>,
    JsonBody(action): JsonBody<ReopenBulk>,
) -> Result<Json<Reopened>, Failure> {
    action.take(&app, &by).await.map(Json)
}

/// Dismisses all that a filter matches, if they are still those that were counted.
#[utoipa::path(post, path = "/admin/reviews/exploit-link/dismiss", params(Filter), request_body = DismissMatching,
    responses((status = 200, description = "What was closed.", body = Dismissed)))]
pub(super) async fn dismiss_matching(
    by: Reviewer,
    State(app): State<App>,
    Query(filter): Query<Filter>,
    JsonBody(action): JsonBody<DismissMatching>,
) -> Result<Json<Dismissed>, Failure> {
    action.take(&app, &by, &filter).await.map(Json)
}
