//! Each tier, reason and vote, from rows in the evidence tables to the stored entry.

use kev::{KevRequest, Mode};
use rule::Policy;

use crate::support::{
    Db,
    facts::{
        Fact::{self, *},
        cve,
    },
};

const SENSOR: Fact = Surge;
const ARTEFACT: Fact = Yara;
const FIRST_HAND: Fact = Sighting("weaponised", Some("https://csirt.example/1"));
const RELAYED: Fact = Sighting("weaponised", Some("The SHADOWSERVER (honeypot)"));
const UNLISTED: &str = "";

/// Gives each case a CVE of its own, and compares what one run stores: "path reasons".
async fn check(cases: &[(&[Fact], &str)]) -> Db {
    let db = Db::new().await;
    for (number, (facts, _)) in cases.iter().enumerate() {
        db.give(&cve(number), facts).await;
    }
    db.run().await;
    for (number, (facts, expected)) in cases.iter().enumerate() {
        assert_eq!(admission(&db, number).await, *expected, "{facts:?}");
    }
    db
}

async fn admission(db: &Db, number: usize) -> String {
    let columns = "path || ' ' || array_to_string(reasons, ' ')";
    db.one(format!("SELECT {columns} FROM kevctl_served_kev WHERE cve_id = '{}'", cve(number)))
        .await
}

#[tokio::test]
async fn tier_a_is_enough_alone() {
    check(&[
        (&[Msrc(true)], "direct vendor_exploited"),
        (&[Msrc(false)], UNLISTED),
        (&[Exploit("gpz")], "direct zero_day_itw"),
        (&[Reported], "direct reported_itw"),
        (&[Demonstrated(true)], "direct demonstrated_exploit"),
        (&[Demonstrated(false)], UNLISTED),
        (&[Ransomware("Known")], "direct known_ransomware"),
        (&[Ransomware("nokoyawa")], "direct known_ransomware"),
        (&[Average7(100)], "direct shadowserver_sighting"),
        (&[Average7(99), ARTEFACT], UNLISTED),
    ])
    .await;
}

#[tokio::test]
async fn a_denial_is_not_ransomware() {
    let denials = [
        "",
        " ",
        "no",
        "None",
        " UNKNOWN ",
        "no known",
        "Not Known",
        "n/a",
        "false",
        "0",
        "unconfirmed",
    ];
    let facts = denials.map(|denial| [Ransomware(denial)]);
    check(&Vec::from_iter(facts.iter().map(|facts| (facts.as_slice(), UNLISTED)))).await;
}

#[tokio::test]
async fn tier_b_needs_an_artefact_and_its_threshold() {
    check(&[
        (&[Addresses(3, 0), ARTEFACT], "sensor_and_artefact crowdsec_sighting yara_rule"),
        (&[Addresses(3, 0)], UNLISTED),
        (&[Addresses(2, 0), Addresses(5, 1), ARTEFACT], UNLISTED),
        (&[FIRST_HAND, ARTEFACT], "sensor_and_artefact misp_sighting yara_rule"),
        (
            &[Sighting("sighting_confirmed", None), ARTEFACT],
            "sensor_and_artefact misp_sighting yara_rule",
        ),
        (&[Sighting("sighting", None), Sighting("sighting_refuted", None), ARTEFACT], UNLISTED),
        (&[Average30(1), ARTEFACT], "sensor_and_artefact shadowserver_sighting yara_rule"),
        (&[Average30(0), ARTEFACT], UNLISTED),
        (
            &[Days(4, None), Days(3, Some(1)), ARTEFACT],
            "sensor_and_artefact shadowserver_sighting yara_rule",
        ),
        (&[Days(6, None), Days(9, Some(0)), ARTEFACT], UNLISTED),
        (&[Surge, ARTEFACT], "sensor_and_artefact shadowserver_surge yara_rule"),
        (&[Surge], UNLISTED),
    ])
    .await;
}

