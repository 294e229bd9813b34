"""The routes, through `kevctl serve` and through the `api` binary."""

import base64
import csv
import gzip
import json
import re
import subprocess
from urllib.parse import urlsplit
from xml.etree import ElementTree

from harness import SAMPLE_LIST, TOKEN, cve
from local.processes import PYTHON_TOOLS, ROOT, isolated
from local.runtime import function

QUEUE = "/admin/reviews/exploit-link"
BEARER = {"Authorization": f"Bearer {TOKEN}"}
PAGES = [
    "/",
    "/changes",
    "/statistics",
    "/status",
    "/method",
    "/why?cve=" + cve(6),
    "/cve/" + cve(1),
]
CONSOLE = [
    ("get", "/admin"),
    ("get", "/admin/resolve"),
    ("get", "/admin/resolve/{uuid}"),
    ("get", "/admin/dismiss"),
    ("post", "/admin/dismiss"),
    ("post", "/admin/sign-out"),
    ("post", "/admin/reopen"),
    ("get", "/admin/resolve/{uuid}/body"),
    *(
        ("post", "/admin/resolve/{uuid}/" + one)
        for one in ("attach", "mint", "dismiss", "unlink", "reopen")
    ),
]


def operations(site):
    paths = site.get("/openapi.json").json()["paths"]
    return [(method, path) for path, methods in paths.items() for method in methods]


def public_reads(site, about):
    paths = [path.replace("{id}", about) for _, path in operations(site) if QUEUE not in path]
    files = ["/feed.atom", *(f"/known_exploited_vulnerabilities.{end}" for end in ("json", "csv"))]
    whole = ["format=csv", "include-references=1&include=enisa", "reason=zero_day_itw"]
    return [*paths, *files, *(f"/v2/vulnetix-kev?{query}" for query in whole)]


def test_the_catalogue_s_parameters(site):
    def ids(path):
        return [item["cveId"] for item in site.get(path).json()["items"]]

    whole = site.get("/v2/vulnetix-kev?_t=1", headers={"Authorization": "ApiKey a:b"}).json()
    assert whole["items"] == site.db.json("kev", "list")["items"]
    both = "/v2/vulnetix-kev?reason=misp_sighting&reason=yara_rule"
    assert (len(ids(both)), ids(f"{both}&mode=all")) == (3, [cve(9)])
    assert ids("/v2/vulnetix-kev?limit=2&offset=1") == ids("/v2/vulnetix-kev")[1:3]
    assert cve(5) in ids("/v2/vulnetix-kev?include=cisa,enisa")
    assert ids(f"/v2/kev?cveId={cve(1).lower()}&source=vulnetix&source=cisa") == [cve(1)]
    (item,) = site.get("/v2/vulnetix-kev?reason=snort_rule&includeReferences=1").json()["items"]
    assert [len(item["references"][kind]) for kind in ("snort", "nuclei", "metasploit")] == [
        1,
        1,
        0,
    ]
    rows = csv.DictReader(site.get("/v2/vulnetix-kev?format=csv&limit=1").text.splitlines())
    assert sorted(row["cveId"] for row in rows) == SAMPLE_LIST
    assert len(ElementTree.fromstring(site.get("/feed.atom").content).findall("{*}entry")) == 6
    exploits = site.get(f"/v2/vuln/{cve(8).lower()}/exploits").json()["exploits"]
    assert [(one["source"], one["hasArchive"]) for one in exploits] == [("exploitdb", True)]

    for path, named in [
        ("/v2/vulnetix-kev?limit=5001", "limit"),
        ("/v2/vulnetix-kev?reason=bogus", "reason"),
        ("/v2/vulnetix-kev?reasons=yara_rule", "reasons"),
        ("/v2/vulnetix-kev?q=" + "word+" * 31, "q"),
        ("/v2/kev?since=yesterday", "since"),
        ("/v2/kev?vendor=%00", "vendor"),
        ("/v2/vuln/CVE-20-1/kev", "id"),
    ]:
        answer = site.get(path)
        assert (answer.status_code, answer.json()["error"].split(":")[0].split("[")[0]) == (
            400,
            named,
        )


