//! Links from a CVE record that cites the exploit's own page.

use super::{findings_of, review_of};
use crate::support::{
    Db,
    facts::{Fact::*, cve},
};

const PAGE: &str = "https://www.exploit-db.com/exploits/77/";

async fn cited_by(numbers: impl IntoIterator<Item = usize>, page: &'static str) -> Db {
    let db = Db::new().await;
    db.orphan("77", "exploitdb", None, None).await;
    db.give_all(numbers, &[Reference("url", page)]).await;
    db
}

#[tokio::test]
async fn a_citation_links_and_the_link_goes_when_it_stops_holding() {
    for change in [
        r#"DELETE FROM "CVEMetadataReferences""#,
        r#"UPDATE "CVEMetadata" SET state = 'REJECTED'"#,
        r#"UPDATE "Exploit" SET "cveIds" = '["GHSA-2c3f-4g5h-6j7m"]'"#,
    ] {
        let db = cited_by([1], PAGE).await;
        assert_eq!(db.sweep().await.details.cited, 1);
        assert_eq!(db.links().await, ["77 CVE-2026-1001 cve.org"]);
        assert_eq!(db.one("SELECT method FROM kevctl_link_origin").await, "cited");
        let before = db.everything().await;
        db.sweep().await;
        assert_eq!(
            db.rows_of("= 'ExploitCVE'").await,
            Vec::from_iter(before.into_iter().filter(|row| row.starts_with("ExploitCVE")))
        );
        db.sql(change).await;
        assert_eq!(db.sweep().await.details.uncited, 1, "{change}");
        assert_eq!((db.links().await.len(), review_of(&db, "77").await.as_str()), (0, "pending"));
    }
}

#[tokio::test]
async fn a_link_that_the_publisher_comes_to_name_outlives_its_citation() {
    let db = cited_by([1], PAGE).await;
    db.sweep().await;
    db.sql(format!(
        r#"DELETE FROM "CVEMetadataReferences"; UPDATE "Exploit" SET "cveIds" = '["{}"]'"#,
        cve(1)
    ))
    .await;
    db.sweep().await;
    assert_eq!(db.links().await.len(), 1);
}

#[tokio::test]
async fn another_page_links_nothing_and_many_citations_are_only_suggested() {
    for page in [
        "https://www.exploit-db.com/exploits/771",
        "https://www.exploit-db.com/papers/77",
        "https://x.example/?to=https://www.exploit-db.com/exploits/77",
    ] {
        assert_eq!(cited_by([1], page).await.sweep().await.details.cited, 0, "{page}");
    }
    let db = cited_by(0..11, PAGE).await;
    assert_eq!(db.sweep().await.details.cited, 0);
    assert_eq!(findings_of(&db, "77").await.suggestions.len(), 11);
}
