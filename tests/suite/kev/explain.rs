//! Explanations, against the run.

use std::collections::BTreeSet;

use feeds::Kind;
use kev::explain::{Coverage, Status};
use rule::{Need, Path, Reason};
use serde_json::json;

use crate::support::{
    Db,
    facts::{Fact::*, cve},
};

const CVES: usize = 90;

async fn supply(db: &Db, cve: &str, need: Need) {
    let fact = match need {
        Need::CrowdsecAddresses => Addresses(3, 0),
        Need::ShadowserverDays => Days(7, None),
        Need::FirstHandSighting => Sighting("weaponised", Some("https://responder.example/")),
        Need::Artefact => Yara,
        Need::DirectReport => Reported,
        Need::Reinstatement => Record("cve.org", "PUBLISHED"),
        Need::Unsuppression => return db.unsuppress(cve).await,
    };
    db.give(cve, &[fact]).await;
}

#[tokio::test]
async fn it_agrees_with_the_run_and_what_it_calls_missing_is_enough() {
    let mut supplied = BTreeSet::new();
    for seed in 0..3 {
        let db = Db::new().await;
        db.give_random(CVES, seed).await;
        for number in (0..CVES).step_by(15) {
            db.suppress(&cve(number)).await;
        }
        db.run().await;
        let served = kev::catalogue::served(db.pool()).await.unwrap();
        let mut expected = Vec::new();
        for number in 0..CVES {
            let it = db.explain(&cve(number)).await;
            let entry = served.iter().find(|entry| entry.cve_id == it.cve_id.as_str());
            assert_eq!(it.listed, entry.is_some(), "{it:?}");
            assert_eq!(it.listed, it.qualifies && it.authorities.is_empty(), "{it:?}");
            assert_eq!(
                (it.missing.is_empty(), &it.changed_since_run),
                (it.qualifies, &None),
                "{it:?}"
            );
            if let Some(entry) = entry {
                assert_eq!((&it.reasons, it.path), (&entry.reasons, entry.path));
                assert_eq!(
                    (&it.title.text, &it.summary),
                    (&entry.vulnerability_name, &entry.notes)
                );
            }
            let counted = it.evidence.iter().filter(|one| one.counted);
            let reasons = it.reasons.evidence().filter(|&r| r != Reason::MultiSourceSighting);
            assert_eq!(
                BTreeSet::from_iter(counted.clone().map(|one| one.reason)),
                reasons.collect()
            );
            assert!(
                BTreeSet::from_iter(counted.filter_map(|one| one.votes_as)).iter().eq(&it.networks)
            );

            if let Some(way) = it.missing.get(number % it.missing.len().max(1)) {
                for &need in &way.needs {
                    assert!(
                        !db.explain(it.cve_id.as_str()).await.qualifies,
                        "{need:?} was not needed: {it:?}"
                    );
                    supply(&db, it.cve_id.as_str(), need).await;
                    supplied.insert(format!("{need:?}"));
                }
                assert_eq!(db.explain(it.cve_id.as_str()).await.path, Some(way.path), "{it:?}");
            }
            expected.extend(it.authorities.is_empty().then(|| it.cve_id.to_string()));
        }
        db.run().await;
        assert_eq!(db.listed().await, expected);
    }
    assert_eq!(supplied.len(), 7, "{supplied:?}");
}

#[tokio::test]
async fn it_gives_the_measures_the_votes_and_the_denials() {
    let db = Db::new().await;
    let relayed = Sighting("weaponised", Some("The Shadowserver (honeypot) - (2026-01-01)"));
    let refuted = Sighting("sighting_refuted", Some("javascript:alert(1)"));
    db.give(&cve(1), &[Addresses(2, 0), Addresses(1, 1), relayed, relayed, refuted, Snort(false)])
        .await;
    let it = db.explain(&cve(1)).await;
    assert_eq!((it.status, it.missing[0].path), (Status::Unsupported, Path::TwoNetworks));
    assert!(
        it.missing[0].text.starts_with(
            "CrowdSec saw 2 addresses; 3 are needed. Shadowserver saw attacks on 1 day;"
        )
    );
    let seen =
        it.evidence.iter().map(|one| (one.text.as_str(), one.counted, one.measured, one.threshold));
    assert_eq!(
        Vec::from_iter(seen),
        [
            ("Attacks from 2 addresses.", false, Some(2), Some(3)),
            ("1 sighting marked exploited, from The Shadowserver.", false, Some(1), Some(7)),
        ]
    );
    assert_eq!(
        Vec::from_iter(it.denials.iter().map(|one| one.source.as_str())),
        ["CrowdSec", "CIRCL", "Snort"]
    );
    assert!(it.denials.iter().all(|one| one.link.as_ref().unwrap().starts_with("https://")));
}

