//! A publisher's correction takes effect, whatever the dates before it said.

use feeds::{ImportOptions, Input, Kind, Origin, SnapshotImport, Withdrawal};
use serde_json::{Value, json};

use super::{edited, sample};
use crate::support::{
    Db,
    facts::{Fact::*, cve},
};

/// As the sync does with a feed that is one file.
async fn download(db: &Db, kind: Kind, text: &str, force: bool) -> Withdrawal {
    let origin = Origin { name: "file".to_owned(), is_whole_feed: true };
    let mut whole = SnapshotImport::new(kind, origin, ImportOptions { force, now: db.clock.now() });
    whole.import(db.pool(), Input::Bytes("download".into(), text.as_bytes().into())).await.unwrap();
    whole.finish(db.pool()).await.unwrap()
}

fn zero_days(numbers: impl IntoIterator<Item = usize>) -> String {
    let rows = numbers.into_iter().map(|number| format!("{},Acme,Anvil,2026-01-01\n", cve(number)));
    format!("CVE,Vendor,Product,Date Patched\n{}", String::from_iter(rows))
}

fn templates(numbers: impl IntoIterator<Item = usize>) -> String {
    numbers
        .into_iter()
        .map(|number| format!("{}\n", json!({"ID": cve(number), "file_path": "made-up.yaml"})))
        .collect()
}

fn record(metadata: Value) -> String {
    let mut record = json!({"cveMetadata": metadata});
    record["cveMetadata"]["cveId"] = json!(cve(0));
    record.to_string()
}

fn vulncheck(numbers: &[usize], days: impl IntoIterator<Item = &'static str>) -> String {
    let report = |day| {
        let url =
            format!("https://dashboard.shadowserver.org/map/?day={day}&vulnerability={}", cve(0));
        json!({"url": url, "date_added": day})
    };
    let (cves, reports) = (
        Vec::from_iter(numbers.iter().copied().map(cve)),
        Vec::from_iter(days.into_iter().map(report)),
    );
    json!({"cve": cves, "date_added": "2026-01-01", "vulncheck_reported_exploitation": reports})
        .to_string()
}

const WEEK: [&str; 7] = [
    "2026-01-01",
    "2026-01-02",
    "2026-01-03",
    "2026-01-04",
    "2026-01-05",
    "2026-01-06",
    "2026-01-07",
];

#[tokio::test]
async fn a_download_withdraws_what_has_vanished_and_an_imported_file_does_not() {
    let db = Db::new().await;
    db.give(&cve(5), &[Surge]).await;
    db.import(Kind::ProjectZero, zero_days(0..4)).await;
    download(&db, Kind::Nuclei, &templates(5..7), false).await;
    db.import(Kind::ProjectZero, zero_days([0, 1, 2, 4])).await;
    db.import(Kind::Nuclei, templates([6])).await;
    db.run().await;
    assert_eq!(db.listed().await, [0, 1, 2, 3, 4, 5].map(cve));

    download(&db, Kind::ProjectZero, &zero_days([0, 1, 2, 4]), false).await;
    download(&db, Kind::Nuclei, &templates([6]), false).await;
    db.run().await;
    assert_eq!(db.listed().await, [0, 1, 2, 4].map(cve));
}

#[tokio::test]
async fn ten_records_or_two_percent_may_go_and_more_only_by_force() {
    for (stored, limit) in [(30, 10), (1000, 20)] {
        let db = Db::empty().await;
        download(&db, Kind::Nuclei, &templates(0..stored), false).await;
        let cut = download(&db, Kind::Nuclei, &templates(limit + 1..stored), false).await;
        assert_eq!((cut.withdrawn, cut.held_back, db.links().await.len()), (0, limit + 1, stored));
        assert_eq!(
            download(&db, Kind::Nuclei, &templates(limit..stored), false).await.withdrawn,
            limit
        );
        download(&db, Kind::Nuclei, &templates([stored - 1]), true).await;
        assert_eq!(db.links().await.len(), 1);
    }
}

#[tokio::test]
async fn a_withdrawal_spares_other_programs_rows_and_a_reviewer_s_links() {
    let db = Db::empty().await;
    db.orphan(&cve(0), "nuclei", None, None).await;
    download(&db, Kind::Nuclei, &templates(0..4), false).await;
    db.sql(format!(
        r#"WITH e AS (SELECT uuid FROM "Exploit" WHERE "exploitId" = '{}'),
                link AS (INSERT INTO "ExploitCVE" SELECT uuid, '{attached}', 'cve.org', 0 FROM e)
           INSERT INTO kevctl_link_origin SELECT uuid, '{attached}', 'attached', 'a reviewer', NULL, NULL, NULL, now() FROM e"#,
        cve(1),
        attached = cve(3),
    ))
    .await;
    download(&db, Kind::Nuclei, &templates([3]), false).await;
    db.sweep().await;
    let link = |exploit, to| format!("{} {} cve.org", cve(exploit), cve(to));
    assert_eq!(db.links().await, [link(0, 0), link(1, 3), link(3, 3)]);
}

