//! What CVE records say of exploitation, apart from their sentences.

use feeds::Kind;
use serde_json::{Value, json};

use crate::support::{
    Db,
    facts::{Fact::*, cve},
};

fn record(number: usize, cna_name: &str, mut cna: Value, adp: Value) -> String {
    cna["providerMetadata"] = json!({"shortName": cna_name});
    cna["affected"] = json!([{"vendor": "Anvil Networks"}]);
    let metadata =
        json!({"cveId": cve(number), "state": "PUBLISHED", "datePublished": "2026-01-01"});
    json!({"cveMetadata": metadata, "containers": {"cna": cna, "adp": adp}}).to_string()
}

#[tokio::test]
async fn a_tag_a_score_or_an_assessment_is_a_statement_only_where_it_says_exploited() {
    let scored = |kind: &str, score: Value| json!({"metrics": [{kind: score}]});
    let vector = |ending: &str| json!({"vectorString": format!("CVSS:4.0/AV:N/{ending}")});
    let assessed = |author: &str, values: &[&str]| {
        let metric = |value| json!({"other": {"type": "ssvc", "content": {"timestamp": "2026-03-04T05:00:00Z", "options": [{"Exploitation": value}]}}});
        json!([{"providerMetadata": {"shortName": author}, "metrics": Vec::from_iter(values.iter().map(metric))}])
    };
    let (tagged, nothing) = (json!({"tags": ["x_known-exploited-vulnerability"]}), json!({}));
    let cases = [
        ("anvil_networks", tagged.clone(), json!([]), "vendor_exploited 2026-01-01"),
        ("anv", tagged.clone(), json!([]), "reported_itw 2026-01-01"),
        ("a-finder", tagged, json!([]), "reported_itw 2026-01-01"),
        ("Anvil", scored("cvssV4_0", vector("E:A")), json!([]), "vendor_exploited 2026-01-01"),
        (
            "Anvil",
            scored("cvssV4_0", json!({"exploitMaturity": "ATTACKED"})),
            json!([]),
            "vendor_exploited 2026-01-01",
        ),
        (
            "Anvil",
            scored(
                "cvssV4_0",
                json!({"exploitMaturity": "ATTACKED", "vectorString": "CVSS:4.0/E:U"}),
            ),
            json!([]),
            "",
        ),
        ("Anvil", scored("cvssV4_0", vector("E:P/RE:A")), json!([]), ""),
        ("Anvil", scored("cvssV3_1", json!({"vectorString": "CVSS:3.1/AV:N/E:H"})), json!([]), ""),
        (
            "Anvil",
            nothing.clone(),
            assessed("CISA-ADP", &["none", "active", "poc"]),
            "reported_itw 2026-03-04",
        ),
        ("Anvil", nothing.clone(), assessed("CISA-ADP", &["poc"]), ""),
        ("Anvil", nothing, assessed("another", &["active"]), ""),
    ];
    let db = Db::new().await;
    for (number, (name, cna, adp, _)) in cases.iter().enumerate() {
        db.import(Kind::Cve, record(number, name, cna.clone(), adp.clone())).await;
    }
    db.run().await;
    let served = kev::catalogue::served(db.pool()).await.unwrap();
    for (number, case) in cases.iter().enumerate() {
        let entry = served.iter().find(|entry| entry.cve_id == cve(number));
        assert_eq!(
            entry.map(|it| format!("{} {}", it.reasons, it.date_added)).unwrap_or_default(),
            case.3,
            "{case:?}"
        );
    }
}

#[tokio::test]
async fn shadowserver_s_observation_is_one_day_and_a_statement_is_quoted_with_its_author() {
    let db = Db::new().await;
    let saying = |text: &str| json!({"descriptions": [{"lang": "en", "value": format!("A made-up flaw. {text}")}]});
    let seen_on = |day| {
        saying(&format!(
            "Exploitation evidence was observed by the Shadowserver Foundation on {day} UTC."
        ))
    };
    db.give_all(0..2, &[Days(6, None), Yara]).await;
    db.import(Kind::Cve, record(0, "a-finder", seen_on("2026-01-06"), json!([]))).await;
    db.import(Kind::Cve, record(1, "a-finder", seen_on("2026-01-07"), json!([]))).await;
    db.import(
        Kind::Cve,
        record(2, "a-finder", saying("It was exploited in the wild in May 2025."), json!([])),
    )
    .await;
    db.run().await;
    assert_eq!(db.listed().await, [1, 2].map(cve));
    let finding = db.explain(&cve(2)).await.evidence.remove(0);
    assert_eq!(finding.text, r#"a-finder says "It was exploited in the wild in May 2025.""#);
    assert_eq!(
        (finding.date.unwrap().to_string(), finding.observer.unwrap()),
        ("2025-05-01".into(), "a-finder".into())
    );
}
