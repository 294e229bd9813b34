//! Every source in the registry, from its fixture to the collapse guard.

use feeds::Kind;
use kev::explain::Finding;
use rule::{Source, Storage, platform::Table};
use strum::VariantArray;

use crate::{
    feeds::sample,
    support::{Db, facts::Fact::*},
};

/// CISA lists it, so evidence on it changes no other test's list.
const SPARE_CVE: &str = "CVE-2026-9000005";

/// Nuclei's index and Nmap's scripts carry no date, and Metasploit's is the flaw's and not the module's.
const UNDATED: [Source; 3] = [Source::Metasploit, Source::Nuclei, Source::Nmap];

async fn with_every_source() -> Db {
    let db = Db::new().await;
    for &kind in Kind::VARIANTS {
        db.import(kind, sample(kind)).await;
    }
    // Only other programs write these.
    db.give(SPARE_CVE, &[Reported, Demonstrated(true), Surge, Ransomware("Known")]).await;
    db.sql(
        r#"UPDATE "CVEAiInWildExploitation" SET url = 'https://curator.example/1';
           UPDATE "CVEAiAssistedExploit" SET url = 'https://curator.example/2'"#,
    )
    .await;
    db
}

fn emptying(storage: Storage) -> String {
    let table = match storage {
        Storage::Own { feed } => {
            return format!("DELETE FROM kevctl_observation WHERE feed = '{feed}'");
        }
        Storage::Exploits(source) => {
            return format!(r#"DELETE FROM "Exploit" WHERE source = '{source}'"#);
        }
        Storage::Table(Table::MsrcAdvisories) => "MsrcAdvisory",
        Storage::Table(Table::CuratedReports) => "CVEAiInWildExploitation",
        Storage::Table(Table::CuratedExploits) => "CVEAiAssistedExploit",
        Storage::Table(Table::CrowdSecSightings) => "CrowdSecSighting",
        Storage::Table(Table::ShadowserverSummaries) => "ShadowserverExploitedVulnerability",
        Storage::Table(Table::ShadowserverDays) => "ShadowserverTimeSeries",
        Storage::Table(Table::ShadowserverAnomalies) => "ShadowserverAnomaly",
        Storage::Table(Table::SnortRules) => "SnortRule",
        Storage::Table(Table::YaraRules) => "YaraRuleCVE",
        Storage::Table(Table::References) => "CVEMetadataReferences",
    };
    format!(r#"DELETE FROM "{table}""#)
}

async fn counted(db: &Db, cve: &str, source: Source) -> Option<Finding> {
    let it = db.explain(cve).await;
    let finding = it.evidence.into_iter().find(|one| {
        one.evidence_source == source && one.counted && one.source == source.spec().publisher
    })?;
    assert!(it.reasons.contains(&source.spec().reason), "{source}");
    Some(finding)
}

#[tokio::test]
async fn each_source_is_a_candidate_counted_dated_linked_explained_and_guarded() {
    let world = with_every_source().await;
    world.run().await;
    let cves = world
        .sql(r#"SELECT DISTINCT "cveId" FROM "CVEMetadata" WHERE "cveId" LIKE 'CVE%' ORDER BY 1"#)
        .await;
    let mut examples = Vec::new();
    for source in Source::all() {
        let spec = source.spec();
        assert!(
            ![spec.publisher, spec.label, spec.phrase].contains(&"") && !spec.storage.is_empty(),
            "{source} has a blank"
        );
        let mut found = None;
        for cve in &cves {
            if found.is_none() {
                found = counted(&world, cve, source).await.map(|finding| (cve, finding));
            }
        }
        let (cve, finding) =
            found.unwrap_or_else(|| panic!("no fixture gives {source} evidence that counts"));
        assert!(!finding.text.is_empty() && finding.link.is_some(), "{finding:?}");
        assert_eq!(
            finding.date.zip(finding.last_date).is_none(),
            UNDATED.contains(&source),
            "{finding:?}"
        );
        examples.push((source, cve));
    }

    for (source, cve) in examples {
        let own = source.spec().storage;
        let alone = world.copy().await;
        for (_, other) in Source::stores().filter(|(_, storage)| !own.contains(storage)) {
            alone.sql(emptying(other)).await;
        }
        alone.sql(r#"DELETE FROM "Kev" WHERE source = 'vulnetix'"#).await;
        let is_candidate =
            kev::candidates(&mut alone.pool().begin().await.unwrap()).await.unwrap().contains(cve);
        assert_eq!(is_candidate, source.makes_candidates(), "{source}");
        alone.discard().await;

        let without = world.copy().await;
        for &storage in own {
            without.sql(emptying(storage)).await;
        }
        assert_eq!(counted(&without, cve, source).await, None, "{source}");
        let warnings = without.run().await.warnings;
        assert!(warnings.concat().contains("has collapsed"), "{source}: {warnings:?}");
        without.discard().await;
    }
}
