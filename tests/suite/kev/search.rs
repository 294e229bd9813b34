//! Searching the catalogue, and counting it.

use kev::{
    catalogue::{self, Search, Sort, Source},
    statistics,
};
use rule::Reason;

use crate::support::{
    Db,
    facts::{DAY, Fact::*, NEW_YEAR, cve},
};

/// 1 and 2 are served, 3 has graduated and 4 is suppressed.
async fn catalogue() -> Db {
    let db = Db::empty().await;
    db.give_all(1..5, &[Msrc(true), Record("cve.org", "PUBLISHED")]).await;
    db.give(&cve(2), &[Yara]).await;
    db.sql(format!(
        r#"UPDATE "CVEMetadata" SET "affectedVendor" = 'Acme 100% ', title = 'Gate overflow' WHERE "cveId" <> '{0}';
           UPDATE "MsrcAdvisory" SET "releaseDate" = {NEW_YEAR} + 40 * {DAY} WHERE "cveId" = '{0}'"#,
        cve(2)
    ))
    .await;
    db.run_with(kev::KevRequest { force: true, ..Default::default() }).await;
    db.give(&cve(3), &[ListedBy("CISA")]).await;
    db.suppress(&cve(4)).await;
    db
}

#[tokio::test]
async fn each_filter_narrows_and_nothing_withheld_is_found() {
    let (db, all) = (catalogue().await, Search::default);
    let (text, day) = (|text: &str| Some(text.to_owned()), |day: &str| day.parse().ok());
    let both = vec![Reason::VendorExploited, Reason::YaraRule];
    for (search, expected) in [
        (all(), vec![2, 1]),
        (Search { sort: Sort::Due, ..all() }, vec![1, 2]),
        (Search { reasons: both.clone(), ..all() }, vec![2, 1]),
        (Search { reasons: both, needs_all_reasons: true, ..all() }, vec![2]),
        (Search { vendor: text(" ACME"), ..all() }, vec![1]),
        (Search { vendor: text("_"), ..all() }, vec![]),
        (Search { words: text("overflow 100%"), ..all() }, vec![1]),
        (Search { since: day("2026-02-10"), ..all() }, vec![2]),
        (Search { until: day("2026-01-01"), ..all() }, vec![1]),
        (Search { listed_since: day("2027-01-02"), ..all() }, vec![2, 1]),
        (Search { listed_since: day("2027-01-03"), ..all() }, vec![]),
        (Search { due_before: day("2026-01-08"), ..all() }, vec![1]),
        (Search { due_after: day("2026-01-09"), ..all() }, vec![2]),
        (Search { cves: Some(vec!["cve-2026-1003".into()]), ..all() }, vec![]),
        (
            Search { sources: vec![Source::Vulnetix, Source::Cisa], sort: Sort::Cve, ..all() },
            vec![1, 2, 3],
        ),
    ] {
        let found = catalogue::search(db.pool(), &search).await.unwrap();
        assert_eq!(found.total as usize, expected.len(), "{search:?}");
        assert!(
            found.entries.into_iter().map(|one| one.cve_id).eq(expected.into_iter().map(cve)),
            "{search:?}"
        );
    }
    let past_the_end = catalogue::search(db.pool(), &Search { offset: 9, ..all() }).await.unwrap();
    assert_eq!((past_the_end.total, past_the_end.entries.len()), (2, 0));
}

#[tokio::test]
async fn statistics_count_graduates_and_measure_lead_time_from_the_first_listing() {
    let db = catalogue().await;
    let now = db.clock.now();
    db.sql(format!(
        r#"UPDATE "Kev" SET "dateAdded" = {} + 5 * {DAY} WHERE source = 'CISA'"#,
        now.timestamp()
    ))
    .await;
    let stats = statistics::stats(db.pool(), now).await.unwrap();
    assert_eq!(
        (stats.total, stats.listed, stats.graduated, stats.reasons["vendor_exploited"]),
        (3, 2, 1, 3)
    );
    let months = statistics::trend(db.pool(), now).await.unwrap();
    let first = months.iter().take(3).map(|month| (month.added, month.graduated, month.cumulative));
    assert_eq!(Vec::from_iter(first), [(2, 1, 2), (1, 0, 3), (0, 0, 3)]);
    let cisa = statistics::comparisons(db.pool()).await.unwrap().remove(0);
    assert_eq!((cisa.shared, cisa.lead_time.unwrap().days), (1, vec![5]));
}

#[tokio::test]
async fn every_affected_product_is_searched_as_people_type_it() {
    let db = Db::new().await;
    db.give_all(1..4, &[Msrc(true), Record("cve.org", "PUBLISHED")]).await;
    db.sql(
        r#"INSERT INTO "CVEAffected" SELECT gen_random_uuid(), 'CVE-2026-100' || n, 'cve.org', 'cna', vendor, product, NULL, product, 0
           FROM (VALUES (1, 'D-Link', 'Router'), (2, 'HP', 'Windows 10'), (2, 'HP', 'Windows 11 Version 23H2'), (3, 'PHP Group', 'PHP')) t (n, vendor, product)"#,
    )
    .await;
    db.run().await;
    let (all, text) = (Search::default, |text: &str| Some(text.to_owned()));
    for (search, expected) in [
        (Search { vendor: text("dlink"), ..all() }, 1),
        (Search { product: text("Windows 11"), ..all() }, 2),
        (Search { words: text("HP"), ..all() }, 2),
    ] {
        let found = catalogue::search(db.pool(), &search).await.unwrap().entries;
        assert_eq!(Vec::from_iter(found.into_iter().map(|it| it.cve_id)), [cve(expected)]);
    }
}
