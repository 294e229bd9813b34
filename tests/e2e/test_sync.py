"""`kevctl feeds sync` against a server on loopback that has the made-up sample."""

import gzip
import json

import pytest

from harness import SAMPLE_LIST, cve
from local.processes import SAMPLE
from publishers import FILES, PAGED, TOKEN, Publishers, serving, status


@pytest.fixture
def publishers(empty):
    server = Publishers(SAMPLE / "feeds", page_size=2)
    empty.settings = server.settings | {"KEVCTL_FEED_TIMEOUT_SECONDS": "2"}
    yield server
    server.shutdown()


def stall(request):
    request.rfile.read(1)


def cut(request):
    request.reply(200, request.whole[:-40], {"Content-Length": len(request.whole)})


def errors(summary):
    return {feed["kind"]: feed["error"] for feed in summary["feeds"] if feed["error"]}


def answers(publishers, kind):
    return [code for asked, code, _ in publishers.asked if asked == kind]


def test_it_gives_the_list_that_importing_the_files_does(empty, publishers, new_database):
    direct = new_database()
    direct.json("migrate")
    publishers.import_directly(direct, [*PAGED, *FILES])
    empty.json("feeds", "sync", VULNCHECK_API_TOKEN=TOKEN)
    for database in (empty, direct):
        database.json("kev", "run")
    assert empty.entries() == direct.entries() != []
    assert empty.json("kev", "explain", cve(11))["status"] == "rejected"

    before = empty.platform_rows()
    publishers.asked.clear()
    assert empty.json("feeds", "sync", VULNCHECK_API_TOKEN=TOKEN)["rowsChanged"] == 0
    assert empty.platform_rows() == before
    assert all(answers(publishers, kind) == [304] for kind in FILES)
    assert answers(publishers, "cve") == [304] and answers(publishers, "msrc") == [
        200,
        200,
    ]
    empty.json("feeds", "sync", "cisa", "--full")
    assert answers(publishers, "cisa") == [304, 200]


def test_a_fault_that_passes_is_tried_again(empty, publishers):
    faults = {"cisa": status(429), "enisa": status(500), "nuclei": stall, "snort": cut}
    for kind, fault in faults.items():
        publishers.faults[kind] = [fault]
    summary = empty.json("feeds", "sync", *faults)
    assert all(feed["records"] > 0 for feed in summary["feeds"])
    assert (answers(publishers, "cisa"), answers(publishers, "snort")) == ([429, 200], [200, 200])


def test_a_failed_feed_keeps_its_rows_and_stops_no_other(empty, publishers):
    empty.import_sample()
    before = empty.platform_rows()
    bomb = gzip.compress(b" " * 2**20) * 2000
    entity = b'<!DOCTYPE d [<!ENTITY x SYSTEM "made-up.txt">]><cvrfdoc>&x;</cvrfdoc>'
    faults = {
        "cisa": ([serving(b"<!DOCTYPE html><h1>Down for maintenance</h1>")], "not a feed"),
        "enisa": ([status(500)] * 4, "500"),
        "exploitdb": ([cut] * 4, "cannot download"),
        "metasploit": ([status(429, **{"Retry-After": "3600"})], "a wait of 3600 seconds"),
        "snort": ([serving(bomb)], "16 MiB"),
        "msrc": ([None, serving(entity)], "which are never expanded"),
        "circl": ([serving(b'{"metadata": {"count": 9}, "data": []}')], "an empty page"),
    }
    publishers.faults |= {kind: list(staged) for kind, (staged, _) in faults.items()}
    failed = errors(empty.json("feeds", "sync", status=3))
    assert failed.keys() == faults.keys()
    for kind, (_, cause) in faults.items():
        assert cause in failed[kind]
    assert empty.platform_rows() == before and len(answers(publishers, "metasploit")) == 1

    assert empty.json("kev", "run")["warnings"] == []
    empty.sql(
        "UPDATE kevctl_feed_status SET stale_at = stale_at - interval '3 days' WHERE kind = 'cisa'"
    )
    (cisa,) = [one for one in empty.json("feeds", "status", status=3)["feeds"] if one["stale"]]
    assert (cisa["kind"], cisa["records"], cisa["lastError"]) == ("cisa", 2, failed["cisa"])
    assert "cisa feed is stale" in empty.json("kev", "run", "--force", status=3)["warnings"][0]
    assert empty.listed() == SAMPLE_LIST
    empty.json("feeds", "sync")
    assert not any(one["lastError"] for one in empty.json("feeds", "status")["feeds"])