#[tokio::test]
async fn it_hides_nothing_stored_and_says_when_nothing_is() {
    let db = Db::empty().await;
    assert_eq!(db.explain(&cve(1)).await.coverage, Coverage::EmptyDatabase);
    db.add_authorities().await;
    let report =
        json!({"url": "https://vendor.example/advisory", "date_added": "2026-02-01T00:00:00Z"});
    let entry = json!({
        "cve": [cve(1)], "date_added": "2026-02-02", "knownRansomwareCampaignUse": "Known", "vulncheck_reported_exploitation": [report],
    });
    db.import(Kind::Vulncheck, entry.to_string()).await;
    db.give(&cve(1), &[Sighting("sighting", None), Exploit("packetstorm"), Exploit("nuclei")])
        .await;
    let unknown = db.explain(&cve(2)).await;
    assert!(
        unknown.coverage == Coverage::UnknownId
            && unknown.summary.starts_with("Nothing is stored on this id")
    );

    let it = db.explain(&cve(1)).await;
    assert!(it.summary.contains("listed as exploited by VulnCheck"), "{}", it.summary);
    assert_eq!(
        json!(it.also_listed_by),
        json!([{"source": "vulncheck", "dateAdded": "2026-02-02", "reports": [{"url": report["url"], "date": "2026-02-01"}]}])
    );
    assert_eq!(
        it.also_stored,
        [
            "1 CIRCL sighting of other types, such as \"seen\".",
            "1 linked exploit from packetstorm."
        ]
    );

    // Its word on ransomware is shown, and admits nothing.
    db.run().await;
    assert_eq!(db.listed().await, [""; 0]);
    db.give(&cve(1), &[Surge]).await;
    db.run().await;
    let row = "SELECT known_ransomware_campaign_use, reasons FROM kevctl_served_kev";
    assert_eq!(db.one(row).await, "Known|{shadowserver_surge,nuclei_template}");
}

#[tokio::test]
async fn it_follows_an_entry_through_its_life_and_says_what_no_run_has_seen() {
    let (db, id) = (Db::new().await, cve(1));
    let state = async || {
        let it = db.explain(&id).await;
        (it.status, it.changed_since_run.unwrap_or_default())
    };
    db.give_all(1..4, &[Msrc(true)]).await;
    assert!(
        matches!(state().await, (Status::AwaitingRun, change) if change.contains("will list it"))
    );
    db.run().await;
    assert_eq!(state().await, (Status::Listed, String::new()));
    db.give(&id, &[Yara]).await;
    assert!(state().await.1.contains("Gained yara_rule."));
    db.suppress(&id).await;
    assert_eq!((state().await.0, db.listed().await.len()), (Status::Suppressed, 2));
    db.unsuppress(&id).await;
    db.give(&id, &[Record("cve.org", "REJECTED")]).await;
    assert!(matches!(state().await, (Status::Listed, change) if change.contains("will remove it")));
    db.run().await;
    assert_eq!(state().await.0, Status::Rejected);
    let kinds =
        db.explain(&id).await.history.into_iter().map(|event| event.change.kind.to_string());
    assert_eq!(Vec::from_iter(kinds), ["listed", "suppressed", "unsuppressed", "delisted"]);

    db.give(&cve(2), &[ListedBy("enisa")]).await;
    assert_eq!(db.explain(&cve(2)).await.status, Status::Graduated);
}
