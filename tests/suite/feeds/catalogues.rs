//! An authority's file is its whole list.

use fanout::Status;
use feeds::Kind;
use kev::{KevRequest, Mode};
use serde_json::json;

use super::{contents_after, edited, sample};
use crate::support::{
    Db, assert_refused,
    facts::{Fact::Reported, cve},
};

/// CISA's JSON, released on this day of January 2026.
pub fn cisa(day: u8, numbers: impl IntoIterator<Item = usize>) -> String {
    let entry =
        |number| json!({"cveID": cve(number), "vendorProject": "Acme ", "dateAdded": "2026-01-01"});
    let entries = Vec::from_iter(numbers.into_iter().map(entry));
    json!({"dateReleased": format!("2026-01-{day:02}T12:00:00.1234Z"), "vulnerabilities": entries})
        .to_string()
}

async fn entries(db: &Db) -> Vec<String> {
    db.sql(r#"SELECT "cveID" FROM "Kev" ORDER BY 1"#).await
}

fn csv(numbers: impl IntoIterator<Item = usize>) -> String {
    let rows = numbers.into_iter().map(|number| format!("{},Acme,2026-01-01\n", cve(number)));
    format!("cveID,vendorProject,dateAdded\n{}", String::from_iter(rows))
}

#[tokio::test]
async fn an_older_file_is_taken_only_by_force() {
    let db = Db::empty().await;
    db.import(Kind::Cisa, cisa(10, 0..5)).await;
    assert!(db.import(Kind::Cisa, cisa(9, 0..4)).await.notes[0].contains("not imported"));
    assert_eq!(entries(&db).await.len(), 5);
    db.try_import(Kind::Cisa, cisa(9, 0..2), true).await.unwrap();
    assert_eq!(entries(&db).await, [0, 1].map(cve));
}

#[tokio::test]
async fn a_file_that_lacks_over_five_entries_only_adds_until_it_is_forced() {
    let db = Db::empty().await;
    db.give_all(0..20, &[Reported]).await;
    db.import(Kind::Cisa, csv(0..20)).await;
    let cut = db.import(Kind::Cisa, csv((0..14).chain([20]))).await;
    assert!(cut.is_amber() && cut.notes[0].contains("lacks 6 stored records"), "{cut:?}");
    db.run().await;
    assert_eq!((entries(&db).await.len(), db.listed().await.len()), (21, 0));

    let five_fewer = db.import(Kind::Cisa, csv(0..16)).await;
    assert_eq!((five_fewer.withdrawn, five_fewer.is_amber()), (5, false));
    assert_eq!(db.try_import(Kind::Cisa, csv(0..2), true).await.unwrap().withdrawn, 14);
}

#[tokio::test]
async fn a_list_with_fewer_entries_than_it_states_is_refused() {
    let db = Db::empty().await;
    let stating =
        |count: usize| cisa(1, 0..55).replacen('{', &format!(r#"{{"count": {count},"#), 1);
    assert_refused(
        db.try_import(Kind::Cisa, stating(100), false).await,
        "has 100 entries, and has 55",
    );
    assert_eq!(entries(&db).await.len(), 0);
    assert_eq!(db.import(Kind::Cisa, stating(55)).await.records, 55);
}

#[tokio::test]
async fn an_impossible_date_makes_no_later_list_older() {
    for misdated in [
        cisa(10, 0..3).replacen("2026-01-01", "2062-01-01", 1),
        cisa(10, 0..3).replace("2026-01-10", "2062-01-10"),
        csv(0..3).replacen("2026", "2062", 1),
    ] {
        for later in [cisa(11, 1..4), csv(1..4)] {
            let db = Db::empty().await;
            db.import(Kind::Cisa, &misdated).await;
            db.import(Kind::Cisa, later).await;
            assert_eq!(entries(&db).await, [1, 2, 3].map(cve), "{misdated}");
        }
    }
}

#[tokio::test]
async fn a_bad_side_field_drops_no_listing() {
    let db = Db::empty().await;
    let odd = json!({"dateReleased": "2026-06-11T15:09:26..642Z", "vulnerabilities": [
        {"cveID": cve(0), "dateAdded": "soon", "dueDate": "2026-02-30"},
        {"cveID": cve(1), "dateAdded": "2026-01-01", "notes": {"a": 1}, "cwes": "CWE-79", "product": 7},
        {"cveID": cve(2)},
    ]});
    let imported = db.import(Kind::Cisa, odd.to_string()).await;
    assert!(imported.notes[0].starts_with("2 entries are stored with no date"), "{imported:?}");
    assert_eq!(db.one(r#"SELECT DISTINCT "catalogReleaseDate" FROM "Kev""#).await, "1781190566");
    assert_eq!(db.explain(&cve(0)).await.authorities[0].date_added, None);
    db.import(Kind::Cisa, csv(0..3) + &format!("{},Acme, Inc.,2026-01-01\n", cve(3))).await;
    assert_eq!(entries(&db).await, [0, 1, 2, 3].map(cve));

    let enisa = json!([{"cveID": cve(8), "dateReported": "12/03/26"}, {"cveID": cve(9), "dateReported": "27/04/26"}]);
    db.import(Kind::Enisa, enisa.to_string()).await;
    let day = db.explain(&cve(8)).await.authorities[0].date_added;
    assert_eq!(day.unwrap().to_string(), "2026-03-12");
}

#[tokio::test]
async fn a_run_waits_for_cisa_s_list_and_is_amber_without_enisa_s() {
    let db = Db::empty().await;
    db.give_all(0..2, &[Reported]).await;
    assert_refused(
        db.try_import(Kind::Cisa, "<html>Access denied</html>", false).await,
        "not a feed",
    );
    for mode in [Mode::Incremental, Mode::Backfill] {
        assert_eq!(
            db.run_with(KevRequest { mode, ..KevRequest::default() }).await.status,
            Status::Skipped
        );
    }
    db.import(Kind::Cisa, cisa(1, [0])).await;
    let summary = db.run().await;
    assert!(summary.amber && summary.warnings[0].starts_with("ENISA's list is not stored"));
    assert_eq!(db.listed().await, [cve(1)]);
}

#[tokio::test]
async fn nothing_is_removed_while_an_entry_is_unreadable() {
    let db = Db::empty().await;
    db.import(Kind::Cisa, cisa(10, 0..3)).await;
    let imported = db.import(Kind::Cisa, cisa(11, 0..4).replace(&cve(1), "CVE-oops")).await;
    assert_eq!((imported.unreadable, entries(&db).await.len()), (1, 4));
}

#[tokio::test]
async fn enisa_s_earlier_layout_gives_the_same_rows() {
    let mut earlier: serde_json::Value =
        serde_json::from_str(&edited(Kind::Enisa, &[("2026/06/15", "2026-06-15")])).unwrap();
    for (field, text) in
        [("exploitationType", "ransomware"), ("cwes", "CWE-306"), ("patchedSince", "tbc")]
    {
        earlier[0][field] = json!(text);
    }
    assert_eq!(
        contents_after(Kind::Enisa, &[earlier.to_string().as_bytes()]).await,
        contents_after(Kind::Enisa, &[sample(Kind::Enisa).as_bytes()]).await
    );
}
