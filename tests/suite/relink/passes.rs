//! Re-linking, recovery and queueing.

use feeds::Kind;
use relink::{RelinkDetails, TargetState};

use super::{findings_of, review_of};
use crate::{
    feeds::sample,
    support::{
        Db,
        facts::{Fact::*, cve},
    },
};

const GHSA: &str = "GHSA-2c3f-4g5h-6j7m";

#[tokio::test]
async fn an_id_links_to_every_source_that_holds_it_however_it_was_stored() {
    let db = Db::new().await;
    db.give(&cve(1), &[Record("cve.org", "PUBLISHED"), Record("nist-nvd", "PUBLISHED")]).await;
    db.orphan("bare", "nuclei", Some("cve\u{2011}2026\u{2011}1001 "), None).await;
    db.orphan("list", "nuclei", Some("CAN-2026-1002, CVE-2026-1003"), None).await;
    for (name, garbage) in
        [("cut", r#"["CVE-2026-10011"#), ("null", "null"), ("old", r#"["CVE-1998-1234"]"#)]
    {
        db.orphan(name, "nuclei", Some(garbage), None).await;
    }
    let RelinkDetails { selected, relinked, reserved, queued, .. } = db.sweep().await.details;
    assert_eq!((selected, relinked, reserved, queued), (5, 2, 2, 3));
    assert_eq!(
        db.links().await,
        [
            "bare CVE-2026-1001 cve.org",
            "bare CVE-2026-1001 nist-nvd",
            "list CVE-2026-1002 cve.org",
            "list CVE-2026-1003 cve.org"
        ]
    );
    assert!(findings_of(&db, "old").await.named[0].why.contains("year"));
}

#[tokio::test]
async fn an_advisory_that_lands_late_is_linked_by_the_next_sweep() {
    let db = Db::new().await;
    db.orphan("alone", "github-poc", Some(&format!(r#"["{}"]"#, GHSA.to_uppercase())), None).await;
    db.orphan("partly", "github-poc", Some(&format!("{GHSA}, {}", cve(1))), None).await;
    db.sweep().await;
    assert_eq!(db.links().await, ["partly CVE-2026-1001 cve.org"], "only a CVE is reserved");
    assert_eq!(review_of(&db, "alone").await, "pending");

    db.give(GHSA, &[Record("github", "PUBLISHED")]).await;
    let details = db.sweep().await.details;
    assert_eq!((details.relinked, details.retired, db.links().await.len()), (2, 1, 3));
    assert_eq!(review_of(&db, "alone").await, "reviewed qa");
}

#[tokio::test]
async fn a_reservation_is_published_in_place() {
    let db = Db::new().await;
    db.orphan("early", "nuclei", Some("CVE-2026-9000012"), None).await;
    db.sweep().await;
    let record = r#"SELECT source, state FROM "CVEMetadata" WHERE "cveId" = 'CVE-2026-9000012'"#;
    assert_eq!(db.sql(record).await, ["cve.org|RESERVED"]);
    db.import(Kind::Cve, sample(Kind::Cve)).await;
    assert_eq!(db.sql(record).await, ["cve.org|PUBLISHED"]);
    assert_eq!(db.links().await, ["early CVE-2026-9000012 cve.org"]);
}

#[tokio::test]
async fn a_relinked_template_puts_its_sighted_cve_on_the_list() {
    let db = Db::new().await;
    db.give(&cve(1), &[Addresses(3, 0)]).await;
    db.orphan("template", "nuclei", Some(r#"["CVE-2026-1001"]"#), None).await;
    assert_eq!(db.run().await.details.added, 0);
    db.sweep().await;
    db.run().await;
    assert_eq!(db.listed().await, [cve(1)]);
}

#[tokio::test]
async fn a_declared_id_is_linked_written_back_and_traced() {
    let db = Db::new().await;
    db.orphan(
        "1",
        "exploitdb",
        Some("junk"),
        Some("title\n# CVE: CVE-2026-1001\nUnlike CVE-2026-1002."),
    )
    .await;
    let summary = db.sweep().await;
    assert_eq!(
        (summary.details.recovered, db.links().await),
        (1, vec!["1 CVE-2026-1001 cve.org".to_owned()])
    );
    assert_eq!(db.one(r#"SELECT "cveIds" FROM "Exploit""#).await, r#"["CVE-2026-1001"]"#);
    assert_eq!(
        db.one("SELECT method, line_number, line, replaced_ids, made_by FROM kevctl_link_origin")
            .await,
        format!("labelled_line|2|# CVE: CVE-2026-1001|junk|sweep {}", summary.run_id.unwrap())
    );
}

#[tokio::test]
async fn an_exploit_db_id_leads_only_to_what_the_index_names_alone() {
    let db = Db::new().await;
    db.orphan("101", "exploitdb", Some(r#"["CVE-2026-1001"]"#), None).await;
    db.orphan("102", "exploitdb", Some("CVE-2026-1002, CVE-2026-1003"), None).await;
    db.orphan("103", "exploitdb", None, Some("# CVE: CVE-2026-1004")).await;
    for (name, body) in [
        ("sole", "# EDB-ID: 101"),
        ("contradicted", "# EDB-ID: 101\nLike CVE-2026-1009 before it."),
        ("several", "# EDB-ID: 102"),
        ("recovered", "# EDB-ID: 103"),
        ("cited", "Based on https://www.exploit-db.com/exploits/101/"),
    ] {
        db.orphan(name, "packetstorm", None, Some(body)).await;
    }
    db.sweep().await;
    db.sweep().await;
    assert_eq!(db.links().await[4..], ["sole CVE-2026-1001 cve.org"]);
    assert_eq!(findings_of(&db, "cited").await.suggestions[0].resolves_to[0].id, cve(1));
}

#[tokio::test]
async fn what_is_doubtful_is_only_suggested() {
    let db = Db::new().await;
    db.give(&cve(1), &[Record("cve.org", "REJECTED")]).await;
    db.orphan("rejected", "exploitdb", None, Some("# CVE: CVE-2026-1001")).await;
    let eleven = Vec::from_iter((2..13).map(cve)).join(", ");
    db.orphan("many", "exploitdb", None, Some(&format!("# CVE: {eleven}"))).await;
    db.orphan("bulletin", "exploitdb", None, Some("Patched by MS08-067.")).await;
    for source in ["gpz", "circl-sighting"] {
        db.orphan(source, source, None, Some("# CVE: CVE-2026-1002")).await;
    }
    let details = db.sweep().await.details;
    assert_eq!((details.queued, details.reserved, details.bodies_fetched), (5, 0, 3));
    assert!(db.links().await.is_empty());
    assert_eq!(
        findings_of(&db, "rejected").await.suggestions[0].resolves_to[0].state,
        TargetState::Rejected
    );
    assert_eq!(findings_of(&db, "many").await.suggestions.len(), 11);
    assert_eq!(findings_of(&db, "bulletin").await.suggestions[0].resolves_to, []);
}

#[tokio::test]
async fn an_inherited_decision_survives_until_its_record_changes() {
    let db = Db::new().await;
    db.orphan("1", "exploitdb", Some("[]"), Some("# CVE: CVE-2026-1001")).await;
    db.inherit_review("1", "'reviewed', 'human_edited'").await;
    let before = db.rows_of("= 'AdminReview'").await;
    db.sweep().await;
    db.sql(r#"UPDATE "Exploit" SET "bodySha256" = 'aa'"#).await;
    db.sweep().await;
    assert_eq!(db.rows_of("= 'AdminReview'").await, before, "learning a hash is no change");
    assert!(db.links().await.is_empty());

    db.bodies.put("1", "Rewritten, with no id.");
    db.sql(r#"UPDATE "Exploit" SET "bodySha256" = 'bb'"#).await;
    assert_eq!(db.sweep().await.details.queued, 1);
    assert_eq!(review_of(&db, "1").await, "pending");
}

#[tokio::test]
async fn only_pending_reviews_of_its_own_type_are_retired() {
    let db = Db::new().await;
    for (name, review) in
        [("a", "'pending', NULL"), ("b", "'reviewed', 'human_approved'"), ("c", "'pending', NULL")]
    {
        db.orphan(name, "nuclei", Some(&cve(1)), None).await;
        db.inherit_review(name, review).await;
    }
    db.sql(r#"UPDATE "AdminReview" SET "recordType" = 'other' WHERE "recordId" = 'c'"#).await;
    assert_eq!(db.sweep().await.details.retired, 1);
    for (name, review) in [("a", "reviewed qa"), ("b", "reviewed human_approved"), ("c", "pending")]
    {
        assert_eq!(review_of(&db, name).await, review);
    }
}

#[tokio::test]
async fn a_deleted_exploit_leaves_the_queue_until_it_is_back() {
    let db = Db::new().await;
    db.orphan("1", "exploitdb", None, None).await;
    db.sweep().await;
    db.sql(r#"DELETE FROM "Exploit""#).await;
    assert_eq!(db.sweep().await.details.retired, 1);
    db.orphan("1", "exploitdb", None, None).await;
    assert_eq!(db.sweep().await.details.queued, 1);
}

#[tokio::test]
async fn a_row_that_the_database_rejects_does_not_lose_its_shard() {
    let db = Db::new().await;
    for name in ["a", "b", "c"] {
        db.orphan(name, "nuclei", Some(&cve(1)), None).await;
    }
    db.sql(r#"ALTER TABLE "ExploitCVE" ADD CHECK ("exploitUuid" <> 'b')"#).await;
    let summary = db.sweep().await;
    assert!(summary.amber && summary.details.quarantined == ["b"]);
    assert_eq!(db.links().await.len(), 2);
}
