//! `kevctl kev changes`.

use advisory::CveId;
use chrono::NaiveDate;
use clap::Args;
use kev::changes::{self, Event, Window};
use sqlx::PgPool;

use crate::{
    commands::date,
    output::{Output, Page, shortened},
};

#[derive(Args)]
pub(crate) struct Changes {
    /// Only events past this cursor
    #[arg(long, value_name = "CURSOR", default_value_t = 0)]
    after: i64,
    /// Only events from this day on
    #[arg(long, value_name = "YYYY-MM-DD", value_parser = date)]
    since: Option<NaiveDate>,
    /// Only this CVE's
    #[arg(long, value_parser = super::cve_id)]
    cve: Option<CveId>,
    /// At most this many
    #[arg(long, value_name = "N")]
    limit: Option<u32>,
}

impl Changes {
    pub(super) async fn run(self, pool: &PgPool, output: &Output) -> anyhow::Result<()> {
        let Self { after, since, cve, limit } = self;
        let cve = cve.map(|cve| cve.to_string());
        let events =
            changes::read(pool, &Window { after, since, cve, limit, ..Window::default() }).await?;
        output.result(&events, |page| {
            write(page, &events.changes);
            let count = events.changes.len();
            page.line(format_args!("{count} shown. Go on with --after {}.", events.cursor));
        })
    }
}

pub(crate) fn write(page: &mut Page, events: &[Event]) {
    let rows = events.iter().map(|Event { change, occurred_at, vulnerability_name, .. }| {
        let when = occurred_at.format("%F %R").to_string();
        let name = shortened(vulnerability_name.as_deref().unwrap_or_default(), 60);
        [change.cve_id.clone(), when, change.kind.to_string(), name, change.cause.clone()]
    });
    page.table(["CVE", "When (UTC)", "Change", "Name", "Why"], rows);
}
