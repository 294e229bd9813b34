//! Finding the database from the settings.

use database::{Address, ConnectError, Database};

use crate::{LazyAws, SetupError, settings};

/// Where the database is.
pub struct Addresses {
    /// The primary.
    pub primary: Address,
    /// The replica for evidence.
    pub replica: Option<Address>,
}

impl Addresses {
    /// Nothing if no primary is configured.
    pub async fn from_env(aws: &LazyAws) -> Result<Option<Self>, SetupError> {
        let Some(primary) = address("DATABASE_URL", "DATABASE_SECRET_ARN", aws).await? else {
            return Ok(None);
        };
        Ok(Some(Self {
            primary,
            replica: address("DATABASE_URL_READ", "DATABASE_READ_SECRET_ARN", aws).await?,
        }))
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
    aws: &LazyAws,
) -> Result<Option<Address>, SetupError> {
    if let Some(url) = settings::text(url_setting) {
        return Ok(Some(Address::parse(url_setting, &url.into())?));
    }
    let Some(arn) = settings::text(secret_setting) else { return Ok(None) };
    let secret = aws.fetch(secret_setting, &arn).await?;
    Ok(Some(Address::from_secret(secret_setting, &secret)?))
}
