//! `kevctl kev`.

mod calibrate;
pub(super) mod changes;
mod explain;
mod list;
mod policy;
mod repair;
mod run;
mod suppress;

use advisory::{CveId, IdError};
use chrono::Utc;
use clap::Subcommand;

use crate::{exit::Exit, interrupt::Interrupt, output::Output, session::Session};

#[derive(Subcommand)]
pub(crate) enum Kev {
    /// Evaluate every candidate, store those that qualify and prune those that no longer do
    Run(run::Run),
    #[command(flatten)]
    Simple(Simple),
}

/// The commands that are all or nothing, so that Ctrl-C can simply drop them.
#[derive(Subcommand)]
pub(crate) enum Simple {
    /// Print the catalogue, newest first
    List(list::Selection),
    /// Write the catalogue to standard output, in a format that other programs read
    Export(list::Export),
    /// Say why a CVE is listed, or what it lacks
    Explain {
        /// Say, CVE-2021-44228. With several, --json gives {"explanations": [...]}
        #[arg(value_name = "CVE", required = true, value_delimiter = ',', value_parser = cve_id)]
        cves: Vec<CveId>,
    },
    /// Print what entered, changed and left, oldest first
    Changes(changes::Changes),
    /// Print the active policy as commented TOML
    Policy,
    /// Measure each threshold against the evidence, and what nearby values would list
    Calibrate,
    /// Veto a CVE: it is withheld at once, and the next run prunes it
    Suppress(suppress::Suppress),
    /// Lift a veto
    Unsuppress {
        /// The CVE
        #[arg(value_parser = cve_id)]
        cve: CveId,
    },
    /// Print the vetoes in force
    Suppressions,
    /// Recover the type of CIRCL sightings that were stored without one
    RepairSightings {
        /// Report what would change, and change nothing
        #[arg(long)]
        dry_run: bool,
    },
}

fn cve_id(text: &str) -> Result<CveId, IdError> {
    CveId::parse(text, Utc::now().into())
}

impl Kev {
    pub(super) async fn run(self, output: &Output, interrupt: Interrupt) -> anyhow::Result<Exit> {
        match self {
            Self::Run(run) => run.run(output, interrupt).await,
            Self::Simple(command) => interrupt.cancels(command.run(output)).await,
        }
    }
}

impl Simple {
    async fn run(self, output: &Output) -> anyhow::Result<Exit> {
        let session = Session::open(output).await?;
        let pool = session.pool();
        match self {
            Self::List(selection) => list::list(pool, output, selection).await,
            Self::Export(export) => export.run(pool, output).await,
            Self::Explain { cves } => explain::run(pool, output, &cves).await,
            Self::Changes(changes) => changes.run(pool, output).await,
            Self::Policy => policy::run(pool, output).await,
            Self::Calibrate => calibrate::run(pool, output).await,
            Self::Suppress(suppress) => suppress.run(pool, output).await,
            Self::Unsuppress { cve } => suppress::lift(pool, output, &cve).await,
            Self::Suppressions => suppress::list(pool, output).await,
            Self::RepairSightings { dry_run } => repair::run(pool, output, dry_run).await,
        }?;
        Ok(Exit::Done)
    }
}
