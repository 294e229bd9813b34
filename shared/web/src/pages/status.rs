//! Each job's health, and each feed's.

use axum::extract::State;
use chrono::Utc;
use jobs::{JobHealth, JobName, ago};
use maud::{Markup, html};
use sync::status::FeedStatus;

use super::{Frame, Section, parts};
use crate::{App, error::Failure};

pub(super) async fn page(frame: Frame, State(app): State<App>) -> Result<Markup, Failure> {
    let health = jobs::health(&app.pool, Utc::now()).await?;
    let feeds = sync::status::public(&app.pool, Utc::now()).await?;
    let credits = kev::catalogue::attributions(&app.pool).await?;
    Ok(frame.crediting(&credits).around("Health", Section::Status, html! {
        header.lead { div { h1 { "Health" } p { "A job is healthy for 26 hours from the start of its last complete run. A synced feed goes stale after 50 hours, and an authority's list that is loaded from a file after 7 days." } } }
        @if !health.stale.is_empty() { section { ul.plain { @for gap in &health.stale { li { (parts::sentence(gap)) } } } } }
        div.cards { @for job in &health.jobs { (job_card(job)) } }
        section {
            h2 { "Feeds" }
            table.rows {
                thead { tr { th { "Feed" } th { "Refreshed" } th { "Records" } th { "Last error" } } }
                tbody { @for feed in &feeds { (feed_row(feed)) } }
            }
        }
    }))
}

fn job_card(job: &JobHealth) -> Markup {
    html! {
        section.card {
            h2 {
                @if job.job == JobName::Kev { "KEV run " } @else { "Relink sweep " }
                @if job.healthy { span.tag.good { "Healthy" } } @else { span.tag.tier-a { "Stale" } }
            }
            @if let Some((age, started)) = job.age_seconds.zip(job.started_at) {
                p { "The last complete run began " (ago(age)) ", on " (started.format("%F at %R")) "." }
            } @else { p { "It has never completed a run." } }
            @if let Some(why) = &job.prune_refused { p.notice { "It refused to remove entries: " (why) "." } }
        }
    }
}

fn feed_row(feed: &FeedStatus) -> Markup {
    html! {
        tr {
            td { strong { (parts::source_name(&feed.kind)) } }
            td {
                @if let Some(age) = feed.age_seconds { (ago(age)) } @else { span.muted { "No import on record" } }
                @if feed.stale { " " span.tag.tier-a { "Stale" } }
            }
            td.date data-label=[feed.records.map(|_| "Records")] { @if let Some(records) = feed.records { (records) } }
            td { @if let Some(error) = &feed.last_error { (parts::sentence(error)) } }
        }
    }
}
