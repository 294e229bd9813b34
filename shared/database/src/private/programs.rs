//! Finding an installed Postgres.

use std::{
    env, fs,
    ops::RangeInclusive,
    path::{Path, PathBuf},
    process::Command,
};

/// The major versions that kevctl works with.
pub const SUPPORTED_VERSIONS: RangeInclusive<u32> = 15..=u32::MAX;

/// Folders that hold one installation each, off the `PATH`: Debian, Red Hat and Homebrew.
const INSTALL_ROOTS: [&str; 4] =
    ["/usr/lib/postgresql", "/usr", "/opt/homebrew/opt", "/usr/local/opt"];

/// The folder of a Postgres server of one of these major versions.
/// `KEVCTL_POSTGRES_BIN` comes first, then the `PATH`, then the usual places, newest first.
pub fn postgres_programs(majors: RangeInclusive<u32>) -> Option<PathBuf> {
    let mut installed: Vec<PathBuf> = INSTALL_ROOTS
        .iter()
        .filter_map(|root| fs::read_dir(root).ok())
        .flat_map(|entries| entries.flatten().map(|entry| entry.path().join("bin")))
        .collect();
    installed.sort_by(|a, b| b.cmp(a));
    let chosen = env::var_os("KEVCTL_POSTGRES_BIN").map(PathBuf::from);
    let path = env::var_os("PATH").unwrap_or_default();
    let folders = chosen.into_iter().chain(env::split_paths(&path)).chain(installed);
    // A folder on the `PATH` may hold links to only some of the programs.
    let real =
        |folder: PathBuf| Some(folder.join("postgres").canonicalize().ok()?.parent()?.into());
    folders
        .filter_map(real)
        .find(|folder: &PathBuf| major_version(folder).is_some_and(|found| majors.contains(&found)))
}

fn major_version(folder: &Path) -> Option<u32> {
    // Prints, say, "pg_ctl (PostgreSQL) 15.18 (Debian …)".
    let output = Command::new(folder.join("pg_ctl")).arg("--version").output().ok()?;
    let text = String::from_utf8(output.stdout).ok()?;
    text.split(' ').nth(2)?.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok()
}
