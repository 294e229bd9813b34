//! A VulnCheck entry: a listing, an advisory, Shadowserver's days, and the reports that it cites.

use std::collections::{BTreeSet, HashSet};

use advisory::CveId;
use sqlx::PgConnection;

use super::{
    Context, FeedRecord,
    advisories::{self, Advisory},
    changed_rows, column,
    copy::NewRows,
    details::Detail,
    listings::{self, Listing},
    observations::Observed,
    revisions::{self, Current, Noted},
    vanished::{self, Gone},
};
use crate::read::Text;

const SOURCE: &str = "vulncheck";

#[derive(Debug)]
pub(crate) struct VulncheckEntry {
    pub(crate) listing: Listing,
    /// Midnights, in Unix seconds.
    pub(crate) attack_days: BTreeSet<i64>,
    /// The other CVEs that its entry names.
    pub(crate) siblings: BTreeSet<CveId>,
    pub(crate) cited: Observed,
}

impl FeedRecord for VulncheckEntry {
    fn key(&self) -> &str {
        self.listing.key()
    }

    fn revision(&self) -> Vec<i64> {
        self.cited.revision()
    }

    /// Days, which are numbers, and siblings, which are not.
    fn parts(&self) -> Vec<String> {
        self.attack_days
            .iter()
            .map(ToString::to_string)
            .chain(self.siblings.iter().map(ToString::to_string))
            .collect()
    }

    async fn store(
        transaction: &mut PgConnection,
        batch: Vec<Current<Self>>,
        context: Context,
    ) -> sqlx::Result<u64> {
        let listings: Vec<&Listing> = batch.iter().map(|current| &current.record.listing).collect();
        let advisories: Vec<Advisory> = listings.iter().map(|listing| advisory(listing)).collect();
        let withdrawn =
            Vec::from_iter(batch.iter().map(|one| (one.record.key(), one.withdrawn.as_slice())));

        let mut changed = listings::upsert(transaction, &listings, context).await?;
        changed += advisories::store(transaction, &Vec::from_iter(&advisories), &[SOURCE], context)
            .await?;
        changed += store_days(transaction, &batch).await?;
        changed += withdraw_days(transaction, &withdrawn).await?;
        changed += withdraw_siblings(transaction, &withdrawn, context).await?;
        let cited = batch
            .into_iter()
            .map(|current| Current { record: current.record.cited, withdrawn: Vec::new() });
        Ok(changed + Observed::store(transaction, cited.collect(), context).await?)
    }

    /// Its advisory stays, since exploits may be linked to it.
    async fn withdraw(
        transaction: &mut PgConnection,
        gone: &[Gone],
        context: Context,
    ) -> sqlx::Result<u64> {
        let delete = sqlx::query(r#"DELETE FROM "Kev" WHERE source = $1 AND "cveID" = ANY ($2)"#);
        let unlisted = delete
            .bind(SOURCE)
            .bind(vanished::keys(gone))
            .execute(&mut *transaction)
            .await?
            .rows_affected();
        let parts = Vec::from_iter(gone.iter().map(|one| (one.key.as_str(), one.parts.as_slice())));
        Ok(unlisted
            + withdraw_days(transaction, &parts).await?
            + Observed::withdraw(transaction, gone, context).await?)
    }
}

/// The days are most of this feed's rows. Those of a CVE that has none yet need no upsert.
async fn store_days(
    transaction: &mut PgConnection,
    batch: &[Current<VulncheckEntry>],
) -> sqlx::Result<u64> {
    let with_days: Vec<String> = sqlx::query_scalar(
        r#"SELECT cve FROM unnest($1::text[]) cve
           WHERE (SELECT min(day) FROM "ShadowserverTimeSeries" WHERE "cveId" = cve) IS NOT NULL"#,
    )
    .bind(column(batch, |it| it.record.key()))
    .persistent(false)
    .fetch_all(&mut *transaction)
    .await?;
    let with_days = HashSet::<String>::from_iter(with_days);
    let (mut new_rows, mut others) = (NewRows::new(), Vec::new());
    for Current { record, .. } in batch {
        let (cve, mut days) = (record.key(), record.attack_days.iter());
        if with_days.contains(cve) {
            others.extend(days.map(|&day| (cve, day)));
        } else {
            days.try_for_each(|day| new_rows.push([cve, &day.to_string()]))?;
        }
    }
    let table = ("ShadowserverTimeSeries", r#""cveId", day"#, "day");
    let copied = new_rows.store(transaction, table).await?;
    let upsert = sqlx::query(
        r#"INSERT INTO "ShadowserverTimeSeries" ("cveId", day) SELECT * FROM unnest($1::text[], $2::bigint[]) ON CONFLICT DO NOTHING"#,
    )
    .bind(column(&others, |(cve, _)| *cve))
    .bind(column(&others, |(_, day)| *day));
    Ok(copied + upsert.execute(transaction).await?.rows_affected())
}

/// A day that has a count came from Shadowserver itself, and stays.
async fn withdraw_days(
    transaction: &mut PgConnection,
    parts: &[(&str, &[String])],
) -> sqlx::Result<u64> {
    let days = parts.iter().flat_map(|&(cve, parts)| {
        parts.iter().filter_map(move |part| Some((cve, part.parse::<i64>().ok()?)))
    });
    let (cves, days): (Vec<&str>, Vec<i64>) = days.unzip();
    changed_rows!(
        transaction,
        r#"WITH removed AS (DELETE FROM "ShadowserverTimeSeries" t USING unnest($1::text[], $2::bigint[]) gone (cve, day)
                            WHERE "cveId" = gone.cve AND t.day = gone.day AND t.count IS NULL RETURNING 1)
           SELECT count(*) FROM removed"#,
        cves,
        days,
    )
}

/// Withdraws each CVE that an entry has stopped naming, unless another entry has named it since.
async fn withdraw_siblings(
    transaction: &mut PgConnection,
    parts: &[(&str, &[String])],
    context: Context,
) -> sqlx::Result<u64> {
    let pairs = parts
        .iter()
        .flat_map(|&(cve, parts)| parts.iter().map(move |sibling| (cve, sibling.as_str())));
    let pairs = Vec::from_iter(pairs.filter(|(_, part)| part.starts_with("CVE")));
    if pairs.is_empty() {
        return Ok(0);
    }
    let mut noted = revisions::stored(
        transaction,
        context.kind,
        &Vec::from_iter(pairs.iter().map(|pair| pair.1)),
    )
    .await?;
    let gone = pairs.iter().filter_map(|&(cve, sibling)| {
        let Noted { key, parts, .. } =
            noted.remove(sibling).filter(|it| it.parts.iter().any(|part| part == cve))?;
        Some(Gone { key, parts })
    });
    vanished::remove::<VulncheckEntry>(transaction, &Vec::from_iter(gone), context).await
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
