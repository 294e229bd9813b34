"""Every route and page of `kevctl serve`, alone and under load."""

import itertools
import sys
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from http.client import HTTPConnection

from bench.corpus import Corpus
from bench.services import Aws
from bench.timing import p95, show
from local.demo import KEVCTL
from local.processes import free_port, isolated, serving

TOKEN = "made-up-token-for-the-benchmark-01"
# Enough that the p95 is not just the second-worst answer.
REQUESTS = 200
CLIENTS = 32
LOAD_SECONDS = 60
QUEUE = "/admin/reviews/exploit-link"


def paths(corpus: Corpus) -> list[str]:
    (pending,) = corpus.sql(
        """SELECT min("recordId") FROM "AdminReview" WHERE status = 'pending'"""
    )[0]
    return [
        "/",
        "/?q=vendor1+injection&reason=crowdsec_sighting&sort=vendor",
        "/?sort=epss",
        "/?sort=seen&vendor=vendor1",
        "/?q={cve}+CVE-2020-1000+CVE-2021-1000",
        "/method",
        "/cve/{cve}",
        "/why?cve={cve}",
        "/changes",
        "/statistics",
        "/status",
        "/v2/vulnetix-kev",
        "/v2/vulnetix-kev?limit=5000&includeReferences=1&include=cisa,enisa",
        "/v2/vulnetix-kev?format=csv",
        "/v2/vulnetix-kev/known_exploited_vulnerabilities.json",
        "/v2/vulnetix-kev/known_exploited_vulnerabilities.csv",
        "/v2/vulnetix-kev/changes",
        "/v2/vulnetix-kev/feed.atom",
        "/v2/kev?limit=200&sort=due",
        "/v2/vuln/{cve}/kev",
        "/v2/vuln/{cve}/exploits",
        "/kev/stats",
        "/kev/trend",
        "/kev/source-comparison",
        "/health",
        "/openapi.json",
        QUEUE,
        f"{QUEUE}?offset=15000",
        f"{QUEUE}?text=product12&hasSuggestion=false",
        f"{QUEUE}?text=injection",
        f"{QUEUE}?source=exploitdb",
        f"{QUEUE}/matching",
        f"{QUEUE}/dictionary?q=XPL-2026-1",
        f"{QUEUE}/{pending}",
        f"{QUEUE}/{pending}/body",
        "/admin/resolve",
        "/admin/resolve?source=exploitdb&text=product12",
        f"/admin/resolve/{pending}",
        f"/admin/resolve/{pending}?text=product12",
        "/admin/dismiss",
    ]


@contextmanager
def server(corpus: Corpus) -> Iterator[tuple[int, list[str]]]:
    """Gives its port, and some listed CVEs, picked at random."""
    aws, port = Aws(), free_port()
    corpus.kevctl("kev", "run")
    corpus.kevctl("relink", "run", **aws.settings)
    corpus.sql(
        """INSERT INTO kevctl_epss SELECT "cveId", random(), random() FROM "CVEMetadata" GROUP BY 1
           ON CONFLICT DO NOTHING"""
    )
    corpus.sql("ANALYZE")
    listed = corpus.sql("SELECT cve_id FROM kevctl_served_kev ORDER BY md5(cve_id) LIMIT 40")
    env = isolated(DATABASE_URL=corpus.url, KEVCTL_ADMIN_TOKENS=f"bench:{TOKEN}", **aws.settings)
    with (
        open("/dev/null", "wb") as quiet,
        serving([KEVCTL, "serve", "--listen", f"127.0.0.1:{port}"], port, env, quiet),
    ):
        yield port, [cve for (cve,) in listed]


def get(connection: HTTPConnection, path: str) -> tuple[float, bool]:
    """How long it took, and whether it failed. A CVE that is not listed has no entry page."""
    headers = {"Authorization": f"Bearer {TOKEN}", "Accept-Encoding": "gzip"}
    started = time.perf_counter()
    connection.request("GET", path, headers=headers)
    answer = connection.getresponse()
    answer.read()
    is_withheld = answer.status == 404 and path.startswith("/cve/")
    return time.perf_counter() - started, answer.status >= 400 and not is_withheld


def measure(corpus: Corpus) -> None:
    with server(corpus) as (port, cves):
        connection = HTTPConnection("127.0.0.1", port)
        print(
            f"  p95 of {REQUESTS} requests, with {corpus.kevctl('review', 'list', '--json').json['total']} reviews pending"
        )

        def slowest(path: str, about: list[str]) -> float:
            asked = itertools.islice(itertools.cycle(about), REQUESTS + 1)
            _, *answers = [get(connection, path.format(cve=cve)) for cve in asked]
            if any(failed for _, failed in answers):
                sys.exit(f"error: {path} failed")
            return p95([seconds for seconds, _ in answers])

        busiest = corpus.busiest_cves()
        for path in paths(corpus):
            show(path, slowest(path, cves))
            if "{cve}" in path:
                show("    for the CVEs with the most evidence", slowest(path, busiest))


def measure_under_load(corpus: Corpus) -> None:
    with server(corpus) as (port, cves), ThreadPoolExecutor(CLIENTS) as pool:
        cves += corpus.busiest_cves()
        every, end = paths(corpus), time.monotonic() + LOAD_SECONDS

        def client(number: int) -> list[tuple[float, bool]]:
            connection = HTTPConnection("127.0.0.1", port)
            turns = itertools.takewhile(lambda _: time.monotonic() < end, itertools.count(number))
            return [
                get(connection, every[n % len(every)].format(cve=cves[n % len(cves)]))
                for n in turns
            ]

        clients, runs = pool.map(client, range(CLIENTS)), 0
        while time.monotonic() < end:
            runs += corpus.kevctl("kev", "run", "--force", "--json").json["status"] == "complete"
        answers = [answer for some in clients for answer in some]
        errors = f"{sum(failed for _, failed in answers)} errors in {len(answers)} requests"
        what = f"p95 of {CLIENTS} clients on every route for {LOAD_SECONDS} s"
        show(what, p95([seconds for seconds, _ in answers]), errors, f"{runs} KEV runs meanwhile")
