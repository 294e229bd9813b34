//! The reviewer's actions.

use std::io::{self, IsTerminal};

use chrono::Utc;
use clap::Args;
use relink::review::{
    self, Acting, Dismissed, Filter, GcveBody, NewAdvisory, ReviewError, Subject,
};
use serde_json::json;
use sqlx::PgPool;

use super::FilterFlags;
use crate::{exit::Misuse, output::Output, session::user_name};

#[derive(Args)]
struct Signature {
    /// Who is deciding [default: KEVCTL_USER, or your login name]
    #[arg(long, value_name = "NAME", default_value_t = user_name(), hide_default_value = true)]
    by: String,
    /// The reason, kept with the decision
    #[arg(long, value_name = "TEXT")]
    why: Option<String>,
    /// The version that `review show` gave: refuse if the exploit has changed since
    #[arg(long, value_name = "VERSION")]
    shown: Option<String>,
}

impl Signature {
    fn acting(&self) -> Acting<'_> {
        Acting { reviewer: self.by.trim(), why: self.why.as_deref(), now: Utc::now() }
    }

    fn on<'a>(&'a self, uuid: &'a str) -> Subject<'a> {
        Subject { uuid, version: self.shown.as_deref() }
    }
}

async fn find(pool: &PgPool, exploit: &str) -> anyhow::Result<String> {
    Ok(review::find(&mut *pool.acquire().await?, exploit).await?)
}

#[derive(Args)]
pub(crate) struct Attach {
    /// Its uuid, or SOURCE:ID
    exploit: String,
    /// The advisories. One that is absent refuses them all
    #[arg(required = true, value_delimiter = ',')]
    ids: Vec<String>,
    /// Attach even a CVE that is rejected, or that has no record and was not suggested
    #[arg(long)]
    force: bool,
    #[command(flatten)]
    signature: Signature,
}

impl Attach {
    pub(super) async fn run(self, pool: &PgPool, output: &Output) -> anyhow::Result<()> {
        let uuid = find(pool, &self.exploit).await?;
        let ids = review::attach(
            pool,
            self.signature.on(&uuid),
            &self.ids,
            self.force,
            self.signature.acting(),
        )
        .await?;
        let names = Vec::from_iter(ids.iter().map(ToString::to_string)).join(", ");
        output.result(&json!({"uuid": uuid, "attached": ids}), |page| {
            page.line(format_args!("Attached {names} to {}.", self.exploit))
        })
    }
}

#[derive(Args)]
pub(crate) struct Mint {
    /// Its uuid, or SOURCE:ID
    exploit: String,
    /// LABEL-YEAR-SEQUENCE, issued exactly as given. `review dictionary` offers a free one
    id: String,
    /// The advisory's title
    #[arg(long)]
    title: String,
    /// The flaw, in English
    #[arg(long)]
    description: String,
    /// Do not ask first. An issued id cannot be taken back
    #[arg(long)]
    yes: bool,
    #[command(flatten)]
    signature: Signature,
}

impl Mint {
    pub(super) async fn run(self, pool: &PgPool, output: &Output) -> anyhow::Result<()> {
        let body = GcveBody::parse(&self.id, Utc::now().into())?;
        let uuid = find(pool, &self.exploit).await?;
        if !self.yes {
            confirm(
                output,
                &format!("This issues {}, which cannot be taken back", body.prefixed()),
                "--yes",
            )
            .await?;
        }
        let new = NewAdvisory { body: &body, title: &self.title, description: &self.description };
        review::mint(pool, self.signature.on(&uuid), new, self.signature.acting()).await?;
        let document = json!({"uuid": uuid, "gcveId": body.prefixed(), "cveId": body.to_string()});
        output.result(&document, |page| {
            page.line(format_args!("Issued {} and linked {} to it.", body.prefixed(), self.exploit))
        })
    }
}

#[derive(Args)]
pub(crate) struct Dismiss {
    /// Its uuid, or SOURCE:ID
    #[arg(required_unless_present = "filter", conflicts_with_all = ["filter", "count"])]
    exploit: Option<String>,
    #[command(flatten)]
    filter: FilterFlags,
    /// With a filter: do not ask first, but refuse unless exactly this many match
    #[arg(long, value_name = "N", conflicts_with = "shown")]
    count: Option<usize>,
    #[command(flatten)]
    signature: Signature,
}

