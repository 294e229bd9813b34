//! What a CIRCL sighting counts as. Nearly all repeat something that is counted elsewhere, or that
//! is no evidence at all.

use std::{collections::BTreeMap, ops::Deref};

use serde::{Deserialize, Serialize};
use url::Url;

/// What a sighting is.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, strum::Display,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum CountsAs {
    /// A first-hand report: Tier B, and CIRCL's vote.
    Circl,
    /// One of Shadowserver's days. The rest count as nothing, each for its own cause.
    Shadowserver,
    /// A mention of CrowdSec.
    Crowdsec,
    /// A message in a chat or on a social network.
    Chat,
    /// An echo of some KEV list.
    Catalogue,
    /// A pointer to exploit code.
    Artefact,
    /// Any other post by a bot.
    Bot,
    /// Nothing, with no cause given.
    Nobody,
}

/// One row of the relay table. Every part that is set must match, in any case.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Relay {
    /// The source is an address on this host, or under it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub host: Option<String>,
    /// The source starts with this.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub starts_with: Option<String>,
    /// The source has this in it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub contains: Option<String>,
    /// This account submitted it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub submitter: Option<String>,
    /// What a sighting that matches is.
    #[serde(alias = "votes_as")]
    pub counts_as: CountsAs,
}

impl Relay {
    fn any(counts_as: CountsAs) -> Self {
        Self { host: None, starts_with: None, contains: None, submitter: None, counts_as }
    }

    fn containing(text: &str, counts_as: CountsAs) -> Self {
        Self { contains: Some(text.to_owned()), ..Self::any(counts_as) }
    }

    fn on(self, host: &str) -> Self {
        Self { host: Some(host.to_owned()), ..self }
    }

    /// The parts that are set, by key.
    pub(crate) fn parts(&self) -> impl Iterator<Item = (&'static str, &str)> {
        let Self { host, starts_with, contains, submitter, .. } = self;
        [
            ("host", host),
            ("starts_with", starts_with),
            ("contains", contains),
            ("submitter", submitter),
        ]
        .into_iter()
        .filter_map(|(key, part)| Some((key, part.as_deref()?)))
    }
}

/// The relay table. The first row that matches wins; with none, a sighting is first-hand.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(from = "Vec<Relay>")]
pub struct Relays(Vec<Relay>);

const CHAT_HOSTS: &str = "t.me telegram.me telegram.org x.com twitter.com bsky.app infosec.exchange \
    mastodon.social reddit.com discord.com";
const EXPLOIT_HOSTS: &str = "exploit-db.com packetstormsecurity.com packetstorm.news gist.github.com \
    gist.githubusercontent.com 0day.today cxsecurity.com sploitus.com cloud.projectdiscovery.io";
const EXPLOIT_PATHS: &str = "/projectdiscovery/nuclei-templates /rapid7/metasploit-framework \
    /exploit-database/ rapid7.com/db/modules/";
/// GitHub also has advisories and bug reports, so only these count as exploit code.
const EXPLOIT_REPOSITORIES: &str = "/cve- -poc exploit";
const CATALOGUE_PATH: &str = "/known-exploited-vulnerabilities-catalog";

impl Default for Relays {
    fn default() -> Self {
        use CountsAs::*;
        let each = str::split_whitespace;
        // Hosts come first: a post about Shadowserver is a post, not one of its days.
        let mut rows = Vec::from_iter(each(CHAT_HOSTS).map(|host| Relay::any(Chat).on(host)));
        rows.push(Relay { starts_with: Some("telegram/".to_owned()), ..Relay::any(Chat) });
        rows.extend(each(EXPLOIT_HOSTS).map(|host| Relay::any(Artefact).on(host)));
        rows.extend(each(EXPLOIT_PATHS).map(|path| Relay::containing(path, Artefact)));
        rows.extend(
            each(EXPLOIT_REPOSITORIES)
                .map(|word| Relay::containing(word, Artefact).on("github.com")),
        );
        rows.extend([
            Relay::any(Catalogue).on("cisa.gov"),
            Relay::containing("shadowserver", Shadowserver),
            Relay::containing("crowdsec", Crowdsec),
            Relay::containing(CATALOGUE_PATH, Catalogue),
            Relay::containing("cisa-kev-version:", Catalogue),
            Relay { submitter: Some("automation".to_owned()), ..Relay::any(Bot) },
        ]);
        Self(rows)
    }
}

impl From<Vec<Relay>> for Relays {
    fn from(mut rows: Vec<Relay>) -> Self {
        for Relay { host, starts_with, contains, submitter, .. } in &mut rows {
            for part in [host, starts_with, contains, submitter].into_iter().flatten() {
                *part = part.trim().to_lowercase();
            }
        }
        // Release 0.1.0 wrote its default table into every policy that it stored or printed.
        // Whoever kept those rows chose the default, so they get today's in their place.
        let old_default = [
            Relay::containing("shadowserver", CountsAs::Shadowserver),
            Relay::containing("crowdsec", CountsAs::Crowdsec),
            Relay::containing(CATALOGUE_PATH, CountsAs::Nobody),
        ];
        if old_default.iter().all(|row| rows.contains(row)) {
            let at = rows.iter().take_while(|row| !old_default.contains(row)).count();
            rows.retain(|row| !old_default.contains(row));
            rows.splice(at..at, Self::default().0);
        }
        Self(rows)
    }
}

impl Deref for Relays {
    type Target = [Relay];

    fn deref(&self) -> &[Relay] {
        &self.0
    }
}

