//! Finding the database from the settings.

use std::{env, path::PathBuf, time::Duration};

use database::{Address, ConnectError, Database, Location};

use crate::{LazyAws, SetupError, settings};

/// `make deploy` puts the roots to trust beside each function, under this name.
const BUNDLED_ROOTS: &str = "database-ca.pem";

/// Longer than any page or action needs, and shorter than a request may take.
const ROUTE_STATEMENT_TIMEOUT: Duration = Duration::from_secs(15);

/// Where the database is.
pub struct Addresses {
    /// The database that takes every write.
    pub primary: Address,
    /// The replica for evidence.
    pub replica: Option<Address>,
}

impl Addresses {
    /// Nothing if no primary is configured.
    pub async fn from_env(aws: &LazyAws) -> Result<Option<Self>, SetupError> {
        let Some(primary) =
            address("DATABASE_URL", "DATABASE_SECRET_ARN", "DATABASE_HOST", aws).await?
        else {
            return Ok(None);
        };
        Ok(Some(Self {
            primary,
            replica: address(
                "DATABASE_URL_READ",
                "DATABASE_READ_SECRET_ARN",
                "DATABASE_READ_HOST",
                aws,
            )
            .await?,
        }))
    }

    /// For the routes, which the public can call: no statement of theirs may run on and starve the jobs.
    pub async fn for_routes(&self) -> Self {
        Self {
            primary: self.primary.clone().with_statement_timeout(ROUTE_STATEMENT_TIMEOUT).await,
            replica: None,
        }
    }

    /// Fails with the cause if either cannot be reached.
    pub async fn check_reachable(&self) -> Result<(), ConnectError> {
        for address in [&self.primary].into_iter().chain(&self.replica) {
            let _ = sqlx::Connection::close(address.connect().await?).await;
        }
        Ok(())
    }

    /// Pools of at most this many connections.
    pub fn pools(&self, connections: u32) -> Database {
        Database::new(&self.primary, self.replica.as_ref(), connections)
    }
}

async fn address(
    url_setting: &'static str,
    secret_setting: &'static str,
    host_setting: &'static str,
    aws: &LazyAws,
) -> Result<Option<Address>, SetupError> {
    let address = match (settings::text(url_setting), settings::text(secret_setting)) {
        (Some(url), _) => Address::parse(url_setting, &url.into())?,
        (None, Some(arn)) => {
            let (host, name) = (settings::text(host_setting), settings::text("DATABASE_NAME"));
            let location = Location {
                host_setting,
                host,
                name,
                port: settings::parsed("DATABASE_PORT", "a port")?,
            };
            Address::from_secret(secret_setting, &aws.fetch(secret_setting, &arn).await?, location)?
        }
        (None, None) => return Ok(None),
    };
    let bundled =
        || Some(env::current_exe().ok()?.with_file_name(BUNDLED_ROOTS)).filter(|it| it.exists());
    Ok(Some(match settings::text("DATABASE_CA_FILE").map(PathBuf::from).or_else(bundled) {
        Some(roots) if !roots.is_file() => return Err(SetupError::NoRoots(roots)),
        Some(roots) => address.trusting(&roots),
        None => address,
    }))
}
