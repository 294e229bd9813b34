//! Reading the scanners' reports that `check` and `watch add` are given.

use std::{
    fs::File,
    io::{self, BufReader, IsTerminal},
    path::{Path, PathBuf},
};

use anyhow::Context;
use chrono::Utc;
use scans::{Report, ReportError};

use crate::exit::Misuse;

/// Each with its name. No paths, or `-`, means standard input. One that cannot be read fails them
/// all, so that what is left never looks like a clean scan.
pub(super) async fn read(paths: Vec<PathBuf>) -> anyhow::Result<Vec<(String, Report)>> {
    if paths.is_empty() && io::stdin().is_terminal() {
        return Err(Misuse("name a scanner's report, or pipe one in".to_owned()).into());
    }
    let paths = if paths.is_empty() { vec![PathBuf::from("-")] } else { paths };
    // On a thread of its own, so that Ctrl-C is heard while a pipe is silent.
    let (sender, reports) = tokio::sync::oneshot::channel();
    std::thread::spawn(move || sender.send(paths.iter().map(|path| read_one(path)).collect()));
    reports.await?
}

fn read_one(path: &Path) -> anyhow::Result<(String, Report)> {
    let year = Utc::now().into();
    let (name, report) = if path == Path::new("-") {
        ("standard input".to_owned(), scans::read(io::stdin().lock(), year))
    } else {
        let file = File::open(path).map_err(ReportError::from);
        (path.display().to_string(), file.and_then(|file| scans::read(BufReader::new(file), year)))
    };
    let report = report.with_context(|| format!("cannot read {name}"))?;
    Ok((name, report))
}
