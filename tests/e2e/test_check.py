"""Checking scans, watching them, and the one list for scanners."""

import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from vunnel.providers.kev.manager import Manager
from vunnel.workspace import Workspace

from harness import SAMPLE_LIST, cve
from local.processes import SAMPLE

SCANS = SAMPLE / "scans"


def ids(checked):
    return [finding["cveId"] for finding in checked["findings"]]


@pytest.fixture
def listed(db):
    db.json("kev", "run")
    return db


def test_a_check_gives_what_we_or_an_authority_list(listed):
    checked = listed.json("check", SCANS / "trivy.json")
    assert sorted(ids(checked)) == [cve(1), cve(5)]
    ours = next(one for one in checked["findings"] if one["cveId"] == cve(1))
    assert (ours["package"], ours["fix"]["versions"]) == ("edge-gateway", ["4.2.1"])
    assert ours["lastSeen"] and ours["epss"]
    assert ids(listed.json("check", SCANS / "trivy.json", "--all"))[2:] == [cve(6)]
    said = listed.kevctl("check", "--fail", stdin=(SCANS / "qualys.csv").read_text(), status=4)
    assert "1 with no CVE" in said.stdout and "2 are exploited" in said.stdout
    listed.kevctl("check", "--fail", stdin=cve(6))
    several = listed.kevctl("kev", "explain", cve(1), cve(6)).stdout
    assert cve(1) in several and cve(6) in several


def test_what_an_authority_has_just_listed_comes_first(listed):
    listed.sql(
        """UPDATE "Kev" SET "createdAt" = 1700000000, "knownRansomwareCampaignUse" = 'Unknown'"""
    )
    assert ids(listed.json("check", SCANS / "trivy.json")) == [cve(1), cve(5)]
    listed.sql("""UPDATE "Kev" SET "dateAdded" = extract(epoch FROM now()) WHERE source = 'CISA'""")
    assert ids(listed.json("check", SCANS / "trivy.json")) == [cve(5), cve(1)]


def test_neither_a_bad_file_nor_a_bad_catalogue_looks_like_a_clean_scan(listed, new_database):
    said = listed.kevctl("check", SCANS / "ids.txt", SAMPLE / "feeds/snort/made-up.rules", status=1)
    assert "made-up.rules" in said.stderr and not said.stdout
    listed.sql("UPDATE kevctl_run SET started_at = started_at - interval '3 days'")
    assert "stale" in listed.kevctl("check", "--fail", stdin=cve(6), status=3).stdout
    blank = new_database()
    blank.json("migrate")
    assert "no catalogue" in blank.kevctl("check", stdin=cve(6), status=1).stderr


class Hook(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if self.server.is_up:
            self.server.texts.append(body["text"])
        self.send_response_only(200 if self.server.is_up else 503)
        self.end_headers()


def test_a_watch_is_told_once_through_the_outbox_and_is_never_public(listed):
    hook = HTTPServer(("127.0.0.1", 0), Hook)
    hook.texts, hook.is_up = [], False
    threading.Thread(target=hook.serve_forever, daemon=True).start()
    listed.settings = {"KEVCTL_WEBHOOK_URL": f"http://127.0.0.1:{hook.server_port}/secret"}
    name = "<!channel> shop"
    assert len(listed.json("watch", "add", name, SCANS / "trivy.json")["listed"]) == 2
    listed.json("watch", "add", "cameras", "--vendor", "nobody")
    listed.sql("""INSERT INTO "MsrcAdvisory" VALUES (%s, true, 1767225600)""", cve(6))
    said = listed.kevctl("kev", "run", "--force").stderr
    assert "still in the outbox" in said and "/secret" not in said
    hook.is_up = True
    for _ in range(2):
        listed.json("kev", "run", "--force")
    (text,) = hook.texts
    assert cve(6) in text and "libcam" in text and cve(1) not in text and "<!" not in text
    with listed.serve() as site:
        for path in ("/", "/changes", "/status", f"/cve/{cve(6)}", "/v2/vulnetix-kev/changes"):
            assert "shop" not in site.get(path).text
    listed.json("watch", "remove", name)
    assert [one["name"] for one in listed.json("watch", "list")["watches"]] == ["cameras"]


def test_vunnel_loads_the_combined_list(listed, tmp_path):
    with listed.serve() as site:
        url = f"{site.url}/known_exploited_vulnerabilities.json?include=cisa,enisa"
        loaded = list(Manager(url=url, workspace=Workspace(tmp_path, "kev", create=True)).get())
        ours = site.get("/known_exploited_vulnerabilities.csv?vendor=anvil").text
    found = [id for id, _ in loaded]
    assert {*SAMPLE_LIST, cve(5)} <= set(found) and len(found) == len(set(found))
    assert cve(1) in ours and cve(2) not in ours
