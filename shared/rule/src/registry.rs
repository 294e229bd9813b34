//! The registry: each source of evidence, described once. The candidates, the collapse guard, the
//! labels, the exports and "what is missing" are all derived from it.

use chrono::DateTime;
use serde::{Deserialize, Serialize};

use crate::{
    Criterion::*,
    Network, Observation, Reason,
    Signal::*,
    Spec,
    Storage::{self, Exploits},
    Threshold, Tier, counted,
    platform::{SightingType, Table, exploit_source},
};

/// A source of evidence. Its name is stored and published, so it never changes.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    strum::Display,
    strum::EnumString,
    strum::IntoStaticStr,
    strum::VariantArray,
    utoipa::ToSchema,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
#[schema(as = EvidenceSource)]
#[expect(missing_docs, reason = "each is described by its entry in `spec`")]
pub enum Source {
    Msrc,
    VendorStatement,
    ProjectZero,
    CuratedReport,
    RecordStatement,
    CisaSsvc,
    CuratedExploit,
    ShadowserverRansomware,
    ShadowserverWeek,
    Crowdsec,
    Circl,
    ShadowserverDays,
    ShadowserverMonth,
    ShadowserverSurge,
    Snort,
    Nuclei,
    Metasploit,
    Nmap,
    Yara,
    Exploitdb,
}

