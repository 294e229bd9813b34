//! The parts of an explanation.

use kev::explain::{Coverage, Explanation, Finding, OtherListing};
use maud::{Markup, html};
use rule::Tier;

use super::parts;

const MAX_REPORTS_UNFOLDED: usize = 5;

pub(super) fn verdict(it: &Explanation) -> Markup {
    html! {
        section.verdict.listed[it.listed] {
            h2 { @if it.listed { "Why it is listed" } @else { (it.heading()) } }
            p { (it.summary) " " a href="/method" { "How the list is made" } }
            @if let Some(change) = &it.changed_since_run { p.notice { (parts::in_plain_words(change)) } }
        }
    }
}

pub(super) fn details(it: &Explanation) -> Markup {
    if it.coverage != Coverage::Known {
        return html! {};
    }
    html! {
        @if !it.missing.is_empty() && it.authorities.is_empty() {
            section {
                h2 { "Any one of these would list it" }
                ul.plain { @for way in &it.missing { li { (way.text) small { (parts::path_label(way.path)) } } } }
            }
        }
        section {
            h2 { "Evidence" }
            @if it.evidence.is_empty() { p.muted { "None of our sources has any." } } @else { (findings(&it.evidence)) }
        }
        @if !it.denials.is_empty() {
            section { h2 { "Seen, and not counted" } (findings(&it.denials)) }
        }
        @if !it.also_listed_by.is_empty() {
            section { h2 { "Also listed by" } ul.plain { @for other in &it.also_listed_by { (listing(other)) } } }
        }
        @if !it.also_stored.is_empty() {
            section { h2 { "Also stored" } ul.plain { @for sentence in &it.also_stored { li { bdi { (sentence) } } } } }
        }
    }
}

fn listing(other: &OtherListing) -> Markup {
    let reports = html! {
        @for report in &other.reports {
            small { @if let Some(date) = report.date { (date) " " } (parts::outside_link(Some(&report.url), &report.url)) }
        }
    };
    html! {
        li {
            bdi { (other.name()) } @if let Some(date) = other.date_added { ", since " (date) }
            @if other.reports.len() > MAX_REPORTS_UNFOLDED {
                details { summary { "It cites " (other.reports.len()) " reports" } (reports) }
            } @else { (reports) }
        }
    }
}

fn findings(findings: &[Finding]) -> Markup {
    html! {
        table.rows {
            thead { tr { th { "Source" } th { "What it says" } th { "Counts" } th { "Dates" } } }
            tbody {
                @for finding in findings {
                    @let class = if finding.counted { parts::tier_class(finding.tier) } else { "uncounted" };
                    tr {
                        td { span.tag.(class) { (finding.source) } }
                        td.name { (parts::outside_link(finding.link.as_deref(), &finding.text)) }
                        td.muted data-label="Counts" { (finding.weight()) }
                        td.date data-label=[finding.date.map(|_| "Dates")] {
                            @if let Some(date) = finding.date { (date) }
                            @if let Some(last) = finding.last_date.filter(|&last| Some(last) != finding.date) { small { "to " (last) } }
                        }
                    }
                }
            }
        }
    }
}

/// Its history, among the first dates of the evidence and other catalogues' listings.
pub(super) fn timeline(it: &Explanation) -> Markup {
    let mut dated =
        Vec::from_iter(it.evidence.iter().filter(|one| one.counted && one.date.is_some()));
    dated.sort_by_key(|one| (&one.source, one.date));
    dated.dedup_by_key(|one| &one.source);
    let evidence = dated.into_iter().map(|one| {
        let what = if one.tier == Tier::C { "artefact" } else { "evidence" };
        (one.date, html! { "First " (what) " from " (one.source) })
    });
    let listings =
        it.also_listed_by.iter().map(|one| (one.date_added, html! { "Listed by " (one.name()) }));
    let events = it.history.iter().map(|event| {
        let cause = html! { (parts::change_tag(event)) " " (parts::cause(event)) };
        (Some(event.occurred_at.date_naive()), cause)
    });
    let mut moments = Vec::from_iter(evidence.chain(listings).chain(events));
    moments.sort_by_key(|(day, _)| *day);
    html! {
        @if !moments.is_empty() {
            section {
                h2 { "Timeline" }
                ol.timeline {
                    @for (day, what) in moments.iter().rev() { li { @if let Some(day) = day { time { (day) } } (what) } }
                }
            }
        }
    }
}