#[tokio::test]
async fn each_artefact_counts_beside_a_sensor_and_never_alone() {
    let with = |reason: &str| format!("sensor_and_artefact shadowserver_surge {reason}");
    let module = "https://github.com/rapid7/metasploit-framework/blob/master/m.rb";
    check(&[
        (&[SENSOR, Snort(true)], &with("snort_rule")),
        (&[SENSOR, Snort(false)], UNLISTED),
        (&[SENSOR, Exploit("nuclei")], &with("nuclei_template")),
        (&[SENSOR, Exploit("nuclei-template")], &with("nuclei_template")),
        (&[SENSOR, Reference("nucleiPath", "http/cves/x.yaml")], &with("nuclei_template")),
        (&[SENSOR, Exploit("metasploit")], &with("metasploit_module")),
        (&[SENSOR, Reference("url", module)], &with("metasploit_module")),
        (
            &[SENSOR, Reference("url", "https://www.rapid7.com/db/modules/x")],
            &with("metasploit_module"),
        ),
        (&[SENSOR, Reference("url", "https://www.rapid7.com/blog/x")], UNLISTED),
        (&[SENSOR, Exploit("nmap-nse")], &with("nse_script")),
        (&[SENSOR, Yara], &with("yara_rule")),
        (&[SENSOR, Reference("exploitDbVerified", "1")], &with("exploitdb_verified")),
        (&[SENSOR, Reference("exploitDbVerified", "0")], UNLISTED),
        // Its category is `weaponised`, but only the source counts.
        (&[SENSOR, Exploit("exploitdb")], UNLISTED),
        (&[Average30(0), Snort(true), Exploit("nuclei"), Exploit("metasploit"), Yara], UNLISTED),
    ])
    .await;
}

#[tokio::test]
async fn severity_labels_and_never_admits() {
    check(&[
        (&[SENSOR, Score(10.0)], UNLISTED),
        (&[Reported, Score(9.0), Score(5.0)], "direct reported_itw critical_cvss"),
        (&[Reported, Score(5.0), SensorScore(9.8)], "direct reported_itw critical_cvss"),
        (&[Reported, Score(8.9)], "direct reported_itw"),
    ])
    .await;
}

#[tokio::test]
async fn a_sighting_counts_as_what_it_repeats() {
    let two = |reasons: &str| format!("two_networks {reasons} multi_source_sighting");
    let from = |source| Sighting("weaponised", Some(source));
    let echo = from("https://x.example/known-exploited-vulnerabilities-catalog/1");
    check(&[
        (&[Addresses(3, 0), Surge], &two("crowdsec_sighting shadowserver_surge")),
        (&[FIRST_HAND, Surge], &two("misp_sighting shadowserver_surge")),
        (&[Sighting("weaponised", None), Surge], &two("misp_sighting shadowserver_surge")),
        (&[from("https://blueteam-east.me/1"), Surge], &two("misp_sighting shadowserver_surge")),
        (&[RELAYED, FIRST_HAND], UNLISTED),
        (&[RELAYED, ARTEFACT], UNLISTED),
        (&[RELAYED, Surge, Days(7, None)], UNLISTED),
        (&[from("https://app.CrowdSec.net/cti"), Surge], UNLISTED),
        (&[from("https://t.me/made_up/1"), Surge], UNLISTED),
        (
            &[from("https://www.exploit-db.com/exploits/1"), Reference("exploitDbVerified", "1")],
            UNLISTED,
        ),
        (&[FIRST_HAND, Sighting("sighting_confirmed", None)], UNLISTED),
        (&[echo, Surge, Snort(false)], UNLISTED),
        (&[echo, ARTEFACT], UNLISTED),
    ])
    .await;
}