@pytest.mark.parametrize("code", [304, 404])
def test_nothing_is_listed_until_cisa_s_list_has_arrived(empty, publishers, code):
    publishers.faults["cisa"] = [status(code)]
    empty.json("feeds", "sync", status=3)
    assert "CISA's list" in empty.json("kev", "run")["skipReason"]
    assert empty.listed() == []
    publishers.import_directly(empty, ["cisa"])
    assert empty.json("kev", "run")["added"] > 0


def test_a_sync_holds_back_a_cut_list_until_forced_and_repairs_a_cut_import(
    empty, publishers, tmp_path
):
    rows = [
        "cveID,vendorProject,dateAdded\n",
        *(f"{cve(number)},Acme,2026-01-01\n" for number in range(1, 21)),
    ]
    whole, short = ("".join(some).encode() for some in (rows, rows[:11]))
    sync, count = ("feeds", "sync", "cisa"), 'SELECT count(*) FROM "Kev"'
    publishers.files["cisa"] = whole
    empty.json(*sync)
    (tmp_path / "cut.csv").write_bytes(short)
    assert (
        empty.json("import", "cisa", tmp_path / "cut.csv", status=3)["imported"][0]["heldBack"]
        == 10
    )
    empty.json("import", "cisa", tmp_path / "cut.csv", "--force")
    empty.json(*sync)
    assert empty.sql(count) == [20]

    publishers.files["cisa"] = short
    for _day in range(2):
        assert "lacks 10 stored records" in empty.json(*sync, status=3)["warnings"][0]
    assert empty.sql(count) == [20]
    assert empty.json(*sync, "--force")["feeds"][0]["withdrawn"] == 10


def test_cisa_s_own_copy_is_used_when_its_site_refuses(empty, publishers):
    publishers.faults["cisa"] = [status(403)]
    assert empty.json("feeds", "sync", "cisa")["feeds"][0]["records"] == 2
    assert publishers.asked[1][2]["path"].startswith("/cisagov/kev-data/")


def test_an_empty_first_answer_is_not_circl_s_whole_history(empty, publishers):
    publishers.faults["circl"] = [serving(b'{"metadata": {"count": 0}, "data": []}')]
    assert "holds no sightings" in errors(empty.json("feeds", "sync", "circl", status=1))["circl"]
    empty.json("feeds", "sync", "circl")
    assert empty.sql('SELECT count(*) FROM "Exploit"') == [7]


def test_microsoft_s_latest_two_months_are_fetched_again_under_the_same_date(empty, publishers):
    (flagged,) = publishers.documents.values()
    unflagged = flagged.replace(b"Exploited:Yes", b"Exploited:No")
    others = unflagged.replace(b"CVE-2026-", b"CVE-2025-")
    publishers.documents = {"2026-Oct": others, "2026-Nov": unflagged, "2026-Dec": others}
    publishers.msrc = lambda *_: {
        "value": [{"ID": name, "CurrentReleaseDate": "2026"} for name in publishers.documents]
    }
    empty.json("feeds", "sync", "msrc")
    publishers.documents["2026-Nov"], publishers.asked = flagged, []
    empty.json("feeds", "sync", "msrc")
    assert empty.sql('SELECT "cveId" FROM "MsrcAdvisory" WHERE "isExploited"') == [cve(2)]
    assert answers(publishers, "msrc") == [200] * 3


