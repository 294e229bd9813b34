//! A Postgres of the user's own. It listens only on a socket in a folder closed to other users,
//! and runs only while some process holds a [`PrivatePostgres`] for it.

mod home;
mod programs;

use std::{
    fs::{self, File},
    io,
    os::unix::{net::UnixStream, process::CommandExt},
    path::{Path, PathBuf},
    process::{self, Command, Stdio},
};

use home::{prepare_home, unprivileged_user, wait_for_turn};
use nix::unistd::User;
pub use programs::{SUPPORTED_VERSIONS, postgres_programs};
use sqlx::postgres::PgConnectOptions;

use crate::{Address, report::last_lines};

const SUPERUSER: &str = "kevctl";
const DATABASE: &str = "postgres";
const PORT: u16 = 5432;
const TUNING: &str = "-c shared_buffers=512MB -c work_mem=32MB -c max_wal_size=4GB -c jit=off";

/// Why the private server could not be started.
#[derive(Debug, thiserror::Error)]
pub enum PrivatePostgresError {
    /// No usable server programs were found.
    #[error(
        "DATABASE_URL is not set and Postgres 15 or later is not installed: install it (`apt install postgresql` \
         or `brew install postgresql@17`), or name its programs' folder in KEVCTL_POSTGRES_BIN"
    )]
    NotInstalled,
    /// Postgres reads only a folder that its own major version made.
    #[error(
        "the data in {} is Postgres {major}'s, and that version is not installed. Nothing was changed. Install Postgres {major}, \
         or name its programs' folder in KEVCTL_POSTGRES_BIN. To move to another version, then run `kevctl backup FILE`, \
         and `kevctl restore FILE` with KEVCTL_HOME set to a new folder", .home.display()
    )]
    OtherVersion {
        /// The value of `KEVCTL_HOME`, or its default.
        home: PathBuf,
        /// The version that made it.
        major: u32,
    },
    /// The data folder cannot be used.
    #[error("cannot keep a private Postgres in {}: {why}; set KEVCTL_HOME to another folder", .home.display())]
    Unsuitable {
        /// The value of `KEVCTL_HOME`, or its default.
        home: PathBuf,
        /// What is wrong with it.
        why: String,
    },
    /// One of Postgres's programs failed.
    #[error("{program} failed: {said}")]
    Failed {
        /// The Postgres program that failed, such as `initdb`.
        program: &'static str,
        /// The end of its output.
        said: String,
    },
}

/// A share in the running server. Dropping the last one, in any process, stops it.
pub struct PrivatePostgres {
    home: PathBuf,
    programs: PathBuf,
    /// Postgres refuses to run as root, so root runs it as this user.
    runs_as: Option<User>,
    in_use: File,
    /// Whether this process made the cluster.
    pub is_new: bool,
    /// Whether this process started the server, so that no other can be using it.
    pub was_stopped: bool,
}

impl PrivatePostgres {
    /// Creates the cluster under `home` if need be, and starts it unless it is running.
    pub fn start(home: &Path) -> Result<Self, PrivatePostgresError> {
        let unsuitable = |error: io::Error| PrivatePostgresError::Unsuitable {
            home: home.to_owned(),
            why: error.to_string(),
        };
        let runs_as = unprivileged_user().map_err(unsuitable)?;
        let home = prepare_home(home, runs_as.as_ref()).map_err(unsuitable)?;
        let turn = wait_for_turn(&home).map_err(unsuitable)?;
        let in_use = File::create(home.join("in-use.lock")).map_err(unsuitable)?;
        in_use.lock_shared().map_err(unsuitable)?;

        let major = fs::read_to_string(home.join("postgres/data/PG_VERSION"))
            .ok()
            .and_then(|text| text.trim().parse::<u32>().ok());
        let programs = match major {
            Some(major) => postgres_programs(major..=major)
                .ok_or_else(|| PrivatePostgresError::OtherVersion { home: home.clone(), major }),
            None => postgres_programs(SUPPORTED_VERSIONS).ok_or(PrivatePostgresError::NotInstalled),
        }?;
        let mut server =
            Self { home, programs, runs_as, in_use, is_new: major.is_none(), was_stopped: false };
        server.was_stopped = !server.is_running();
        let started = match (server.is_new, server.was_stopped) {
            (true, _) => server.create().and_then(|()| server.launch()),
            (_, true) => server.launch(),
            _ => Ok(()),
        };
        // Dropping `server` takes a turn of its own.
        drop(turn);
        started.map(|()| server)
    }

    /// How this process reaches the server.
    pub fn address(&self) -> Address {
        let options = PgConnectOptions::new_without_pgpass();
        options.socket(self.folder()).port(PORT).username(SUPERUSER).database(DATABASE).into()
    }

