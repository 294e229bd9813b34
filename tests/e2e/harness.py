"""Running kevctl against a test's database."""

import json
import subprocess
from contextlib import contextmanager
from dataclasses import dataclass, field

import psycopg
import requests

from local.processes import BINARIES, SAMPLE, free_port, isolated, serving


def cve(number):
    return f"CVE-2026-90000{number:02}"


TOKEN = "made-up-token-for-tests-0123456789"
SAMPLE_LIST = [cve(number) for number in (1, 2, 3, 4, 8, 9)]


def kevctl(*arguments, status=0, stdin="", **settings):
    done = subprocess.run(
        [BINARIES / "kevctl", *map(str, arguments)],
        env=isolated(**settings),
        input=stdin,
        capture_output=True,
        text=True,
        check=False,
    )
    assert done.returncode in (status if isinstance(status, tuple) else [status]), (
        done.stdout + done.stderr
    )
    return done


class Site(requests.Session):
    """A client of `kevctl serve` that keeps no cookie and follows no redirect."""

    def __init__(self, url, db, settings):
        super().__init__()
        self.url, self.db, self.settings, self.trust_env = url, db, settings, False

    def request(self, method, path, **options):
        self.cookies.clear()
        return super().request(method, self.url + path, **options | {"allow_redirects": False})


@dataclass
class Database:
    url: str
    settings: dict = field(default_factory=dict)

    def kevctl(self, *arguments, status=0, **settings):
        return kevctl(*arguments, status=status, DATABASE_URL=self.url, **self.settings | settings)

    def json(self, *arguments, **options):
        return json.loads(self.kevctl(*arguments, "--json", **options).stdout)

    def sql(self, statement, *values):
        """The first column of each row."""
        with psycopg.connect(self.url, autocommit=True) as connection:
            cursor = connection.execute(statement, values or None)
            return [row[0] for row in cursor] if cursor.description else []

    def import_sample(self):
        self.json("import", "--dir", SAMPLE / "feeds")

    def listed(self, *filters):
        return sorted(item["cveId"] for item in self.json("kev", "list", *filters)["items"])

    def entries(self):
        """The catalogue, less the times of its runs."""
        times = {"firstListedAt": None, "lastEvaluatedAt": None}
        return [item | times for item in self.json("kev", "list")["items"]]

    def platform_rows(self):
        """With their transaction ids, so that a rewrite shows too."""
        tables = self.sql(
            "SELECT tablename FROM pg_tables WHERE tablename ~ '^[A-Z]' AND tablename <> 'SummaryLog'"
        )
        return sorted(
            self.sql(" UNION ALL ".join(f'SELECT xmin || t::text FROM "{one}" t' for one in tables))
        )

    @contextmanager
    def serve(self, **settings):
        port = free_port()
        command = [BINARIES / "kevctl", "serve", "--listen", f"127.0.0.1:{port}"]
        with serving(command, port, isolated(DATABASE_URL=self.url, **settings)):
            yield Site(f"http://127.0.0.1:{port}", self, settings)
