"""The whole CVE list and its daily changes, from a server on loopback, with faults and kills."""

import json
import signal
import subprocess
from datetime import UTC, datetime, timedelta
from random import Random

import pytest

import cve_list
from harness import cve
from local.processes import BINARIES, SAMPLE, isolated, wait_for
from publishers import Publishers, serving, status

SYNC = ("feeds", "sync", "cve")
COUNT = 'SELECT count(*) FROM "CVEMetadata"'
BOOKMARK = "SELECT bookmark FROM kevctl_feed_bookmark WHERE kind = 'cve'"
STATEMENT = "This vulnerability has been exploited in the wild."


@pytest.fixture
def publishers(empty):
    server = Publishers(SAMPLE / "feeds", page_size=100)
    empty.settings = server.settings
    yield server
    server.shutdown()


def many(count, padding=0):
    """The padding is in a field that is not stored, and makes a few records fill a part."""
    random = Random(1)
    return {
        cve(number): cve_list.record(cve(number))
        | {"x_note": random.randbytes(999).hex() + " " * padding}
        for number in range(1, count + 1)
    }


def asked_for(publishers):
    """The end of the name of each file that was given, in order."""
    names = [
        query["path"].split("_CVEs_at_")[1]
        for _, code, query in publishers.asked
        if code in (200, 206)
    ]
    publishers.asked.clear()
    return [name if name[0].isalpha() else "an hour" for name in names]


def set_back(db, days):
    day = (datetime.now(UTC) - timedelta(days=days)).date().isoformat()
    db.sql(
        "UPDATE kevctl_feed_bookmark SET bookmark = bookmark || %s WHERE kind = 'cve'",
        json.dumps({"next_day": day, "validators": {}}),
    )


def test_a_statement_lists_a_cve_until_a_revision_drops_it(empty, publishers):
    empty.json("feeds", "sync", "cisa", "enisa", "msrc", "project-zero")
    publishers.records = {cve(30): cve_list.record(cve(30), STATEMENT)}
    empty.json(*SYNC)
    empty.json("kev", "run")
    assert empty.listed() == [cve(2), cve(3), cve(30)]

    publishers.records = {cve(30): cve_list.record(cve(30), updated="2026-02-01")}
    empty.json(*SYNC)
    empty.json("kev", "run")
    assert empty.listed() == [cve(2), cve(3)]


def test_later_syncs_take_the_changes_and_a_gap_takes_the_whole_list(empty, publishers):
    empty.json(*SYNC)
    assert asked_for(publishers)[0] == "midnight.zip.zip"
    set_back(empty, 3)
    empty.json(*SYNC)
    assert asked_for(publishers) == ["end_of_day.zip"] * 3 + ["an hour"]

    for days, faults in [(40, []), (3, [status(404)])]:
        set_back(empty, days)
        publishers.faults["cve"] = faults
        empty.json(*SYNC)
        assert asked_for(publishers)[0] == "midnight.zip.zip"


@pytest.mark.parametrize("honours_ranges", [True, False])
def test_a_download_that_breaks_goes_on_from_there(empty, publishers, honours_ranges):
    def cut(request):
        request.reply(200, request.whole[:30_000], {"Content-Length": len(request.whole)})

    publishers.records = many(90)
    again = None if honours_ranges else lambda request: request.reply(200, request.whole)
    publishers.faults["cve"] = [status(429), cut, status(503), again]
    empty.json(*SYNC)
    assert [code for _, code, _ in publishers.asked[:4]] == [
        429,
        200,
        503,
        206 if honours_ranges else 200,
    ]
    assert empty.sql(COUNT) == [90]


def test_a_damaged_zip_keeps_what_came_before_and_the_next_sync_goes_on(empty, publishers):
    publishers.records = many(90)
    whole = cve_list.whole_list(publishers.records)
    for damaged in [
        whole[:30_000],
        whole[:60_000] + bytes(999) + whole[60_999:],
        b"<html>Down</html>",
    ]:
        publishers.faults["cve"] = [serving(damaged)]
        assert "zip" in empty.json(*SYNC, status=1)["feeds"][0]["error"].split(": ", 1)[1]
    (stored,) = empty.sql(COUNT)
    assert 30 < stored < 90 and empty.sql(BOOKMARK)[0]["reading"][1] == stored

    publishers.faults["cve"] = [None, *[status(404)] * 48]
    assert empty.json(*SYNC)["feeds"][0]["records"] == 90 - stored
    assert empty.sql(COUNT) == [90]


