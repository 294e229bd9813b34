"""One machine that nobody watches: updates, backups, power cuts and slow clients."""

import json
import os
import shutil
import signal
import socket
import subprocess
from pathlib import Path

import psycopg
import pytest
import requests

from harness import SAMPLE_LIST, cve, kevctl
from local.processes import BINARIES, ROOT, SAMPLE, TARGET, free_port, isolated, serving, wait_for
from postgres import postgres_with_tls, scratch
from publishers import Publishers, status

KEVCTL = BINARIES / "kevctl"


@pytest.fixture
def home():
    with scratch() as folder:
        folder.chmod(0o755)
        yield {"KEVCTL_HOME": str(folder / "home")}


@pytest.fixture
def mirror():
    return Publishers(SAMPLE / "feeds", page_size=100)


def listed(settings):
    return sorted(
        one["cveId"]
        for one in json.loads(kevctl("kev", "list", "--json", **settings).stdout)["items"]
    )


def fill(settings):
    kevctl("import", "--dir", SAMPLE / "feeds", **settings)
    kevctl("kev", "run", **settings)


def test_an_update_ends_healthy_and_says_what_changed(empty, mirror):
    empty.settings = mirror.settings
    assert cve(2) in [event["cveId"] for event in empty.json("update")["changes"]]
    empty.json("health")
    assert empty.json("update")["kev"]["status"] == "complete"
    last_row = mirror.files["cisa"].splitlines()[-1]
    mirror.files["cisa"] += cve(2).encode() + last_row[last_row.index(b",") :] + b"\n"
    mirror.faults["nuclei"] = [status(404)]
    assert empty.kevctl("update", status=3).stdout.endswith(
        "0 listed, 1 graduated, 0 removed, 0 with other evidence.\n"
    )
    empty.settings = {}
    empty.json("feeds", "sync", "cisa", status=1)


def test_a_running_server_lists_what_is_added_to_the_mirror(home, mirror):
    port = free_port()
    command = [KEVCTL, "serve", "--listen", f"127.0.0.1:{port}", "--update-every", "1s"]
    with (
        serving(command, port, isolated(**home | mirror.settings)) as server,
        requests.Session() as client,
    ):
        client.trust_env = False

        def is_listed(id):
            return client.get(f"http://127.0.0.1:{port}/cve/{id}").ok

        wait_for("the first update", lambda: is_listed(cve(3)))
        row = next(
            row for row in mirror.files["project-zero"].splitlines() if cve(3).encode() in row
        )
        mirror.files["project-zero"] += row.replace(cve(3).encode(), cve(6).encode()) + b"\n"
        wait_for("a later update", lambda: is_listed(cve(6)))
        server.terminate()
        assert server.wait() == 0


def test_a_restore_is_whole_or_nothing_and_overwrites_nothing_unasked(db, new_database, tmp_path):
    db.json("kev", "run")
    backup, other = tmp_path / "backup", new_database()
    db.json("backup", backup)
    assert other.json("restore", backup)["entries"] == len(SAMPLE_LIST)
    assert other.json("kev", "list")["items"] == db.json("kev", "list")["items"]
    assert other.json("migrate") == db.json("migrate")

    db.json("kev", "suppress", cve(1), "--why", "Since the backup.")
    before = db.platform_rows()
    assert "--replace" in db.kevctl("restore", backup, status=1).stderr
    (tmp_path / "cut").write_bytes(backup.read_bytes()[:-2000])
    assert (
        "nothing was changed"
        in db.kevctl("restore", tmp_path / "cut", "--replace", status=1).stderr
    )
    assert db.platform_rows() == before and cve(1) not in db.listed()
    db.json("restore", backup, "--replace")
    assert db.listed() == SAMPLE_LIST

    (tmp_path / "notes").write_text("Not a backup.")
    for command in ("backup", "restore"):
        assert "not a kevctl backup" in db.kevctl(command, tmp_path / "notes", status=1).stderr


def test_another_version_s_folder_is_left_alone_and_can_be_moved(home, tmp_path):
    # Root's Postgres runs as a user who may not be able to reach the build's folder.
    copy = Path(home["KEVCTL_HOME"]).with_name("other")
    shutil.copytree(TARGET / "other-postgres", copy, symlinks=True)
    other = {"KEVCTL_POSTGRES_BIN": str(copy / "bin")}
    fill(home | other)
    data = Path(home["KEVCTL_HOME"]) / "postgres/data"
    before = {path: path.stat().st_mtime_ns for path in data.rglob("*")}
    said = kevctl("kev", "list", status=1, **home).stderr
    assert "Postgres 16's" in said and "kevctl backup" in said
    assert {path: path.stat().st_mtime_ns for path in data.rglob("*")} == before

    old, new = ({"KEVCTL_HOME": f"{home['KEVCTL_HOME']}-{name}"} for name in ("old", "new"))
    fill(old)
    source, target = (old, new | other) if int(version_of(old)) < 16 else (home | other, new)
    kevctl("backup", tmp_path / "backup", **source)
    kevctl("restore", tmp_path / "backup", **target)
    assert listed(target) == SAMPLE_LIST and version_of(target) != version_of(source)


def version_of(settings):
    return (Path(settings["KEVCTL_HOME"]) / "postgres/data/PG_VERSION").read_text()


