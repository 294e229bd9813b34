//! One input, one transaction: a thread parses while the database stores.

use chrono::{DateTime, Utc};
use serde::Serialize;
use sqlx::{PgConnection, PgPool};
use tokio::sync::mpsc;

use crate::{
    ImportError, Input, Kind, Refusal, UnreadableRecord,
    error::Failure,
    load::{
        self, Context, Record,
        whole_list::{Finished, Whole},
    },
    parse::with_parser,
    read::{Batch, Sink, Tally},
};

/// How to import.
#[derive(Clone, Copy, Debug)]
pub struct ImportOptions {
    /// Take an authority's catalogue even if it is older or much smaller than the stored one.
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
    /// Records that are about nothing that kevctl keeps.
    pub ignored: usize,
    /// Records that could not be read.
    pub unreadable: usize,
    /// The first of those.
    pub problems: Vec<UnreadableRecord>,
    /// What else the user should know.
    pub notes: Vec<String>,
}

/// Imports one input whole, or changes nothing. `on_progress` is told how many of its bytes have
/// been stored.
pub async fn import(
    pool: &PgPool,
    kind: Kind,
    input: Input,
    options: ImportOptions,
    on_progress: &(dyn Fn(u64) + Sync),
) -> Result<Imported, ImportError> {
    let name = input.to_string();
    let job = Import {
        pool,
        context: Context { kind, now: options.now },
        input,
        force: options.force,
        on_progress,
    };
    with_parser!(kind, |parse| job.run(parse).await).map_err(|cause| ImportError {
        kind,
        input: name,
        cause,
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
        Ok(tally) => Ok(report(kind, input, 0, 0, tally, Vec::new())),
        Err(refusal) => Err(ImportError { kind, input, cause: refusal.into() }),
    }
}

struct Import<'a> {
    pool: &'a PgPool,
    context: Context,
    input: Input,
    force: bool,
    on_progress: &'a (dyn Fn(u64) + Sync),
}

impl Import<'_> {
    async fn run<R: Record>(
        self,
        parse: fn(&Input, &mut Sink<R>) -> Result<(), Refusal>,
    ) -> Result<Imported, Failure> {
        let Self { pool, context, input, force, on_progress } = self;
        let name = input.to_string();
        let (sender, mut batches) = mpsc::channel::<Batch<R>>(2);
        let reader = tokio::task::spawn_blocking(move || {
            let mut sink =
                Sink::new(context.now, Box::new(move |batch| sender.blocking_send(batch).is_ok()));
            parse(&input, &mut sink)?;
            sink.finish()
        });

        let mut transaction = pool.begin().await?;
        // One import at a time, of any kind: they write the same advisories in different orders.
        resolver::exclude_other_linkers(&mut transaction).await?;
        let mut whole = Whole::begin(&mut transaction, context.kind).await?;
        let (mut rows_changed, mut outdated) = (0, 0);
        while let Some(Batch { records, bytes_read }) = batches.recv().await {
            if let Some(whole) = &mut whole {
                whole.saw(records.iter().map(Record::key));
            }
            let (current, older) =
                load::revisions::keep_newest(&mut transaction, context.kind, records).await?;
            outdated += older;
            rows_changed += R::store(&mut transaction, current, context).await?;
            on_progress(bytes_read);
        }
        let tally: Tally = reader.await??;

        let mut notes = Vec::new();
        if let Some(whole) = whole {
            match whole.finish(&mut transaction, &tally, force, context).await? {
                Finished::Current { changed, note } => {
                    rows_changed += changed;
                    notes.extend(note);
                }
                Finished::Outdated { note } => {
                    transaction.rollback().await?;
                    return Ok(report(context.kind, name, 0, tally.records, tally, vec![note]));
                }
            }
        }
        refresh_statistics(&mut transaction, rows_changed).await?;
        transaction.commit().await?;
        Ok(report(context.kind, name, rows_changed, outdated, tally, notes))
    }
}

fn report(
    kind: Kind,
    input: String,
    rows_changed: u64,
    outdated: usize,
    tally: Tally,
    notes: Vec<String>,
) -> Imported {
    let Tally { records, ignored, unreadable, problems, .. } = tally;
    Imported { kind, input, records, rows_changed, outdated, ignored, unreadable, problems, notes }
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
        sqlx::raw_sql(sqlx::AssertSqlSafe(format!("ANALYZE (SKIP_LOCKED) {tables}")))
            .execute(transaction)
            .await?;
    }
    Ok(())
}
