"""The console at a reviewer's speed, beside colleagues, and when things around it fail."""

import json
import socket
import ssl
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
import trustme
from playwright.sync_api import expect

from browser import look, press, sign_in
from harness import TOKEN, cve
from local.processes import ROOT, isolated
from local.runtime import function

BEARER = {"Authorization": f"Bearer {TOKEN}"}
TYPING_MS = 80


@pytest.fixture
def queue(site):
    """Five pending exploits that each suggest one CVE, in the queue's order."""
    site.db.json("review", "dismiss", "--source", "exploitdb", "--count", 3)
    for number in range(5):
        site.aws.client("s3").put_object(
            Bucket=site.bucket, Key=f"k{number}", Body=f"Much like {cve(number + 1)} was."
        )
        site.db.sql(
            """INSERT INTO "Exploit" (uuid, source, "exploitId", title, "s3Key", "createdAt", "updatedAt")
               VALUES (%s, 'exploitdb', %s, %s, %s, 0, 0)""",
            f"u{number}",
            f"1851{number}",
            f"Joomla! part {number} - SQL Injection",
            f"k{number}",
        )
    site.db.json("relink", "run", **site.settings)
    return site.db


def attached(db):
    return db.sql("SELECT exploit_uuid FROM kevctl_decision WHERE action = 'attach' ORDER BY id")


def open_item(page, uuid):
    sign_in(page)
    page.goto(f"/admin/resolve/{uuid}")
    look(page)


def test_retyping_a_refused_id_stays_in_the_field(page, queue):
    open_item(page, "u0")
    page.keyboard.press("a")
    page.keyboard.type("CVE-2021-4422", delay=TYPING_MS)
    press(page, "Enter")
    expect(page.get_by_label("Advisory ids")).to_be_focused()
    look(page)
    page.keyboard.type("CVE-2021-44221", delay=TYPING_MS)
    expect(page.get_by_label("Advisory ids")).to_have_value("CVE-2021-44221")
    page.keyboard.press("Escape")
    look(page)
    page.keyboard.type("2021-1111", delay=TYPING_MS)
    look(page)
    assert attached(queue) == []


@pytest.mark.parametrize("gap", [TYPING_MS, 400])
def test_a_double_tap_decides_one_exploit(page, queue, gap):
    open_item(page, "u0")
    page.keyboard.press("1")
    page.wait_for_timeout(gap)
    page.keyboard.press("1")
    page.wait_for_url("**/u1?*")
    look(page)
    assert attached(queue) == ["u0"]


def test_a_colleague_s_decision_is_shown_and_overruled_only_on_purpose(page, queue):
    sign_in(page)
    queue.json("review", "dismiss", "u0", "--by", "colleague", "--why", "A hoax.")
    page.goto("/admin/resolve/u0")
    expect(page.locator(".verdict")).to_contain_text("colleague dismissed it")
    expect(page.locator(".verdict")).to_contain_text("A hoax.")
    expect(page.locator("[data-decides], [data-key=a]")).to_have_count(0)
    page.get_by_text("Overrule this decision").click()
    form = page.locator("form[action$='/attach']")
    form.get_by_label("Advisory ids").fill(cve(11))
    form.get_by_label("Why you overrule it").fill("It is real.")
    form.get_by_label("Overrule colleague").check()
    form.get_by_role("button").click()
    expect(page.get_by_role("alert")).to_contain_text(f"has rejected {cve(11)}")
    form.get_by_label("attach it anyway").check()
    form.get_by_label("Overrule colleague").check()
    form.get_by_role("button").click()
    expect(page.locator(".verdict")).to_contain_text(f"reviewer attached {cve(11)}")
    expect(page.locator("main")).to_contain_text("A hoax.")


