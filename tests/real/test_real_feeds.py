"""Checks against real feeds and schemas, which are not in the repository. DATA names their folder."""

import csv
import gzip
import json
import os
from pathlib import Path

import jsonschema
import pytest

import cve_list
from local.processes import SAMPLE
from publishers import FILES, PAGED, TOKEN, Publishers

DATA = Path(os.environ["DATA"])
# An independent count gave the first. The second were read, each in its record.
ON_OTHER_EVIDENCE, ON_STATEMENTS = 455, 17
LISTED = ON_OTHER_EVIDENCE + ON_STATEMENTS


@pytest.fixture(scope="module")
def real(new_database):
    db = new_database()
    db.json("migrate")
    db.json("import", "--dir", DATA / "feeds")
    db.json("kev", "run")
    return db


def export(db, kind):
    return db.kevctl("kev", "export", "--format", kind).stdout


def validator(path):
    schema = json.loads((DATA / "other" / path).read_text())
    checker = jsonschema.validators.validator_for(schema)
    return checker(schema, format_checker=jsonschema.FormatChecker())


def test_the_list_is_as_long_as_an_independent_count(real, empty):
    assert len(real.listed()) == LISTED
    empty.json("import", "--dir", DATA / "feeds")
    empty.sql("DELETE FROM kevctl_observation WHERE feed = 'cve'")
    empty.json("kev", "run")
    assert len(empty.listed()) == ON_OTHER_EVIDENCE


def test_a_second_hand_product_gives_way_to_the_described_one(real):
    entries = {item["cveId"]: item for item in real.json("kev", "list")["items"]}
    for number, product in [
        ("2017-8046", "Spring Data REST"),
        ("2018-3760", "Sprockets"),
        ("2018-11759", "Tomcat JK"),
        ("2019-11248", "kubernetes"),
        ("2021-22053", "Spring Cloud Netflix Hystrix Dashboard"),
        ("2023-47218", "QTS, QuTS hero, and QuTScloud"),
    ]:
        assert entries[f"CVE-{number}"]["product"] == product
    assert "woo product table" in entries["CVE-2022-1020"]["vulnerabilityName"]


def test_bots_and_chat_change_nothing(real, empty, tmp_path):
    linked = """SELECT DISTINCT ARRAY["cveId", "originalUrl"] FROM "Exploit" e JOIN "ExploitCVE" ON uuid = "exploitUuid"
                WHERE e.source = 'nuclei'"""
    verified = """SELECT DISTINCT ARRAY["cveId", url] FROM "CVEMetadataReferences" WHERE "exploitDbVerified" = 1"""
    templates, exploits = real.sql(linked), real.sql(verified)
    posts = [[cve, f"https://t.me/made_up/{at}"] for at, (cve, _) in enumerate(templates[:2000])]
    assert len(posts) == 2000 and len(exploits) > 2461
    with (tmp_path / "bots.jsonl").open("w") as file:
        for number, (cve, source) in enumerate(templates + exploits + posts):
            sighting = {
                "uuid": str(number),
                "vulnerability": cve,
                "source": source,
                "type": "exploited",
            }
            # Every other one has no submitter, like the platform's rows.
            author = {"author": {"login": "automation"}} if number % 2 else {}
            print(json.dumps(sighting | author | {"creation_timestamp": "2026-01-01"}), file=file)
    empty.json("import", "--dir", DATA / "feeds")
    empty.json("import", "circl", tmp_path / "bots.jsonl")
    empty.json("kev", "run")
    assert empty.entries() == real.entries()


def test_what_only_vulncheck_lists_is_explained_and_its_ransomware_flag_is_shown(real):
    (listing,) = real.json("kev", "explain", "CVE-2024-42448")["alsoListedBy"]
    assert listing["source"] == "vulncheck" and listing["reports"]
    differing = """SELECT "cveID" FROM "Kev" ours JOIN "Kev" theirs USING ("cveID")
                   WHERE ours.source = 'vulnetix' AND theirs."knownRansomwareCampaignUse" = 'Known'
                     AND ours."knownRansomwareCampaignUse" <> 'Known'"""
    assert real.sql(differing) == []


