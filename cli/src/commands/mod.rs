//! One module for each command.

mod backup;
mod check;
mod driving;
mod exec;
mod feeds;
mod health;
mod import;
mod kev;
mod migrate;
mod relink;
mod reports;
mod review;
mod runs;
mod serve;
mod update;
mod watch;

use clap::{
    Subcommand,
    builder::{PossibleValuesParser, TypedValueParser},
};

use crate::{exit::Exit, interrupt::Interrupt, output::Output};

#[derive(Subcommand)]
pub(crate) enum Command {
    /// Sync the feeds, sweep, derive the catalogue, and say what changed
    Update,
    /// Say which of a scan's findings are exploited, most urgent first
    Check(check::Check),
    /// Keep a scan, a vendor or a product, and be told when a run finds more of it listed
    #[command(subcommand)]
    Watch(watch::Watch),
    /// Create the tables that are missing, leaving existing rows alone
    Migrate,
    /// Load feeds from files
    Import(import::Import),
    /// Keep the public feeds current
    #[command(subcommand)]
    Feeds(feeds::Feeds),
    /// Derive and read the catalogue
    #[command(subcommand)]
    Kev(kev::Kev),
    /// Link orphaned exploits to their advisories
    #[command(subcommand)]
    Relink(relink::Relink),
    /// Work through the exploits that the sweep could not link
    #[command(subcommand)]
    Review(review::Review),
    /// Look at runs, and finish those that fell short
    #[command(subcommand)]
    Runs(runs::Runs),
    /// Fail unless the KEV run and the sweep each have a complete run in the last 26 hours, and no feed is stale
    Health,
    /// Serve the API, KEV Watch and the review console
    Serve(serve::Serve),
    /// Write the whole database to a file
    Backup(backup::Backup),
    /// Read a backup back, all or nothing
    Restore(backup::Restore),
    /// Run a program with DATABASE_URL set to the private Postgres
    Exec(exec::Exec),
}

impl Command {
    pub(crate) async fn run(self, output: &Output) -> anyhow::Result<Exit> {
        let interrupt = Interrupt::listen()?;
        match self {
            Self::Update => update::run(output, interrupt).await,
            Self::Backup(backup) => interrupt.cancels(backup.run(output)).await,
            Self::Restore(restore) => interrupt.cancels(restore.run(output)).await,
            Self::Check(check) => interrupt.cancels(check.run(output)).await,
            Self::Watch(watch) => interrupt.cancels(watch.run(output)).await,
            Self::Migrate => interrupt.cancels(migrate::run(output)).await,
            Self::Import(import) => interrupt.cancels(import.run(output)).await,
            Self::Feeds(feeds) => feeds.run(output, interrupt).await,
            Self::Kev(kev) => kev.run(output, interrupt).await,
            Self::Relink(relink) => relink.run(output, interrupt).await,
            Self::Review(review) => interrupt.cancels(review.run(output)).await,
            Self::Runs(runs) => runs.run(output, interrupt).await,
            Self::Health => interrupt.cancels(health::run(output)).await,
            Self::Serve(serve) => serve.run(output, interrupt).await,
            Self::Exec(exec) => exec.run(output).await,
        }
    }
}

fn date(text: &str) -> Result<chrono::NaiveDate, &'static str> {
    text.parse().map_err(|_| "it must be a date such as 2026-03-31")
}

/// Parses an argument that is one of an enum's names, and lists them in the help.
fn one_of<T>() -> impl TypedValueParser<Value = T>
where
    T: strum::VariantNames
        + std::str::FromStr<Err = strum::ParseError>
        + Clone
        + Send
        + Sync
        + 'static,
{
    PossibleValuesParser::new(T::VARIANTS.iter().copied()).try_map(|name| name.parse())
}