#[tokio::test]
async fn relayed_days_are_pooled_with_shadowserver_s_own_and_each_counts_once() {
    // The relayed day is the first of the six.
    let db = check(&[(&[Days(6, None), RELAYED, RELAYED, ARTEFACT], UNLISTED)]).await;
    let redate = async |time: &str| {
        db.sql(format!(r#"UPDATE "Exploit" SET "datePublished" = {time}"#)).await;
        db.run().await;
        admission(&db, 0).await
    };
    assert_eq!(redate("86400").await, UNLISTED);
    assert_eq!(redate("4000000000").await, UNLISTED);
    assert_eq!(
        redate("1767225600 - 1").await,
        "sensor_and_artefact shadowserver_sighting yara_rule"
    );
    assert_eq!(db.one("SELECT date_added FROM kevctl_served_kev").await, "1767139200");
}

#[tokio::test]
async fn a_bot_s_sighting_counts_only_from_a_sensor() {
    let db = Db::new().await;
    let sightings =
        [("automation", "https://new.example/1"), ("a-person", "https://new.example/1")];
    for (number, (login, source)) in sightings.into_iter().enumerate() {
        let sighting = serde_json::json!({
            "uuid": login, "type": "exploited", "vulnerability": cve(number), "source": source, "author": {"login": login},
        });
        db.import(feeds::Kind::Circl, sighting.to_string()).await;
        db.give(&cve(number), &[ARTEFACT]).await;
    }
    db.run().await;
    assert_eq!(db.listed().await, [cve(1)]);
    assert!(
        db.explain(&cve(0)).await.evidence[1].why.as_ref().unwrap().contains("A bot posted it")
    );
}

#[tokio::test]
async fn with_no_relay_table_every_sighting_is_circl_s() {
    let chat = Sighting("weaponised", Some("https://t.me/made_up/1"));
    let db = check(&[
        (&[RELAYED, Surge], UNLISTED),
        (&[chat, ARTEFACT], UNLISTED),
        (&[RELAYED, chat], UNLISTED),
    ])
    .await;
    let policy = Some(Policy::from_toml("relays = []").unwrap());
    db.run_with(KevRequest { mode: Mode::Backfill, policy, ..KevRequest::default() }).await;
    assert_eq!(
        admission(&db, 0).await,
        "two_networks misp_sighting shadowserver_surge multi_source_sighting"
    );
    assert_eq!(admission(&db, 1).await, "sensor_and_artefact misp_sighting yara_rule");
    assert_eq!(admission(&db, 2).await, UNLISTED);
}

#[tokio::test]
async fn the_first_path_that_holds_is_stored_with_every_reason() {
    let reasons = "misp_sighting shadowserver_surge multi_source_sighting yara_rule";
    check(&[
        (&[ARTEFACT, Surge, FIRST_HAND, Msrc(true)], &format!("direct vendor_exploited {reasons}")),
        (&[ARTEFACT, Surge, FIRST_HAND], &format!("two_networks {reasons}")),
    ])
    .await;
}

#[tokio::test]
async fn only_a_plausible_cve_that_is_not_rejected_qualifies() {
    let db = check(&[
        (&[Reported, Record("cve.org", "REJECTED")], UNLISTED),
        (&[Reported, Record("mitre", "REJECTED")], UNLISTED),
        (&[Reported, Record("github", "REJECTED")], "direct reported_itw"),
        (&[Reported, Record("cve.org", "RESERVED")], "direct reported_itw"),
    ])
    .await;
    for id in ["CVE-2099-1234", "CVE-2026-0000", "CVE-2026-012345", "cve-2026-1234", "EDB-41471"] {
        db.give(id, &[Reported]).await;
    }
    db.run().await;
    assert_eq!(db.stored().await, [cve(2), cve(3)]);
}

#[tokio::test]
async fn a_sighting_counts_by_its_link_whatever_it_names_and_however_long_its_source() {
    let db = Db::new().await;
    db.give_all(1..6, &[Sighting("weaponised", None), Yara]).await;
    db.give(&cve(1), &[Sighting("sighting", None)]).await;
    let long = "(SELECT string_agg(md5(n::text), '') FROM generate_series(1, 500) n)";
    let of = |number| format!(r#""cveIds" LIKE '%{}%'"#, cve(number));
    db.sql(format!(
        r#"UPDATE "Exploit" SET "originalUrl" = {long} WHERE {}; UPDATE "Exploit" SET "cveIds" = {long} WHERE {};
           DELETE FROM "ExploitCVE" WHERE "cveId" = '{unlinked}'; UPDATE "Exploit" SET "cveIds" = '["{unlinked}"]' WHERE {}"#,
        of(2),
        of(3),
        of(4),
        unlinked = cve(5),
    ))
    .await;
    db.run().await;
    assert_eq!(db.listed().await, [1, 2, 3, 4].map(cve));
    assert!(!db.explain(&cve(5)).await.qualifies);
}