def test_the_exports_pass_their_publishers_schemas(real):
    catalogue = json.loads(export(real, "cisa-json"))
    validator("cisa/known_exploited_vulnerabilities_schema.json").validate(catalogue)
    assertions = [json.loads(line) for line in export(real, "bcp07").splitlines()]
    bcp07 = validator("gcve/gcve-bcp-07-schema.json")
    for assertion, entry in zip(assertions, catalogue["vulnerabilities"], strict=True):
        bcp07.validate(assertion)
        is_confirmed = assertion["status"]["status_reason"] == "confirmed"
        assert is_confirmed == entry["notes"].startswith("Listed on direct evidence")
        sensors = [one for one in assertion["evidence"] if one["details"]["tier"] == "B"]
        assert all(one["signal"] == "in_the_wild_attempts" for one in sensors)
    assert len(assertions) == LISTED


@pytest.mark.parametrize("kind", ["cisa-json", "cisa-csv"])
def test_a_cisa_export_imports_into_another_database(real, empty, kind, tmp_path):
    (tmp_path / "export").write_text(export(real, kind))
    empty.json("import", "cisa", tmp_path / "export")
    rows = """SELECT ARRAY["cveID", "vendorProject", product, "vulnerabilityName", "requiredAction",
                           "dateAdded"::text, "dueDate"::text, "cwesJSON"::text]
              FROM "Kev" WHERE source = %s ORDER BY 1"""
    assert empty.sql(rows, "CISA") == real.sql(rows, "vulnetix")


def test_eighteen_entries_graduate_between_two_of_cisa_s_catalogues(empty):
    others = [folder for folder in sorted((DATA / "feeds").iterdir()) if folder.name != "cisa"]
    empty.json("import", "cisa", *DATA.glob("other/cisa/*2025.02.04*"))
    for folder in others:
        empty.json("import", folder.name, folder)
    # The independent count was made without statements.
    empty.sql("DELETE FROM kevctl_observation WHERE feed = 'cve'")
    empty.json("kev", "run")
    empty.json("import", "cisa", DATA / "feeds/cisa")
    empty.json("kev", "run", "--force")
    events = empty.json("kev", "changes")["changes"]
    graduates = {event["cveId"] for event in events if event["kind"] == "graduated"}
    stored = set(empty.sql("""SELECT "cveID" FROM "Kev" WHERE source = 'vulnetix'"""))
    assert len(graduates) == 18 and graduates == stored - set(empty.listed())


def test_a_sync_gives_the_list_that_importing_the_same_files_does(empty, new_database):
    publishers, direct = Publishers(DATA / "feeds", page_size=1000), new_database()
    direct.json("migrate")
    publishers.import_directly(
        direct, [kind for kind in [*PAGED, *FILES] if publishers.paths(kind)]
    )
    # The snapshot has neither of these.
    publishers.files["epss"] = (SAMPLE / "feeds/epss/scores.csv").read_bytes()
    publishers.honeypot = [{"vulnerability": "EDB-1", "1d": 1}]
    empty.settings = publishers.settings | {"VULNCHECK_API_TOKEN": TOKEN}
    empty.json("feeds", "sync")
    for database in (empty, direct):
        database.json("kev", "run")
    assert empty.entries() == direct.entries() and len(direct.entries()) > 400
    assert empty.json("feeds", "sync")["rowsChanged"] == 0
    assert empty.json("update")["changes"] == []
    empty.json("health")


def labelled(name):
    return [
        json.loads(line)
        for line in gzip.decompress((DATA / "other/statements" / name).read_bytes()).splitlines()
    ]


