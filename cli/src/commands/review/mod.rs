//! `kevctl review`.

mod decide;
mod read;

use clap::{Args, Subcommand};
use relink::review::Filter;

use crate::{exit::Exit, output::Output, session::Session};

#[derive(Subcommand)]
pub(crate) enum Review {
    /// The pending reviews, those with suggestions first
    List(read::List),
    /// One exploit, with what the sweep found and what it is linked to
    Show {
        /// Its uuid, or SOURCE:ID
        exploit: String,
    },
    /// Link an exploit to advisories
    Attach(decide::Attach),
    /// Issue a GCVE id for a flaw that has no advisory, and link the exploit to it
    Mint(decide::Mint),
    /// Say whether an id is free to mint, or offer one that is
    Dictionary {
        /// LABEL-YEAR-SEQUENCE
        id: Option<String>,
    },
    /// Decide that no advisory applies, to one exploit or to all that a filter matches
    Dismiss(decide::Dismiss),
    /// Put a dismissed exploit back in the queue, or all that a bulk action dismissed
    Reopen(decide::Reopen),
    /// The latest bulk dismissals, with the ids that reopen them
    BulkActions,
    /// Remove a wrong link for good
    Unlink(decide::Unlink),
}

#[derive(Args)]
#[group(id = "filter", multiple = true)]
struct FilterFlags {
    /// Only exploits from this source
    #[arg(long)]
    source: Option<String>,
    /// Only exploits with each of these words in their title, id, key or source, or in an id that they name or suggest
    #[arg(long)]
    text: Option<String>,
    /// Only those with a suggestion
    #[arg(long)]
    with_suggestion: bool,
    /// Only those with none
    #[arg(long, conflicts_with = "with_suggestion")]
    without_suggestion: bool,
}

impl From<FilterFlags> for Filter {
    fn from(
        FilterFlags { source, text, with_suggestion, without_suggestion }: FilterFlags,
    ) -> Self {
        Self {
            source,
            text,
            has_suggestion: (with_suggestion || without_suggestion).then_some(with_suggestion),
            decided: false,
        }
    }
}

impl Review {
    pub(super) async fn run(self, output: &Output) -> anyhow::Result<Exit> {
        let session = Session::open(output).await?;
        let pool = session.pool();
        match self {
            Self::List(list) => list.run(pool, output).await,
            Self::Show { exploit } => read::show(pool, output, &exploit).await,
            Self::Attach(attach) => attach.run(pool, output).await,
            Self::Mint(mint) => mint.run(pool, output).await,
            Self::Dictionary { id } => read::dictionary(pool, output, id).await,
            Self::Dismiss(dismiss) => dismiss.run(pool, output).await,
            Self::Reopen(reopen) => reopen.run(pool, output).await,
            Self::BulkActions => read::bulk_actions(pool, output).await,
            Self::Unlink(unlink) => unlink.run(pool, output).await,
        }?;
        Ok(Exit::Done)
    }
}
