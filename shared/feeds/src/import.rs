//! One input, one transaction: a thread parses while the database stores.

use std::{collections::HashSet, mem};

use chrono::{DateTime, Utc};
use futures::{TryFutureExt, future::BoxFuture};
use serde::Serialize;
use sqlx::{PgConnection, PgPool};
use tokio::{sync::mpsc, task::JoinHandle};

use crate::{
    FileError, ImportError, ImportLock, Input, Kind, Origin, UnreadableRecord, Withdrawal,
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

/// Imports one input whole, or changes nothing. `on_progress` is told how many more of its bytes
/// have been stored.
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
    Import { pool, context, origin: None, seen: None, on_progress: Box::new(on_progress) }
        .start(input)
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
    pub fn import<'a>(
        &'a mut self,
        pool: &'a PgPool,
        input: Input,
    ) -> BoxFuture<'a, Result<Imported, ImportError>> {
        let Self { context, origin, seen, unreadable } = self;
        let (context, origin) = (*context, Some(&*origin));
        let import =
            Import { pool, context, origin, seen: Some(seen), on_progress: Box::new(|_| {}) };
        Box::pin(import.start(input).inspect_ok(|imported| *unreadable += imported.unreadable))
    }

    /// Withdraws what it had before and has no longer. An authority's import has done so already.
    pub fn finish(self, pool: &PgPool) -> BoxFuture<'_, sqlx::Result<Withdrawal>> {
        Box::pin(async move {
            let mut transaction = pool.begin().await?;
            self.context.kind.lock().take(&mut transaction).await?;
            let withdrawal = with_parser!(self.context.kind, |parse| {
                self.withdraw(&mut transaction, parse).await
            })?;
            note_change(&mut transaction, withdrawal.rows_changed).await?;
            transaction.commit().await?;
            Ok(withdrawal)
        })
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
    lock: ImportLock,
    batches: mpsc::Receiver<Batch<R>>,
    reader: JoinHandle<Result<Tally, FileError>>,
}

impl<R: FeedRecord> Parsing<R> {
    fn start(input: Input, parse: Parser<R>, context: Context) -> Self {
        let (name, (sender, batches)) = (input.to_string(), mpsc::channel(2));
        let lock = ImportLock::of(context.kind, &input);
        let reader = tokio::task::spawn_blocking(move || {
            let deliver = move |mut batch: Batch<R>| {
                load::revisions::drop_repeats(&mut batch.records, context);
                sender.blocking_send(batch).is_ok()
            };
            let mut sink = Sink::new(context.now, Box::new(deliver));
            sink.is_one_batch = lock == ImportLock::AdvisoriesInOrder;
            parse(&input, &mut sink)?;
            sink.finish()
        });
        Self { name, lock, batches, reader }
    }
}

struct Import<'a> {
    pool: &'a PgPool,
    context: Context,
    origin: Option<&'a Origin>,
    /// Where the keys of its records are wanted afterwards.
    seen: Option<&'a mut HashSet<String>>,
    on_progress: Box<dyn Fn(u64) + Send + Sync + 'a>,
}

impl<'a> Import<'a> {
    /// Boxed so that the loaders are compiled once, here, and not in each crate that awaits them.
    fn start(self, input: Input) -> BoxFuture<'a, Result<Imported, ImportError>> {
        let (kind, name) = (self.context.kind, input.to_string());
        let stored: BoxFuture<_> = with_parser!(kind, |parse| {
            let parsing = Parsing::start(input, parse, self.context);
            Box::pin(self.store(parsing))
        });
        Box::pin(stored.map_err(move |cause| ImportError { kind, input: name, cause }))
    }

    async fn store<R: FeedRecord>(
        self,
        Parsing { name, lock, mut batches, reader }: Parsing<R>,
    ) -> Result<Imported, Failure> {
        let Self { pool, context, origin, seen, on_progress } = self;
        let mut own_keys = HashSet::new();
        let seen = seen.unwrap_or(&mut own_keys);
        let mut transaction = pool.begin().await?;
        lock.take(&mut transaction).await?;
        let (mut rows_changed, mut outdated, mut bytes_stored) = (0, 0, 0);
        while let Some(Batch { records, bytes_read }) = batches.recv().await {
            if !R::IS_NOTED || origin.is_some() {
                seen.extend(records.iter().map(|record| record.key().to_owned()));
            }
            let (current, older) =
                load::revisions::keep_newest(&mut transaction, records, origin, context).await?;
            outdated += older;
            rows_changed += R::store(&mut transaction, current, context).await?;
            on_progress(bytes_read - mem::replace(&mut bytes_stored, bytes_read));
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
            format!("SET LOCAL default_statistics_target = 10; ANALYZE (SKIP_LOCKED) {tables}");
        sqlx::raw_sql(sqlx::AssertSqlSafe(analyse)).execute(transaction).await?;
    }
    Ok(())
}
