//! Pieces that several pages use.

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
    if query.is_empty() { path.to_owned() } else { format!("{path}?{query}") }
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
    format!("{}{rest}.", first.to_uppercase())
}

pub(super) fn reason_label(reason: Reason) -> &'static str {
    match reason {
        Reason::MultiSourceSighting => "Two networks",
        Reason::ReportedItw => "Other report",
        Reason::CriticalCvss => "CVSS",
        reason => Source::usual_for(reason).map_or("", |source| source.spec().label),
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