impl Source {
    /// Its entry in the registry.
    pub fn spec(self) -> &'static Spec {
        match self {
            Self::Msrc => &Spec {
                publisher: "Microsoft",
                label: "Vendor report",
                phrase: "the vendor's report of exploitation",
                reason: Reason::VendorExploited,
                bcp07: ("vendor_report", Some(SuccessfulExploitation)),
                storage: &[Storage::Table(Table::MsrcAdvisories)],
                says: |it| either(it, "Marked as exploited.", "Not marked as exploited."),
                page: |cve, _| {
                    Some(format!("https://msrc.microsoft.com/update-guide/vulnerability/{cve}"))
                },
                ..REPORT
            },
            Self::ProjectZero => &Spec {
                publisher: "Project Zero",
                label: "Zero-day",
                phrase: "Project Zero's record of use in the wild",
                reason: Reason::ZeroDayItw,
                bcp07: ("research_report", Some(SuccessfulExploitation)),
                storage: &[Exploits(exploit_source::PROJECT_ZERO)],
                says: |_| "A zero-day used in the wild.".to_owned(),
                page: |_, _| {
                    Some("https://googleprojectzero.github.io/0days-in-the-wild/".to_owned())
                },
                ..REPORT
            },
            Self::CuratedReport => &Spec {
                publisher: "Curated report",
                label: "Curated report",
                phrase: "a curated report of use in the wild",
                storage: &[Storage::Table(Table::CuratedReports)],
                says: |_| "Exploited in the wild.".to_owned(),
                ..REPORT
            },
            Self::VendorStatement => &Spec {
                label: "Vendor statement",
                phrase: "the vendor's statement in the CVE record",
                reason: Reason::VendorExploited,
                bcp07: ("vendor_report", Some(SuccessfulExploitation)),
                ..STATEMENT
            },
            Self::RecordStatement => {
                &Spec { label: "Statement", phrase: "a statement in the CVE record", ..STATEMENT }
            }
            Self::CisaSsvc => &Spec {
                label: "CISA's assessment",
                phrase: "CISA's assessment that exploitation is active",
                ..STATEMENT
            },
            Self::CuratedExploit => &Spec {
                publisher: "Curated exploit",
                label: "Curated exploit",
                phrase: "a demonstrated exploit",
                reason: Reason::DemonstratedExploit,
                bcp07: ("research_report", Some(WeaponizedExploitAvailable)),
                storage: &[Storage::Table(Table::CuratedExploits)],
                says: |it| either(it, "An exploit worked.", "An attempt at an exploit failed."),
                ..REPORT
            },
            Self::ShadowserverRansomware => &Spec {
                publisher: SHADOWSERVER.publisher,
                label: "Ransomware",
                phrase: "known use by ransomware",
                reason: Reason::KnownRansomware,
                criterion: AssertsRansomware,
                storage: SHADOWSERVER.storage,
                says: |it| format!("Use by ransomware is \"{:.80}\".", words(it)),
                page: SHADOWSERVER.page,
                ..REPORT
            },
            // Mass exploitation is Tier A, but the platform has no reason of its own for it.
            Self::ShadowserverWeek => &Spec {
                phrase: "mass exploitation seen by Shadowserver",
                tier: Tier::A,
                criterion: Reaches(Threshold::Mass7DayAverage),
                says: |it| daily_average(it, 7),
                ..SHADOWSERVER
            },
            Self::Crowdsec => &Spec {
                publisher: "CrowdSec",
                label: "CrowdSec",
                phrase: "attacks seen by CrowdSec",
                reason: Reason::CrowdsecSighting,
                tier: Tier::B,
                network: Some(Network::CrowdSec),
                bcp07: ("telemetry", Some(InTheWildAttempts)),
                criterion: Reaches(Threshold::CrowdsecAddresses),
                storage: &[Storage::Table(Table::CrowdSecSightings)],
                says: |it| match it.is_denial {
                    false => format!(
                        "Attacks from {}{}.",
                        it.words.as_deref().unwrap_or_default(),
                        measure(it, "address", "addresses")
                    ),
                    true => format!(
                        "{} flagged as false positives.",
                        measure(it, "sighting", "sightings")
                    ),
                },
                page: |cve, _| Some(format!("https://tracker.crowdsec.net/cves/{cve}")),
            },
            Self::Circl => &Spec {
                publisher: "CIRCL",
                label: "CIRCL",
                phrase: "a sighting reported to CIRCL",
                reason: Reason::MispSighting,
                tier: Tier::B,
                network: Some(Network::Circl),
                bcp07: ("public_report", Some(InTheWildAttempts)),
                criterion: FirstHand,
                storage: &[Exploits(exploit_source::CIRCL)],
                says: |it| {
                    let kind = SightingType::of_category(words(it)).to_string().replace('-', " ");
                    let observer = it.author.as_deref().unwrap_or_default();
                    format!(
                        "{} marked {kind}, from {observer}.",
                        measure(it, "sighting", "sightings")
                    )
                },
                page: |cve, _| Some(format!("https://vulnerability.circl.lu/vuln/{cve}#sightings")),
            },
            Self::ShadowserverDays => &Spec {
                criterion: Days(Threshold::SustainedDays),
                storage: &[Storage::Table(Table::ShadowserverDays), CVE_RECORDS],
                says: |it| match it.days.len() {
                    0 => quoted(it),
                    days => format!("Attacks on {}.", counted(days as i64, "day", "days")),
                },
                ..SHADOWSERVER
            },
            Self::ShadowserverMonth => &Spec {
                criterion: Reaches(Threshold::Sustained30DayAverage),
                says: |it| daily_average(it, 30),
                ..SHADOWSERVER
            },
            Self::ShadowserverSurge => &Spec {
                label: "Surge",
                phrase: "a surge seen by Shadowserver",
                reason: Reason::ShadowserverSurge,
                storage: &[Storage::Table(Table::ShadowserverAnomalies)],
                says: |_| "A surge of attacks.".to_owned(),
                ..SHADOWSERVER
            },
            Self::Snort => &Spec {
                publisher: "Snort",
                label: "Snort",
                phrase: "a Snort rule",
                reason: Reason::SnortRule,
                storage: &[Storage::Table(Table::SnortRules)],
                page: |_, it| snort_page(it.id.as_deref()?),
                ..ARTEFACT
            },
            Self::Nuclei => &Spec {
                publisher: "Nuclei",
                label: "Nuclei",
                phrase: "a Nuclei template",
                reason: Reason::NucleiTemplate,
                storage: &[
                    Exploits(exploit_source::NUCLEI),
                    Exploits(exploit_source::NUCLEI_TEMPLATE),
                    Storage::Table(Table::References),
                ],
                ..ARTEFACT
            },
            Self::Metasploit => &Spec {
                publisher: "Metasploit",
                label: "Metasploit",
                phrase: "a Metasploit module",
                reason: Reason::MetasploitModule,
                bcp07: ("public_report", Some(WeaponizedExploitAvailable)),
                storage: &[Exploits(exploit_source::METASPLOIT), Storage::Table(Table::References)],
                ..ARTEFACT
            },
            Self::Nmap => &Spec {
                publisher: "Nmap",
                label: "Nmap",
                phrase: "an Nmap script",
                reason: Reason::NseScript,
                storage: &[Exploits(exploit_source::NMAP)],
                ..ARTEFACT
            },
            Self::Yara => &Spec {
                publisher: "YARA",
                label: "YARA",
                phrase: "a YARA rule",
                reason: Reason::YaraRule,
                storage: &[Storage::Table(Table::YaraRules)],
                ..ARTEFACT
            },
            Self::Exploitdb => &Spec {
                publisher: "Exploit-DB",
                label: "Exploit-DB",
                phrase: "a verified Exploit-DB exploit",
                reason: Reason::ExploitdbVerified,
                bcp07: ("public_report", Some(WeaponizedExploitAvailable)),
                storage: &[Storage::Table(Table::References)],
                ..ARTEFACT
            },
        }
    }
}