def test_no_catalogue_surface_serves_a_graduated_or_suppressed_entry(site):
    tell_why = ("/v2/vuln/", "/v2/vulnetix-kev/changes", "/changes", "/why")
    surfaces = [p for p in public_reads(site, cve(1)) + PAGES if not p.startswith(tell_why)]
    surfaces = [path.replace("/v2/kev", "/v2/kev?source=vulnetix") for path in surfaces]
    before = {path: site.get(path) for path in surfaces}
    site.db.json("kev", "suppress", cve(2), "--why", "A test.")
    site.db.sql(
        """UPDATE "Kev" SET "cveID" = %s WHERE source = 'CISA' AND "cveID" = %s""", cve(3), cve(5)
    )

    serving = [path for path in surfaces if cve(3) in before[path].text]
    assert len(serving) >= 11
    for path in surfaces:
        now = site.get(path, headers={"If-None-Match": before[path].headers["ETag"]})
        assert cve(2) not in now.text and cve(3) not in now.text, path
        assert now.status_code == 200 or path not in serving, path
    for withheld, status in ((cve(2), "suppressed"), (cve(3), "graduated")):
        assert site.get(f"/cve/{withheld}").status_code == 404
        assert site.get(f"/v2/vuln/{withheld}/kev").json()["status"] == status
    assert [site.get("/kev/stats").json()[name] for name in ("listed", "graduated")] == [4, 1]


def test_an_unchanged_answer_is_a_304_and_nothing_private_is_public(site):
    for path in public_reads(site, cve(4)) + PAGES:
        first = site.get(path)
        assert (
            first.status_code == 200
            and "default-src 'none'" in first.headers["Content-Security-Policy"]
        )
        assert not re.search(r"192\.0\.2\.|198\.51\.100\.|203\.0\.113\.|2001:db8", first.text), path
        if path != "/health":
            again = site.get(path, headers={"If-None-Match": first.headers["ETag"]})
            assert again.status_code == 304, path


def test_no_admin_route_answers_a_stranger(site):
    uuid = site.db.json("review", "list")["items"][0]["uuid"]
    routes = [one for one in operations(site) if QUEUE in one[1]] + CONSOLE
    before = site.db.platform_rows()
    strangers = [
        {},
        {"Authorization": f"Bearer {TOKEN}x"},
        {"Cookie": "kevctl_session=9999999999.00"},
    ]
    with site.db.serve() as closed:
        for method, path in routes:
            path = path.replace("{uuid}", uuid)
            for headers in strangers:
                assert site.request(method, path, headers=headers, json={}).status_code == 401, path
            assert closed.request(method, path, headers=BEARER, json={}).status_code == 403, path
    assert site.db.platform_rows() == before
    said = site.db.kevctl("serve", status=2, KEVCTL_ADMIN_TOKENS="reviewer:hunter2").stderr
    assert "under 32 characters" in said and "hunter2" not in said


def test_a_session_s_actions_need_its_csrf_token(site):
    uuid = site.db.json("review", "list")["items"][0]["uuid"]
    secure = {"X-Forwarded-Proto": "https"}
    cookie = site.post("/admin/sign-in", data={"token": TOKEN}, headers=secure).headers[
        "Set-Cookie"
    ]
    assert (
        all(flag in cookie for flag in ("HttpOnly", "SameSite=Strict", "Secure"))
        and TOKEN not in cookie
    )
    session = {"Cookie": cookie.split(";")[0]}
    for method, path in operations(site) + CONSOLE:
        if method == "post":
            assert (
                site.post(path.replace("{uuid}", uuid), headers=session, json={}).status_code == 403
            )
    csrf = re.search(
        r'name="csrf" value="(\w+)"', site.get("/admin/resolve", headers=session).text
    )[1]
    dismiss, session["X-CSRF-Token"] = f"{QUEUE}/{uuid}/dismiss", csrf
    assert (
        site.post(dismiss, headers=session | {"Sec-Fetch-Site": "cross-site"}, json={}).status_code
        == 403
    )
    assert site.post(dismiss, headers=session, json={}).json()["reviewedBy"] == "reviewer"


