//! The platform's tables as observations: one adapter for each, in SQL.
//!
//! The statements read `c.cve`. `$2` and `$3` say how many addresses and days are worth reading, and
//! `$4` and `$5` are the first and last possible dates.

use database::conditions::{ARTEFACT_REFERENCE, sql_list};
use rule::{Source, platform::Table};

use super::select::{Detail, Select};

/// How one table is read.
pub(super) struct Adapter {
    /// For the collapse guard, which saves these names. Renaming one would read as its collapse.
    pub(super) watched: &'static [&'static str],
    /// The CVEs that it may have Tier A or B evidence for.
    pub(super) candidates: Option<String>,
    pub(super) selects: Vec<Select>,
}

pub(super) fn of(table: Table, detail: Detail) -> Adapter {
    let shown = |sql| detail.shown(sql);
    match table {
        Table::MsrcAdvisories => Adapter {
            watched: &["MsrcAdvisory"],
            candidates: Some(r#"SELECT "cveId" FROM "MsrcAdvisory" WHERE "isExploited""#.into()),
            selects: vec![Select {
                is_denial: r#"NOT "isExploited""#.into(),
                first: r#""releaseDate""#,
                ..rows_of(Source::Msrc, "MsrcAdvisory")
            }],
        },
        Table::CuratedReports => Adapter {
            watched: &["CVEAiInWildExploitation"],
            candidates: Some(r#"SELECT "cveId" FROM "CVEAiInWildExploitation""#.into()),
            selects: vec![Select {
                first: r#""observedAt""#,
                link: "url",
                ..rows_of(Source::CuratedReport, "CVEAiInWildExploitation")
            }],
        },
        Table::CuratedExploits => Adapter {
            watched: &["CVEAiAssistedExploit"],
            candidates: Some(r#"SELECT "cveId" FROM "CVEAiAssistedExploit" WHERE success"#.into()),
            selects: vec![Select {
                is_denial: "success IS NOT TRUE".into(),
                first: r#""observedAt""#,
                link: "url",
                ..rows_of(Source::CuratedExploit, "CVEAiAssistedExploit")
            }],
        },
        Table::CrowdSecSightings => crowdsec(detail),
        Table::ShadowserverSummaries => Adapter {
            watched: &["ShadowserverExploitedVulnerability"],
            candidates: Some(r#"SELECT "cveId" FROM "ShadowserverExploitedVulnerability""#.into()),
            selects: vec![Select {
                measure: "field.count",
                words: "field.words",
                first: r#""createdAt""#,
                // The row is rewritten every day, whether or not anything was seen on it.
                last: r#"CASE WHEN count1d > 0 THEN "updatedAt" END"#,
                ..Select::new(
                    "field.source",
                    format!(
                        r#""ShadowserverExploitedVulnerability", LATERAL (VALUES
                           ('{}', "count7dAvg", NULL), ('{}', "count30dAvg", NULL),
                           ('{}', NULL, nullif(trim("knownRansomwareCampaignUse"), ''))) field (source, count, words)
                       WHERE "cveId" = c.cve AND (field.count IS NOT NULL OR field.words IS NOT NULL)"#,
                        Source::ShadowserverWeek,
                        Source::ShadowserverMonth,
                        Source::ShadowserverRansomware,
                    ),
                )
            }],
        },
        Table::ShadowserverDays => Adapter {
            watched: &["ShadowserverTimeSeries"],
            candidates: Some(each_cve_in("ShadowserverTimeSeries", "true")),
            selects: vec![Select {
                days: "series.days",
                last: r#"SELECT max(day) FROM "ShadowserverTimeSeries"
                         WHERE "cveId" = c.cve AND count IS DISTINCT FROM 0 AND day BETWEEN $4 AND $5"#,
                ..Select::of(
                    Source::ShadowserverDays,
                    r#"(SELECT array_agg(day) AS days FROM (
                            SELECT day FROM "ShadowserverTimeSeries"
                            WHERE "cveId" = c.cve AND count IS DISTINCT FROM 0 AND day BETWEEN $4 AND $5
                            ORDER BY day LIMIT $3) first_days) series
                       WHERE series.days IS NOT NULL"#,
                )
            }],
        },
        Table::ShadowserverAnomalies => Adapter {
            watched: &["ShadowserverAnomaly"],
            candidates: Some(r#"SELECT "cveId" FROM "ShadowserverAnomaly""#.into()),
            selects: vec![Select {
                first: r#""observedAt""#,
                ..rows_of(Source::ShadowserverSurge, "ShadowserverAnomaly")
            }],
        },
        Table::SnortRules => Adapter {
            watched: &["SnortRule", "SnortRuleCVE"],
            candidates: None,
            selects: vec![Select {
                is_denial: "r.disabled".into(),
                id: shown(r#"r."snortId""#),
                words: shown("r.msg"),
                ..annotated(
                    detail,
                    Select::of(
                        Source::Snort,
                        r#""SnortRuleCVE" j JOIN "SnortRule" r ON r.uuid = j."snortRuleUuid"
                       LEFT JOIN kevctl_annotation note ON note.row_id = r.uuid COLLATE "C" WHERE j."cveId" = c.cve"#,
                    ),
                )
            }],
        },
        Table::YaraRules => Adapter {
            watched: &["YaraRuleCVE"],
            candidates: None,
            selects: vec![annotated(
                detail,
                Select::of(
                    Source::Yara,
                    r#""YaraRuleCVE" LEFT JOIN kevctl_annotation note ON note.row_id = "yaraRuleUuid" COLLATE "C" WHERE "cveId" = c.cve"#,
                ),
            )],
        },
        Table::References => references(detail),
    }
}

fn rows_of(source: Source, table: &str) -> Select {
    Select::of(source, format!(r#""{table}" WHERE "cveId" = c.cve"#))
}

/// A rule, with what its feed said of it. To judge, one is as good as many.
fn annotated(detail: Detail, select: Select) -> Select {
    Select {
        words: detail.shown("note.title"),
        first: detail.shown("note.first_at"),
        last: detail.shown("note.last_at"),
        link: detail.shown("note.link"),
        one_is_enough: detail == Detail::ToJudge,
        ..select
    }
}

/// Hops from one CVE to the next in the index: a few CVEs have most of the rows.
fn each_cve_in(table: &str, condition: &str) -> String {
    let least = format!(r#"SELECT min("cveId") FROM "{table}" WHERE {condition}"#);
    format!(
        r#"WITH RECURSIVE hop (cve) AS (
               {least} UNION ALL SELECT ({least} AND "cveId" > cve) FROM hop WHERE cve IS NOT NULL)
           SELECT cve FROM hop"#
    )
}

fn crowdsec(detail: Detail) -> Adapter {
    let believed = r#"FROM "CrowdSecSighting" WHERE "cveId" = c.cve AND "falsePositivesCount" = 0"#;
    let attacks = format!(
        r#"(SELECT count(*) AS addresses,
                   (SELECT min("firstSeen") {believed} AND "firstSeen" BETWEEN $4 AND $5) AS first,
                   (SELECT max("lastSeen") {believed} AND "lastSeen" BETWEEN $4 AND $5) AS last
            FROM (SELECT DISTINCT ip {believed} ORDER BY ip LIMIT $2) seen HAVING count(*) > 0) attacks"#
    );
    let doubted = r#"(SELECT count(*) AS sightings FROM "CrowdSecSighting"
                      WHERE "cveId" = c.cve AND "falsePositivesCount" <> 0 HAVING count(*) > 0) doubted"#;
    Adapter {
        watched: &["CrowdSecSighting"],
        candidates: Some(each_cve_in("CrowdSecSighting", r#""falsePositivesCount" = 0"#)),
        selects: vec![
            Select {
                measure: "addresses",
                words: detail.shown("CASE WHEN addresses = $2 THEN 'at least ' END"),
                first: "first",
                last: "last",
                ..Select::of(Source::Crowdsec, attacks)
            },
            Select {
                is_denial: "true".into(),
                measure: "sightings",
                ..Select::of(Source::Crowdsec, doubted)
            },
        ],
    }
}

fn references(detail: Detail) -> Adapter {
    let modules =
        sql_list(["%github.com/rapid7/metasploit-framework/%", "%rapid7.com/db/modules/%"]);
    let from = format!(
        r#""CVEMetadataReferences" r, LATERAL (VALUES
               ('{}', "nucleiPath", "nucleiPath" <> ''),
               ('{}', url, url COLLATE "C" ILIKE ANY (ARRAY[{modules}])),
               ('{}', coalesce("exploitDbId", url), "exploitDbVerified" = 1)) artefact (source, id, holds)
           LEFT JOIN LATERAL (SELECT title AS name, "datePublished" AS published FROM "Exploit"
                              WHERE source = '{}' AND "exploitId" = r."exploitDbId" AND {} LIMIT 1) entry ON true
           WHERE "cveId" = c.cve AND holds AND {ARTEFACT_REFERENCE}"#,
        Source::Nuclei,
        Source::Metasploit,
        Source::Exploitdb,
        rule::platform::exploit_source::EXPLOIT_DB,
        detail == Detail::ToShow,
    );
    let select = Select {
        id: detail.shown("artefact.id"),
        words: "CASE WHEN artefact.id = r.\"exploitDbId\" THEN coalesce(r.title, entry.name) ELSE r.title END",
        first: detail.shown("entry.published"),
        link: "url",
        ..Select::new("artefact.source", from)
    };
    Adapter { watched: &["CVEMetadataReferences"], candidates: None, selects: vec![select] }
}
