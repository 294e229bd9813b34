"""Fixtures: the built programs, on a real Postgres."""

import itertools
import shutil
import tempfile
from pathlib import Path

import pytest

from harness import TOKEN, Database
from local.demo import private_postgres
from local.emulator import emulator
from local.processes import SAMPLE

NUMBERS = itertools.count()


@pytest.fixture(scope="session")
def new_database():
    home = tempfile.mkdtemp(prefix="kevctl-test-", dir="/tmp")
    with private_postgres(home) as url:
        server = Database(url)

        def create():
            name = f"test_{next(NUMBERS)}"
            server.sql(f"CREATE DATABASE {name}")
            return Database(url.replace("///postgres?", f"///{name}?"))

        yield create
    shutil.rmtree(home)


@pytest.fixture(scope="session")
def programs(new_database):
    """The folder of the Postgres that kevctl finds."""
    return Path(new_database().sql("SELECT setting FROM pg_config WHERE name = 'BINDIR'")[0])


@pytest.fixture
def empty(new_database):
    database = new_database()
    database.json("migrate")
    return database


@pytest.fixture
def db(empty):
    """Holds the made-up sample."""
    empty.import_sample()
    return empty


@pytest.fixture(scope="module")
def local_aws():
    with emulator() as aws:
        yield aws


@pytest.fixture
def site(db, local_aws):
    """The server, with a reviewer, over the sample after both jobs."""
    bucket = f"bodies-{next(NUMBERS)}"
    local_aws.client("s3").create_bucket(Bucket=bucket)
    local_aws.upload(SAMPLE / "bodies", bucket)
    settings = {"endpoint": local_aws.endpoint, "S3_BUCKET_NAME": bucket}
    db.json("relink", "run", **settings)
    db.json("kev", "run")
    with db.serve(KEVCTL_ADMIN_TOKENS=f"reviewer:{TOKEN}", **settings) as site:
        site.aws, site.bucket = local_aws, bucket
        yield site
