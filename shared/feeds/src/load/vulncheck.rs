//! A VulnCheck entry: a listing, an advisory, Shadowserver's days, and the reports that it cites.

use std::collections::BTreeSet;

use sqlx::PgConnection;

use super::{
    Context, Record,
    advisories::{self, Advisory, Detail},
    changed_rows,
    listings::{self, Listing},
    observations::Observed,
    revisions::Current,
};
use crate::read::Text;

const SOURCE: &str = "vulncheck";

#[derive(Debug)]
pub(crate) struct VulncheckEntry {
    pub(crate) listing: Listing,
    /// Midnights, in Unix seconds.
    pub(crate) attack_days: BTreeSet<i64>,
    pub(crate) cited: Observed,
}

impl Record for VulncheckEntry {
    fn key(&self) -> &str {
        self.listing.key()
    }

    fn revision(&self) -> Vec<i64> {
        self.cited.revision()
    }

    fn parts(&self) -> Vec<String> {
        self.attack_days.iter().map(ToString::to_string).collect()
    }

    async fn store(
        transaction: &mut PgConnection,
        batch: Vec<Current<Self>>,
        context: Context,
    ) -> sqlx::Result<u64> {
        let listings: Vec<&Listing> = batch.iter().map(|current| &current.record.listing).collect();
        let advisories: Vec<Advisory> = listings.iter().map(|listing| advisory(listing)).collect();
        let (cves, days): (Vec<&str>, Vec<i64>) = batch
            .iter()
            .flat_map(|Current { record, .. }| {
                record.attack_days.iter().map(|&day| (record.key(), day))
            })
            .unzip();
        let (withdrawn_cves, withdrawn_days): (Vec<&str>, Vec<&str>) = batch
            .iter()
            .flat_map(|Current { record, withdrawn }| {
                withdrawn.iter().map(|day| (record.key(), day.as_str()))
            })
            .unzip();

        let listed = listings::upsert(transaction, &listings, context).await?;
        let described =
            advisories::store(transaction, &Vec::from_iter(&advisories), &[SOURCE], context)
                .await?;
        // A day that has a count came from Shadowserver itself, and is neither replaced nor removed.
        let observed = changed_rows!(
            transaction,
            r#"WITH added AS (INSERT INTO "ShadowserverTimeSeries" ("cveId", day) SELECT * FROM unnest($1::text[], $2::bigint[])
                              ON CONFLICT DO NOTHING RETURNING 1),
                    removed AS (DELETE FROM "ShadowserverTimeSeries" t USING unnest($3::text[], $4::text[]::bigint[]) gone (cve, day)
                                WHERE "cveId" = gone.cve AND t.day = gone.day AND t.count IS NULL RETURNING 1)
               SELECT (SELECT count(*) FROM added) + (SELECT count(*) FROM removed)"#,
            cves,
            days,
            withdrawn_cves,
            withdrawn_days,
        )?;
        let cited = batch
            .into_iter()
            .map(|current| Current { record: current.record.cited, withdrawn: Vec::new() });
        Ok(listed
            + described
            + observed
            + Observed::store(transaction, cited.collect(), context).await?)
    }
}

fn advisory(listing: &Listing) -> Advisory {
    let description =
        Detail::Description { lang: Text::new("en"), text: listing.description.clone() };
    Advisory {
        title: listing.name.clone(),
        vendor: listing.vendor.clone(),
        product: listing.product.clone(),
        details: Vec::from_iter(listing.description.get().map(|_| ("adp", description))),
        ..Advisory::new(listing.cve.clone(), SOURCE, "PUBLISHED")
    }
}
