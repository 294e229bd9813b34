//! The database that a command works on: the configured one, or else a private one.

use std::{
    env,
    num::NonZeroUsize,
    path::PathBuf,
    time::{Duration, Instant},
};

use anyhow::Context;
use database::{ConnectError, Database, PrivatePostgres};
use jobs::{Addresses, Jobs, LazyAws, SweepOptions, settings};
use sqlx::{Connection, PgPool};

use crate::output::Output;

/// The most shards at a time, and two more for the ledger. Connections are opened only as needed.
pub(crate) const MAX_CONCURRENT_SHARDS: u32 = 64;
const CONNECTIONS: u32 = MAX_CONCURRENT_SHARDS + 2;

/// Long enough for a server to restart.
const MAX_OUTAGE: Duration = Duration::from_secs(20);
const PROBE_INTERVAL: Duration = Duration::from_secs(2);
const TOO_MANY_CONNECTIONS: &str = "53300";

/// Postgres needs a few of its 16 MB log files.
const MIN_FREE_BYTES: u128 = 64 << 20;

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
        if let Some(private) = &session.private {
            database::migrate(connection).await?.notes.iter().for_each(|note| output.note(note));
            if private.was_stopped {
                fanout::ledger::abandon_open_runs(session.pool()).await?;
            }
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
                let private = PrivatePostgres::start(&home)?;
                if private.is_new {
                    output.note(format_args!(
                        "DATABASE_URL is not set: using a private Postgres in {}",
                        home.display()
                    ));
                }
                (Addresses { primary: private.address(), replica: None }, Some(private))
            }
        };
        Ok(Self { database: addresses.pools(CONNECTIONS), aws, addresses, private })
    }

    pub(crate) fn pool(&self) -> &PgPool {
        self.database.primary()
    }

    /// A run retries in silence. This says when the database has gone, and gives up if it stays away.
    pub(crate) async fn unless_lost<T, E: Into<anyhow::Error>>(
        &self,
        output: &Output,
        work: impl Future<Output = Result<T, E>>,
    ) -> anyhow::Result<T> {
        tokio::select! {
            result = work => result.map_err(Into::into),
            cause = self.lost(output) => Err(cause.into()),
        }
    }

    async fn lost(&self, output: &Output) -> ConnectError {
        let mut lost_at = None::<Instant>;
        loop {
            tokio::time::sleep(PROBE_INTERVAL).await;
            match (self.addresses.check_reachable().await, lost_at) {
                (
                    Err(ConnectError::Unreachable {
                        source: sqlx::Error::Database(refusal), ..
                    }),
                    _,
                ) if refusal.code().is_some_and(|code| code == TOO_MANY_CONNECTIONS) => {
                    lost_at = None
                }
                (Ok(()), _) => lost_at = None,
                (Err(cause), Some(time)) if time.elapsed() > MAX_OUTAGE => return cause,
                (Err(_), Some(_)) => {}
                (Err(cause), None) => {
                    output.note(format_args!("warning: {cause}: waiting for it"));
                    lost_at = Some(Instant::now());
                }
            }
        }
    }

    pub(crate) async fn jobs(&self) -> anyhow::Result<Jobs> {
        Ok(Jobs::from_env(&self.database, &self.aws, SweepOptions::default()).await?)
    }

    /// With a connection for each of this many shards, and a spare. A larger pool would rotate
    /// through more of them, and each new Postgres process is slow until its caches have filled.
    pub(crate) async fn jobs_for(
        &self,
        shards: NonZeroUsize,
        sweep: SweepOptions,
    ) -> anyhow::Result<Jobs> {
        let database = self.addresses.pools(shards.get() as u32 + 1);
        Ok(Jobs::from_env(&database, &self.aws, sweep).await?)
    }
}

/// Names the private Postgres's disk if it is full. Postgres may fail without being able to say so.
pub(crate) fn full_disk() -> Option<String> {
    let is_private = ["DATABASE_URL", "DATABASE_SECRET_ARN"]
        .into_iter()
        .all(|name| settings::text(name).is_none());
    let home = home().ok().filter(|_| is_private)?;
    let disk = nix::sys::statvfs::statvfs(home.ancestors().find(|it| it.exists())?).ok()?;
    let free = u128::from(disk.blocks_available()) * u128::from(disk.fragment_size());
    (free < MIN_FREE_BYTES).then(|| {
        format!("the disk that holds {} is full, with {} MB free", home.display(), free >> 20)
    })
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
