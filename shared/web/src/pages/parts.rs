//! Pieces that several pages use.

use chrono::{NaiveDate, Utc};
use kev::{CatalogueEntry, ChangeKind, changes::Event};
use maud::{Markup, html};
use rule::{Path, Reason, Source, Tier};
use url::form_urlencoded::byte_serialize;

pub(super) fn escaped(segment: &str) -> String {
    String::from_iter(byte_serialize(segment.as_bytes())).replace('+', "%20")
}

pub(crate) fn entry_address(cve: &str) -> String {
    format!("/cve/{}", escaped(cve))
}

pub(crate) fn why_address(cve: &str) -> String {
    format!("/why?cve={}", escaped(cve))
}

/// A path with the fields of a form.
pub(super) fn address(path: &str, fields: &impl serde::Serialize) -> String {
    let query = serde_html_form::to_string(fields).unwrap_or_default();
    let joint = if path.contains('?') { '&' } else { '?' };
    if query.is_empty() { path.to_owned() } else { format!("{path}{joint}{query}") }
}

/// A link if the address is http or https, and otherwise only the text.
pub(super) fn outside_link(url: Option<&str>, text: &str) -> Markup {
    html! {
        @if let Some(url) = url.and_then(advisory::web_address) {
            a href=(url) rel="noreferrer nofollow" { bdi { (text) } }
        } @else { bdi { (text) } }
    }
}

/// An error's text, as a sentence.
pub(super) fn sentence(text: &str) -> String {
    let (first, rest) = text.split_at_checked(1).unwrap_or(("", text));
    format!("{}{}.", first.to_uppercase(), rest.trim_end_matches('.'))
}

pub(super) fn reason_label(reason: Reason) -> &'static str {
    match reason {
        Reason::MultiSourceSighting => "Two networks",
        Reason::ReportedItw => "Other report",
        Reason::CriticalCvss => "CVSS",
        reason => Source::usual_for(reason).map_or("", |source| source.spec().label),
    }
}

/// Text from the history or the rule, with each reason's id replaced by its label.
pub(super) fn in_plain_words(text: &str) -> String {
    let words = text.split_inclusive([' ', ',', '.']).map(|word| {
        let id = word.trim_end_matches([' ', ',', '.']);
        id.parse().map_or(word.to_owned(), |reason| {
            format!("“{}”{}", reason_label(reason), &word[id.len()..])
        })
    });
    words.collect()
}

/// Why an event happened, without the word that its tag already shows.
pub(super) fn cause(event: &Event) -> String {
    let text = in_plain_words(&event.change.cause);
    let rest =
        ["Listed ", "Removed ", "Suppressed "].iter().find_map(|word| text.strip_prefix(word));
    rest.map_or_else(|| text.clone(), sentence)
}

/// A feed or an exploit's source, as its publisher writes it.
pub(super) fn source_name(id: &str) -> &str {
    match id {
        "circl" | "circl-sighting" => "CIRCL",
        "cisa" => "CISA",
        "crowdsec" => "CrowdSec",
        "cve" => "CVE records",
        "enisa" => "ENISA",
        "epss" => "EPSS",
        "exploitdb" => "Exploit-DB",
        "gpz" | "project-zero" => "Project Zero",
        "metasploit" => "Metasploit",
        "msrc" => "Microsoft",
        "nmap" | "nmap-nse" => "Nmap",
        "nuclei" | "nuclei-template" => "Nuclei",
        "shadowserver" => "Shadowserver",
        "snort" => "Snort",
        "vulncheck" => "VulnCheck",
        "yara" => "YARA",
        other => other,
    }
}

pub(super) fn vendor_link(vendor: &str) -> Markup {
    html! { @if vendor != entry::UNKNOWN { a href=(address("/", &[("vendor", vendor)])) { bdi { (vendor) } } } }
}

/// The day of the latest attack, marked if it is recent.
pub(super) fn last_seen(day: Option<NaiveDate>) -> Markup {
    let Some(day) = day else { return html! { span.muted { "No date" } } };
    let age = Utc::now().date_naive() - day;
    html! {
        time.recent[age <= kev::exploited::RECENT] { (day) }
        @if age <= kev::exploited::RECENT {
            " " span.tag.tier-a { @match age.num_days() { ..=0 => "today", 1 => "yesterday", days => { (days) " days ago" } } }
        }
    }
}

pub(super) fn epss(score: Option<f64>) -> String {
    match score {
        None => String::new(),
        // Rounding would show a forecast as certain, or as impossible.
        Some(0.999..) => "≥99.9%".to_owned(),
        Some(..0.001) => "<0.1%".to_owned(),
        Some(score) => format!("{:.1}%", score * 100.0),
    }
}

pub(super) fn tier_class(tier: Tier) -> &'static str {
    match tier {
        Tier::A => "tier-a",
        Tier::B => "tier-b",
        Tier::C | Tier::D => "tier-c",
    }
}

pub(super) fn path_label(path: Path) -> &'static str {
    match path {
        Path::Direct => "Direct evidence",
        Path::TwoNetworks => "Two networks",
        Path::SensorAndArtefact => "Sensor and artefact",
    }
}

/// Severity is left out: it is not evidence.
pub(super) fn evidence_tags(entry: &CatalogueEntry) -> Markup {
    let mut tags = Vec::from_iter(
        entry.evidence().map(Source::spec).map(|spec| (spec.tier, spec.label, spec.phrase)),
    );
    tags.dedup_by_key(|(_, label, _)| *label);
    let corroborated = Reason::MultiSourceSighting;
    if entry.reasons.contains(&corroborated) {
        tags.push((
            corroborated.tier(),
            reason_label(corroborated),
            "sightings by independent networks",
        ));
    }
    tags.sort_by_key(|(tier, ..)| *tier);
    html! {
        span.tags {
            @for (tier, label, phrase) in tags { span.tag.(tier_class(tier)) title=(sentence(phrase)) { (label) } }
        }
    }
}

pub(super) fn change_tag(event: &Event) -> Markup {
    let (class, label) = match event.change.kind {
        ChangeKind::Listed => ("tier-a", "Listed"),
        ChangeKind::ReasonsChanged => ("tier-c", "Evidence changed"),
        ChangeKind::Graduated => ("good", "Graduated"),
        ChangeKind::GraduationReversed => ("tier-a", "Graduation reversed"),
        ChangeKind::Delisted => ("tier-b", "Removed"),
        ChangeKind::Suppressed => ("tier-b", "Suppressed"),
        ChangeKind::Unsuppressed => ("tier-c", "Suppression lifted"),
    };
    html! { span.tag.(class) { (label) } }
}

/// Where a page stands among `total` rows, with links to those beside it.
pub(super) fn pager(offset: u32, size: u32, total: i64, link: impl Fn(u32) -> String) -> Markup {
    let end = offset.saturating_add(size);
    html! {
        nav.pager aria-label="Pages" {
            @if offset > 0 { a rel="prev" data-key="[" href=(link(offset.saturating_sub(size))) { "← Previous" } }
            @if i64::from(offset) < total { span { (offset + 1) "–" (total.min(end.into())) " of " (total) } }
            @if i64::from(end) < total { a rel="next" data-key="]" href=(link(end)) { "Next →" } }
        }
    }
}

pub(super) fn figures<const N: usize>(figures: [(i64, &str); N]) -> Markup {
    html! { dl.figures { @for (number, label) in figures { div { dt { (label) } dd { (number) } } } } }
}
