//! What every function does to start.

use std::process::ExitCode;

use database::{Database, describe};
use fanout::BoxError;
use jobs::{Addresses, LazyAws, settings::SettingError};
use tracing_subscriber::EnvFilter;

/// A function handles one message at a time. The second connection is for recording a failure
/// while the first is still stuck in it.
const CONNECTIONS: u32 = 2;

/// Runs a function with JSON logging, and logs why if it stops.
pub(crate) async fn run(function: impl Future<Output = Result<(), BoxError>>) -> ExitCode {
    let filter = EnvFilter::try_from_env("KEVCTL_LOG")
        .unwrap_or_else(|_| EnvFilter::new("warn,fanout=info"));
    tracing_subscriber::fmt()
        .json()
        .flatten_event(true)
        .with_span_list(false)
        .with_env_filter(filter)
        .init();
    match function.await {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            tracing::error!(error = describe(&*error), "the function cannot run");
            ExitCode::FAILURE
        }
    }
}

/// What a function uses the database for.
#[derive(Clone, Copy)]
pub(crate) enum Purpose {
    Jobs,
    Routes,
}

async fn addresses(aws: &LazyAws, purpose: Purpose) -> Result<Addresses, BoxError> {
    let unset = SettingError::Missing("DATABASE_SECRET_ARN or DATABASE_URL");
    let addresses = Addresses::from_env(aws).await?.ok_or(unset)?;
    Ok(match purpose {
        Purpose::Jobs => addresses,
        Purpose::Routes => addresses.for_routes().await,
    })
}

pub(crate) async fn database(aws: &LazyAws, purpose: Purpose) -> Result<Database, BoxError> {
    Ok(addresses(aws, purpose).await?.pools(CONNECTIONS))
}

/// Reads the database's secret again, in case it was rotated.
pub(crate) async fn readdress(
    database: &Database,
    aws: &LazyAws,
    purpose: Purpose,
) -> Option<Addresses> {
    let addresses = addresses(aws, purpose).await.ok()?;
    database.readdress(&addresses.primary, addresses.replica.as_ref());
    Some(addresses)
}