def test_a_record_that_cannot_be_read_is_named_and_blocks_no_other(empty, publishers):
    publishers.records = {cve(1): {"cveMetadata": 7}}
    assert f"{cve(1)}.json" in empty.json(*SYNC, status=3)["warnings"][0]
    publishers.records = many(3) | publishers.records
    empty.json(*SYNC, status=3)
    assert empty.sql(COUNT) == [2]


def test_a_full_disk_keeps_what_was_stored_and_is_named(empty, publishers):
    publishers.records = many(60, padding=2**20)
    empty.sql(f"""
        CREATE FUNCTION fail() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RAISE disk_full; END';
        CREATE TRIGGER fail BEFORE INSERT ON "CVEMetadata" FOR EACH ROW WHEN (NEW."cveId" = '{cve(30)}') EXECUTE FUNCTION fail()""")
    assert "disk_full" in empty.json(*SYNC, status=1)["feeds"][0]["error"]
    # The part after the one that failed may have been stored beside it.
    assert empty.sql(COUNT) in ([24], [32])
    empty.sql("DROP FUNCTION fail CASCADE")
    empty.json(*SYNC)
    assert empty.sql(COUNT) == [60]


# Each is a step at which the process is held, and then killed.
STEPS = {
    "the first part": ('"CVEMetadata"', f"""NEW."cveId" = '{cve(2)}'"""),
    "a later part": ('"CVEMetadata"', f"""NEW."cveId" = '{cve(30)}'"""),
    "a part's bookmark": ("kevctl_feed_bookmark", "NEW.bookmark->'reading' <> 'null'"),
    "the list's bookmark": ("kevctl_feed_bookmark", "NEW.bookmark->'next_day' <> 'null'"),
    "the changes": (
        '"CVEMetadata"',
        f"""NEW."cveId" = '{cve(31)}' AND NEW."dateUpdated" > 1767225600""",
    ),
    "their bookmark": ("kevctl_feed_bookmark", "NEW.bookmark->'validators'->'etag' <> 'null'"),
    "the feed's status": ("kevctl_feed_status", "true"),
}


@pytest.mark.parametrize("step", STEPS)
def test_a_sync_that_is_killed_is_finished_by_the_next(empty, publishers, step):
    whole = cve_list.whole_list(many(31, padding=2**20))
    changes = cve_list.changes({cve(31): cve_list.record(cve(31), STATEMENT, "2026-02-01")})
    publishers.release = lambda name: whole if "_all_" in name else changes
    table, condition = STEPS[step]
    empty.sql(f"""
        CREATE FUNCTION hold() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN PERFORM pg_sleep(600); END';
        CREATE TRIGGER hold BEFORE INSERT ON {table} FOR EACH ROW WHEN ({condition}) EXECUTE FUNCTION hold()""")
    held = "FROM pg_stat_activity WHERE wait_event = 'PgSleep' AND datname = current_database()"
    environment = isolated(DATABASE_URL=empty.url, **empty.settings)
    with subprocess.Popen([BINARIES / "kevctl", *SYNC], env=environment) as process:
        wait_for(step, lambda: empty.sql(f"SELECT 1 {held}"))
        process.send_signal(signal.SIGKILL)
    empty.sql(f"SELECT pg_terminate_backend(pid) {held}; DROP FUNCTION hold CASCADE")

    empty.json(*SYNC, "--supersede")
    assert empty.sql(COUNT) == [31] == empty.sql('SELECT count(*) FROM "CVEDescription"')
    assert empty.sql("SELECT words FROM kevctl_observation") == [STATEMENT]


def test_import_takes_the_zip_and_a_checkout_s_root(empty, tmp_path):
    (tmp_path / "list.zip.zip").write_bytes(cve_list.whole_list(many(5)))
    assert empty.json("import", "cve", tmp_path / "list.zip.zip")["imported"][0]["records"] == 5
    files = {
        "SECURITY.md": "Text.",
        "cves/deltaLog.json": "[]",
        f"cves/2026/9000xxx/{cve(6)}.json": json.dumps(cve_list.record(cve(6))),
    }
    for name, text in files.items():
        (tmp_path / "checkout" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "checkout" / name).write_text(text)
    empty.json("import", "cve", tmp_path / "checkout")
    assert empty.sql(COUNT) == [6]

    (tmp_path / "bomb.zip").write_bytes(cve_list.zipped([(f"{cve(7)}.json", " " * (17 << 20))]))
    assert "16 MiB" in empty.json("import", "cve", tmp_path / "bomb.zip", status=1)["error"]
