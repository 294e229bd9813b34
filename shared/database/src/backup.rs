//! Backing up and restoring, with Postgres's own programs.

use std::{
    fs::File,
    io::{self, Read},
    path::{Path, PathBuf},
    process::Stdio,
};

use sqlx::{AssertSqlSafe, Connection, PgConnection};
use tokio::{io::AsyncWriteExt, process::Command};

use crate::{Address, ConnectError, postgres_programs, report::last_lines, schema};

/// How `pg_dump`'s custom format starts.
const MAGIC: &[u8; 5] = b"PGDMP";

/// Why nothing was backed up or restored.
#[derive(Debug, thiserror::Error)]
pub enum BackupError {
    /// The programs must be as new as the server.
    #[error(
        "Postgres {0} or later is not installed: install it, or name its programs' folder in KEVCTL_POSTGRES_BIN"
    )]
    NotInstalled(u32),
    /// The file is something else.
    #[error("{} is not a kevctl backup, and is left as it is", .0.display())]
    NotABackup(PathBuf),
    /// A restore would lose what is stored.
    #[error(
        "the database already has rows, in {0}: restore into an empty one, or add --replace to lose them"
    )]
    NotEmpty(String),
    /// One of the programs failed.
    #[error("nothing was changed, because {0} failed: {1}")]
    Failed(&'static str, String),
    /// The file cannot be used.
    #[error("cannot use {}", .0.display())]
    File(PathBuf, #[source] io::Error),
    /// The server cannot be reached.
    #[error(transparent)]
    Connect(#[from] ConnectError),
    /// A query failed.
    #[error(transparent)]
    Database(#[from] sqlx::Error),
}

struct Programs<'a> {
    folder: PathBuf,
    address: &'a Address,
}

impl<'a> Programs<'a> {
    async fn find(
        connection: &mut PgConnection,
        address: &'a Address,
    ) -> Result<Self, BackupError> {
        let query = sqlx::query_scalar::<_, i32>(
            "SELECT current_setting('server_version_num')::int / 10000",
        );
        let major = query.fetch_one(connection).await?.unsigned_abs();
        let folder =
            postgres_programs(major..=major).or_else(|| postgres_programs(major..=u32::MAX));
        Ok(Self { folder: folder.ok_or(BackupError::NotInstalled(major))?, address })
    }

    fn command(&self, program: &str) -> Command {
        let mut command = Command::new(self.folder.join(program));
        command
            .envs(self.address.environment())
            .kill_on_drop(true)
            .stdin(Stdio::null())
            .stderr(Stdio::piped());
        command
    }
}

fn succeeded(
    program: &'static str,
    ended: io::Result<std::process::Output>,
) -> Result<Vec<u8>, BackupError> {
    match ended {
        Ok(output) if output.status.success() => Ok(output.stdout),
        Ok(output) => {
            Err(BackupError::Failed(program, last_lines(&String::from_utf8_lossy(&output.stderr))))
        }
        Err(error) => Err(BackupError::Failed(program, error.to_string())),
    }
}

fn check_magic(file: &Path) -> Result<(), BackupError> {
    let mut start = Vec::new();
    let read = File::open(file).and_then(|it| it.take(MAGIC.len() as u64).read_to_end(&mut start));
    read.map_err(|error| BackupError::File(file.into(), error))?;
    if start == MAGIC { Ok(()) } else { Err(BackupError::NotABackup(file.into())) }
}

/// Writes one snapshot of the database. It replaces only an earlier backup, and only once it is whole.
pub async fn backup(address: &Address, file: &Path) -> Result<(), BackupError> {
    if file.metadata().is_ok_and(|found| found.len() > 0 || !found.is_file()) {
        check_magic(file)?;
    }
    let unwritable = |error| BackupError::File(file.into(), error);
    let programs = Programs::find(&mut address.connect().await?, address).await?;
    let folder = std::path::absolute(file).map_err(unwritable)?.with_file_name("");
    let draft = tempfile::NamedTempFile::new_in(folder).map_err(unwritable)?;
    let mut dump = programs.command("pg_dump");
    dump.args(["--format=custom", "--compress=1", "--no-password", "--file"]).arg(draft.path());
    succeeded("pg_dump", dump.output().await)?;
    draft.persist(file).map(drop).map_err(|error| unwritable(error.error))
}

/// Restores in one transaction. A database with rows is refused unless `replace` is set.
pub async fn restore(address: &Address, file: &Path, replace: bool) -> Result<(), BackupError> {
    check_magic(file)?;
    let mut connection = address.connect().await?;
    let programs = Programs::find(&mut connection, address).await?;
    let contents = succeeded(
        "pg_restore",
        programs.command("pg_restore").arg("--list").arg(file).output().await,
    )?;
    if !String::from_utf8_lossy(&contents).contains(" kevctl_migration ") {
        return Err(BackupError::NotABackup(file.into()));
    }
    if !replace && let Some(table) = table_with_rows(&mut connection).await? {
        return Err(BackupError::NotEmpty(table));
    }
    connection.close().await?;

    let mut reader = programs.command("pg_restore");
    reader
        .args([
            "--clean",
            "--if-exists",
            "--no-owner",
            "--no-privileges",
            "--no-comments",
            "--file=-",
        ])
        .arg(file);
    let mut writer = programs.command("psql");
    writer.args(["--no-psqlrc", "--no-password", "--quiet", "--set=ON_ERROR_STOP=1"]);
    let mut reader = reader
        .stdout(Stdio::piped())
        .spawn()
        .map_err(|error| BackupError::Failed("pg_restore", error.to_string()))?;
    let mut writer = writer
        .stdin(Stdio::piped())
        .stdout(Stdio::null())
        .spawn()
        .map_err(|error| BackupError::Failed("psql", error.to_string()))?;
    let (mut script, mut input) =
        (reader.stdout.take().expect("it is piped"), writer.stdin.take().expect("it is piped"));
    // psql's own --single-transaction would commit a script that was cut short.
    let feed = async move {
        let opening = format!("BEGIN; SET client_min_messages = error; {}", drop_our_objects());
        let sent = async {
            input
                .write_all(opening.as_bytes())
                .await
                .and(tokio::io::copy(&mut script, &mut input).await)
        }
        .await;
        drop(script);
        let read = succeeded("pg_restore", reader.wait_with_output().await);
        if sent.is_ok() && read.is_ok() {
            let _ = input.write_all(b"ANALYZE; COMMIT;\n").await;
        }
        read
    };
    let (read, written) = tokio::join!(feed, writer.wait_with_output());
    succeeded("psql", written).and(read).map(drop)
}

/// The backup may be from an earlier version, which knows nothing of the later tables.
fn drop_our_objects() -> String {
    format!(
        r"DROP TABLE IF EXISTS {} CASCADE;
          DO $$ DECLARE statement text; BEGIN
              FOR statement IN
                  SELECT format('DROP %s IF EXISTS %s CASCADE', CASE relkind WHEN 'v' THEN 'VIEW' ELSE 'TABLE' END, oid::regclass)
                  FROM pg_class WHERE relname LIKE 'kevctl\_%' AND relkind IN ('r', 'v') AND pg_table_is_visible(oid)
                  UNION ALL SELECT format('DROP FUNCTION IF EXISTS %s CASCADE', oid::regprocedure)
                  FROM pg_proc WHERE proname LIKE 'kevctl\_%' AND pg_function_is_visible(oid)
              LOOP EXECUTE statement; END LOOP;
          END $$;
          ",
        schema::platform_tables().join(", ")
    )
}

async fn table_with_rows(connection: &mut PgConnection) -> sqlx::Result<Option<String>> {
    let tables = "SELECT relid::regclass::text FROM pg_stat_user_tables WHERE relname <> 'kevctl_migration' ORDER BY relname";
    for table in sqlx::query_scalar::<_, String>(tables).fetch_all(&mut *connection).await? {
        let has_rows =
            sqlx::query_scalar(AssertSqlSafe(format!("SELECT EXISTS (SELECT FROM {table})")));
        if has_rows.fetch_one(&mut *connection).await? {
            return Ok(Some(table));
        }
    }
    Ok(None)
}
