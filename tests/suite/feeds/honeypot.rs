//! Shadowserver's lines, which may not say what day they are for.

use feeds::{ImportOptions, Input, Kind};

use crate::support::Db;

const LINE: &str = r#"{"vulnerability": "CVE-2026-1000", "1d": "5", "7d_avg": 4.9, "30d_avg": 0}"#;
const DAYS: &str =
    r#"SELECT to_timestamp(day)::date, count FROM "ShadowserverTimeSeries" ORDER BY 1"#;
const SUMMARY: &str = r#"SELECT "count1d", "count7dAvg" FROM "ShadowserverExploitedVulnerability""#;

#[tokio::test]
async fn an_undated_file_is_never_a_day_of_attacks_however_often_it_is_imported() {
    let db = Db::empty().await;
    assert_eq!(db.import(Kind::Shadowserver, LINE).await.rows_changed, 1);
    db.clock.advance(24 * 60);
    assert_eq!(db.import(Kind::Shadowserver, LINE).await.rows_changed, 0);
    assert_eq!((db.one(SUMMARY).await, db.one(DAYS).await), ("5|4".into(), "".into()));
}

#[tokio::test]
async fn a_file_s_name_dates_it_and_the_latest_day_gives_the_summary() {
    let db = Db::empty().await;
    for (name, count) in [("2026-01-01/ss-2026-03-02.json", "8"), ("ss_20260301.jsonl", "5")] {
        let input = Input::Bytes(name.into(), LINE.replace('5', count).as_bytes().into());
        let options = ImportOptions { force: false, now: db.clock.now() };
        feeds::import(db.pool(), Kind::Shadowserver, input, options, |_| {}).await.unwrap();
    }
    assert_eq!(
        db.sql(format!("SET timezone = UTC; {DAYS}")).await,
        ["2026-03-01|5", "2026-03-02|8"]
    );
    assert_eq!(db.one(SUMMARY).await, "8|4");
}