#[tokio::test]
async fn a_revision_dated_2062_blocks_no_correction() {
    let db = Db::new().await;
    db.give(&cve(0), &[Reported]).await;
    db.import(Kind::Msrc, edited(Kind::Msrc, &[("2026-11-12", "2062-11-12")])).await;
    db.import(Kind::Cve, record(json!({"state": "PUBLISHED", "dateUpdated": "2062-01-01"}))).await;
    db.give_all(1..3, &[Reported]).await;
    assert_eq!(db.run().await.details.added, 4);
    db.import(Kind::Msrc, edited(Kind::Msrc, &[("Exploited:Yes", "Exploited:No")])).await;
    db.import(Kind::Cve, record(json!({"state": "REJECTED", "dateUpdated": "2026-06-01"}))).await;
    db.run().await;
    assert_eq!(db.listed().await, [1, 2].map(cve));
}

#[tokio::test]
async fn a_rejection_is_dated_by_its_own_field_and_force_wins_over_any_revision() {
    let db = Db::empty().await;
    let state = async || db.one(r#"SELECT state FROM "CVEMetadata""#).await;
    let published = record(json!({"state": "PUBLISHED", "dateUpdated": "2026-01-01"}));
    db.import(Kind::Cve, &published).await;
    db.import(Kind::Cve, record(json!({"state": "REJECTED", "dateRejected": "2026-02-01"}))).await;
    assert_eq!(
        (db.import(Kind::Cve, &published).await.outdated, state().await),
        (1, "REJECTED".into())
    );
    db.try_import(Kind::Cve, &published, true).await.unwrap();
    assert_eq!(state().await, "PUBLISHED");
}

#[tokio::test]
async fn impossible_dates_date_no_entry_and_are_no_days() {
    let db = Db::new().await;
    db.give_all(0..2, &[Yara]).await;
    db.import(Kind::Vulncheck, vulncheck(&[0], WEEK.into_iter().skip(1).chain(["2099-01-01"])))
        .await;
    let sighting = json!({"uuid": "1", "type": "exploited", "vulnerability": cve(1), "creation_timestamp": "1970-01-02"});
    db.import(Kind::Circl, sighting.to_string()).await;
    db.run().await;
    let added = async || kev::catalogue::served(db.pool()).await.unwrap()[0].date_added;
    assert_eq!((db.listed().await, added().await), (vec![cve(1)], db.clock.now().date_naive()));

    // As the first release would have stored it.
    db.sql(r#"UPDATE "Kev" SET "dateAdded" = 86400 WHERE source = 'vulnetix'"#).await;
    db.run().await;
    assert_eq!(added().await, db.clock.now().date_naive());
}

#[tokio::test]
async fn a_vulncheck_entry_can_lose_its_newest_days_or_a_cve() {
    let db = Db::new().await;
    db.give(&cve(0), &[Yara]).await;
    db.import(Kind::Vulncheck, vulncheck(&[0, 1, 2], WEEK)).await;
    assert!(db.explain(&cve(0)).await.qualifies);
    // The second has moved to an entry of its own.
    let corrected = [vulncheck(&[0], WEEK.into_iter().take(5)), vulncheck(&[1], [])].join("\n");
    assert_eq!(db.import(Kind::Vulncheck, corrected).await.outdated, 0);
    assert!(!db.explain(&cve(0)).await.qualifies);
    assert_eq!(
        db.sql(r#"SELECT "cveID" FROM "Kev" WHERE source = 'vulncheck' ORDER BY 1"#).await,
        [0, 1].map(cve)
    );
}

#[tokio::test]
async fn a_shadowserver_line_erases_no_average_that_it_leaves_out() {
    let line = |counts: &str, day: &str| {
        format!(r#"{{"vulnerability": "{}", "date": "{day}", {counts}}}"#, cve(0))
    };
    let (whole, part) = (
        line(r#""1d": 5, "7d_avg": 120, "30d_avg": 9"#, "2026-01-01"),
        line(r#""1d": 7"#, "2026-01-02"),
    );
    let misdated = line(r#""1d": 1"#, "2099-01-01");
    for files in [vec![&whole, &part], vec![&part, &whole], vec![&format!("{whole}\n{part}")]] {
        let db = Db::empty().await;
        for file in files {
            db.import(Kind::Shadowserver, file).await;
        }
        let summary = r#"SELECT "count1d", "count7dAvg", "count30dAvg" FROM "ShadowserverExploitedVulnerability""#;
        assert_eq!(db.one(summary).await, "7|120|9");
        db.import(Kind::Shadowserver, &misdated).await;
        assert_eq!(db.one(r#"SELECT count(*) FROM "ShadowserverTimeSeries""#).await, "2");
        db.import(Kind::Shadowserver, line(r#""1d": 3"#, "2026-01-03")).await;
        assert_eq!(db.one(summary).await, "3|120|9", "the misdated line held nothing back");
    }
}

#[tokio::test]
async fn microsoft_s_copy_of_a_cve_for_another_product_is_passed_over() {
    let db = Db::empty().await;
    let copy = "<Vulnerability><CVE>CVE-2022-2601-M</CVE></Vulnerability></cvrfdoc>";
    let imported = db.import(Kind::Msrc, sample(Kind::Msrc).replace("</cvrfdoc>", copy)).await;
    assert!(!imported.is_amber() && imported.ignored > 0, "{imported:?}");
}
