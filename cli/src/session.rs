//! The database that a command works on: the configured one, or else a private one.

use std::{env, path::PathBuf};

use anyhow::Context;
use database::{Database, PrivatePostgres};
use jobs::{Addresses, Jobs, LazyAws, SweepOptions, settings};
use sqlx::{Connection, PgPool};

use crate::output::Output;

/// The most shards at a time, and two more for the ledger. Connections are opened only as needed.
pub(crate) const MOST_SHARDS_AT_ONCE: u32 = 64;
const CONNECTIONS: u32 = MOST_SHARDS_AT_ONCE + 2;

pub(crate) struct Session {
    pub(crate) aws: LazyAws,
    pub(crate) addresses: Addresses,
    database: Database,
    /// Last, so that it is stopped after the pools have gone.
    pub(crate) private: Option<PrivatePostgres>,
}

impl Session {
    /// With a schema that is ready for use.
    pub(crate) async fn open(output: &Output) -> anyhow::Result<Self> {
        let session = Self::open_as_it_is(output).await?;
        let mut connection = session.addresses.primary.connect().await?;
        if session.private.is_some() {
            database::migrate(connection).await?.notes.iter().for_each(|note| output.note(note));
        } else {
            database::check_schema(&mut connection).await?;
            connection.close().await?;
        }
        Ok(session)
    }

    pub(crate) async fn open_as_it_is(output: &Output) -> anyhow::Result<Self> {
        let aws = LazyAws::default();
        let (addresses, private) = match Addresses::from_env(&aws).await? {
            Some(addresses) => (addresses, None),
            None => {
                let home = home()?;
                output.note(format_args!(
                    "DATABASE_URL is not set: using a private Postgres in {}",
                    home.display()
                ));
                let private = PrivatePostgres::start(&home)?;
                (Addresses { primary: private.address(), replica: None }, Some(private))
            }
        };
        Ok(Self { database: addresses.pools(CONNECTIONS), aws, addresses, private })
    }

    pub(crate) fn pool(&self) -> &PgPool {
        self.database.primary()
    }

    pub(crate) async fn jobs(&self, sweep: SweepOptions) -> anyhow::Result<Jobs> {
        Ok(Jobs::from_env(&self.database, &self.aws, sweep).await?)
    }
}

fn home() -> anyhow::Result<PathBuf> {
    if let Some(chosen) = env::var_os("KEVCTL_HOME").filter(|chosen| !chosen.is_empty()) {
        return Ok(chosen.into());
    }
    // Root's Postgres runs as another user, who cannot enter root's home.
    if nix::unistd::Uid::effective().is_root() {
        return Ok("/var/lib/kevctl".into());
    }
    Ok(dirs::data_local_dir()
        .context("there is no home folder: set KEVCTL_HOME or DATABASE_URL")?
        .join("kevctl"))
}

/// Who is recorded as having acted, unless they say.
pub(crate) fn user_name() -> String {
    let account = || {
        nix::unistd::User::from_uid(nix::unistd::Uid::current())
            .ok()
            .flatten()
            .map(|user| user.name)
    };
    settings::text("KEVCTL_USER")
        .or_else(account)
        .unwrap_or_else(|| format!("uid {}", nix::unistd::Uid::current()))
}
