//! One input, one transaction: a thread parses while the database stores.

use std::collections::HashSet;

use chrono::{DateTime, Utc};
use futures::future::BoxFuture;
use serde::Serialize;
use sqlx::{PgConnection, PgPool};
use tokio::{sync::mpsc, task::JoinHandle};

use crate::{
    FileError, ImportError, Input, Kind, Origin, UnreadableRecord, Withdrawal,
    error::Failure,
    load::{
        self, Context, FeedRecord,
        whole_list::{self, Finished},
    },
    parse::with_parser,
    read::{Batch, Sink, Tally},
};

type Parser<R> = fn(&Input, &mut Sink<R>) -> Result<(), FileError>;

/// Settings that apply to every kind of feed.
#[derive(Clone, Copy, Debug)]
pub struct ImportOptions {
    /// Take it as right, even if it is older than what is stored or lacks much of it.
    pub force: bool,
    /// The time to stamp on what changes.
    pub now: DateTime<Utc>,
}

/// What an import did.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Imported {
    /// The feed's kind.
    pub kind: Kind,
    /// The file or folder.
    pub input: String,
    /// Records read.
    pub records: usize,
    /// Platform rows added, changed or removed.
    pub rows_changed: u64,
    /// Records passed over because a newer revision is stored.
    pub outdated: usize,
    /// Stored entries that an authority's list lacks, and that were removed.
    pub withdrawn: usize,
    /// Those that stay because the list is in doubt.
    pub held_back: usize,
    /// Records that are about nothing that kevctl keeps.
    pub ignored: usize,
    /// Records that could not be read.
    pub unreadable: usize,
    /// The first of those.
    pub problems: Vec<UnreadableRecord>,
    /// What else the user should know.
    pub notes: Vec<String>,
}

impl Imported {
    fn new(kind: Kind, input: String, tally: Tally) -> Self {
        let Tally { records, ignored, unreadable, problems, .. } = tally;
        let (rows_changed, outdated, withdrawn, held_back, notes) = Default::default();
        Self {
            kind,
            input,
            records,
            rows_changed,
            outdated,
            withdrawn,
            held_back,
            ignored,
            unreadable,
            problems,
            notes,
        }
    }

    /// Whether someone should look at it.
    pub fn is_amber(&self) -> bool {
        self.unreadable > 0 || self.held_back > 0
    }
}

/// Imports one input whole, or changes nothing. `on_progress` is told how many of its bytes have
/// been stored.
///
/// Parsing starts at once, and storing when the result is awaited. So a caller can have the next
/// input parsed while this one is stored.
pub fn import<'a>(
    pool: &'a PgPool,
    kind: Kind,
    input: Input,
    options: ImportOptions,
    on_progress: impl Fn(u64) + Send + Sync + 'a,
) -> BoxFuture<'a, Result<Imported, ImportError>> {
    let context = Context { kind, now: options.now, force: options.force };
    with_parser!(kind, |parse| {
        let parsing = Parsing::start(input, parse, context.now);
        Box::pin(async move {
            let seen = &mut HashSet::new();
            Import { pool, context, origin: None, seen, on_progress: &on_progress }
                .run(parsing)
                .await
        })
    })
}

/// Reads an input as an import would, and stores nothing.
pub fn check(kind: Kind, input: &Input, now: DateTime<Utc>) -> Result<Imported, ImportError> {
    let read = with_parser!(kind, |parse| {
        let mut sink = Sink::new(now, Box::new(|_| true));
        parse(input, &mut sink).and_then(|()| sink.finish())
    });
    let input = input.to_string();
    match read {
        Ok(tally) => Ok(Imported::new(kind, input, tally)),
        Err(refusal) => Err(ImportError { kind, input, cause: refusal.into() }),
    }
}

/// The import of all that one origin has, a file or a page at a time.
pub struct SnapshotImport {
    context: Context,
    origin: Origin,
    /// The keys of the records that it has.
    pub seen: HashSet<String>,
    unreadable: usize,
}

impl SnapshotImport {
    /// With nothing seen yet.
    pub fn new(kind: Kind, origin: Origin, ImportOptions { force, now }: ImportOptions) -> Self {
        Self { context: Context { kind, now, force }, origin, seen: HashSet::new(), unreadable: 0 }
    }

    /// Imports one file or page of it.
    pub async fn import(&mut self, pool: &PgPool, input: Input) -> Result<Imported, ImportError> {
        let Self { context, origin, seen, .. } = self;
        let (context, origin) = (*context, Some(&*origin));
        let import = Import { pool, context, origin, seen, on_progress: &|_| {} };
        let imported = with_parser!(context.kind, |parse| {
            Box::pin(import.run(Parsing::start(input, parse, context.now))).await
        })?;
        self.unreadable += imported.unreadable;
        Ok(imported)
    }

    /// Withdraws what it had before and has no longer. An authority's import has done so already.
    pub async fn finish(self, pool: &PgPool) -> sqlx::Result<Withdrawal> {
        let mut transaction = pool.begin().await?;
        resolver::exclude_other_linkers(&mut transaction).await?;
        let withdrawal =
            with_parser!(self.context.kind, |parse| self.withdraw(&mut transaction, parse).await)?;
        note_change(&mut transaction, withdrawal.rows_changed).await?;
        transaction.commit().await?;
        Ok(withdrawal)
    }

