//! A database's address, from a secret.

use secrecy::{ExposeSecret, SecretString};
use serde::Deserialize;
use serde_json::Value;
use sqlx::postgres::{PgConnectOptions, PgSslMode};

use crate::{Address, ConnectError};

/// What a secret that RDS manages leaves out.
pub struct Location {
    /// The setting that gives the host, for messages.
    pub host_setting: &'static str,
    /// The server's name.
    pub host: Option<String>,
    /// For a secret that names no port.
    pub port: Option<u16>,
    /// The database's name.
    pub name: Option<String>,
}

#[derive(Deserialize)]
struct Credentials {
    host: Option<String>,
    /// The AWS console saves a number as text.
    #[serde(default)]
    port: Value,
    username: String,
    password: String,
    dbname: Option<String>,
    sslmode: Option<String>,
}

impl Address {
    /// Reads a URL, or the JSON that RDS keeps. The server's certificate and name are verified
    /// unless `sslmode` is `disable` or `verify-ca`, or the address is a local socket.
    pub fn from_secret(
        setting: &'static str,
        secret: &SecretString,
        location: Location,
    ) -> Result<Self, ConnectError> {
        let Self(options) = match serde_json::from_str(secret.expose_secret()) {
            Ok(credentials) => from_json(setting, credentials, location)?,
            Err(_) => Self::parse(setting, secret).map_err(|_| ConnectError::BadSecret(setting))?,
        };
        let is_local = options.get_socket().is_some() || options.get_host().starts_with('/');
        Ok(match options.get_ssl_mode() {
            PgSslMode::Allow | PgSslMode::Prefer | PgSslMode::Require if !is_local => {
                Self(options.ssl_mode(PgSslMode::VerifyFull))
            }
            _ => Self(options),
        })
    }
}

fn from_json(
    setting: &'static str,
    given: Credentials,
    location: Location,
) -> Result<Address, ConnectError> {
    let bad = || ConnectError::BadSecret(setting);
    let host =
        location.host.or(given.host).ok_or(ConnectError::NoHost(setting, location.host_setting))?;
    let port = match given.port {
        Value::Null => 5432,
        port => port.to_string().trim_matches(['"', ' ']).parse().map_err(|_| bad())?,
    };
    let options = PgConnectOptions::new_without_pgpass()
        .host(&host)
        .port(location.port.unwrap_or(port))
        .username(&given.username)
        .password(&given.password)
        .ssl_mode(given.sslmode.as_deref().unwrap_or("prefer").parse().map_err(|_| bad())?)
        .database(location.name.or(given.dbname).as_deref().unwrap_or("postgres"));
    Ok(options.into())
}
