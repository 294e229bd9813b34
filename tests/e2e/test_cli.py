"""kevctl as scripts and people meet it: its output, its exit statuses and its own Postgres."""

import json
import shutil
import signal
import stat
import subprocess
import tempfile
from pathlib import Path

import psycopg
import pytest

from harness import SAMPLE_LIST, Database, cve, kevctl
from local.processes import BINARIES, ROOT, SAMPLE, isolated, wait_for


def test_without_a_database_it_keeps_a_private_one():
    home = Path(tempfile.mkdtemp(prefix="kevctl-test-", dir="/tmp"))
    settings = {"KEVCTL_HOME": str(home)}
    assert "private Postgres" in kevctl("import", "--dir", SAMPLE / "feeds", **settings).stderr
    assert json.loads(kevctl("kev", "run", "--json", **settings).stdout)["added"] == 6
    assert cve(1) in kevctl("kev", "list", **settings).stdout
    assert stat.S_IMODE((home / "postgres").stat().st_mode) == 0o700
    assert not (home / "postgres/data/postmaster.pid").exists()
    shutil.rmtree(home)


def test_a_run_is_done_then_skipped_then_amber(db):
    assert db.json("kev", "run", "--shard-size", 2)["status"] == "complete"
    assert db.listed() == SAMPLE_LIST
    assert db.json("kev", "run")["status"] == "skipped"
    db.sql('DELETE FROM "MsrcAdvisory"')
    assert "MsrcAdvisory" in db.json("kev", "run", status=3, VULNETIX_KEV_FORCE="1")["pruneRefused"]
    assert db.json("kev", "run", "--mode", "backfill", "--prune-override")["pruned"] == 1


@pytest.mark.parametrize(
    ("arguments", "settings", "status", "named"),
    [
        (["kev", "run", "--mode", "full"], {}, 2, "full"),
        (["kev", "run"], {"VULNETIX_KEV_MODE": "full"}, 2, "VULNETIX_KEV_MODE"),
        (["kev", "run"], {"VULNETIX_KEV_DRY_RUN": "ture"}, 2, "VULNETIX_KEV_DRY_RUN"),
        (["kev", "run", "--shard-size", "0"], {}, 2, "shard-size"),
        (["import", "cisa", SAMPLE / "feeds/nuclei/cves.json"], {}, 1, "not a feed of this kind"),
        (["import", "cisa", SAMPLE / "feeds/cisa", "no-such-file"], {}, 1, "no-such-file"),
        (["import", "--dir", SAMPLE], {}, 1, "not named for a kind"),
        (["kev", "explain", "CVE-21-1"], {}, 2, "CVE-21-1"),
        (["kev", "list", "--reason", "hunch"], {}, 2, "hunch"),
        (["kev", "export", "--since", "June"], {}, 2, "--since"),
        (["kev", "suppress", cve(1), "--why", " "], {}, 2, "reason"),
        (["review", "show", "nothing"], {}, 1, "no exploit nothing"),
    ],
)
def test_bad_input_is_named_and_changes_nothing(empty, arguments, settings, status, named):
    assert named in empty.kevctl(*arguments, status=status, **settings).stderr
    assert empty.sql('SELECT 1 FROM kevctl_run UNION ALL SELECT 1 FROM "Kev"') == []


def test_a_database_that_is_unreachable_or_unmigrated_gives_one_line(new_database):
    said = kevctl(
        "kev", "run", status=1, DATABASE_URL="postgres://me:hunter2@127.0.0.1:9/db"
    ).stderr
    assert said.startswith("error: cannot reach the database") and said.count("\n") == 1
    assert "hunter2" not in said
    assert "kevctl migrate" in new_database().json("kev", "run", status=1)["error"]


def test_ctrl_c_closes_the_run_as_partial_and_a_redrive_finishes_it(db):
    with psycopg.connect(db.url) as blocker:
        blocker.execute('LOCK "BugBountySubmission"')
        command = [BINARIES / "kevctl", "kev", "run", "--json"]
        run = subprocess.Popen(command, env=isolated(DATABASE_URL=db.url), stdout=subprocess.PIPE)
        wait_for("a shard to wait", lambda: db.sql("SELECT 1 FROM pg_locks WHERE NOT granted"))
        run.send_signal(signal.SIGINT)
        summary = json.loads(run.communicate()[0])
    assert (run.returncode, summary["status"]) == (3, "partial")
    assert db.json("runs", "redrive", summary["runId"])["status"] == "complete"
    assert db.listed() == SAMPLE_LIST


def test_health_counts_only_a_recent_complete_real_whole_run_of_each_job(db):
    db.json("kev", "run")
    db.json("relink", "run", "--dry-run")
    db.json("relink", "run", "--limit", 1)
    assert [job["healthy"] for job in db.json("health", status=1)["jobs"]] == [True, False]
    db.json("relink", "run")
    db.json("health")
    db.sql("UPDATE kevctl_run SET started_at = started_at - interval '27 hours'")
    db.json("health", status=1)


