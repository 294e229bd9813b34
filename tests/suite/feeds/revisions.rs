//! The publisher's newest record wins, and what it no longer says goes.

use feeds::Kind;
use strum::VariantArray;

use super::{contents, edited, sample};
use crate::support::Db;

struct Correction {
    edits: &'static [(&'static str, &'static str)],
    /// Whether the format says which of two records is newer. If not, the last import wins.
    is_dated: bool,
    /// True of the sample, and false once it is corrected.
    claim: &'static str,
}

/// For the feeds that have a loader of their own. The rest share one, which VulnCheck's reports use.
fn correction(kind: Kind) -> Option<Correction> {
    let (edits, is_dated, claim): (&[_], _, _) = match kind {
        Kind::Cve => (
            &[("2026-02-01", "2026-03-01"), ("9.8", "5.3")],
            true,
            r#""CVEMetric" WHERE "baseScore" = 9.8"#,
        ),
        Kind::Vulncheck => (
            &[("2026-09-08", "2026-09-09")],
            false,
            r#""ShadowserverTimeSeries" WHERE day = 1788825600"#,
        ),
        Kind::Cisa => (
            &[("9000020", "9000022"), ("2026-05-18", "2026-05-19")],
            true,
            r#""Kev" WHERE "cveID" LIKE '%20'"#,
        ),
        Kind::Enisa => (
            &[("9000010", "9000023"), ("06/15", "06/16")],
            true,
            r#""Kev" WHERE "cveID" LIKE '%10'"#,
        ),
        Kind::Msrc => (
            &[("Exploited:Yes", "Exploited:No"), ("11-12", "11-13")],
            true,
            r#""MsrcAdvisory" WHERE "isExploited""#,
        ),
        Kind::Shadowserver => (
            &[("07-01", "07-02"), (r#""7d_avg": 120"#, r#""7d_avg": 20"#)],
            true,
            r#""ShadowserverExploitedVulnerability" WHERE "count7dAvg" = 120"#,
        ),
        Kind::Nmap => (
            &[("CVE = 'CVE-2026-9000006', ", "")],
            false,
            r#""ExploitCVE" WHERE "cveId" LIKE '%06'"#,
        ),
        Kind::Crowdsec => (
            &[("9000006", "9000024"), ("12-29", "12-30")],
            true,
            r#""CrowdSecSighting" WHERE "cveId" LIKE '%06'"#,
        ),
        Kind::Circl => (
            &[(r#""confirmed""#, r#""not-confirmed""#)],
            false,
            r#""Exploit" WHERE category = 'sighting_confirmed'"#,
        ),
        Kind::ProjectZero => (
            &[("2026-05-19", "2026-05-20")],
            false,
            r#""Exploit" WHERE "datePublished" = 1779148800"#,
        ),
        Kind::Exploitdb => (
            &[("9000008", "9000025"), ("07-21", "07-22")],
            true,
            r#"(SELECT "cveId" FROM "ExploitCVE" UNION SELECT "cveId" FROM "CVEMetadataReferences") ids WHERE "cveId" LIKE '%08'"#,
        ),
        Kind::Metasploit => (
            &[("9000006", "9000026"), ("03-20", "03-21")],
            true,
            r#""ExploitCVE" WHERE "cveId" LIKE '%06'"#,
        ),
        Kind::Nuclei => {
            (&[("Duplicate", "Renamed")], false, r#""Exploit" WHERE title LIKE '%Duplicate'"#)
        }
        Kind::Snort => (
            &[("9000001", "9000027"), ("rev:2", "rev:3")],
            true,
            r#""SnortRuleCVE" WHERE "cveId" LIKE '%01'"#,
        ),
        Kind::Yara => (
            &[("kiosk agent", "kiosk agent, CVE-2026-9000028")],
            false,
            r#""YaraRuleCVE" HAVING count(*) = 1"#,
        ),
        #[allow(unreachable_patterns, reason = "a new source needs no entry here")]
        _ => return None,
    };
    Some(Correction { edits, is_dated, claim })
}

#[tokio::test]
async fn a_correction_takes_effect_and_an_older_file_does_not_undo_it() {
    for &kind in Kind::VARIANTS {
        let Some(Correction { edits, is_dated, claim }) = correction(kind) else { continue };
        let db = Db::empty().await;
        let holds = async || db.one(format!("SELECT EXISTS (SELECT FROM {claim})")).await == "t";
        db.import(kind, sample(kind)).await;
        assert!(holds().await, "{kind}");
        db.import(kind, edited(kind, edits)).await;
        assert!(!holds().await, "{kind}");

        let corrected = contents(&db).await;
        let older = db.import(kind, sample(kind)).await;
        assert_eq!(holds().await, !is_dated, "{kind}");
        // Each of Shadowserver's days is a record of its own, so an earlier one is not outdated.
        assert_eq!(older.outdated > 0, is_dated && kind != Kind::Shadowserver, "{kind}");
        assert_eq!(contents(&db).await == corrected, is_dated, "{kind}");
    }
}

#[tokio::test]
async fn importing_again_keeps_an_id_that_was_recovered() {
    let db = Db::empty().await;
    db.import(Kind::Exploitdb, sample(Kind::Exploitdb)).await;
    db.bodies.put("exploits/990002.txt", "# CVE: CVE-2026-9000012");
    db.sweep().await;
    let before = contents(&db).await;
    db.import(Kind::Exploitdb, sample(Kind::Exploitdb)).await;
    assert_eq!(contents(&db).await, before);
    assert!(db.links().await.contains(&"990002 CVE-2026-9000012 cve.org".to_owned()));
}

#[tokio::test]
async fn a_record_s_new_revision_withdraws_the_observations_that_it_no_longer_has() {
    let db = Db::empty().await;
    let entry = |reports: &[&str]| {
        let reports = Vec::from_iter(reports.iter().map(|url| serde_json::json!({"url": url})));
        serde_json::json!({"cve": ["CVE-2026-1000"], "date_added": "2026-01-01", "vulncheck_reported_exploitation": reports}).to_string()
    };
    let (a, b) = ("https://a.example/", "https://b.example/");
    for reports in [&[a, b][..], &[b], &[], &[b, a]] {
        db.import(Kind::Vulncheck, entry(reports)).await;
        assert_eq!(
            db.sql(
                "SELECT link FROM kevctl_observation WHERE source <> 'withdrawn' ORDER BY ordinal"
            )
            .await,
            reports
        );
    }
}
