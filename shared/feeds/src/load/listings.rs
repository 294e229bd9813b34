//! Other catalogues' rows in `Kev`.

use std::collections::BTreeSet;

use advisory::CveId;
use serde::Serialize;
use sqlx::{PgConnection, types::Json};

use super::{Context, FeedRecord, changed_rows, revisions::Current};
use crate::{Kind, read::Text};

/// One entry of another catalogue.
#[derive(Clone, Debug, Serialize)]
pub(crate) struct Listing {
    pub(crate) cve: CveId,
    pub(crate) vendor: Text,
    pub(crate) product: Text,
    pub(crate) name: Text,
    pub(crate) description: Text,
    pub(crate) required_action: Text,
    pub(crate) date_added: Option<i64>,
    pub(crate) due_date: Option<i64>,
    pub(crate) is_ransomware: bool,
    pub(crate) notes: Text,
    pub(crate) cwes: Vec<String>,
}

/// The distinct CWE ids in some fields, each of which may be a list.
pub(crate) fn cwe_ids(fields: &[Text]) -> Vec<String> {
    let words = fields.iter().flat_map(|field| field.split([',', ';', ' ']));
    let numbers: BTreeSet<u32> = words
        .filter_map(|word| word.to_ascii_uppercase().strip_prefix("CWE-")?.parse().ok())
        .collect();
    numbers.into_iter().map(|number| format!("CWE-{number}")).collect()
}

pub(super) fn source(kind: Kind) -> &'static str {
    if kind == Kind::Cisa { "CISA" } else { kind.into() }
}

pub(super) async fn upsert(
    transaction: &mut PgConnection,
    listings: &[&Listing],
    context: Context,
) -> sqlx::Result<u64> {
    changed_rows!(
        transaction,
        include_str!("listings.sql"),
        Json(listings),
        source(context.kind),
        context.now.timestamp(),
        context.possible().earliest,
        context.possible().latest,
    )
}

impl FeedRecord for Listing {
    const IS_NOTED: bool = false;

    fn key(&self) -> &str {
        self.cve.as_str()
    }

    async fn store(
        transaction: &mut PgConnection,
        batch: Vec<Current<Self>>,
        context: Context,
    ) -> sqlx::Result<u64> {
        upsert(transaction, &Vec::from_iter(batch.iter().map(|current| &current.record)), context)
            .await
    }
}
