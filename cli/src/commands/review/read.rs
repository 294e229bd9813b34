//! The review commands that change nothing.

use chrono::Utc;
use clap::Args;
use relink::{
    Findings, Suggestion,
    review::{self, GcveBody, QueueEntry, ReviewItem},
};
use serde_json::json;
use sqlx::PgPool;

use super::FilterFlags;
use crate::output::{Output, Page, or_blank};

#[derive(Args)]
pub(crate) struct List {
    #[command(flatten)]
    filter: FilterFlags,
    /// The decided reviews instead, latest first
    #[arg(long)]
    decided: bool,
    /// How many to show
    #[arg(long, value_name = "N", default_value_t = 50)]
    limit: u32,
    /// How many to pass over
    #[arg(long, value_name = "N", default_value_t = 0)]
    offset: u32,
}

impl List {
    pub(super) async fn run(self, pool: &PgPool, output: &Output) -> anyhow::Result<()> {
        let filter = review::Filter { decided: self.decided, ..self.filter.into() };
        let queue = review::list(pool, &filter, self.limit, self.offset).await?;
        if self.decided {
            let row = |it: &QueueEntry| {
                let outcome =
                    if it.links.is_empty() { "dismissed".to_owned() } else { it.links.join(" ") };
                let [title, by, why] =
                    [&it.title, &it.reviewed_by, &it.why].map(|text| or_blank(text.as_ref()));
                [format!("{}:{}", it.source, it.exploit_id), title, outcome, by, why]
            };
            return output.result(&queue, |page| {
                page.table(
                    ["Exploit", "Title", "Outcome", "By", "Why"],
                    queue.items.iter().map(row),
                );
                page.line(format_args!("{} of {} decided.", queue.items.len(), queue.total));
            });
        }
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

pub(super) async fn bulk_actions(pool: &PgPool, output: &Output) -> anyhow::Result<()> {
    let actions = review::bulk_actions(pool, None).await?;
    let rows = actions.iter().map(|it| {
        [
            it.bulk_id.clone(),
            it.decided_at.format("%F %R").to_string(),
            it.decided_by.clone(),
            it.dismissed.to_string(),
            or_blank(it.why.as_ref()),
        ]
    });
    output.result(&json!({"bulkActions": actions}), |page| match actions.is_empty() {
        true => page.line("Nothing has been dismissed in bulk."),
        false => page.table(["Id", "When", "By", "Dismissed", "Why"], rows),
    })
}

pub(super) async fn show(pool: &PgPool, output: &Output, exploit: &str) -> anyhow::Result<()> {
    let mut connection = pool.acquire().await?;
    let uuid = review::find(&mut connection, exploit).await?;
    let item = review::show(&mut connection, &uuid, Utc::now().into()).await?;
    output.result(&item, |page| write_item(page, &item))
}

fn write_item(page: &mut Page, item: &ReviewItem) {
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
    let links = item
        .links
        .iter()
        .map(|link| [link.id.clone(), link.in_words(), numbered(link.line_number, &link.line)]);
    page.table(["Linked to", "How", "Line"], links);
    let removals = item
        .removals
        .iter()
        .map(|one| [one.id.clone(), one.removed_by.clone(), one.why.clone().unwrap_or_default()]);
    let history = item.history.iter().map(|it| {
        [
            it.decided_at.format("%F %R").to_string(),
            it.decided_by.clone(),
            it.in_words(),
            or_blank(it.why.as_ref()),
        ]
    });
    page.table(["When", "Who", "Did", "Why"], history);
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
                numbered(
                    (one.line_number > 0).then_some(one.line_number as i32),
                    &Some(one.line.clone()),
                ),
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
            "{body} {holder}. The next free sequence is {}.",
            availability.next_sequence
        )),
    })
}