def test_a_program_works_through_the_queue(site):
    def post(path, status=200, **body):
        answer = site.post(f"{QUEUE}/{path}", headers=BEARER, json=body)
        assert answer.status_code == status, answer.text
        return answer.json()

    first, second, _ = [one["uuid"] for one in site.get(QUEUE, headers=BEARER).json()["items"]]
    assert cve(6) in site.get(f"{QUEUE}/{first}/body", headers=BEARER).json()["text"]
    post(f"{first}/attach", 409, ids=[cve(6)], version="stale")
    assert post(f"{first}/attach", ids=[cve(6)])["links"][0]["id"] == cve(6)
    assert post(f"{first}/unlink", id=cve(6))["status"] == "pending"
    new = {"id": "XPL-2026-1", "title": "T", "description": "D"}
    post(f"{second}/mint", 400, **new)
    post(f"{second}/mint", confirm=True, **new)
    taken = site.get(f"{QUEUE}/dictionary?q=XPL-2026-001", headers=BEARER).json()
    assert taken == {"free": False, "heldBy": "GcveIssuance", "nextSequence": 2}
    assert len(site.get("/v2/vuln/gcve-110-xpl-2026-1/exploits").json()["exploits"]) == 1
    counted = site.get(f"{QUEUE}/matching?source=exploitdb", headers=BEARER).json()
    done = post("dismiss?source=exploitdb", **counted)
    assert (
        done["dismissed"] == 2
        and site.get(f"{QUEUE}?decided=true", headers=BEARER).json()["total"] == 3
    )
    assert [one["action"] for one in post(f"{first}/reopen")["history"]] == [
        "attach",
        "unlink",
        "dismiss",
        "reopen",
    ]
    assert post("reopen", bulkId=done["bulkId"]) == {"reopened": 1}


def test_a_fault_shows_no_sql_and_staleness_is_a_503(site):
    site.db.sql("UPDATE kevctl_run SET started_at = started_at - interval '27 hours'")
    assert site.get("/health").status_code == 503
    site.db.sql("ALTER VIEW kevctl_served_listing RENAME TO gone")
    for accept in ("*/*", "text/html"):
        answer = site.get("/v2/kev", headers={"Accept": accept})
        assert answer.status_code == 500 and "kevctl_" not in answer.text


def test_the_function_answers_as_the_server_does(site):
    def timeless(text):
        text = text.replace(site.url, "https://kev.example")
        return re.sub(r'"(generatedAt|timestamp|dateReleased|ageSeconds)":[^,}]+', "", text)

    event = json.loads((ROOT / "events/api-explain.json").read_text())
    uuid = site.db.json("review", "list")["items"][0]["uuid"]
    private = [
        QUEUE,
        f"{QUEUE}/{uuid}/body",
        f"/admin/resolve/{uuid}",
        "/nothing",
        "/v2/kev?limit=0",
    ]
    repeats = "/v2/vulnetix-kev?reason=misp_sighting&reason=yara_rule&mode=all&include=cisa,enisa"
    with function("api", isolated(DATABASE_URL=site.db.url, **site.settings)) as api:

        def ask(path, method="GET", **more):
            url = urlsplit(path)
            event["requestContext"]["http"]["method"] = method
            return api.invoke(event | {"rawPath": url.path, "rawQueryString": url.query} | more)

        for path in [
            *public_reads(site, cve(1)),
            *PAGES,
            *private,
            repeats,
            "/v2/kev?vendor=a+b%26",
        ]:
            answer = ask(path, headers=event["headers"] | BEARER | {"accept-encoding": "gzip"})
            body = answer["body"]
            if answer["headers"].get("content-encoding"):
                body = gzip.decompress(base64.b64decode(body)).decode()
            expected = site.get(path, headers=BEARER)
            assert (answer["statusCode"], timeless(body)) == (
                expected.status_code,
                timeless(expected.text),
            )
        (cookie,) = ask("/admin/sign-in", "POST", body=f"token={TOKEN}")["cookies"]
        assert "Secure" in cookie
        assert ask("/admin/resolve", cookies=[cookie.split(";")[0]])["statusCode"] == 200


def test_schemathesis_finds_no_fault_or_departure_from_the_document(site, tmp_path):
    # It would call a well-formed refusal, of an id that no CVE can have, say, a departure.
    command = [PYTHON_TOOLS / "schemathesis", "run", f"{site.url}/openapi.json", "--seed", "1"]
    command += ["--checks", "all", "--exclude-checks", "positive_data_acceptance"]
    command += ["--max-examples", "25", "--header", f"Authorization: Bearer {TOKEN}"]
    command += ["--suppress-health-check", "all"]
    done = subprocess.run(
        command, cwd=tmp_path, env=isolated(), capture_output=True, text=True, check=False
    )
    assert done.returncode == 0, done.stdout + done.stderr