def test_a_reviewer_works_through_the_queue(db):
    assert db.json("relink", "run")["recoverySkipped"]
    db.json("review", "attach", "exploitdb:990003", cve(6), "--by", "reviewer")
    offered = db.json("review", "dictionary")["id"]
    mint = ["review", "mint", "exploitdb:990004", offered, "--title", "T", "--description", "D"]
    assert "--yes" in db.kevctl(*mint, status=2).stderr
    assert db.json(*mint, "--yes")["gcveId"] == f"GCVE-110-{offered}"
    assert db.json("review", "unlink", "exploitdb:990003", cve(6))["reopened"]
    assert "--count 3" in db.kevctl("review", "dismiss", "--source", "exploitdb", status=2).stderr
    done = db.json("review", "dismiss", "--source", "exploitdb", "--count", 3)
    assert (done["dismissed"], db.json("review", "list")["total"]) == (3, 0)
    assert db.json("review", "reopen", "exploitdb:990003")["reopened"] == 1
    assert db.json("review", "reopen", "--bulk", done["bulkId"])["reopened"] == 2


def test_the_sweep_reads_bodies_from_a_folder(db):
    assert (
        "no-such-folder"
        in db.kevctl("relink", "run", "--bodies", "no-such-folder", status=1).stderr
    )
    assert (
        db.json("relink", "run", "--dry-run", KEVCTL_BODIES_DIR=str(SAMPLE / "bodies"))["recovered"]
        == 1
    )
    assert db.json("relink", "run", "--bodies", SAMPLE / "bodies")["recovered"] == 1


def test_feed_text_cannot_act_on_the_terminal(db):
    db.sql('UPDATE "CVEMetadata" SET "affectedVendor" = %s', "\x1b[2J\x9b\u202eAcme")
    db.sql('DELETE FROM "CVEAffectedVersion"; DELETE FROM "CVEAffected"')
    db.json("kev", "run")
    db.sql('UPDATE "Kev" SET product = %s', "=cmd|calc")
    formats = ("json", "csv", "cisa-json", "cisa-csv")
    for command in (["list"], ["list", "--json"], *(["export", "--format", f] for f in formats)):
        printed = db.kevctl("kev", *command).stdout
        assert "Acme" in printed and not set(printed) & set("\x1b\x9b\u202e")
        assert (",'=cmd" in printed) == command[-1].endswith("csv")
    assert any("\x9b" in item["vendorProject"] for item in db.json("kev", "export")["items"])


def test_a_policy_is_printed_edited_rehearsed_and_made_active(db, tmp_path):
    db.json("kev", "run")
    policy, printed = tmp_path / "policy.toml", db.kevctl("kev", "policy").stdout
    policy.write_text(printed.replace("crowdsec_addresses =", "crowdsec_adresses ="))
    assert (
        "crowdsec_adresses"
        in db.kevctl("kev", "run", "--dry-run", "--policy", policy, status=2).stderr
    )
    policy.write_text(printed.replace("crowdsec_addresses = 3", "crowdsec_addresses = 2"))
    said = db.kevctl("kev", "run", "--dry-run", "--policy", policy).stdout
    assert cve(6) in said and "Entries before" in said and "would not refuse" in said
    db.kevctl("kev", "run", "--force", "--policy", policy, status=2)
    db.json("kev", "run", "--mode", "backfill", "--policy", policy)
    assert db.kevctl("kev", "policy").stdout == policy.read_text()
    assert db.listed("--reason", "crowdsec_sighting,nse_script", "--all-reasons") == [cve(6)]


def test_old_sightings_are_repaired_and_then_count(db):
    db.sql("""UPDATE "Exploit" SET category = 'sighting' WHERE source = 'circl-sighting'""")
    before = db.platform_rows()
    rehearsed = db.json("kev", "repair-sightings", "--dry-run")
    assert db.platform_rows() == before
    assert db.json("kev", "repair-sightings") == rehearsed | {"dryRun": False}
    assert db.json("kev", "repair-sightings")["repaired"] == 0
    db.json("kev", "run")
    assert db.listed() == SAMPLE_LIST


def test_the_documented_grants_are_enough(empty):
    empty.sql((ROOT / "infra/grants.sql").read_text())
    empty.sql("CREATE ROLE jobs LOGIN IN ROLE kevctl_jobs")
    empty.sql("CREATE ROLE ingest LOGIN IN ROLE kevctl_jobs, kevctl_sync")
    jobs, ingest = (
        Database(empty.url.replace("user=kevctl", f"user={u}")) for u in ("jobs", "ingest")
    )
    jobs.kevctl("import", "--dir", SAMPLE / "feeds", status=1)
    ingest.import_sample()
    test_a_reviewer_works_through_the_queue(jobs)
    jobs.json("kev", "run")
    jobs.json("kev", "suppress", cve(1), "--why", "A test.")
    assert jobs.json("kev", "run", "--force")["pruned"] == 1
    assert jobs.json("kev", "explain", cve(1))["status"] == "suppressed"
