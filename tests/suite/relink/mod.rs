//! The sweep and the review queue.

mod bodies;
mod citations;
mod generated;
mod passes;
mod review;

pub use generated::generated_corpus;
pub(crate) use generated::state_of_links;

use crate::support::Db;

/// Say, "pending" or "reviewed qa".
async fn review_of(db: &Db, exploit: &str) -> String {
    db.one(format!(r#"SELECT concat_ws(' ', status, "reviewMethod") FROM "AdminReview" WHERE "recordId" = '{exploit}'"#)).await
}

async fn findings_of(db: &Db, exploit: &str) -> relink::Findings {
    let checks =
        db.one(format!(r#"SELECT "qaChecks" FROM "AdminReview" WHERE "recordId" = '{exploit}'"#));
    serde_json::from_str(&checks.await).unwrap()
}
