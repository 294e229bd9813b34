//! `kevctl import`.

use std::{
    collections::{BTreeMap, VecDeque},
    path::PathBuf,
};

use chrono::Utc;
use clap::Args;
use feeds::{ImportError, ImportLock, ImportOptions, Imported, Input, Kind};
use futures::{StreamExt, TryStreamExt, future::BoxFuture, stream};
use indicatif::ProgressBar;
use serde_json::json;
use sync::status::{self, Refresh};

use super::one_of;
use crate::{
    exit::Exit,
    output::{Output, Page},
    session::Session,
};

/// In each queue. Each holds a thread and a few batches in memory while it waits for the database.
const FILES_PARSED_AHEAD: usize = 2;

/// Exploits are most of the work, and take turns. All other kinds fit beside them in a second queue.
const IMPORTS_AT_ONCE: usize = 2;

type ImportResult = Result<Imported, ImportError>;

#[derive(Args)]
#[command(
    override_usage = "kevctl import [OPTIONS] <KIND> <PATH>...\n       kevctl import [OPTIONS] --dir <DIR>"
)]
pub(crate) struct Import {
    /// The publisher's format
    #[arg(value_parser = one_of::<Kind>(), ignore_case = true, required_unless_present = "dir", requires = "paths")]
    kind: Option<Kind>,
    /// Files, plain or gzipped, or folders of them
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// A directory with one folder for each kind
    #[arg(long, conflicts_with = "kind")]
    dir: Option<PathBuf>,
    /// Take the files as right, even if they are older than what is stored, or an authority's lacks much of it
    #[arg(long)]
    force: bool,
    /// Only read the files, and report what cannot be read. It needs no database
    #[arg(long, conflicts_with = "force")]
    check: bool,
}

impl Import {
    pub(super) async fn run(self, output: &Output) -> anyhow::Result<Exit> {
        let inputs = self.inputs()?;
        let session = if self.check { None } else { Some(Session::open(output).await?) };
        let bar = output.progress("importing", "{percent}%");
        bar.set_length(inputs.iter().map(|(_, input)| input.size()).sum());

        let importer = Importer { session: session.as_ref(), force: self.force, bar: &bar };
        let mut results = Vec::new();
        // Advisories first, so that exploits link to them instead of reserving their ids.
        for has_advisories in [true, false] {
            let mut queues = BTreeMap::<ImportLock, Vec<_>>::new();
            for one in inputs.iter().filter(|(kind, _)| kind.has_advisories() == has_advisories) {
                queues.entry(one.0.lock()).or_default().push(one);
            }
            let mut queues = stream::iter(queues.values())
                .map(|queue| importer.in_turn(queue))
                .buffer_unordered(IMPORTS_AT_ONCE);
            while let Some(done) = queues.try_next().await? {
                results.extend(done);
            }
        }
        bar.finish_and_clear();

        results.sort_by_key(|result| result.as_ref().map_or_else(|it| it.kind, |it| it.kind));
        let (mut imported, mut refused) = (Vec::new(), Vec::new());
        for result in results {
            match result {
                Ok(done) => imported.push(done),
                Err(error) => refused.push((database::describe(&error), error)),
            }
        }
        if imported.is_empty() && refused.len() == 1 {
            return Err(refused.remove(0).1.into());
        }
        let failures = refused
            .iter()
            .map(|(why, error)| json!({"kind": error.kind, "input": error.input, "error": why}));
        output.result(
            &json!({"imported": imported, "refused": Vec::from_iter(failures)}),
            |page| write(page, &imported),
        )?;
        for (why, _) in &refused {
            output.note(format_args!("error: {why}"));
        }
        Ok(if refused.is_empty() {
            Exit::amber_if(imported.iter().any(Imported::is_amber))
        } else {
            Exit::Failed
        })
    }

    /// All are found before any is imported, so that a mistyped path changes nothing.
    fn inputs(&self) -> anyhow::Result<Vec<(Kind, Input)>> {
        let mut inputs =
            self.dir.as_deref().map(feeds::inputs_in_directory).transpose()?.unwrap_or_default();
        if let Some(kind) = self.kind {
            for path in &self.paths {
                inputs.extend(
                    feeds::inputs_of_kind(kind, path)?.into_iter().map(|input| (kind, input)),
                );
            }
        }
        Ok(inputs)
    }
}

struct Importer<'a> {
    /// Without one, the inputs are only checked.
    session: Option<&'a Session>,
    force: bool,
    bar: &'a ProgressBar,
}

impl<'a> Importer<'a> {
    /// Imports inputs that share a lock, in their order.
    async fn in_turn(&self, inputs: &[&(Kind, Input)]) -> sqlx::Result<Vec<ImportResult>> {
        let mut not_begun = inputs.iter().map(|(kind, input)| self.begin(*kind, input.clone()));
        let mut begun = VecDeque::from_iter(not_begun.by_ref().take(FILES_PARSED_AHEAD));
        let mut results = Vec::new();
        for of_a_kind in inputs.chunk_by(|a, b| a.0 == b.0) {
            let (kind, first) = (of_a_kind[0].0, results.len());
            self.bar.set_message(format!("importing {kind:<12}"));
            for _ in of_a_kind {
                begun.extend(not_begun.next());
                results.push(begun.pop_front().expect("one for each input").await);
            }
            // An authority's list that has not changed is still known to be current.
            let is_refreshed = (results[first..].iter().flatten())
                .any(|one| one.rows_changed > 0 || kind.is_authority() && one.outdated == 0);
            if let Some(session) = self.session.filter(|_| is_refreshed) {
                let mut connection = session.pool().acquire().await?;
                status::refreshed(&mut connection, kind, Refresh::Import, Utc::now()).await?;
            }
        }
        Ok(results)
    }

    /// Starts to parse an input. It is stored when the result is awaited.
    fn begin(&self, kind: Kind, input: Input) -> BoxFuture<'a, ImportResult> {
        let (bar, options) = (self.bar, ImportOptions { force: self.force, now: Utc::now() });
        match self.session {
            Some(session) => {
                feeds::import(session.pool(), kind, input, options, |bytes| bar.inc(bytes))
            }
            None => Box::pin(async move {
                bar.inc(input.size());
                feeds::check(kind, &input, options.now)
            }),
        }
    }
}

fn write(page: &mut Page, imported: &[Imported]) {
    let rows = imported.chunk_by(|a, b| a.kind == b.kind).map(|files| {
        let sum =
            |count: fn(&Imported) -> usize| files.iter().map(count).sum::<usize>().to_string();
        let (records, changed) = (sum(|file| file.records), sum(|file| file.rows_changed as usize));
        [
            files[0].kind.to_string(),
            files.len().to_string(),
            records,
            changed,
            sum(|file| file.outdated),
            sum(|file| file.unreadable),
        ]
    });
    page.table(["Kind", "Files", "Records", "Rows changed", "Outdated", "Unreadable"], rows);
    for Imported { input, notes, problems, unreadable, .. } in imported {
        for problem in problems {
            page.line(format_args!("{input}, {}: {}", problem.place, problem.why));
        }
        if *unreadable > problems.len() {
            page.line(format_args!(
                "{input}: {} more records are unreadable",
                unreadable - problems.len()
            ));
        }
        for note in notes {
            page.line(format_args!("{input}: {note}"));
        }
    }
}
