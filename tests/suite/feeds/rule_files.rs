//! Snort and YARA files as their authors write them.

use feeds::{ImportOptions, Input, Kind};

use crate::support::{Db, assert_refused};

async fn cited(db: &Db, table: &str) -> Vec<String> {
    db.sql(format!(r#"SELECT right("cveId", 5) FROM "{table}" ORDER BY 1"#)).await
}

#[tokio::test]
async fn no_comment_hides_a_yara_rule_or_invents_one() {
    let db = Db::empty().await;
    let file = r#"/*
          Header
        */
        import "pe"
        rule acme_CVE_2026_10003 { condition: true }
        /* two */
        private rule acme_CVE_2026_10004 : tag { strings: $a = { 4D 5A [2] ( 01 | 02 ) } $b = /a{2}\/}/ condition: $a and 4 \ 2 }
        /* rule acme_CVE_2026_10005 { condition: true } */
        // rule acme_CVE_2026_10006 { condition: true }
        rule only_meta { meta: description = "For CVE-2026-10007 // {" }"#;
    assert_eq!(db.import(Kind::Yara, file).await.records, 3);
    assert_eq!(cited(&db, "YaraRuleCVE").await, ["10003", "10004", "10007"]);
    assert_refused(
        db.try_import(Kind::Yara, &file[..file.rfind("*/").unwrap()], false).await,
        "has no end",
    );

    let deep = format!("rule deep {{ condition: {}true{} }}", "(".repeat(5000), ")".repeat(5000));
    assert_eq!(db.import(Kind::Yara, deep).await.records, 1);
}

#[tokio::test]
async fn yara_rules_of_one_name_in_different_files_are_different_rules() {
    let db = Db::empty().await;
    for (file, number) in [("a/rules.yar", 10001), ("b/rules.yar", 10002), ("a/rules.yar", 10003)] {
        let rule = format!(r#"rule same {{ meta: cve = "CVE-2026-{number}" condition: true }}"#);
        let options = ImportOptions { force: false, now: db.clock.now() };
        feeds::import(
            db.pool(),
            Kind::Yara,
            Input::Bytes(file.into(), rule.as_bytes().into()),
            options,
            |_| {},
        )
        .await
        .unwrap();
    }
    assert_eq!(cited(&db, "YaraRuleCVE").await, ["10002", "10003"]);
}

#[tokio::test]
async fn a_snort_rule_may_name_its_cve_only_in_its_metadata() {
    let db = Db::empty().await;
    let rule = r#"alert http any any -> any any (msg:"m"; sid:2990009; metadata:created_at 2026_01_02, cve CVE_2026_10001, tag x;)"#;
    db.import(Kind::Snort, rule).await;
    assert_eq!(cited(&db, "SnortRuleCVE").await, ["10001"]);
}