    /// The parser only tells the type of the records.
    async fn withdraw<R: FeedRecord>(
        &self,
        transaction: &mut PgConnection,
        _: Parser<R>,
    ) -> sqlx::Result<Withdrawal> {
        load::vanished::withdraw::<R>(
            transaction,
            &self.origin,
            (&self.seen, self.unreadable),
            self.context,
        )
        .await
    }
}

/// An input that a thread is parsing, a few batches ahead of the database.
struct Parsing<R> {
    name: String,
    batches: mpsc::Receiver<Batch<R>>,
    reader: JoinHandle<Result<Tally, FileError>>,
}

impl<R: FeedRecord> Parsing<R> {
    fn start(input: Input, parse: Parser<R>, now: DateTime<Utc>) -> Self {
        let (name, (sender, batches)) = (input.to_string(), mpsc::channel(2));
        let reader = tokio::task::spawn_blocking(move || {
            let mut sink =
                Sink::new(now, Box::new(move |batch| sender.blocking_send(batch).is_ok()));
            parse(&input, &mut sink)?;
            sink.finish()
        });
        Self { name, batches, reader }
    }
}

struct Import<'a> {
    pool: &'a PgPool,
    context: Context,
    origin: Option<&'a Origin>,
    /// Filled only where the input is, or is part of, a whole list.
    seen: &'a mut HashSet<String>,
    on_progress: &'a (dyn Fn(u64) + Sync),
}

impl Import<'_> {
    async fn run<R: FeedRecord>(self, parsing: Parsing<R>) -> Result<Imported, ImportError> {
        let (kind, input) = (self.context.kind, parsing.name.clone());
        self.store(parsing).await.map_err(|cause| ImportError { kind, input, cause })
    }

    async fn store<R: FeedRecord>(
        self,
        Parsing { name, mut batches, reader }: Parsing<R>,
    ) -> Result<Imported, Failure> {
        let Self { pool, context, origin, seen, on_progress } = self;
        let mut transaction = pool.begin().await?;
        // One import at a time, of any kind: they write the same advisories in different orders.
        resolver::exclude_other_linkers(&mut transaction).await?;
        let (mut rows_changed, mut outdated) = (0, 0);
        while let Some(Batch { records, bytes_read }) = batches.recv().await {
            if !R::IS_NOTED || origin.is_some() {
                seen.extend(records.iter().map(|record| record.key().to_owned()));
            }
            let (current, older) =
                load::revisions::keep_newest(&mut transaction, records, origin, context).await?;
            outdated += older;
            rows_changed += R::store(&mut transaction, current, context).await?;
            on_progress(bytes_read);
        }
        let tally: Tally = reader.await??;

        let finished = match context.kind {
            kind if kind.is_authority() => Some(
                whole_list::finish(&mut transaction, seen, &tally, origin.is_some(), context)
                    .await?,
            ),
            Kind::Epss => {
                Some(load::scores::finish(&mut transaction, seen, &tally.release, context).await?)
            }
            _ => None,
        };
        let mut imported =
            Imported { rows_changed, outdated, ..Imported::new(context.kind, name, tally) };
        match finished {
            Some(Finished::Current { withdrawal, notes }) => {
                imported.rows_changed += withdrawal.rows_changed;
                (imported.withdrawn, imported.held_back) =
                    (withdrawal.withdrawn, withdrawal.held_back);
                imported.notes.extend(withdrawal.note.into_iter().chain(notes));
            }
            Some(Finished::Outdated { note, missing }) => {
                transaction.rollback().await?;
                let outdated = imported.records;
                return Ok(Imported {
                    rows_changed: 0,
                    outdated,
                    held_back: missing,
                    notes: vec![note],
                    ..imported
                });
            }
            None => {}
        }
        refresh_statistics(&mut transaction, imported.rows_changed).await?;
        note_change(&mut transaction, imported.rows_changed).await?;
        transaction.commit().await?;
        Ok(imported)
    }
}

/// So that a KEV run by hand is not skipped as fresh.
pub(crate) async fn note_change(
    transaction: &mut PgConnection,
    rows_changed: u64,
) -> sqlx::Result<()> {
    if rows_changed > 0 {
        sqlx::query("INSERT INTO kevctl_import_count AS c (imports) VALUES (1) ON CONFLICT (singleton) DO UPDATE SET imports = c.imports + 1")
            .execute(transaction)
            .await?;
    }
    Ok(())
}

/// A run straight after a first import would otherwise be planned for empty tables. Only tables
/// that have doubled are sampled: autovacuum sees to the rest in its own time.
async fn refresh_statistics(transaction: &mut PgConnection, rows_changed: u64) -> sqlx::Result<()> {
    const WORTH_LOOKING: u64 = 1000;
    if rows_changed < WORTH_LOOKING {
        return Ok(());
    }
    let grown: Option<String> = sqlx::query_scalar(
        "SELECT string_agg(relid::regclass::text, ', ') FROM pg_stat_xact_user_tables JOIN pg_class ON oid = relid
         WHERE n_tup_ins > greatest(reltuples, 100)",
    )
    .fetch_one(&mut *transaction)
    .await?;
    if let Some(tables) = grown {
        // A small sample is enough for that run, and is quicker to take.
        let analyse =
            format!("SET LOCAL default_statistics_target = 20; ANALYZE (SKIP_LOCKED) {tables}");
        sqlx::raw_sql(sqlx::AssertSqlSafe(analyse)).execute(transaction).await?;
    }
    Ok(())
}