impl Relays {
    /// No rows: the original's rule, in which every sighting is CIRCL's.
    pub fn none() -> Self {
        Self(Vec::new())
    }

    /// What a sighting with this source, from this account, is.
    pub fn classify(&self, source: Option<&str>, submitter: Option<&str>) -> CountsAs {
        Classifier::new(self).classify(source, submitter)
    }
}

/// Classifies many sightings. Most share a few hosts, so each host is parsed and matched once.
pub(crate) struct Classifier<'a> {
    relays: &'a Relays,
    /// The rows that can match a source, by the part of it that names its host.
    rows_by_host: BTreeMap<String, Vec<&'a Relay>>,
}

impl<'a> Classifier<'a> {
    pub(crate) fn new(relays: &'a Relays) -> Self {
        Self { relays, rows_by_host: BTreeMap::new() }
    }

    pub(crate) fn classify(&mut self, source: Option<&str>, submitter: Option<&str>) -> CountsAs {
        let source = source.unwrap_or_default().trim().to_lowercase();
        let authority = authority_of(&source).unwrap_or_default();
        let rows = match self.rows_by_host.get(authority) {
            Some(rows) => rows,
            None => {
                let rows = self.rows_for(authority);
                self.rows_by_host.entry(authority.to_owned()).or_insert(rows)
            }
        };
        let is_from =
            |wanted: &str| submitter.is_some_and(|it| it.trim().eq_ignore_ascii_case(wanted));
        let row = rows.iter().find(|row| {
            row.starts_with.as_deref().is_none_or(|start| source.starts_with(start))
                && row.contains.as_deref().is_none_or(|text| source.contains(text))
                && row.submitter.as_deref().is_none_or(is_from)
        });
        row.map_or(CountsAs::Circl, |row| row.counts_as)
    }

    fn rows_for(&self, authority: &str) -> Vec<&'a Relay> {
        let url = Url::parse(&format!("https://{authority}")).ok();
        let host = url.as_ref().and_then(Url::host_str).map(|host| host.trim_end_matches('.'));
        let is_on = |wanted: &str| {
            let above = host.and_then(|host| host.strip_suffix(wanted));
            above.is_some_and(|above| above.is_empty() || above.ends_with('.'))
        };
        self.relays.iter().filter(|row| row.host.as_deref().is_none_or(is_on)).collect()
    }
}

/// An address's host, with any user and port. People leave out the scheme, and add words after it.
fn authority_of(source: &str) -> Option<&str> {
    let address = source.split_whitespace().next().filter(|word| word.contains('.'))?;
    address.split_once("://").map_or(address, |(_, rest)| rest).split('/').next()
}

#[cfg(test)]
mod tests {
    use super::{CountsAs::*, *};
    use crate::Policy;

    #[test]
    fn each_kind_of_source_is_recognised() {
        let relays = Relays::default();
        for (source, expected) in [
            ("The Shadowserver (honeypot/exploited-vulnerabilities) - (2026-06-06)", Shadowserver),
            ("https://x.com/Shadowserver/status/1", Chat),
            ("https://t.me/made_up/1", Chat),
            ("t.me/made_up/1", Chat),
            ("HTTPS://WWW.Reddit.com:443/r/made_up", Chat),
            ("Telegram/bWFkZS11cA", Chat),
            ("https://www.exploit-db.com/exploits/990001", Artefact),
            (
                "https://github.com/projectdiscovery/nuclei-templates/tree/main/http/x.yaml",
                Artefact,
            ),
            ("https://raw.githubusercontent.com/rapid7/metasploit-framework/master/m.rb", Artefact),
            ("https://github.com/made-up/CVE-2026-1000", Artefact),
            ("https://www.cisa.gov/news-events/alerts/1", Catalogue),
            ("CISA-KEV-Version:2026.01.01", Catalogue),
            ("https://lookup.example/known-exploited-vulnerabilities-catalog/1", Catalogue),
            ("https://app.crowdsec.net/cti", Crowdsec),
            ("https://blueteam-east.me/report", Circl),
            ("https://www.citrix.com/blogs/1", Circl),
            ("https://csirt.example/?via=https://t.me/x", Circl),
            ("https://t.me@csirt.example/", Circl),
            ("https://github.com/made-up/server/security/advisories/1", Circl),
            ("", Circl),
        ] {
            assert_eq!(relays.classify(Some(source), Some("a-person")), expected, "{source}");
            assert_eq!(relays.classify(Some(source), None), expected, "{source}");
            let from_bot = if expected == Circl { Bot } else { expected };
            assert_eq!(relays.classify(Some(source), Some("Automation")), from_bot, "{source}");
            assert_eq!(Relays::none().classify(Some(source), Some("automation")), Circl);
        }
    }

    #[test]
    fn the_first_release_s_default_table_becomes_today_s_and_other_rows_stay() {
        let old = r#"{ contains = "shadowserver", votes_as = "shadowserver" },
            { contains = "crowdsec", votes_as = "crowdsec" },
            { contains = "/known-exploited-vulnerabilities-catalog", votes_as = "nobody" },"#;
        let own = r#"{ contains = "t.me/our_csirt", votes_as = "circl" },"#;
        let read =
            |rows: &str| Policy::from_toml(&format!("first_observers = [{rows}]")).unwrap().relays;
        assert_eq!(read(old), Relays::default());
        assert_eq!(read(&format!("{own}{old}"))[1..], *Relays::default());
        assert_eq!(
            read(&format!("{own}{old}")).classify(Some("https://t.me/our_csirt/1"), None),
            Circl
        );
        assert_eq!((read(own).len(), read("").len()), (1, 0));
    }
}
