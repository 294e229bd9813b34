//! `kevctl backup` and `kevctl restore`.

use std::path::PathBuf;

use clap::Args;
use serde_json::json;

use crate::{exit::Exit, output::Output, session::Session};

#[derive(Args)]
pub(crate) struct Backup {
    /// An earlier backup there is replaced once the new one is whole
    file: PathBuf,
}

impl Backup {
    pub(super) async fn run(self, output: &Output) -> anyhow::Result<Exit> {
        // Not migrated first: a backup is what one takes before an upgrade.
        let session = Session::open_as_it_is(output).await?;
        anyhow::ensure!(
            !session.private.as_ref().is_some_and(|it| it.is_new),
            "there is nothing to back up: the data folder is new"
        );
        database::backup(&session.addresses.primary, &self.file).await?;
        let bytes = self.file.metadata()?.len();
        output.result(&json!({"file": self.file, "bytes": bytes}), |page| {
            page.line(format_args!(
                "Wrote {}, of {:.1} MB.",
                self.file.display(),
                bytes as f64 / 1e6
            ))
        })?;
        Ok(Exit::Done)
    }
}

#[derive(Args)]
pub(crate) struct Restore {
    /// What `kevctl backup` wrote. It is run as SQL, so it must be one that you trust
    file: PathBuf,
    /// Lose whatever the database holds now
    #[arg(long)]
    replace: bool,
}

impl Restore {
    pub(super) async fn run(self, output: &Output) -> anyhow::Result<Exit> {
        let session = Session::open_as_it_is(output).await?;
        let address = &session.addresses.primary;
        database::restore(address, &self.file, self.replace).await?;
        database::migrate(address.connect().await?)
            .await?
            .notes
            .iter()
            .for_each(|note| output.note(note));
        fanout::ledger::abandon_open_runs(session.pool()).await?;
        let entries = kev::statistics::stats(session.pool(), chrono::Utc::now()).await?.listed;
        output.result(&json!({"file": self.file, "entries": entries}), |page| {
            page.line(format_args!(
                "Restored {}. The catalogue has {}.",
                self.file.display(),
                rule::counted(entries, "entry", "entries")
            ))
        })?;
        Ok(Exit::Done)
    }
}