def test_next_skips_nothing_and_a_link_can_be_found_again(page, queue):
    open_item(page, "u2")
    for uuid in ("u0", "u1"):
        queue.json("review", "dismiss", uuid)
    press(page, "1")
    expect(page.locator("h1")).to_contain_text("part 3")
    page.goto(f"/admin/resolve?decided=true&text={cve(3)}")
    expect(page.locator("td.name")).to_have_text(["Joomla! part 2 - SQL Injection"])
    page.goto(f"/cve/{cve(3)}")
    page.locator("li", has_text="part 2").get_by_text("Review this link").click()
    expect(page.get_by_role("button", name="Unlink")).to_be_visible()


def test_a_bulk_dismissal_shows_samples_needs_its_count_and_is_undone(page, queue):
    sign_in(page)
    page.get_by_text("Dismiss all 5").click()
    expect(page.locator("form ul")).to_contain_text("part 4")
    page.get_by_label("Reason").press("Enter")
    assert queue.json("review", "list")["total"] == 5
    page.get_by_label("To confirm").fill("5")
    press(page, "Enter")
    expect(page.get_by_role("status")).to_contain_text("dismissed 5 in bulk")
    page.get_by_role("button", name="Reopen them").click()
    expect(page.get_by_role("status")).to_have_text("Reopened 5.")


@pytest.mark.parametrize("trouble", ["expiry", "colleague"])
def test_a_typed_advisory_is_not_lost(page, queue, trouble):
    open_item(page, "u1")
    page.keyboard.press("m")
    page.get_by_label("Description").fill("Ten minutes' work.")
    page.get_by_label("cannot be taken back").check()
    if trouble == "expiry":
        queue.sql("UPDATE kevctl_session SET expires_at = now()")
    else:
        queue.json("review", "attach", "u1", cve(2), "--by", "colleague")
    page.get_by_role("button", name="Mint").click()
    if trouble == "expiry":
        page.get_by_label("Your token").fill(TOKEN)
        press(page, "Enter")
    expect(page.get_by_role("alert")).to_contain_text("Nothing was done")
    expect(page.get_by_label("Description")).to_have_value("Ten minutes' work.")
    page.goto(page.url)
    expect(page.locator("h1")).to_contain_text("part 1")


def test_signing_in_returns_to_the_page_and_signing_out_ends_every_copy(page, queue, site):
    page.goto("/admin/resolve/u3")
    page.get_by_label("Your token").fill(TOKEN)
    press(page, "Enter")
    expect(page.locator("h1")).to_contain_text("part 3")
    copy = {"Cookie": "{name}={value}".format(**page.context.cookies()[0])}
    assert site.get("/admin/resolve", headers=copy).status_code == 200
    page.get_by_role("button", name="Sign out").click()
    page.wait_for_url("/")
    assert site.get("/admin/resolve", headers=copy).status_code == 401
    elsewhere = site.post("/admin/sign-in", data={"token": TOKEN, "next": "//x.example/admin/"})
    assert elsewhere.headers["Location"] == "/admin/resolve"


def test_search_takes_what_reviewers_type_and_messages_name_no_table(site, queue):
    for query, total in [
        (f"text={cve(2)}", 1),
        ("text=EDB-18510", 1),
        ("text=joomla+sql", 5),
        ("source=Exploit-DB", 5),
    ]:
        assert (
            site.get(f"/admin/reviews/exploit-link?{query}", headers=BEARER).json()["total"]
            == total
        )
    assert (
        "Give from 1 to 100 advisory ids"
        in site.post("/admin/resolve/u0/attach", headers=BEARER, data={"ids": " "}).text
    )
    mint = {"id": "XPL-2026-1", "title": "T", "description": "D", "confirm": "true"}
    said = [
        site.post(f"/admin/resolve/{uuid}/mint", headers=BEARER, data=mint).text
        for uuid in ("u0", "u1")
    ]
    assert "has been issued already" in said[1]


class FaultyBucket(BaseHTTPRequestHandler):
    def do_GET(self):
        if self.server.fault == "hangs":
            return self.server.is_over.wait()
        denial = b"<Error><Code>AccessDenied</Code></Error>"
        body = denial if self.server.fault == "denies" else f"# CVE: {cve(1)}\n".encode()
        self.send_response_only(403 if body == denial else 200)
        self.send_header("Content-Length", str(len(body) + 100 * (body != denial)))
        self.end_headers()
        self.wfile.write(body)