def test_a_stale_pid_file_harms_no_other_process_and_the_notice_comes_once(home):
    assert "DATABASE_URL is not set" in kevctl("kev", "list", **home).stderr
    data = Path(home["KEVCTL_HOME"]) / "postgres/data"
    stale = kevctl("exec", "cat", data / "postmaster.pid", **home).stdout
    with subprocess.Popen(["sleep", "600"], user=data.stat().st_uid) as bystander:
        (data / "postmaster.pid").write_text(f"{bystander.pid}\n{stale.split(chr(10), 1)[1]}")
        done = kevctl("kev", "list", status=(0, 1), **home)
        is_alive = bystander.poll() is None
        bystander.kill()
    assert (is_alive, done.returncode, done.stderr) == (True, 0, "")


def test_a_kill_during_the_first_start_does_not_fail_the_next(home):
    with subprocess.Popen([KEVCTL, "migrate"], env=isolated(**home)) as first:
        wait_for("initdb", lambda: any(Path(home["KEVCTL_HOME"]).glob("postgres/data*")))
        first.kill()
    kevctl("kev", "list", **home)


def test_a_hang_up_closes_the_run_and_stops_postgres_and_a_power_cut_holds_up_no_run(home):
    fill(home)
    lock = """psql -qc 'BEGIN; LOCK "BugBountySubmission"; SELECT pg_sleep(600)'"""
    waiting = ["exec", "psql", "-Atc", "SELECT 1 FROM pg_locks WHERE NOT granted"]
    held = ["exec", "psql", "-Atc", "SELECT 1 FROM pg_stat_activity WHERE wait_event = 'PgSleep'"]
    pid_file = Path(home["KEVCTL_HOME"]) / "postgres/data/postmaster.pid"
    for ending in (signal.SIGHUP, signal.SIGKILL):
        blocker = subprocess.Popen(
            [KEVCTL, "exec", "sh", "-c", lock], env=isolated(**home), start_new_session=True
        )
        wait_for("the lock", lambda: kevctl(*held, **home).stdout)
        run = subprocess.Popen([KEVCTL, "kev", "run", "--force"], env=isolated(**home))
        wait_for("a shard to wait", lambda: kevctl(*waiting, **home).stdout)
        os.killpg(blocker.pid, signal.SIGKILL)
        blocker.wait()
        run.send_signal(ending)
        run.wait()
        if ending == signal.SIGKILL:
            os.kill(int(pid_file.read_text().split()[0]), signal.SIGQUIT)
            wait_for("Postgres to stop", lambda: not pid_file.exists())
        assert not pid_file.exists()
        assert (
            json.loads(kevctl("kev", "run", "--force", "--json", **home).stdout)["status"]
            == "complete"
        )


def test_a_full_disk_is_named(home):
    os.mkdir(home["KEVCTL_HOME"])
    script = 'mount -t tmpfs -o size=8m tmpfs "$KEVCTL_HOME" && exec "$0" migrate'
    command = [
        "unshare",
        "--mount",
        *(["--map-root-user"] if os.geteuid() else []),
        "sh",
        "-c",
        script,
        KEVCTL,
    ]
    done = subprocess.run(
        command, env=isolated(**home), capture_output=True, text=True, check=False
    )
    assert done.returncode == 1 and "is full" in done.stderr, done.stderr


def test_a_run_says_that_its_database_has_gone_and_gives_up(programs):
    with postgres_with_tls(programs) as db:
        db.json("migrate")
        db.import_sample()
        blocker = psycopg.connect(db.url)
        blocker.execute('LOCK "BugBountySubmission"')
        run = subprocess.Popen(
            [KEVCTL, "kev", "run"],
            env=isolated(DATABASE_URL=db.url),
            stderr=subprocess.PIPE,
            text=True,
        )
        wait_for("a shard to wait", lambda: db.sql("SELECT 1 FROM pg_locks WHERE NOT granted"))
        db.stop()
        warning, error = run.communicate()[1].splitlines()
        blocker.close()
    assert "waiting for it" in warning and error.startswith("error: cannot reach the database")


def test_half_sent_requests_are_closed_and_hold_up_nothing(db):
    port = free_port()
    with serving(
        [KEVCTL, "serve", "--listen", f"127.0.0.1:{port}"], port, isolated(DATABASE_URL=db.url)
    ) as server:

        def send(request):
            client = socket.create_connection(("127.0.0.1", port), timeout=120)
            client.sendall(request)
            return client

        idlers = [send(b"GET / HTTP/1.1\r\nHo") for _ in range(200)]
        assert send(b"GET /method HTTP/1.1\r\nHost: h\r\n\r\n").recv(12) == b"HTTP/1.1 200"
        assert all(idler.recv(12) in (b"", b"HTTP/1.1 408") for idler in idlers)
        with send(b"POST / HTTP/1.1\r\nHost: h\r\nContent-Length: 9\r\n\r\n"):
            server.terminate()
            assert server.wait() == 0


def test_systemd_accepts_the_unit(tmp_path):
    unit = (ROOT / "infra/kevctl.service").read_text().replace("/usr/local/bin/kevctl", str(KEVCTL))
    (tmp_path / "kevctl.service").write_text(unit)
    done = subprocess.run(
        ["systemd-analyze", "verify", tmp_path / "kevctl.service"],
        capture_output=True,
        text=True,
        check=True,
    )
    assert "kevctl.service" not in done.stderr
