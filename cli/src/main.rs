//! `kevctl`: the same handlers as the functions, driven in one process.

mod commands;
mod exit;
mod interrupt;
mod output;
mod session;

use std::process::ExitCode;

use clap::Parser;
use commands::Command;
use exit::Exit;
use output::Output;
use tracing_subscriber::EnvFilter;

/// Imports and runs make millions of small strings, on which this is quicker than the system's.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const SETTINGS: &str = "\
Without DATABASE_URL, kevctl runs a private Postgres in its data folder, KEVCTL_HOME.

Exit status: 0 done or rightly skipped, 3 done with something refused or left over, 1 failed, 2 misused,
4 `check --fail` found an exploited CVE.";

/// An evidence-driven Known Exploited Vulnerabilities catalogue.
#[derive(Parser)]
#[command(name = "kevctl", version, after_help = SETTINGS)]
struct Cli {
    /// Print one JSON document, and nothing else, on standard output
    #[arg(long, global = true, display_order = 100)]
    json: bool,
    #[command(subcommand)]
    command: Command,
}

#[tokio::main]
async fn main() -> ExitCode {
    let Cli { json, command } = Cli::parse();
    // The server tells its visitors nothing of a failure, so its operator must be told.
    let filter =
        EnvFilter::try_from_env("KEVCTL_LOG").unwrap_or_else(|_| EnvFilter::new("web=error"));
    tracing_subscriber::fmt()
        .json()
        .flatten_event(true)
        .with_writer(std::io::stderr)
        .with_env_filter(filter)
        .init();
    let output = Output::new(json);
    let exit = command.run(&output).await.unwrap_or_else(|error| {
        output.error(&database::describe(error.as_ref()));
        Exit::from(&error)
    });
    if let Some(warning) =
        matches!(exit, Exit::Failed | Exit::Amber).then(session::full_disk).flatten()
    {
        output.note(format_args!("warning: {warning}"));
    }
    ExitCode::from(exit as u8)
}
