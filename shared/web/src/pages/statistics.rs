//! Charts of the trend, the evidence and the lead time.

use std::ops::RangeInclusive;

use axum::extract::State;
use chrono::Utc;
use kev::statistics::{self, Comparison, Month, Stats};
use maud::{Markup, html};
use rule::{Path, Reason, Reasons};

use super::{
    Frame, Section,
    charts::{self, Bar},
    parts,
};
use crate::{App, error::Failure};

const MONTHS_SHOWN: usize = 60;

const LEADS: [(RangeInclusive<i64>, &str); 6] = [
    (i64::MIN..=-1, "It was first"),
    (0..=0, "The same day"),
    (1..=7, "1 to 7 days"),
    (8..=30, "8 to 30 days"),
    (31..=90, "31 to 90 days"),
    (91..=i64::MAX, "Over 90 days"),
];

pub(super) async fn page(frame: Frame, State(app): State<App>) -> Result<Markup, Failure> {
    let (stats, months, comparisons, credits) = tokio::try_join!(
        statistics::stats(&app.pool, Utc::now()),
        statistics::trend(&app.pool, Utc::now()),
        statistics::comparisons(&app.pool),
        kev::catalogue::attributions(&app.pool),
    )?;
    Ok(frame.crediting(&credits).around("Statistics", Section::Statistics, html! {
        header.lead {
            div { h1 { "Statistics" } p { "Every entry that this catalogue has found, with the graduates: those that CISA or ENISA went on to list." } }
            (parts::figures([(stats.listed, "listed"), (stats.graduated, "graduated"), (stats.new_this_week, "new this week")]))
        }
        (trend(&months))
        div.cards {
            section.card { h2 { "Entries by evidence" } (charts::rows(&reasons(&stats))) }
            div {
                section.card { h2 { "Entries by how they qualified" } (charts::rows(&paths(&stats))) }
                @for (source, name) in [("CISA", "CISA"), ("enisa", "ENISA")] {
                    (lead_time(name, comparisons.iter().find(|one| one.source == source)))
                }
            }
        }
    }))
}

fn trend(months: &[Month]) -> Markup {
    let (earlier, shown) = months.split_at(months.len().saturating_sub(MONTHS_SHOWN));
    let bar =
        |month: &Month| Bar { label: month.month.clone(), value: month.added, class: "accent" };
    html! {
        section.card {
            h2 { "Entries by month of first evidence" }
            (charts::columns(&Vec::from_iter(shown.iter().map(bar)), "Entries by month. /kev/trend has the numbers."))
            @if let Some(last) = earlier.last() { p.muted { (last.cumulative) " more are from before then." } }
        }
    }
}

fn reasons(stats: &Stats) -> Vec<Bar> {
    let reasons = Reasons::from(Vec::from_iter(stats.reasons.keys().cloned()));
    let bar = |reason: Reason| Bar {
        label: parts::reason_label(reason).to_owned(),
        value: stats.reasons[<&str>::from(reason)],
        class: parts::tier_class(reason.tier()),
    };
    reasons.evidence().map(bar).collect()
}

fn paths(stats: &Stats) -> [Bar; 3] {
    [Path::Direct, Path::TwoNetworks, Path::SensorAndArtefact].map(|path| Bar {
        label: parts::path_label(path).to_owned(),
        value: stats.paths.get(&path.to_string()).copied().unwrap_or(0),
        class: "accent",
    })
}

fn lead_time(authority: &str, comparison: Option<&Comparison>) -> Markup {
    html! {
        section.card {
            h2 { "Lead time over " (authority) }
            @if let Some(lead) = comparison.and_then(|one| one.lead_time.as_ref()) {
                p.muted {
                    (rule::counted(lead.days.len() as i64, "entry has", "entries have")) " gone on to " (authority) "'s list. "
                    @if lead.median_days < 0.0 { "Typically it dates them " (-lead.median_days) " days before we listed them." }
                    @else { "Typically we listed them " (lead.median_days) " days ahead of it." }
                }
                (charts::rows(&LEADS.map(|(range, label)| Bar {
                    label: label.to_owned(),
                    value: lead.days.iter().filter(|days| range.contains(days)).count() as i64,
                    class: if *range.end() < 0 { "tier-c" } else { "accent" },
                })))
            } @else { p.muted { "No entry has graduated to its list yet." } }
        }
    }
}