def test_the_labelled_assertions_are_found_and_no_denial_or_trap_is(empty, tmp_path):
    rows = labelled("descriptions-2026-08.jsonl.gz")
    (tmp_path / "records").write_text(
        "\n".join(json.dumps(cve_list.record(one["id"], one["description"])) for one in rows)
    )
    empty.json("import", "cve", tmp_path / "records")
    found = set(empty.sql("SELECT cve_id FROM kevctl_observation"))
    assertions = {one["id"] for one in rows if one["label"] == "asserts"}
    assert found <= assertions and len(found) >= 0.95 * len(assertions), sorted(found ^ assertions)


def test_the_labelled_records_give_statements_where_they_have_signals(empty):
    folder = DATA / "other/statements"
    empty.json("import", "cve", folder / "marked.jsonl.gz", folder / "negatives.jsonl.gz")
    found = set(empty.sql("SELECT cve_id FROM kevctl_observation"))
    with gzip.open(folder / "labels.tsv.gz", "rt") as table:
        labels = list(csv.DictReader(table, delimiter="\t", quoting=csv.QUOTE_NONE))
    stating = {
        row["cve"] for row in labels if set(row["signals"].split(";")) - {"", "adp-kev", "E:H"}
    }
    assert not found & {row["cve"] for row in labels if row["label"] != "marked"}
    assert len(found & stating) >= 0.95 * len(stating), sorted(stating - found)


def test_both_of_first_s_layouts_are_read(empty):
    imported = empty.json("import", "epss", DATA / "other/epss")["imported"]
    assert [one["records"] + one["unreadable"] for one in imported] == [5000, 360142]


def test_the_other_layouts_are_read(empty):
    empty.json("import", "enisa", DATA / "other/enisa/eukev-previous-layout.json")
    empty.json("import", "shadowserver", DATA / "other/circl/kev_entries-sample.ndjson")
    assert empty.sql('SELECT count(*) FROM "Kev"') == [39]
    assert empty.sql('SELECT "count7dAvg" FROM "ShadowserverExploitedVulnerability"') == [93]
    assert empty.sql('SELECT count FROM "ShadowserverTimeSeries"') == [90]


def test_nmap_s_scripts_declare_what_an_independent_table_says(empty):
    scripts = Path(os.environ["NMAP_SCRIPTS"])
    empty.json("import", "nmap", scripts)
    with (DATA / "other/nmap/nse-cves.tsv").open() as table:
        expected = {
            f"{row['script']} {cve}"
            for row in csv.DictReader(table, delimiter="\t")
            for cve in filter(None, row["cves_declared"].split(";"))
            if (scripts / f"{row['script']}.nse").exists()
        }
    # The table overlooks an id that is declared without its prefix, as `CVE = '2008-4250'`.
    expected.add("smb-vuln-conficker CVE-2008-4250")
    links = """SELECT "exploitId" || ' ' || "cveId" FROM "Exploit" JOIN "ExploitCVE" ON uuid = "exploitUuid" """
    assert set(empty.sql(links)) == expected


def test_cve_records_that_cite_an_orphan_link_it(empty, tmp_path):
    records = {}
    with gzip.open(DATA / "other/xref/nvd-reference-map.tsv.gz", "rt") as table:
        for row in filter(
            lambda row: row["scheme"] == "EDB", csv.DictReader(table, delimiter="\t")
        ):
            record = records.setdefault(row["cve"], cve_list.record(row["cve"], "Made up."))
            references = record["containers"]["cna"].setdefault("references", [])
            references.append({"url": f"https://www.exploit-db.com/exploits/{row['id']}/"})
    (tmp_path / "records").write_text("\n".join(map(json.dumps, records.values())))
    empty.json("import", "cve", tmp_path / "records")
    empty.json("import", "exploitdb", DATA / "feeds/exploitdb")
    # Of the 262 that are cited, one is cited by 15 records.
    assert empty.json("relink", "run")["cited"] == 261
