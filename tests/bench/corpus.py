"""The synthetic corpus, in a private Postgres."""

from contextlib import ExitStack
from pathlib import Path
from typing import Any

import psycopg
from psycopg import sql

from bench import timing
from local.demo import KEVCTL, private_postgres
from local.processes import ROOT, isolated

HERE = Path(__file__).parent
WORKING_COPY = "bench"


class Corpus(ExitStack):
    def __init__(self, home: str) -> None:
        super().__init__()
        self.home = home
        self.server = self.enter_context(private_postgres(home))
        self.url = self.url_of(WORKING_COPY)

    def restart(self) -> None:
        self.close()
        self.enter_context(private_postgres(self.home))

    def url_of(self, name: str) -> str:
        return self.server.replace("///postgres?", f"///{name}?")

    def sql(self, statement: str, url: str | None = None) -> list[Any]:
        """The rows of the last statement."""
        with psycopg.connect(url or self.url, autocommit=True) as connection:
            cursor = connection.execute(statement.encode())
            while cursor.nextset():
                pass
            return cursor.fetchall() if cursor.description else []

    def create(self, name: str, template: str = "template0") -> str:
        new, old = sql.Identifier(name).as_string(), sql.Identifier(template).as_string()
        self.sql(f"DROP DATABASE IF EXISTS {new} (FORCE)", self.server)
        self.sql(f"CREATE DATABASE {new} TEMPLATE {old} STRATEGY FILE_COPY", self.server)
        return self.url_of(name)

    def load(self, scale: str, seed: int) -> None:
        """As another program's database, which kevctl then adopts."""
        name = f"corpus_{scale.replace('.', '_')}_{seed}"
        if (name,) not in self.sql("SELECT datname FROM pg_database", self.server):
            print("Loading the corpus: about 90 s for each unit of scale.", flush=True)
            command = [str(KEVCTL), "exec", "psql", "-q", self.create("draft")]
            command += ["-v", f"scale={scale}", "-v", f"seed={seed}"]
            command += ["-f", f"{ROOT}/migrations/0001_platform.sql", "-f", f"{HERE}/corpus.sql"]
            timing.run(command, isolated(KEVCTL_HOME=self.home))
            self.sql(f"ALTER DATABASE draft RENAME TO {name}", self.server)
        self.create(WORKING_COPY, name)
        timing.show("kevctl migrate, building its indexes", self.kevctl("migrate").seconds)
        # The corpus has fixed dates, by which the authorities' lists would be stale.
        self.sql('UPDATE "Kev" SET "fetchedAt" = extract(epoch FROM now())')
        # The corpus's own VACUUM can miss its last tables, while autovacuum is analysing others.
        self.sql("VACUUM")
        self.sql("CHECKPOINT")

    def kevctl(self, *arguments: str | Path, **settings: str) -> timing.Finished:
        return timing.run([KEVCTL, *arguments], isolated(**{"DATABASE_URL": self.url} | settings))

    def busiest_cves(self) -> list[str]:
        """Those with the most links and the most CrowdSec rows: the worst to explain."""
        most = 'SELECT "cveId" FROM "{}" GROUP BY 1 ORDER BY count(*) DESC LIMIT 1'
        return [self.sql(most.format(table))[0][0] for table in ("ExploitCVE", "CrowdSecSighting")]