// What entries have in common. An entry that leaves a blank here fails the registry's test.

const REPORT: Spec = Spec {
    publisher: "",
    label: "",
    phrase: "",
    reason: Reason::ReportedItw,
    tier: Tier::A,
    network: None,
    bcp07: ("public_report", Some(SuccessfulExploitation)),
    criterion: Exists,
    storage: &[],
    says: |_| String::new(),
    page: |_, _| None,
};

const CVE_RECORDS: Storage = Storage::Own { feed: "cve" };

const STATEMENT: Spec =
    Spec { publisher: "CVE record", storage: &[CVE_RECORDS], says: quoted, ..REPORT };

const ARTEFACT: Spec =
    Spec { tier: Tier::C, bcp07: ("public_report", None), says: named, ..REPORT };

const SHADOWSERVER: Spec = Spec {
    publisher: "Shadowserver",
    label: "Shadowserver",
    phrase: "attacks seen by Shadowserver",
    reason: Reason::ShadowserverSighting,
    tier: Tier::B,
    network: Some(Network::Shadowserver),
    bcp07: ("honeypot", Some(InTheWildAttempts)),
    storage: &[Storage::Table(Table::ShadowserverSummaries)],
    page: shadowserver_page,
    ..REPORT
};

fn either(it: &Observation, assertion: &str, denial: &str) -> String {
    if it.is_denial { denial } else { assertion }.to_owned()
}

fn words(it: &Observation) -> &str {
    it.words.as_deref().unwrap_or_default().trim()
}

fn measure(it: &Observation, one: &str, many: &str) -> String {
    counted(it.measure.unwrap_or(1), one, many)
}

fn daily_average(it: &Observation, days: u32) -> String {
    format!("{} a day, over {days} days.", measure(it, "attacking address", "attacking addresses"))
}

fn quoted(it: &Observation) -> String {
    format!("{:.80} says \"{}\"", it.author.as_deref().unwrap_or("The CNA"), words(it))
}

fn named(it: &Observation) -> String {
    let name = match (&it.words, &it.id) {
        (Some(title), Some(id)) => format!("{title:.220} ({id:.120})"),
        (Some(name), None) | (None, Some(name)) => format!("{name:.220}"),
        (None, None) => "A rule names it.".to_owned(),
    };
    if it.is_denial { format!("Disabled: {name}") } else { name }
}

/// The map of the last day with attacks.
fn shadowserver_page(cve: &str, it: &Observation) -> Option<String> {
    let day = DateTime::from_timestamp_secs(it.last.or(it.first)?)?.date_naive();
    Some(format!(
        "https://dashboard.shadowserver.org/statistics/honeypot/vulnerability/map/?day={day}&host_type=src&vulnerability={}",
        cve.to_lowercase()
    ))
}

/// Other ranges of ids are for local rules, which have no public page.
fn snort_page(id: &str) -> Option<String> {
    let (generator, signature) = id.split_once(':').unwrap_or(("1", id));
    match (generator.parse::<u32>().ok()?, signature.parse::<u32>().ok()?) {
        (generator, signature @ ..1_000_000) => {
            Some(format!("https://www.snort.org/rule_docs/{generator}-{signature}"))
        }
        (_, signature @ 2_000_000..3_000_000) => {
            Some(format!("https://threatintel.proofpoint.com/sid/{signature}"))
        }
        _ => None,
    }
}