@pytest.mark.parametrize(
    ("fault", "said"),
    [("denies", "403 AccessDenied"), ("hangs", "did not answer"), ("cuts", "cut short")],
)
def test_a_failing_bucket_is_named_and_links_nothing(db, browser, fault, said):
    bucket = ThreadingHTTPServer(("127.0.0.1", 0), FaultyBucket)
    bucket.fault, bucket.is_over = fault, threading.Event()
    threading.Thread(target=bucket.serve_forever, daemon=True).start()
    settings = {
        "endpoint": f"http://127.0.0.1:{bucket.server_port}",
        "S3_BUCKET_NAME": "bodies",
        "AWS_MAX_ATTEMPTS": "1",
    }
    settings |= {
        "KEVCTL_ADMIN_TOKENS": f"reviewer:{TOKEN}",
        "SHARD_QUEUE_URL": "q",
        "FINALISE_QUEUE_URL": "q",
    }
    db.json("relink", "run")
    path = "/admin/resolve/" + db.json("review", "show", "exploitdb:990003")["uuid"]
    env, event = (
        isolated(DATABASE_URL=db.url, **settings),
        json.loads((ROOT / "events/api-explain.json").read_text()),
    )
    with function("api", env) as api:
        answer = api.invoke(event | {"rawPath": path, "headers": event["headers"] | BEARER})
    assert answer["statusCode"] == 200 and (
        "slow to answer" in answer["body"] or said in answer["body"]
    )
    with db.serve(**settings) as site, browser.new_page(extra_http_headers=BEARER) as page:
        page.goto(site.url + path)
        expect(page.locator("main")).to_contain_text(said)

    # With no time at all, a run leaves its shard for the worker.
    run = db.json("relink", "run", status=3, EXPECTED_DURATION_MINUTES="5")["runId"]
    links = db.sql('SELECT count(*) FROM "ExploitCVE"')
    message = {"messageId": "m", "body": json.dumps({"job": "relink", "runId": run, "shard": 0})}
    with function("worker", env) as worker:
        worker.invoke({"Records": [message]})
    bucket.is_over.set()
    unreadable = db.sql(
        """SELECT 1 FROM "AdminReview" WHERE "qaChecks" #>> '{body,state}' = 'unreadable'"""
    )
    failed = db.sql("SELECT 1 FROM kevctl_shard WHERE last_error LIKE '%bucket cannot be read%'")
    assert (bool(unreadable), bool(failed)) == (fault == "cuts", fault != "cuts")
    assert db.sql('SELECT count(*) FROM "ExploitCVE"') == links


def tls_proxy(upstream_port):
    """Ends TLS as a load balancer does, and says so to the server."""
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    trustme.CA().issue_cert("127.0.0.1").configure_cert(context)
    listener = socket.create_server(("127.0.0.1", 0))

    def pump(source, sink):
        with suppress(OSError):
            while data := source.recv(65536):
                sink.sendall(
                    data.replace(b" HTTP/1.1\r\n", b" HTTP/1.1\r\nX-Forwarded-Proto: https\r\n")
                )

    def serve():
        while True:
            with suppress(OSError):
                ends = (
                    context.wrap_socket(listener.accept()[0], server_side=True),
                    socket.create_connection(("127.0.0.1", upstream_port)),
                )
                for pair in (ends, ends[::-1]):
                    threading.Thread(target=pump, args=pair, daemon=True).start()

    threading.Thread(target=serve, daemon=True).start()
    return f"https://127.0.0.1:{listener.getsockname()[1]}"


def test_a_reviewer_works_behind_a_tls_proxy(browser, site, queue):
    url = tls_proxy(int(site.url.rsplit(":", 1)[1]))
    with browser.new_page(base_url=url, ignore_https_errors=True) as page:
        open_item(page, "u0")
        press(page, "1")
        assert page.url.startswith(url) and page.context.cookies()[0]["secure"]
    assert attached(queue) == ["u0"]
