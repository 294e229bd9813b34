//! The review commands that change nothing.

use chrono::Utc;
use clap::Args;
use relink::{
    Findings, Suggestion,
    review::{self, GcveBody, Item, QueueEntry},
};
use serde_json::json;
use sqlx::PgPool;

use super::FilterFlags;
use crate::output::{Output, Page};

#[derive(Args)]
pub(crate) struct List {
    #[command(flatten)]
    filter: FilterFlags,
    /// How many to show
    #[arg(long, value_name = "N", default_value_t = 50)]
    limit: u32,
    /// How many to pass over
    #[arg(long, value_name = "N", default_value_t = 0)]
    offset: u32,
}

impl List {
    pub(super) async fn run(self, pool: &PgPool, output: &Output) -> anyhow::Result<()> {
        let queue = review::list(pool, &self.filter.into(), self.limit, self.offset).await?;
        let row = |entry: &QueueEntry| {
            let (title, body) = (
                entry.title.clone().unwrap_or_default(),
                entry.body_state.clone().unwrap_or_default(),
            );
            [
                format!("{}:{}", entry.source, entry.exploit_id),
                title,
                body,
                entry.suggestions.join(" "),
            ]
        };
        output.result(&queue, |page| {
            page.table(["Exploit", "Title", "Body", "Suggestions"], queue.items.iter().map(row));
            page.line(format_args!("{} of {} pending.", queue.items.len(), queue.total));
        })
    }
}

pub(super) async fn show(pool: &PgPool, output: &Output, exploit: &str) -> anyhow::Result<()> {
    let mut connection = pool.acquire().await?;
    let uuid = review::find(&mut connection, exploit).await?;
    let item = review::show(&mut connection, &uuid, Utc::now().into()).await?;
    output.result(&item, |page| write_item(page, &item))
}

fn write_item(page: &mut Page, item: &Item) {
    let words = |words: [&Option<String>; 3]| {
        Vec::from_iter(words.into_iter().flatten().map(String::as_str)).join(", ")
    };
    page.line(format_args!(
        "{}:{}  {}",
        item.source,
        item.exploit_id,
        item.title.as_deref().unwrap_or_default()
    ));
    page.fields([
        ("uuid", Some(item.uuid.clone())),
        ("version", Some(item.version.clone())),
        ("published at", item.original_url.clone()),
        ("archived as", item.s3_key.clone()),
        ("names", Some(item.named.join(", "))),
        ("review", Some(words([&item.status, &item.review_method, &item.reviewed_by]))),
        (
            "reason given",
            item.decision.as_ref().and_then(|decision| Some(decision["why"].as_str()?.to_owned())),
        ),
        (
            "body",
            item.findings.as_ref().map(|found| {
                found.body.why.clone().unwrap_or_else(|| found.body.state.to_string())
            }),
        ),
    ]);
    let numbered = |number: Option<i32>, line: &Option<String>| {
        format!(
            "{}{}",
            number.map(|number| format!("{number}: ")).unwrap_or_default(),
            line.as_deref().unwrap_or_default()
        )
    };
    let links = item.links.iter().map(|link| {
        let how = link.method.clone().unwrap_or_else(|| "at import".to_owned());
        [
            link.id.clone(),
            how,
            link.made_by.clone().unwrap_or_default(),
            numbered(link.line_number, &link.line),
        ]
    });
    page.table(["Linked to", "How", "By", "Line"], links);
    let removals = item
        .removals
        .iter()
        .map(|one| [one.id.clone(), one.removed_by.clone(), one.why.clone().unwrap_or_default()]);
    page.table(["Ruled out", "By", "Why"], removals);
    if let Some(Findings { named, suggestions, .. }) =
        item.findings.as_ref().filter(|_| item.links.is_empty())
    {
        page.table(
            ["Named", "Not linked because"],
            named.iter().map(|one| [one.id.clone(), one.why.clone()]),
        );
        let row = |one: &Suggestion| {
            let targets = Vec::from_iter(
                one.resolves_to.iter().map(|target| format!("{} ({})", target.id, target.state)),
            );
            [
                one.id.clone(),
                targets.join(", "),
                one.why.clone(),
                format!("{}: {}", one.line_number, one.line),
            ]
        };
        page.table(
            ["Suggestion", "Leads to", "Not linked because", "Line"],
            suggestions.iter().map(row),
        );
    }
}

pub(super) async fn dictionary(
    pool: &PgPool,
    output: &Output,
    id: Option<String>,
) -> anyhow::Result<()> {
    let (mut connection, year) = (pool.acquire().await?, Utc::now().into());
    let id = match id {
        Some(id) => id,
        None => review::offer(&mut connection, year).await?,
    };
    let body = GcveBody::parse(&id, year)?;
    let availability = review::dictionary(&mut connection, &body).await?;
    let mut document = json!(availability);
    document["id"] = json!(body.to_string());
    output.result(&document, |page| match availability.held_by {
        None => page.line(format_args!("{body} is free.")),
        Some(holder) => page.line(format_args!(
            "{body} is taken in {holder}. The next free sequence is {}.",
            availability.next_sequence
        )),
    })
}