impl Dismiss {
    pub(super) async fn run(self, pool: &PgPool, output: &Output) -> anyhow::Result<()> {
        let done = if let Some(exploit) = &self.exploit {
            review::dismiss(
                pool,
                self.signature.on(&find(pool, exploit).await?),
                self.signature.acting(),
            )
            .await?;
            Dismissed { dismissed: 1, left_pending: 0, bulk_id: None }
        } else {
            let filter = Filter::from(self.filter);
            let counted = review::matching(pool, &filter).await?;
            match (self.count, counted.count) {
                (Some(expected), found) if expected != found => {
                    return Err(ReviewError::QueueChanged(found).into());
                }
                (None, found @ 1..) => {
                    for sample in review::list(pool, &filter, 10, 0).await?.items {
                        let title = sample.title.unwrap_or_default();
                        output.note(format_args!(
                            "  {}:{}  {title}",
                            sample.source, sample.exploit_id
                        ));
                    }
                    confirm(
                        output,
                        &format!("This dismisses {found} pending reviews, starting with those"),
                        &format!("--count {found}"),
                    )
                    .await?
                }
                _ => {}
            }
            review::dismiss_matching(pool, &filter, &counted, self.signature.acting()).await?
        };
        output.result(&done, |page| {
            page.line(format_args!("Dismissed {}.", done.dismissed));
            if let Some(id) = &done.bulk_id {
                page.line(format_args!("To take it back: kevctl review reopen --bulk {id}"));
            }
            if done.left_pending > 0 {
                page.line(format_args!(
                    "Left {} that have changed since they were queued.",
                    done.left_pending
                ));
            }
        })
    }
}

#[derive(Args)]
pub(crate) struct Reopen {
    /// Its uuid, or SOURCE:ID
    #[arg(required_unless_present = "bulk")]
    exploit: Option<String>,
    /// A bulk dismissal's id. Exploits that someone has acted on since are left as they are
    #[arg(long, value_name = "ID", conflicts_with_all = ["exploit", "shown"])]
    bulk: Option<String>,
    #[command(flatten)]
    signature: Signature,
}

impl Reopen {
    pub(super) async fn run(self, pool: &PgPool, output: &Output) -> anyhow::Result<()> {
        let acting = self.signature.acting();
        let reopened = match &self.exploit {
            Some(exploit) => {
                review::reopen(pool, self.signature.on(&find(pool, exploit).await?), acting)
                    .await
                    .map(|()| 1)
            }
            None => {
                review::reopen_bulk(pool, self.bulk.as_deref().unwrap_or_default(), acting).await
            }
        }?;
        output.result(&json!({"reopened": reopened}), |page| {
            page.line(format_args!("Reopened {reopened}."))
        })
    }
}

#[derive(Args)]
pub(crate) struct Unlink {
    /// Its uuid, or SOURCE:ID
    exploit: String,
    /// The advisory that it is wrongly linked to
    id: String,
    #[command(flatten)]
    signature: Signature,
}

impl Unlink {
    pub(super) async fn run(self, pool: &PgPool, output: &Output) -> anyhow::Result<()> {
        let uuid = find(pool, &self.exploit).await?;
        let reopened =
            review::unlink(pool, self.signature.on(&uuid), &self.id, self.signature.acting())
                .await?;
        let rest =
            if reopened { " That was its last link, so it is back in the queue." } else { "" };
        let document =
            json!({"uuid": uuid, "unlinked": advisory::normalise(&self.id), "reopened": reopened});
        output.result(&document, |page| {
            page.line(format_args!("Unlinked {} from {}.{rest}", self.exploit, self.id))
        })
    }
}

/// Asks on a terminal. Elsewhere nobody can answer, so it names the flag that stands for a yes.
async fn confirm(output: &Output, consequence: &str, flag: &str) -> anyhow::Result<()> {
    if !io::stdin().is_terminal() {
        return Err(Misuse(format!("{consequence}: add {flag} to go ahead")).into());
    }
    output.note(format_args!("{consequence}. Go ahead? [y/N]"));
    let (sender, answer) = tokio::sync::oneshot::channel();
    // Not one of the runtime's threads, which would hold up the exit after Ctrl-C.
    std::thread::spawn(move || sender.send(io::stdin().lines().next()));
    let answer = answer.await?.transpose()?.unwrap_or_default();
    anyhow::ensure!(
        ["y", "yes"].contains(&answer.trim().to_lowercase().as_str()),
        "nothing was changed"
    );
    Ok(())
}