    fn url(&self) -> String {
        let folder = self.folder();
        let host: String =
            url::form_urlencoded::byte_serialize(folder.as_os_str().as_encoded_bytes()).collect();
        format!(
            "postgres:///{DATABASE}?host={}&port={PORT}&user={SUPERUSER}",
            host.replace('+', "%20")
        )
    }

    /// The variables that lead kevctl, the functions and `psql` to the server.
    pub fn environment(&self) -> [(&'static str, String); 5] {
        [
            ("DATABASE_URL", self.url()),
            ("PGHOST", self.folder().display().to_string()),
            ("PGPORT", PORT.to_string()),
            ("PGUSER", SUPERUSER.to_owned()),
            ("PGDATABASE", DATABASE.to_owned()),
        ]
    }

    /// Holds the socket, the log and the data.
    fn folder(&self) -> PathBuf {
        self.home.join("postgres")
    }

    /// Made under another name first, so that an interrupted `initdb` is never taken for a cluster.
    /// The name is this process's own, because the `initdb` of one that was killed may still be running.
    fn create(&self) -> Result<(), PrivatePostgresError> {
        let draft = format!("data.new.{}", process::id());
        self.remove_drafts();
        let user = format!("--username={SUPERUSER}");
        self.run(
            "initdb",
            &["-D", &draft, &user, "--auth=trust", "--encoding=UTF8", "--locale=C"],
        )?;
        let renamed = fs::rename(self.folder().join(draft), self.folder().join("data"));
        self.remove_drafts();
        renamed.map_err(|error| PrivatePostgresError::Failed {
            program: "initdb",
            said: error.to_string(),
        })
    }

    fn remove_drafts(&self) {
        for entry in fs::read_dir(self.folder()).into_iter().flatten().flatten() {
            if entry.file_name().to_string_lossy().starts_with("data.new") {
                let _ = fs::remove_dir_all(entry.path());
            }
        }
    }

    /// `pg_ctl status` believes `postmaster.pid`, but after a power cut that number may be another
    /// program's. Our server answers on our socket, or at least works in our data folder.
    fn is_running(&self) -> bool {
        let data = self.folder().join("data");
        let pid = fs::read_to_string(data.join("postmaster.pid"))
            .ok()
            .and_then(|text| text.lines().next()?.parse::<u32>().ok());
        let is_ours =
            |pid| fs::read_link(format!("/proc/{pid}/cwd")).is_ok_and(|folder| folder == data);
        UnixStream::connect(self.folder().join(format!(".s.PGSQL.{PORT}"))).is_ok()
            || pid.is_some_and(is_ours)
    }

    fn launch(&self) -> Result<(), PrivatePostgresError> {
        for stale in ["data/postmaster.pid".to_owned(), format!(".s.PGSQL.{PORT}.lock")] {
            let _ = fs::remove_file(self.folder().join(stale));
        }
        let log = self.folder().join("server.log");
        let _ = fs::remove_file(&log);
        // pg_ctl hands these to a shell.
        let socket_folder = self.folder().display().to_string().replace('\'', r"'\''");
        let settings = format!("-c listen_addresses= -p {PORT} -k '\"{socket_folder}\"' {TUNING}");
        self.run(
            "pg_ctl",
            &[
                "start",
                "--wait",
                "--timeout=600",
                "-D",
                "data",
                "-l",
                "server.log",
                "-o",
                &settings,
            ],
        )
        .map_err(|error| match fs::read_to_string(log) {
            Ok(text) => {
                PrivatePostgresError::Failed { program: "postgres", said: last_lines(&text) }
            }
            Err(_) => error,
        })
    }

    fn run(&self, program: &'static str, arguments: &[&str]) -> Result<(), PrivatePostgresError> {
        let mut command = Command::new(self.programs.join(program));
        // Its own process group, or Ctrl-C would stop the server before a run could be closed.
        command.args(arguments).current_dir(self.folder()).stdin(Stdio::null()).process_group(0);
        // The server outlives this command, and needs none of its secrets.
        command.env_clear().env("LC_ALL", "C");
        if let Some(user) = &self.runs_as {
            command.uid(user.uid.as_raw()).gid(user.gid.as_raw());
        }
        let said = match command.output() {
            Ok(output) if output.status.success() => return Ok(()),
            Ok(output) => last_lines(&String::from_utf8_lossy(&output.stderr)),
            Err(error) => error.to_string(),
        };
        Err(PrivatePostgresError::Failed { program, said })
    }
}

impl Drop for PrivatePostgres {
    fn drop(&mut self) {
        let turn = wait_for_turn(&self.home);
        let is_last = self.in_use.unlock().is_ok() && self.in_use.try_lock().is_ok();
        if turn.is_ok() && is_last && self.is_running() {
            // A server that will not stop is reused by the next command.
            let _ = self.run("pg_ctl", &["stop", "--wait", "--mode=fast", "-D", "data"]);
        }
        let _ = self.in_use.unlock();
    }
}
