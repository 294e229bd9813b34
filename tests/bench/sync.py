"""The sync of a made-up CVE list of real size from a server on loopback, and importing EPSS."""

import json
import random
import shutil
import threading
import zipfile
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

from bench import timing
from bench.corpus import Corpus

RECORDS = 330_000
CHANGES = 3_000
SCORES = 360_000
WORDS = [random.Random(seed).randbytes(seed % 4 + 2).hex() for seed in range(20_000)]


def cve(number: int) -> str:
    return f"CVE-{2005 + number // 18_000}-{1000 + number % 18_000}"


def record(number: int, updated: str) -> str:
    """Of about 8.7 KB and 15.5 rows, the means of 1,500 real records."""
    dice = random.Random(number)

    def text(words: int) -> str:
        return " ".join(dice.choices(WORDS, k=words))

    versions = [
        {"version": f"{n}.0", "status": "affected", "lessThan": f"{n}.9"}
        for n in range(dice.choice([1, 1, 2, 8]))
    ]
    references = [
        {"url": f"https://vendor.example/{text(1)}/{number}/{n}", "tags": ["patch"]}
        for n in range(dice.randint(1, 9))
    ]
    score = {"baseScore": 7.5, "vectorString": "CVSS:3.1/AV:N/AC:L/PR:N/UI:N/S:U/C:H/I:N/A:N"}
    provider = {"shortName": "made-up", "dateUpdated": updated, "orgId": text(5)}
    cna = {
        "providerMetadata": provider,
        "title": text(8),
        "descriptions": [
            {"lang": "en", "value": text(45) + " It can be exploited remotely." * (number % 5 == 0)}
        ],
        "affected": [
            {"vendor": text(1), "product": text(2), "versions": versions}
            for _ in range(dice.choice([1, 1, 1, 3]))
        ],
        "problemTypes": [
            {"descriptions": [{"lang": "en", "cweId": "CWE-79", "description": text(6)}]}
        ],
        "metrics": [{"cvssV3_1": score}],
        "references": references,
        "x_legacyV4Record": {"text": text(45), "copies": [references, references]},
    }
    ssvc = {"other": {"type": "ssvc", "content": {"options": [{"Exploitation": "none"}]}}}
    cisa = {"providerMetadata": provider | {"shortName": "CISA-ADP"}, "metrics": [ssvc]}
    adp = [{"providerMetadata": provider, "references": references}, *[cisa] * (number % 2)]
    metadata = {
        "cveId": cve(number),
        "state": "PUBLISHED",
        "datePublished": "2025-01-01T00:00:00.000Z",
        "dateUpdated": updated,
    }
    return json.dumps({"cveMetadata": metadata, "containers": {"cna": cna, "adp": adp}}, indent=4)


def write_zip(path: Path, numbers: range, updated: str) -> None:
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as out:
        for number in numbers:
            out.writestr(f"cves/{cve(number)}.json", record(number, updated))


def publish(folder: Path, records: int) -> None:
    folder.mkdir()
    write_zip(folder / "cves.zip", range(records), "2025-06-01T00:00:00.000Z")
    with zipfile.ZipFile(folder / "whole", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as out:
        out.write(folder / "cves.zip", "cves.zip")
    (folder / "cves.zip").unlink()
    write_zip(
        folder / "day", range(0, records, max(1, records // CHANGES)), "2025-07-01T00:00:00.000Z"
    )
    write_zip(folder / "hour", range(0), "")


class Releases(SimpleHTTPRequestHandler):
    asked = 0

    def do_GET(self) -> None:
        Releases.asked += 1
        self.path = (
            "/whole" if "_all_" in self.path else "/day" if "end_of_day" in self.path else "/hour"
        )
        super().do_GET()

    def log_message(self, *_: Any, **__: Any) -> None:
        pass


def measure(corpus: Corpus, scale: float) -> None:
    records = int(RECORDS * scale)
    folder = Path(corpus.home) / f"cve-list-{records}"
    if not (folder / "hour").exists():
        shutil.rmtree(folder, ignore_errors=True)
        publish(folder, records)
    server = ThreadingHTTPServer(("127.0.0.1", 0), partial(Releases, directory=str(folder)))
    threading.Thread(target=server.serve_forever, daemon=True).start()
    url = corpus.create("sync")
    kevctl = partial(
        corpus.kevctl, DATABASE_URL=url, KEVCTL_FEED_MIRROR=f"http://127.0.0.1:{server.server_port}"
    )
    kevctl("migrate")

    first = kevctl("feeds", "sync", "cve", "--json")
    ((stored,),) = corpus.sql("SELECT pg_database_size(current_database())", url)
    timing.show(
        f"the first sync, of {(folder / 'whole').stat().st_size / 1e6:.0f} MB",
        first.seconds,
        f"{first.json['feeds'][0]['records'] / first.seconds:.0f} records a second",
        f"{first.megabytes:.0f} MB, and {stored / 1e9:.1f} GB in Postgres",
    )
    corpus.sql(
        "UPDATE kevctl_feed_bookmark SET bookmark = jsonb_set(bookmark, '{next_day}', to_jsonb((bookmark->>'next_day')::date - 1))",
        url,
    )
    for what in ("a day's changes", "no change"):
        Releases.asked = 0
        timing.show(
            f"a sync of {what}",
            kevctl("feeds", "sync", "cve").seconds,
            f"{Releases.asked} requests",
        )
    server.shutdown()

    for what in ("first", "when every score has changed"):
        rows = (
            f"{cve(n)},{random.random():.5f},{random.random():.5f}\n"
            for n in range(int(SCORES * scale))
        )
        (folder / "epss.csv").write_text("cve,epss,percentile\n" + "".join(rows))
        timing.show(f"import epss, {what}", kevctl("import", "epss", folder / "epss.csv").seconds)
