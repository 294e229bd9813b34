"""Made-up releases of the CVE list, in its repository's layout."""

import io
import json
import zipfile


def zipped(files, compression=zipfile.ZIP_DEFLATED):
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w", compression) as out:
        for name, contents in files:
            out.writestr(zipfile.ZipInfo(name), contents, compression)
    return archive.getvalue()


def whole_list(records):
    """A zip in a zip."""
    files = [
        (f"cves/{cve[4:8]}/{cve[9:-3]}xxx/{cve}.json", json.dumps(record))
        for cve, record in records.items()
    ]
    return zipped([("cves.zip", zipped([("cves/delta.json", "{}"), *files]))])


def changes(records):
    return zipped((f"deltaCves/{cve}.json", json.dumps(record)) for cve, record in records.items())


def record(cve, text="A made-up flaw.", updated="2026-01-01"):
    return {
        "cveMetadata": {
            "cveId": cve,
            "state": "PUBLISHED",
            "datePublished": "2026-01-01",
            "dateUpdated": updated,
        },
        "containers": {"cna": {"descriptions": [{"lang": "en", "value": text}]}},
    }
