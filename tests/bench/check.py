"""`kevctl check` on large made-up reports."""

import csv
import json
import random
from pathlib import Path
from tempfile import TemporaryDirectory

from bench.corpus import Corpus
from bench.timing import middle, show

TEXT = "A made-up description of a flaw, as long as a real one. " * 12


def write_reports(folder: Path, cves: list[str]) -> None:
    found = [
        {
            "VulnerabilityID": cve,
            "PkgName": f"package{at}",
            "InstalledVersion": "1.0",
            "FixedVersion": "1.1",
            "Description": TEXT,
        }
        for at, cve in enumerate(cves)
    ]
    trivy = {"SchemaVersion": 2, "Results": [{"Target": "image", "Vulnerabilities": found}]}
    (folder / "trivy.json").write_text(json.dumps(trivy, indent=2))
    with (folder / "nessus.csv").open("w", newline="") as file:
        rows = [[1, cve, f"host{at // 50}", f"Test {at}", TEXT] for at, cve in enumerate(cves)]
        csv.writer(file).writerows([["Plugin ID", "CVE", "Host", "Name", "Description"], *rows])
    items = [
        f'<ReportItem pluginName="Test {at}"><cve>{cve}</cve><description>{TEXT}</description></ReportItem>'
        for at, cve in enumerate(cves)
    ]
    hosts = [
        f'<ReportHost name="host{at}">{"".join(items[at : at + 50])}</ReportHost>'
        for at in range(0, len(items), 50)
    ]
    (folder / "scan.nessus").write_text(
        f"<NessusClientData_v2>{''.join(hosts)}</NessusClientData_v2>"
    )
    (folder / "ids.txt").write_text("\n".join(cves))


def measure(corpus: Corpus) -> None:
    corpus.kevctl("kev", "run")
    listed = [item["cveId"] for item in corpus.kevctl("kev", "list", "--json").json["items"]]
    chance = random.Random(1)
    others = [f"CVE-{2015 + at % 10}-{10000 + at}" for at in range(20_000)]
    for count in (100, 100_000):
        cves = [chance.choice(listed if chance.random() < 0.05 else others) for _ in range(count)]
        with TemporaryDirectory() as folder:
            write_reports(Path(folder), cves)
            for report in sorted(Path(folder).iterdir()):
                runs = [corpus.kevctl("check", "--json", str(report)) for _ in range(3)]
                peak = max(run.megabytes for run in runs)
                show(f"check, {count} findings in {report.name}", middle(runs), f"{peak:.0f} MB")
