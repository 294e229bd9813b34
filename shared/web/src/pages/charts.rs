//! Bar charts. Their sizes are SVG attributes, since the security policy allows no inline style.

use chrono::NaiveDate;
use maud::{Markup, html};

pub(super) struct Bar {
    pub(super) label: String,
    pub(super) value: i64,
    pub(super) class: &'static str,
}

fn share(value: i64, most: i64) -> f64 {
    value as f64 * 100.0 / most.max(1) as f64
}

fn percent(share: f64) -> String {
    format!("{share:.2}%")
}

/// One labelled row for each bar.
pub(super) fn rows(bars: &[Bar]) -> Markup {
    let most = bars.iter().map(|bar| bar.value).max().unwrap_or(0);
    html! {
        table.bars { tbody {
            @for Bar { label, value, class } in bars {
                tr {
                    th scope="row" { (label) }
                    td { svg aria-hidden="true" { rect class=(class) width=(percent(share(*value, most))) height="100%" rx="2" {} } }
                    td { (value) }
                }
            }
        } }
    }
}

/// Columns over time, with the first, middle and last labelled.
pub(super) fn columns(bars: &[Bar], description: &str) -> Markup {
    let most = bars.iter().map(|bar| bar.value).max().unwrap_or(0);
    let step = 100.0 / bars.len().max(1) as f64;
    let mut labelled = vec![0, bars.len() / 2, bars.len().saturating_sub(1)];
    labelled.dedup();
    html! {
        figure.columns-chart {
            span.peak { (most) }
            svg role="img" aria-label=(description) {
                @for (at, Bar { label, value, class }) in bars.iter().enumerate() {
                    @let height = share(*value, most);
                    rect class=(class) x=(percent(step * (at as f64 + 0.1))) width=(percent(step * 0.8))
                        y=(percent(100.0 - height)) height=(percent(height)) { title { (label) ": " (value) } }
                }
            }
            figcaption { @for bar in labelled.iter().filter_map(|&at| bars.get(at)) { span { (bar.label) } } }
        }
    }
}

/// A mark for each day, on a line from the first of them to today.
pub(super) fn days(days: &[NaiveDate], today: NaiveDate) -> Markup {
    let Some(&first) = days.first() else { return html! {} };
    let span = (today - first).num_days().max(0) + 1;
    // In percent: wide enough to see, however long the line.
    const MIN_WIDTH: f64 = 0.6;
    let width = share(1, span).clamp(MIN_WIDTH, 4.0);
    let start = |day: NaiveDate| share((day - first).num_days(), span - 1) * (1.0 - width / 100.0);
    // On a line of years, marks that would overlap are drawn as one.
    let runs = days.chunk_by(|a, b| share((*b - *a).num_days(), span) < MIN_WIDTH);
    html! {
        figure.columns-chart.strip {
            svg role="img" aria-label={ "Attacks on " (days.len()) " days since " (first) } {
                @for run in runs {
                    @let (from, to) = (run[0], run[run.len() - 1]);
                    rect.tier-a x=(percent(start(from))) width=(percent(start(to) - start(from) + width)) height="100%" {
                        title { (from) @if to > from { " to " (to) ": " (run.len()) " days" } }
                    }
                }
            }
            figcaption { span { (first) } span { "today" } }
        }
    }
}
