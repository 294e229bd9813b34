//! Addresses and pools. No message built here holds a password.

use std::{fmt, io, path::Path, time::Duration};

use percent_encoding::percent_decode_str;
use secrecy::{ExposeSecret, SecretString};
use sqlx::{
    ConnectOptions, Connection, PgConnection, PgPool,
    postgres::{PgConnectOptions, PgPoolOptions, PgSslMode},
};

/// Short, because a frozen Lambda's connections die silently and a retry is cheap.
const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);

/// Why a database could not be reached.
#[derive(Debug, thiserror::Error)]
pub enum ConnectError {
    /// The parser's own message is left out: it can quote the password.
    #[error("{0} is not a Postgres URL such as postgres://user:password@host/database")]
    BadUrl(&'static str),
    /// Likewise.
    #[error("the secret in {0} is neither a Postgres URL nor JSON with username and password")]
    BadSecret(&'static str),
    /// A secret that RDS manages has only a user name and a password.
    #[error("the secret in {0} names no host: set {1}")]
    NoHost(&'static str, &'static str),
    /// The server's certificate is not one that is trusted.
    #[error(
        "cannot verify the certificate of the database {address} (DATABASE_CA_FILE names the roots to trust)"
    )]
    Unverified {
        /// Database, host and port.
        address: String,
        /// What is wrong with it.
        source: sqlx::Error,
    },
    /// Nothing answered, or the server refused.
    #[error("cannot reach the database {address}")]
    Unreachable {
        /// Database, host and port.
        address: String,
        /// The driver's error from the last try.
        source: sqlx::Error,
    },
}

/// Where a database is, and how to sign in.
#[derive(Clone)]
pub struct Address(pub(crate) PgConnectOptions);

impl Address {
    /// Reads a URL that came from the named setting.
    pub fn parse(setting: &'static str, url: &SecretString) -> Result<Self, ConnectError> {
        let url = url.expose_secret().trim();
        let is_postgres = url.starts_with("postgres://") || url.starts_with("postgresql://");
        match url.parse::<PgConnectOptions>() {
            Ok(options) if is_postgres => Ok(Self::from(options)),
            _ => Err(ConnectError::BadUrl(setting)),
        }
    }

    /// Trusts the certificates in this file, beside the public roots.
    pub fn trusting(self, roots: &Path) -> Self {
        Self(self.0.ssl_root_cert(roots))
    }

    /// Has the server cancel any statement that takes longer. A pooler may refuse the setting, and
    /// must then be given a limit of its own.
    pub async fn with_statement_timeout(self, limit: Duration) -> Self {
        let limited = Self(self.0.clone().options([("statement_timeout", limit.as_millis())]));
        let is_unsupported = |code: &str| ["08P01", "0A000"].contains(&code);
        match limited.connect().await {
            Err(ConnectError::Unreachable { source: sqlx::Error::Database(refusal), .. })
                if refusal.code().is_some_and(|code| is_unsupported(&code)) =>
            {
                return self;
            }
            Ok(connection) => drop(connection.close().await),
            Err(_) => {}
        }
        limited
    }

    /// The variables that lead Postgres's own programs to it. A password must not be an argument.
    pub(crate) fn environment(&self) -> Vec<(&'static str, String)> {
        let (options, url) = (&self.0, self.0.to_url_lossy());
        let parameter = |wanted: &str| {
            url.query_pairs().find(|(name, _)| name == wanted).map(|(_, value)| value.into_owned())
        };
        let password =
            url.password().map(|text| percent_decode_str(text).decode_utf8_lossy().into_owned());
        let mode = match options.get_ssl_mode() {
            PgSslMode::Disable => "disable",
            PgSslMode::Allow | PgSslMode::Prefer => "prefer",
            PgSslMode::Require => "require",
            PgSslMode::VerifyCa => "verify-ca",
            PgSslMode::VerifyFull => "verify-full",
        };
        let variables = [
            (
                "PGHOST",
                Some(
                    options
                        .get_socket()
                        .map_or(options.get_host().to_owned(), |it| it.display().to_string()),
                ),
            ),
            ("PGPORT", Some(options.get_port().to_string())),
            ("PGUSER", Some(options.get_username().to_owned())),
            ("PGDATABASE", options.get_database().map(str::to_owned)),
            ("PGPASSWORD", password),
            ("PGSSLMODE", Some(mode.to_owned())),
            (
                "PGSSLROOTCERT",
                parameter("sslrootcert").map(|it| it.trim_start_matches("file: ").to_owned()),
            ),
        ];
        variables.into_iter().filter_map(|(name, value)| Some((name, value?))).collect()
    }

    /// Opens one connection. Unlike a pool, which retries and then reports only a time-out, this
    /// fails at once and with the cause.
    pub async fn connect(&self) -> Result<PgConnection, ConnectError> {
        tokio::time::timeout(CONNECT_TIMEOUT, self.0.connect())
            .await
            .unwrap_or_else(|_| Err(io::Error::from(io::ErrorKind::TimedOut).into()))
            .map_err(|source| {
                let address = self.to_string();
                match source.to_string().contains("certificate") {
                    true => ConnectError::Unverified { address, source },
                    false => ConnectError::Unreachable { address, source },
                }
            })
    }

    fn pool(&self, connections: u32) -> PgPool {
        PgPoolOptions::new()
            .max_connections(connections)
            .acquire_timeout(CONNECT_TIMEOUT)
            .connect_lazy_with(self.0.clone())
    }
}

impl From<PgConnectOptions> for Address {
    fn from(options: PgConnectOptions) -> Self {
        // Left set, extra_float_digits is a start-up parameter that poolers refuse.
        Self(
            options.application_name("kevctl").extra_float_digits(None).disable_statement_logging(),
        )
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = self.0.get_database().unwrap_or(self.0.get_username());
        match self.0.get_socket() {
            Some(folder) => write!(f, "\"{name}\" at {}", folder.display()),
            None => write!(f, "\"{name}\" at {}:{}", self.0.get_host(), self.0.get_port()),
        }
    }
}

/// The primary, and the replica that evidence may be read from.
#[derive(Clone)]
pub struct Database {
    primary: PgPool,
    replica: Option<PgPool>,
}

impl Database {
    /// Pools that connect on first use, each holding at most `connections`.
    pub fn new(primary: &Address, replica: Option<&Address>, connections: u32) -> Self {
        Self {
            primary: primary.pool(connections),
            replica: replica.map(|address| address.pool(connections)),
        }
    }

    /// Makes new connections with these addresses, as after a password is rotated.
    pub fn readdress(&self, primary: &Address, replica: Option<&Address>) {
        self.primary.set_connect_options(primary.0.clone());
        if let Some((pool, address)) = self.replica.as_ref().zip(replica) {
            pool.set_connect_options(address.0.clone());
        }
    }

    /// For every write, and every read that must not lag.
    pub fn primary(&self) -> &PgPool {
        &self.primary
    }

    /// For evidence, which may lag: the replica if there is one.
    pub fn evidence(&self) -> &PgPool {
        self.replica.as_ref().unwrap_or(&self.primary)
    }
}
