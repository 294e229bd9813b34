//! Faults that users of other KEV feeds have reported.

use feeds::Kind;
use serde_json::json;

use super::{catalogues::cisa, sample};
use crate::support::{
    Db,
    facts::{Fact::*, cve},
};

fn sighting(uuid: &str, kind: &str, about: &str) -> String {
    json!({"uuid": uuid, "type": kind, "vulnerability": about}).to_string() + "\n"
}

#[tokio::test]
async fn a_retracted_authority_entry_goes_and_no_longer_withholds() {
    let db = Db::new().await;
    db.give(&cve(1), &[Reported]).await;
    db.run().await;
    db.import(Kind::Cisa, cisa(1, 0..3)).await;
    assert!(db.listed().await.is_empty());
    db.import(Kind::Cisa, cisa(2, [0, 2])).await;
    assert_eq!(db.listed().await, [cve(1)]);
}

#[tokio::test]
async fn a_sighting_delivered_five_times_is_one_observation() {
    let db = Db::new().await;
    let once = sighting("AB-1", "exploited", &cve(1));
    db.import(Kind::Circl, once.repeat(3)).await;
    db.import(Kind::Circl, once.to_lowercase().repeat(2)).await;
    assert_eq!(db.links().await, ["ab-1 CVE-2026-1001 cve.org"]);
}

#[tokio::test]
async fn only_two_types_of_sighting_are_evidence() {
    let db = Db::new().await;
    let types = [
        ("Exploited", "weaponised"),
        ("confirmed", "sighting_confirmed"),
        ("not exploited", "sighting_refuted"),
        ("NOT-CONFIRMED", "sighting_unconfirmed"),
        ("patched", "sighting_patched"),
        ("not-patched", "sighting_unpatched"),
        ("seen", "sighting"),
        ("published-proof-of-concept", "sighting"),
    ];
    for (number, (kind, category)) in types.into_iter().enumerate() {
        db.import(Kind::Circl, sighting(&number.to_string(), kind, &cve(number))).await;
        db.give(&cve(number), &[Yara]).await;
        let stored = db.one(format!(
            r#"SELECT category, title FROM "Exploit" WHERE "exploitId" = '{number}'"#
        ));
        assert_eq!(stored.await, format!("{category}|CIRCL sighting ({kind}): {}", cve(number)));
    }
    db.run().await;
    assert_eq!(db.listed().await, [0, 1].map(cve));
}

#[tokio::test]
async fn a_padded_vendor_is_stored_trimmed() {
    let db = Db::empty().await;
    db.import(Kind::Cisa, cisa(1, [0])).await;
    assert_eq!(db.one(r#"SELECT "vendorProject" FROM "Kev""#).await, "Acme");
}

#[tokio::test]
async fn two_spellings_of_an_id_make_one_link_and_no_junk_record() {
    let db = Db::new().await;
    let module =
        json!({"m": {"fullname": "m", "references": ["CVE 2020-12271", "cve-2020-12271"]}});
    db.import(Kind::Metasploit, module.to_string()).await;
    assert_eq!(db.links().await, ["m CVE-2020-12271 cve.org"]);
    assert_eq!(db.sql(r#"SELECT "cveId" FROM "CVEMetadata""#).await, ["CVE-2020-12271"]);
}

#[tokio::test]
async fn a_template_that_names_a_rejected_cve_lists_nothing() {
    let db = Db::new().await;
    db.import(Kind::Cisa, sample(Kind::Cisa)).await;
    db.give("CVE-2026-9000011", &[Surge]).await;
    db.import(Kind::Cve, sample(Kind::Cve)).await;
    db.import(Kind::Nuclei, sample(Kind::Nuclei)).await;
    let details = db.run().await.details;
    assert_eq!((details.processed, details.qualified), (2, 0));
}

#[tokio::test]
async fn a_reserved_cve_is_listed_and_gains_its_title_on_publication() {
    let db = Db::new().await;
    db.import(Kind::Cisa, sample(Kind::Cisa)).await;
    let title = "SELECT vulnerability_name FROM kevctl_served_kev";
    db.import(Kind::ProjectZero, sample(Kind::ProjectZero).replace("9000003", "9000012")).await;
    db.run().await;
    assert_eq!(db.sql(title).await, ["Lantern Browser: Made-up type confusion"]);
    db.import(Kind::Cve, sample(Kind::Cve)).await;
    db.run().await;
    assert_eq!(db.sql(title).await, ["Path traversal in Mossgate Forum attachments"]);
}
