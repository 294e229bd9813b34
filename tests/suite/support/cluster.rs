//! A throwaway Postgres server that listens only on its own socket.

use std::{
    os::unix::{fs::chown, process::CommandExt},
    path::PathBuf,
    process::{Child, Command, Stdio},
    sync::LazyLock,
};

use nix::unistd::{Uid, User};

static PROGRAMS: LazyLock<PathBuf> = LazyLock::new(|| {
    database::postgres_programs(database::SUPPORTED_VERSIONS)
        .expect("Postgres 15 or later, which `make test` installs")
});

pub struct Cluster {
    folder: PathBuf,
    /// Cleans up once its input closes, so also when the tests are killed.
    janitor: Child,
}

impl Cluster {
    pub fn start() -> Self {
        let cluster = Self::empty();
        let options = ["-D", "data", "-U", "postgres", "-A", "trust", "-E", "UTF8", "--locale=C"];
        cluster.run("initdb", &[options.as_slice(), &["--no-sync"]].concat());
        cluster.control("start");
        cluster
    }

    /// A streaming replica of this server.
    pub fn replica(&self) -> Self {
        let replica = Self::empty();
        let url = self.url("postgres");
        replica.run("pg_basebackup", &["-d", &url, "-D", "data", "-R", "-c", "fast", "--no-sync"]);
        replica.control("start");
        replica
    }

    /// As after a crash: connections are cut, and recovery runs.
    pub fn crash_and_restart(&self) {
        self.control("restart");
    }

    pub fn url(&self, database: &str) -> String {
        format!("postgres:///{database}?host={}&user=postgres", self.folder.display())
    }

    pub fn psql(url: &str, arguments: &[&str]) -> String {
        let mut command = Command::new(PROGRAMS.join("psql"));
        succeed(command.args([url, "-XqAt", "-v", "ON_ERROR_STOP=1"]).args(arguments))
    }

    fn empty() -> Self {
        let folder = tempfile::Builder::new().prefix("kevctl-").tempdir_in("/tmp").unwrap().keep();
        chown(&folder, stand_in_for_root().map(|user| user.uid.as_raw()), None).unwrap();
        let script = r#"read _; "$0" stop -m immediate -D "$1/data"; rm -rf "$1""#;
        let mut janitor = command("/bin/sh".into());
        janitor.args(["-c", script]).arg(PROGRAMS.join("pg_ctl")).arg(&folder).current_dir("/");
        janitor.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
        Self { janitor: janitor.spawn().unwrap(), folder }
    }

    fn control(&self, action: &str) {
        let socket = self.folder.display();
        let settings = format!(
            "-k {socket} -c listen_addresses= -c fsync=off -c full_page_writes=off -c jit=off -c max_connections=400"
        );
        self.run(
            "pg_ctl",
            &[action, "-m", "immediate", "-D", "data", "-l", "log", "-o", &settings],
        );
    }

    fn run(&self, program: &str, arguments: &[&str]) {
        succeed(command(PROGRAMS.join(program)).args(arguments).current_dir(&self.folder));
    }
}

impl Drop for Cluster {
    fn drop(&mut self) {
        let _ = self.janitor.wait();
    }
}

/// Postgres refuses to run as root.
fn stand_in_for_root() -> Option<User> {
    Uid::effective().is_root().then(|| User::from_name("nobody").unwrap().unwrap())
}

fn command(program: PathBuf) -> Command {
    let mut command = Command::new(program);
    command.env_clear().env("PATH", "/usr/bin:/bin").env("LC_ALL", "C").process_group(0);
    if let Some(user) = stand_in_for_root() {
        command.uid(user.uid.as_raw()).gid(user.gid.as_raw());
    }
    command
}

fn succeed(command: &mut Command) -> String {
    let output = command.output().unwrap();
    assert!(output.status.success(), "{command:?}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}
