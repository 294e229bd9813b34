"""Importing real feeds against a plain COPY, and files ten times their size under a cap on memory."""

import gzip
import json
import re
import subprocess
import time
from collections.abc import Iterator
from graphlib import TopologicalSorter
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import psycopg

from bench import timing
from bench.corpus import Corpus
from local.demo import KEVCTL
from local.processes import ROOT, TARGET, isolated

TIMES = 10
CAP_MEGABYTES = 256

# What makes a record of each kind another record. Every copy is given CVE ids of its own too.
OWN_IDS = {
    "circl": rb'(?<="uuid": ")|(?<="uuid":")',
    "crowdsec": rb'(?<="ip": ")',
    "exploitdb": rb"(?m)^(?=\d+,)",
    "metasploit": rb'(?<="fullname": ")|(?<="fullname":")',
    "snort": rb"(?<=sid:)",
    "yara": rb"(?<=\nrule \w)",
}


def copies(kind: str, text: bytes) -> Iterator[bytes]:
    for copy in range(10, 10 + TIMES):
        renumbered = re.sub(rb"(?i)(cve-\d{4}-)\d?\d?(\d{4,5})\b", rb"\g<1>%d\2" % copy, text)
        yield re.sub(OWN_IDS[kind], b"%d" % copy, renumbered) if kind in OWN_IDS else renumbered


def enlarged(kind: str, text: bytes) -> bytes:
    """JSON documents and tables can stand end to end. XML needs one root."""
    if kind != "msrc":
        return b"\n".join(copies(kind, text))
    start, end = text.index(b"<vuln:Vulnerability"), text.rindex(b"</")
    return b"".join([text[:start], *copies(kind, text[start:end]), text[end:]])


def honeypot_month() -> bytes:
    """Shadowserver's feed needs an account, so this is made up: 1,000 CVEs on each of 30 days."""
    counts = {"1d": "4", "7d_avg": 3, "30d_avg": 2, "90d_avg": 1, "vendor": "Made-up Networks"}
    lines = (
        {"vulnerability": f"CVE-2025-{number}", "date": f"2026-06-{day:02}"} | counts
        for day in range(1, 31)
        for number in range(1000, 2000)
    )
    return "\n".join(map(json.dumps, lines)).encode()


def largest_file(folder: Path) -> bytes:
    real = max(folder.iterdir(), key=lambda path: path.stat().st_size)
    return gzip.decompress(real.read_bytes()) if real.suffix == ".gz" else real.read_bytes()


def pairs(feeds: Path, scratch: Path) -> Iterator[tuple[str, int, Path, Path]]:
    """Each kind with its size, an input of that size, and one of ten times that."""
    once, large = scratch / "once", scratch / "large"
    texts = {"shadowserver": honeypot_month()}
    texts |= {folder.name: largest_file(folder) for folder in feeds.iterdir()}
    for kind, text in sorted(texts.items()):
        once.write_bytes(text)
        large.write_bytes(enlarged(kind, text))
        yield kind, len(text), once, large

    # Nmap's feed is a folder of small files, so it grows by having more of them.
    find = [ROOT / "infra/find-nmap-scripts.sh", TARGET / "nmap"]
    scripts, more = Path(subprocess.check_output(find, text=True).strip()), scratch / "scripts"
    more.mkdir()
    for script in scripts.glob("*.nse"):
        for number, copy in enumerate(copies("nmap", script.read_bytes())):
            (more / f"{number}-{script.name}").write_bytes(copy)
    yield "nmap", sum(script.stat().st_size for script in scripts.glob("*.nse")), scripts, more


def dump(corpus: Corpus, url: str) -> dict[str, bytes]:
    """Each table's rows in COPY's format, with every table after those that it refers to."""
    tables = corpus.sql(
        """SELECT relid::regclass::text,
                  ARRAY(SELECT confrelid::regclass::text FROM pg_constraint WHERE conrelid = relid AND confrelid <> 0)
           FROM pg_stat_user_tables WHERE relname <> 'kevctl_migration'""",
        url,
    )
    rows = {}
    with psycopg.connect(url) as connection:
        for table in TopologicalSorter(dict(tables)).static_order():
            with connection.cursor().copy(f"COPY {table} TO STDOUT".encode()) as copy:
                rows[table] = b"".join(copy)
    return rows


def copy_seconds(corpus: Corpus, rows: dict[str, bytes]) -> float:
    url = corpus.create("copied")
    corpus.kevctl("migrate", DATABASE_URL=url)
    started = time.perf_counter()
    with psycopg.connect(url) as connection:
        for table, text in rows.items():
            with connection.cursor().copy(f"COPY {table} FROM STDIN".encode()) as copy:
                copy.write(text)
    return time.perf_counter() - started


def measure(corpus: Corpus, feeds: Path) -> None:
    def fresh(*arguments: str | Path) -> timing.Finished:
        url = corpus.create("imports")
        corpus.kevctl("migrate", DATABASE_URL=url)
        capped = ["sh", "-c", f'ulimit -d {CAP_MEGABYTES << 10} && exec "$@"', "sh"]
        return timing.run(
            [*capped, KEVCTL, "import", "--json", *arguments], isolated(DATABASE_URL=url)
        )

    # In turns, so that a slow spell of the machine falls on both.
    runs, copy_times = [], []
    for _ in range(3):
        runs.append(fresh("--dir", feeds))
        rows = dump(corpus, corpus.url_of("imports"))
        copy_times.append(copy_seconds(corpus, rows))
    count = sum(text.count(b"\n") for text in rows.values())
    timing.show("COPY of the same rows", median(copy_times), f"{count} rows")
    ratio = f"{timing.middle(runs) / median(copy_times):.2f} times as long"
    timing.show("import --dir", timing.middle(runs), ratio, f"{runs[0].megabytes:.0f} MB")
    again = corpus.kevctl("import", "--dir", feeds, DATABASE_URL=corpus.url_of("imports"))
    timing.show("import --dir, again", again.seconds)

    with TemporaryDirectory() as scratch:
        for kind, size, *paths in pairs(feeds, Path(scratch)):
            once, large = (fresh(kind, path) for path in paths)
            changed = [
                sum(file["rowsChanged"] for file in one.json["imported"]) for one in (once, large)
            ]
            growth = f"{large.seconds / once.seconds:.1f}x the time for {changed[1] / changed[0]:.1f}x the rows"
            what = f"import {kind}, {TIMES} times {size / 1e6:.1f} MB"
            timing.show(what, large.seconds, f"{large.megabytes:.0f} MB", growth)
