//! `kevctl kev list` and `kevctl kev export`.

use chrono::{NaiveDate, Utc};
use clap::Args;
use kev::{
    CatalogueEntry,
    catalogue::{self, Authority, Search, Sort},
    export::{self, Document, Format},
};
use rule::Reason;
use sqlx::PgPool;

use crate::{
    commands::{date, one_of},
    exit::Misuse,
    output::{Output, or_blank, shortened},
};

#[derive(Args)]
pub(crate) struct Selection {
    /// Only entries with this reason. Repeat it for any of several
    #[arg(long = "reason", value_name = "REASON", value_delimiter = ',', value_parser = one_of::<Reason>())]
    reasons: Vec<Reason>,
    /// Only entries with every one of the reasons
    #[arg(long, requires = "reasons")]
    all_reasons: bool,
    /// Only vendors with this in their name
    #[arg(long)]
    vendor: Option<String>,
    /// Only products with this in their name
    #[arg(long)]
    product: Option<String>,
    /// Only entries whose dateAdded is this day or later
    #[arg(long, value_name = "YYYY-MM-DD", value_parser = date)]
    since: Option<NaiveDate>,
    /// Only entries whose dateAdded is this day or earlier
    #[arg(long, value_name = "YYYY-MM-DD", value_parser = date)]
    until: Option<NaiveDate>,
    /// Only entries that were first listed on this day or later: what is new
    #[arg(long, value_name = "YYYY-MM-DD", value_parser = date)]
    listed_since: Option<NaiveDate>,
    /// Add these authorities' entries, for one list that a scanner can use
    #[arg(long, value_name = "AUTHORITY", value_delimiter = ',', ignore_case = true, value_parser = one_of::<Authority>())]
    include: Vec<Authority>,
    /// The order
    #[arg(long, default_value_t, value_parser = one_of::<Sort>())]
    sort: Sort,
    /// At most this many
    #[arg(long, value_name = "N")]
    limit: Option<u32>,
}

impl From<Selection> for Search {
    fn from(selection: Selection) -> Self {
        let Selection {
            reasons,
            all_reasons,
            vendor,
            product,
            since,
            until,
            listed_since,
            include,
            sort,
            limit,
        } = selection;
        Self {
            reasons,
            needs_all_reasons: all_reasons,
            vendor,
            product,
            since,
            until,
            listed_since,
            sources: Authority::with_ours(&include),
            sort,
            limit,
            ..Self::default()
        }
    }
}

#[derive(Args)]
pub(crate) struct Export {
    /// Our own, CISA's, or GCVE's BCP-07 with one assertion a line
    #[arg(long, default_value = "json", value_parser = one_of::<Format>())]
    format: Format,
    #[command(flatten)]
    selection: Selection,
}

impl Export {
    pub(super) async fn run(self, pool: &PgPool, output: &Output) -> anyhow::Result<()> {
        if output.is_json() && !matches!(self.format, Format::Json | Format::CisaJson) {
            return Err(
                Misuse("this format is not one JSON document: leave out --json".into()).into()
            );
        }
        let export = export::Export::read(pool, self.selection.into(), self.format).await?;
        output.file(&String::from_utf8(export.render(Utc::now())?)?)
    }
}

pub(super) async fn list(pool: &PgPool, output: &Output, which: Selection) -> anyhow::Result<()> {
    let found = catalogue::search(pool, &which.into()).await?;
    output.result(&Document::new(&found, Utc::now()), |page| {
        let headings = ["CVE", "Added", "Last seen", "Due", "EPSS", "Vendor and product", "Name", "Evidence"];
        page.table(headings, found.entries.iter().map(row));
        let credits = found.attributions.join(" ");
        match (found.entries.len() as i64, found.total) {
            (_, 0) => page.line("No entry matches. `kevctl kev run` derives the catalogue from what has been imported."),
            (shown, total) if shown < total => page.line(format_args!("{shown} of {total} listed. {credits}")),
            (_, total) => page.line(format_args!("{total} listed. {credits}")),
        }
    })
}

fn row(entry: &CatalogueEntry) -> [String; 8] {
    let evidence = Vec::from_iter(entry.reasons.evidence().map(<&str>::from)).join(" ");
    [
        entry.cve_id.clone(),
        entry.date_added.to_string(),
        or_blank(entry.last_seen),
        or_blank(entry.due_date),
        or_blank(entry.epss.epss),
        shortened(&entry.vendor_and_product(), 40),
        shortened(&entry.vulnerability_name, 70),
        if entry.is_ours() { evidence } else { format!("listed by {}", entry.catalogue_name()) },
    ]
}
