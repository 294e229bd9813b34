"""Serves a folder of feeds at their publishers' paths, with their paging, and stages faults."""

import gzip
import hashlib
import json
import threading
from collections import defaultdict
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

import cve_list

TOKEN = "made-up-vulncheck-token"

# The end of each path, with the pattern of its file.
FILES = {
    "cisa": ("/known_exploited_vulnerabilities.json", "*"),
    "enisa": ("/enisaeu/CNW/main/eukev/eukev.json", "*"),
    "project-zero": ("/export", "*"),
    "exploitdb": ("/exploitdb/-/raw/main/files_exploits.csv", "files_exploits*"),
    "metasploit": ("/master/db/modules_metadata_base.json", "*"),
    "nuclei": ("/nuclei-templates/main/cves.json", "*"),
    "snort": ("/suricata-5.0/emerging-all.rules", "[em]*"),
    "epss": ("/epss_scores-current.csv.gz", "*"),
}
PAGED = {
    "circl": "/api/sighting/",
    "msrc": "/cvrf/v3.0/",
    "vulncheck": "/v3/index/",
    "cve": "/releases/download/",
    "shadowserver": "/api/kev/",
}


def read(path):
    return gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()


def status(code, **headers):
    return lambda request: request.reply(code, headers={"Retry-After": "0"} | headers)


def serving(body, **headers):
    return lambda request: request.reply(200, body, headers)


class Publishers(ThreadingHTTPServer):
    request_queue_size = 64

    def __init__(self, folder, page_size):
        super().__init__(("127.0.0.1", 0), Answer)
        self.page_size = page_size
        self.settings = {"KEVCTL_FEED_MIRROR": f"http://127.0.0.1:{self.server_port}"}
        # For each kind: what to do in place of its next answers, where None is to answer well.
        self.faults = defaultdict(list)
        self.asked = []
        self.publish(folder)
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def publish(self, folder):
        self.folder = folder
        self.files = {kind: read(path) for kind in FILES for path in self.paths(kind)[:1]}
        self.honeypot = self.lines("shadowserver")
        self.documents = {path.name: read(path) for path in self.paths("msrc")}
        self.entries = self.lines("vulncheck")
        self.records = {one["cveMetadata"]["cveId"]: one for one in self.lines("cve")}
        pages = [json.loads(read(path)) for path in self.paths("circl")]
        self.sightings = [one for p in pages for one in (p if isinstance(p, list) else p["data"])]

    def paths(self, kind):
        return sorted((self.folder / kind).glob(FILES.get(kind, ("", "*"))[1]))

    def lines(self, kind):
        return [json.loads(line) for path in self.paths(kind) for line in read(path).splitlines()]

    def import_directly(self, db, kinds):
        for kind in kinds:
            db.json("import", kind, *self.paths(kind))

    def body(self, kind, name, query):
        if kind in FILES:
            return self.files.get(kind)
        if kind == "cve":
            return self.release(name)
        if kind == "msrc" and name != "updates":
            return self.documents[name]
        found = getattr(self, kind)(name, query)
        return found and json.dumps(found).encode()

    def msrc(self, *_):
        revised = {name: hashlib.md5(xml).hexdigest() for name, xml in self.documents.items()}
        return {"value": [{"ID": name, "CurrentReleaseDate": at} for name, at in revised.items()]}

    def release(self, name):
        return (cve_list.whole_list if "_all_CVEs_" in name else cve_list.changes)(self.records)

    def shadowserver(self, _, query):
        page, size = int(query["page"]), self.page_size
        return {
            "metadata": {"count": len(self.honeypot)},
            "data": self.honeypot[(page - 1) * size : page * size],
        }

    def vulncheck(self, _, query):
        start = 0 if "start_cursor" in query else int(query["cursor"])
        end = start + min(self.page_size, int(query["limit"]))
        cursor = str(end) if end < len(self.entries) else None
        return {"_meta": {"next_cursor": cursor}, "data": self.entries[start:end]}

    def circl(self, _, query):
        matching = [
            one
            for one in self.sightings
            if one["type"] == query["type"]
            and query["date_from"] <= one["creation_timestamp"][:10] <= query["date_to"]
        ]
        matching.sort(key=lambda one: one["creation_timestamp"], reverse=True)
        page, size = int(query["page"]), self.page_size
        metadata = {"count": len(matching), "page": page, "per_page": size}
        return {"metadata": metadata, "data": matching[(page - 1) * size : page * size]}


class Answer(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_GET(self):
        url = urlsplit(self.path)
        marks = {kind: end for kind, (end, _) in FILES.items()} | PAGED
        self.kind = next(kind for kind, mark in marks.items() if mark in url.path)
        self.query = dict(parse_qsl(url.query)) or {"path": url.path}
        self.whole = self.server.body(self.kind, url.path.split("/")[-1], self.query)
        faults = self.server.faults[self.kind]
        with suppress(ConnectionError):
            ((faults and faults.pop(0)) or Answer.answer_well)(self)

    def answer_well(self):
        expected = f"Bearer {TOKEN}" if self.kind == "vulncheck" else None
        if self.headers["Authorization"] != expected:
            return self.reply(401)
        if self.whole is None:
            return self.reply(404)
        if start := int(self.headers.get("Range", "bytes=0-")[6:-1]):
            return self.reply(206, self.whole[start:])
        tag = f'"{hashlib.md5(self.whole).hexdigest()}"'
        if self.headers["If-None-Match"] == tag:
            return self.reply(304)
        return self.reply(200, self.whole, {"ETag": tag})

    def reply(self, status, body=b"", headers=None):
        self.server.asked.append((self.kind, status, self.query))
        self.send_response_only(status)
        for name, value in ({"Content-Length": len(body)} | (headers or {})).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)
