//! The columns of a stored entry.

use crate::support::{
    Db,
    facts::{DAY, Fact::*, NEW_YEAR, cve},
};

async fn columns(db: &Db, number: usize, columns: &str) -> String {
    let id = cve(number);
    db.one(format!(r#"SELECT {columns} FROM "Kev" WHERE "cveID" = '{id}' AND source = 'vulnetix'"#))
        .await
}

#[tokio::test]
async fn the_title_falls_through_the_ranks() {
    let db = Db::new().await;
    db.give(&cve(0), &[Reported, Snort(true)]).await;
    db.sql(
        r#"INSERT INTO "CVEMetadata" SELECT 'CVE-2026-1000', source, '5.1', 'PUBLISHED', 0, NULL, NULL, 'From ' || source, 'Acme', 'Gate', 0
           FROM unnest('{cve.org,cisa_adp,nist-nvd,vulncheck,github}'::text[]) source;
           INSERT INTO "BugBountySubmission" VALUES ('a', 'CVE-2026-1000', 'A bounty'), ('b', 'CVE-2026-1000', 'The longer bounty');
           INSERT INTO "CVEMetadataReferences" VALUES
               ('lab', 'CVE-2026-1000', 'cve.org', 'u', 'web', 'x', 'Not a title', 'From the lab', NULL, NULL, NULL, 0),
               ('code', 'CVE-2026-1000', 'cve.org', 'u', 'vendor-advisory', 'x', 'RHSA-2026:0001-00001', NULL, NULL, NULL, NULL, 0),
               ('patch', 'CVE-2026-1000', 'cve.org', 'u', 'patch', 'x', 'From a patch.', NULL, NULL, NULL, NULL, 0),
               ('third', 'CVE-2026-1000', 'cve.org', 'u', 'third-party-advisory', 'x', 'From a third party', NULL, NULL, NULL, NULL, 0);
           UPDATE "SnortRule" SET msg = 'From a rule';
           INSERT INTO "CVEDescription" VALUES ('d', 'CVE-2026-1000', 'cve.org', 'cna', 'en-US', 'Gate 2.4.1 leaks, e.g. keys. More.', 0)"#,
    )
    .await;
    let untitle = |source| {
        format!(r#"UPDATE "CVEMetadata" SET title = 'CVE-2026-1000' WHERE source = '{source}'"#)
    };
    let delete = |table, uuid| format!(r#"DELETE FROM "{table}" WHERE uuid LIKE '{uuid}'"#);
    for (title, removal) in [
        ("From cve.org", untitle("cve.org")),
        ("From cisa_adp", untitle("cisa_adp")),
        ("From nist-nvd", untitle("nist-nvd")),
        ("The longer bounty", delete("BugBountySubmission", "%")),
        ("From the lab", delete("CVEMetadataReferences", "lab")),
        ("From a patch", delete("CVEMetadataReferences", "patch")),
        ("From a third party", delete("CVEMetadataReferences", "third")),
        ("From vulncheck", untitle("vulncheck")),
        ("From a rule", r#"UPDATE "SnortRule" SET disabled = true"#.to_owned()),
        ("Gate 2.4.1 leaks, e.g. keys", delete("CVEDescription", "%")),
        ("From github", untitle("github")),
        (
            "Acme Gate vulnerability",
            r#"UPDATE "CVEMetadata" SET "affectedVendor" = 'n/a', "affectedProduct" = ''"#
                .to_owned(),
        ),
        ("CVE-2026-1000", String::new()),
    ] {
        db.run().await;
        assert_eq!(columns(&db, 0, r#""vulnerabilityName""#).await, title);
        db.sql(removal).await;
    }
    assert_eq!(
        columns(&db, 0, r#""vendorProject", product, "shortDescription""#).await,
        "Unknown|Unknown|CVE-2026-1000"
    );
}

#[tokio::test]
async fn the_wording_comes_from_the_advisories() {
    let db = Db::new().await;
    db.give(&cve(0), &[Ransomware("Known"), Record("cve.org", "PUBLISHED")]).await;
    db.sql(
        r#"UPDATE "ShadowserverExploitedVulnerability" SET vendor = 'Sensor Co', product = 'Sensor box';
           INSERT INTO "CVEAffected" VALUES ('a', 'CVE-2026-1000', 'cve.org', 'cna', 'n/a', NULL, ' libgate ', 'h', 0);
           INSERT INTO "CVEDescription" VALUES ('1', 'CVE-2026-1000', 'cve.org', 'cna', 'en', 'Short.', 0),
               ('2', 'CVE-2026-1000', 'cve.org', 'cna', 'en-GB', 'The longer one.', 0),
               ('3', 'CVE-2026-1000', 'cve.org', 'cna', 'es', 'La descripción más larga.', 0);
           INSERT INTO "CVEProblemType" SELECT gen_random_uuid(), 'CVE-2026-1000', 'cve.org', 'cna', id, '', 0
           FROM unnest('{CWE-787,CWE-79,CWE-79,NVD-CWE-noinfo}'::text[]) id"#,
    )
    .await;
    db.run().await;
    let wanted = r#""vendorProject", product, "shortDescription", "knownRansomwareCampaignUse", "cwesJSON", notes"#;
    assert_eq!(
        columns(&db, 0, wanted).await,
        r#"Sensor Co|libgate|The longer one.|Known|["CWE-79", "CWE-787"]|Listed on direct evidence: known use by ransomware."#
    );
}

#[tokio::test]
async fn the_required_action_follows_the_fix_and_the_rule() {
    let db = Db::new().await;
    let cases = [
        ("'affected', '2.0', NULL", true, "Update to 2.0 or later."),
        ("'affected', NULL, '1.9'", false, "through 1.9 are affected, and no fixed version"),
        ("'affected', NULL, NULL", true, "deploy the Snort rule"),
        ("'affected', '*', NULL", false, "No fixed version is on record."),
    ];
    for (number, (version, has_rule, _)) in cases.iter().enumerate() {
        let id = cve(number);
        db.give(&id, &[Reported, Snort(*has_rule), Record("cve.org", "PUBLISHED")]).await;
        db.sql(format!(
            r#"INSERT INTO "CVEAffected" VALUES ('{id}', '{id}', 'cve.org', 'cna', 'V', 'P', NULL, 'h', 0);
               INSERT INTO "CVEAffectedVersion" VALUES ('{id}', '{id}', '1.0', {version}, 0)"#
        ))
        .await;
    }
    db.run().await;
    for (number, (_, _, action)) in cases.iter().enumerate() {
        assert!(columns(&db, number, r#""requiredAction""#).await.contains(action), "{number}");
    }
}

#[tokio::test]
async fn each_kind_of_evidence_dates_the_entry_and_sets_its_window() {
    let db = Db::new().await;
    let cases: [(&[_], i64); 11] = [
        (&[Ransomware("Known")], 2),
        (&[Average7(100)], 2),
        (&[Surge, Addresses(3, 0)], 2),
        (&[Msrc(true)], 7),
        (&[Exploit("gpz")], 7),
        (&[Reported], 7),
        (&[Demonstrated(true)], 7),
        (&[Yara, Addresses(3, 0)], 14),
        (&[Yara, Sighting("weaponised", None)], 14),
        (&[Yara, Days(7, None)], 14),
        (&[Yara, Surge], 14),
    ];
    for (number, (facts, _)) in cases.iter().enumerate() {
        db.give(&cve(number), facts).await;
    }
    db.run().await;
    for (number, (facts, days)) in cases.iter().enumerate() {
        let expected = format!("{NEW_YEAR}|{}", NEW_YEAR + days * DAY);
        assert_eq!(columns(&db, number, r#""dateAdded", "dueDate""#).await, expected, "{facts:?}");
    }
}

#[tokio::test]
async fn only_a_reason_that_holds_dates_the_entry_and_never_in_the_future() {
    let db = Db::new().await;
    db.give_all(0..4, &[Msrc(true)]).await;
    db.give(&cve(0), &[Addresses(2, 0)]).await;
    let noon_in_march = NEW_YEAR + 70 * DAY + DAY / 2;
    db.sql(format!(
        r#"UPDATE "MsrcAdvisory" SET "releaseDate" = (ARRAY[{noon_in_march}, 0, NULL, 4000000000])[right("cveId", 1)::int + 1]"#
    ))
    .await;
    db.run().await;
    let days = r#"SELECT (to_timestamp("dateAdded") AT TIME ZONE 'UTC')::text FROM "Kev" WHERE source = 'vulnetix' ORDER BY "cveID""#;
    let today = "2027-01-03 00:00:00";
    assert_eq!(db.sql(days).await, ["2026-03-12 00:00:00", today, today, today]);
}

#[tokio::test]
async fn an_update_keeps_the_dates_and_an_unchanged_row_is_not_rewritten() {
    let db = Db::new().await;
    db.give(&cve(0), &[Msrc(true)]).await;
    db.run().await;
    let (listed_at, first) = (db.clock.now().timestamp(), db.rows_of("= 'Kev'").await);
    db.run().await;
    assert_eq!(db.rows_of("= 'Kev'").await, first);
    let evaluated = db.one(r#"SELECT "lastEvaluatedAt" FROM "VulnetixKev""#).await;
    assert_eq!(evaluated, db.clock.now().timestamp().to_string());

    db.give(&cve(0), &[Ransomware("Known")]).await;
    db.sql(r#"UPDATE "MsrcAdvisory" SET "releaseDate" = 1000000000"#).await;
    db.run().await;
    assert_eq!(
        columns(&db, 0, r#""dateAdded", "dueDate", "createdAt""#).await,
        format!("{NEW_YEAR}|{}|{listed_at}", NEW_YEAR + 2 * DAY)
    );
}
