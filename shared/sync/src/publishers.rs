//! Where each feed is published, and how often its publisher may be asked.

use std::{collections::BTreeMap, time::Duration};

use chrono::TimeDelta;
use fanout::BoxError;
use feeds::Kind;
use futures::future::BoxFuture;
use reqwest::Url;
use secrecy::SecretString;

/// The feeds that can be downloaded, with their publishers' addresses.
pub const SYNCED: [(Kind, &str); 13] = [
    (
        Kind::Cisa,
        "https://www.cisa.gov/sites/default/files/feeds/known_exploited_vulnerabilities.json",
    ),
    (Kind::Enisa, "https://raw.githubusercontent.com/enisaeu/CNW/main/eukev/eukev.json"),
    (Kind::Circl, "https://vulnerability.circl.lu/api/sighting/"),
    (Kind::Msrc, "https://api.msrc.microsoft.com/cvrf/v3.0/"),
    (
        Kind::ProjectZero,
        "https://docs.google.com/spreadsheets/d/1lkNJ0uQwbeC1ZTRrxdtuPLCIl7mlUreoKfSIgajnSyY/export?format=csv&gid=1190662839",
    ),
    (
        Kind::Exploitdb,
        "https://gitlab.com/exploit-database/exploitdb/-/raw/main/files_exploits.csv",
    ),
    (
        Kind::Metasploit,
        "https://raw.githubusercontent.com/rapid7/metasploit-framework/master/db/modules_metadata_base.json",
    ),
    (
        Kind::Nuclei,
        "https://raw.githubusercontent.com/projectdiscovery/nuclei-templates/main/cves.json",
    ),
    (Kind::Snort, "https://rules.emergingthreats.net/open/suricata-5.0/emerging-all.rules"),
    (Kind::Vulncheck, "https://api.vulncheck.com/v3/index/vulncheck-kev"),
    (
        Kind::Shadowserver,
        "https://vulnerability.circl.lu/api/kev/?vulnerability_lookup_origin=c8fb6bf1-f81f-4cb8-95b1-eadbb3b54ee8",
    ),
    (Kind::Epss, "https://epss.empiricalsecurity.com/epss_scores-current.csv.gz"),
    (Kind::Cve, "https://github.com/CVEProject/cvelistV5/releases/download/"),
];

/// CISA's own copy of its list, for the cloud addresses that its site refuses.
const CISA_COPY: &str = "https://raw.githubusercontent.com/cisagov/kev-data/develop/known_exploited_vulnerabilities.json";

/// Gives a token when it is needed, so that only the process that uses it reads its secret.
pub type Token = Box<dyn Fn() -> BoxFuture<'static, Result<SecretString, BoxError>> + Send + Sync>;

/// The addresses to use.
#[derive(Default)]
pub struct Publishers {
    /// In place of a feed's own address.
    pub overrides: BTreeMap<Kind, Url>,
    /// A server that has every other feed at its publisher's path.
    pub mirror: Option<Url>,
    /// Without one, VulnCheck is left out.
    pub vulncheck_token: Option<Token>,
    /// An address at which publishers can reach the operator.
    pub contact: Option<String>,
}

impl Publishers {
    pub(crate) fn address(&self, kind: Kind) -> Option<Url> {
        let own = SYNCED.iter().find(|(synced, _)| *synced == kind)?.1;
        self.overrides.get(&kind).cloned().or_else(|| self.mirrored(own))
    }

    /// The least time between two unattended syncs. An operator's own server has none.
    pub(crate) fn min_interval(&self, kind: Kind) -> TimeDelta {
        match kind {
            _ if self.mirror.is_some() || self.overrides.contains_key(&kind) => TimeDelta::zero(),
            // These change once a day, and each sync of the last two reads the whole feed.
            Kind::Epss | Kind::Snort | Kind::Shadowserver | Kind::Vulncheck => TimeDelta::hours(6),
            _ => TimeDelta::hours(1),
        }
    }

    /// Where to turn if that address refuses. An operator who chose the address chose only that.
    pub(crate) fn fallback(&self, kind: Kind) -> Option<Url> {
        self.mirrored(CISA_COPY)
            .filter(|_| kind == Kind::Cisa && !self.overrides.contains_key(&kind))
    }

    fn mirrored(&self, own: &str) -> Option<Url> {
        let own = Url::parse(own).ok()?;
        let mirrored = self.mirror.clone().map(|mut mirror| {
            mirror.set_path(&format!("{}{}", mirror.path().trim_end_matches('/'), own.path()));
            mirror.set_query(own.query());
            mirror
        });
        Some(mirrored.unwrap_or(own))
    }
}

/// The least time between two requests to a host.
pub(crate) fn pause(url: &Url) -> Duration {
    Duration::from_millis(match url.host_str() {
        // It allows 20 a minute without a key, and two feeds ask it at once.
        Some("vulnerability.circl.lu") => 3500,
        // It allows 1,000 a minute.
        Some("api.vulncheck.com") => 100,
        // These publish no figure.
        Some("api.msrc.microsoft.com" | "github.com") => 250,
        _ => 0,
    })
}
