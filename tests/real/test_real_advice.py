"""Advice from real CVE records, and findings from real scanners' reports."""

import csv
import gzip
import io
import json
import os
import re
from pathlib import Path
from xml.etree import ElementTree

import pytest

DATA = Path(os.environ["DATA"])
RECORDS = [*DATA.glob("other/cve-records/*.gz"), *DATA.glob("feeds/cve/*.gz")]
REPORTS = sorted(DATA.glob("other/scans/*/*.gz"))
CVE = re.compile(r"CVE-\d{4}-\d{4,}")


@pytest.fixture(scope="module")
def entries(new_database):
    """Every real record, listed on made-up evidence so that it is worded."""
    db = new_database()
    db.json("migrate")
    db.json("import", "cve", *RECORDS)
    db.sql("""INSERT INTO "MsrcAdvisory" SELECT DISTINCT "cveId", true, 1 FROM "CVEMetadata" """)
    db.json("kev", "run", "--force", status=(0, 3))
    return {item["cveId"]: item for item in db.json("kev", "export")["items"]}


def test_a_plain_less_than_is_named_as_the_fix(entries):
    named = []
    for line in {
        line for path in RECORDS for line in gzip.decompress(path.read_bytes()).splitlines()
    }:
        record = json.loads(line)
        products = record["containers"]["cna"].get("affected", [])
        ranges = [one for product in products for one in product.get("versions", [])]
        bounds = {one.get("lessThan", "") for one in ranges if one.get("status") == "affected"}
        plain = {bound for bound in bounds if re.fullmatch(r"\d+(\.\d+)+", bound)}
        if plain and (entry := entries.get(record["cveMetadata"]["cveId"])):
            named.append(
                entry["fix"]["status"] != "affected_through"
                and bool(plain & set(entry["fix"]["versions"]))
            )
    print(f"{sum(named)} of {len(named)}")
    assert sum(named) >= 0.97 * len(named) > 300


def test_the_hard_records(entries):
    assert entries["CVE-2024-45507"]["requiredAction"].startswith("Update to 18.12.16 or later.")
    assert entries["CVE-2024-11305"]["fix"]["status"] == "affected_through"
    assert entries["CVE-2024-3094"]["product"] == "xz"
    assert not any("stop using" in entry["requiredAction"] for entry in entries.values())


def values(node, key):
    if isinstance(node, dict):
        yield from [node[key]] if key in node else []
        node = list(node.values())
    for part in node if isinstance(node, list) else []:
        yield from values(part, key)


def rows(text):
    return csv.reader(io.StringIO(text), delimiter=";" if ";" in text[:30] else ",")


def id_fields(tool, text):
    """A second reading of where each format keeps its ids."""
    if text.lstrip()[:1] == "<":
        nodes = list(ElementTree.fromstring(text.encode()).iter())
        # Qualys's glossary has tests that no host failed.
        failed = {node.findtext("QID") for node in nodes if node.tag == "VULN_INFO"}
        idle = [
            node
            for node in nodes
            if node.tag == "VULN_DETAILS" and node.findtext("QID") not in failed
        ]
        nodes = set(nodes) - {part for node in idle for part in node.iter()}
        tags = [node.text for node in nodes if node.tag.split("}")[-1] in ("cve", "id", "ID")]
        return tags + [node.get("id") for node in nodes if node.get("type") == "cve"]
    if text.lstrip()[:1] not in "[{":
        names, column, found = {"CVE", "CVE ID", "CVEs", "definition.cve"}, None, []
        for row in rows(text):
            found += row[column : column + 1] if column is not None else []
            column = next((at for at, cell in enumerate(row) if cell in names), column)
        return found
    report = json.loads(text)
    if tool == "trivy":
        found = [one for some in values(report, "Vulnerabilities") for one in some or []]
        return [one["VulnerabilityID"] for one in found if one.get("Status") != "not_affected"]
    if tool == "sarif":
        return [rule for rule in values(report, "ruleId") if len(rule.split()) < 3]
    if tool == "osv-scanner":
        return [*values(report, "aliases"), *values(report, "id")]
    if tool == "grype":
        pairs = [
            (one["vulnerability"]["id"], one.get("relatedVulnerabilities"))
            for one in report["matches"]
        ]
    else:
        pairs = [(one["id"], one.get("references")) for one in report.get("vulnerabilities", [])]
    return [own if CVE.match(own) else list(values(others, "id")) for own, others in pairs]


def as_a_spreadsheet_saves_it(text):
    saved = io.StringIO()
    csv.writer(saved, delimiter=";").writerows(rows(text))
    return saved.getvalue().encode("cp1252", "replace")


@pytest.fixture(scope="module")
def checker(new_database):
    db = new_database()
    db.json("migrate")
    db.import_sample()
    db.json("kev", "run")
    return db


@pytest.mark.parametrize("path", REPORTS, ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_a_report_gives_exactly_its_findings(checker, path, tmp_path):
    def found(file):
        findings = checker.json("check", "--all", file)["findings"]
        return [(one["cveId"], one["host"], one["package"]) for one in findings]

    csv.field_size_limit(1 << 30)
    text = gzip.decompress(path.read_bytes()).decode("utf-8-sig", "replace")
    findings = found(path)
    assert {one[0] for one in findings} == set(CVE.findall(str(id_fields(path.parent.name, text))))
    windows = text.replace("\r\n", "\n").replace("\n", "\r\n")
    copies = [windows.encode("utf-8-sig"), windows.encode("utf-16")]
    for copy in copies + ([as_a_spreadsheet_saves_it(text)] if ".csv" in path.name else []):
        (tmp_path / "copy").write_bytes(copy)
        assert found(tmp_path / "copy") == findings