def test_every_month_is_read_again_after_a_lost_flag_even_if_that_sync_dies(empty, publishers):
    (flagged,) = publishers.documents.values()
    unflagged = flagged.replace(b"Exploited:Yes", b"Exploited:No")
    others = unflagged.replace(b"CVE-2026-", b"CVE-2025-")
    publishers.documents = {"2026-Oct": others, "2026-Nov": flagged, "2026-Dec": others}
    empty.json("feeds", "sync", "msrc")
    publishers.documents["2026-Nov"] = unflagged
    empty.sql("""
        CREATE FUNCTION die() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RAISE ''died''; END';
        CREATE TRIGGER die BEFORE DELETE ON kevctl_feed_bookmark FOR EACH ROW EXECUTE FUNCTION die()""")
    assert "died" in errors(empty.json("feeds", "sync", "msrc", status=1))["msrc"]
    empty.sql("DROP FUNCTION die CASCADE")

    for is_october_read in (True, False):
        publishers.asked.clear()
        empty.json("feeds", "sync", "msrc")
        assert ("2026-Oct" in str(publishers.asked)) == is_october_read


def crowd(publishers):
    """Eleven sightings: five on one day, and six on days of their own."""
    days = [*["2026-06-20"] * 5, *(f"2026-0{month}-01" for month in range(1, 7))]
    sighting = {"type": "exploited", "vulnerability": cve(1)}
    publishers.sightings = [
        sighting | {"uuid": str(number), "creation_timestamp": f"{day}T00:00:00Z"}
        for number, day in enumerate(days)
    ]


def test_paged_feeds_go_on_from_where_they_stopped(empty, publishers):
    crowd(publishers)
    publishers.page_size, sync = 1, ("feeds", "sync", "circl", "vulncheck")
    publishers.faults |= {"circl": [None] * 8 + [status(403)], "vulncheck": [None, status(403)]}
    assert len(errors(empty.json(*sync, status=1, VULNCHECK_API_TOKEN=TOKEN))) == 2
    stopped = {kind: query for kind, code, query in publishers.asked if code == 403}
    publishers.asked.clear()
    empty.json(*sync, VULNCHECK_API_TOKEN=TOKEN)
    assert {kind: query for kind, _, query in reversed(publishers.asked)} == stopped
    assert empty.sql('SELECT count(*) FROM "Exploit"') == [11]
    assert empty.sql('SELECT count(*) FROM "Kev"') == [len(publishers.entries)]


def test_sightings_that_a_walk_missed_are_asked_for_again(empty, publishers):
    crowd(publishers)
    shuffled = [*publishers.sightings[:10], publishers.sightings[0]]
    page = {"metadata": {"count": 11}, "data": shuffled}
    publishers.faults["circl"] = [serving(json.dumps(page).encode())]
    for stored in (10, 11):
        empty.json("feeds", "sync", "circl")
        assert empty.sql('SELECT count(*) FROM "Exploit"') == [stored]


def test_a_repeated_page_ends_the_feed_with_an_error(empty, publishers):
    crowd(publishers)
    page = {"metadata": {"count": 11, "per_page": 2}, "data": publishers.sightings[:2]}
    circle = {"_meta": {"next_cursor": "1"}, "data": publishers.entries[:1]}
    publishers.faults["circl"] = [serving(json.dumps(page).encode())] * 9
    publishers.faults["vulncheck"] = [serving(json.dumps(circle).encode())] * 9
    summary = empty.json("feeds", "sync", "circl", "vulncheck", status=1, VULNCHECK_API_TOKEN=TOKEN)
    assert ["the same page twice" in error for error in errors(summary).values()] == [True, True]


def test_settings_are_checked_and_no_secret_in_them_is_shown(empty, publishers):
    assert "VULNCHECK_API_TOKEN" in empty.kevctl("feeds", "sync", "vulncheck", status=1).stderr
    said = empty.kevctl("feeds", "sync", status=2, KEVCTL_FEED_URL_PROJECT_ZERO="ftp://a:hunter2@b")
    assert "KEVCTL_FEED_URL_PROJECT_ZERO" in said.stderr and "hunter2" not in said.stderr
    own = (
        publishers.settings["KEVCTL_FEED_MIRROR"].replace("//", "//a:hunter2@")
        + "/export?k=hunter2"
    )
    said = empty.kevctl("feeds", "sync", "project-zero", status=1, KEVCTL_FEED_URL_PROJECT_ZERO=own)
    assert "401" in said.stdout and "hunter2" not in said.stdout + said.stderr
