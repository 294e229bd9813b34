"""What real AWS does and an emulator forgives: certificates, RDS's secrets, poolers and limits."""

import json
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import psycopg
import pytest
import trustme

from deployment import Deployment
from harness import SAMPLE_LIST, TOKEN, Database, cve, kevctl
from local.emulator import emulator
from local.processes import ROOT, SAMPLE, TARGET, free_port, is_listening, isolated, wait_for
from local.runtime import function
from local.stack import Stack
from postgres import UNPRIVILEGED, postgres_with_tls, scratch

EVENT = json.loads((ROOT / "events/api-explain.json").read_text())


@pytest.fixture(scope="module")
def server(programs):
    with postgres_with_tls(programs) as db:
        db.json("migrate")
        db.import_sample()
        yield db


def secret(aws, value):
    text = value if isinstance(value, str) else json.dumps(value)
    arn = aws.client("secretsmanager").create_secret(Name=f"s{time.time_ns()}", SecretString=text)[
        "ARN"
    ]
    return {"endpoint": aws.endpoint, "DATABASE_SECRET_ARN": arn}


def test_a_secret_s_database_is_verified(server, local_aws, tmp_path):
    right = {"DATABASE_CA_FILE": str(server.roots)}
    wrong = {"DATABASE_CA_FILE": str(tmp_path / "wrong.pem")}
    trustme.CA().cert_pem.write_to_path(wrong["DATABASE_CA_FILE"])
    login = {"username": "kevctl", "password": "unused"}
    from_the_console = login | {"host": "127.0.0.1", "port": str(server.port)}
    for value in (server.url, f"{server.url}?sslmode=require", from_the_console):
        settings = secret(local_aws, value)
        kevctl("kev", "list", **settings | right)
        for roots in (wrong, {}):
            assert (
                "cannot verify the certificate"
                in kevctl("kev", "list", status=1, **settings | roots).stderr
            )
    other_name = secret(local_aws, server.url.replace("127.0.0.1", "localhost"))
    assert "certificate" in kevctl("kev", "list", status=1, **other_name | right).stderr
    kevctl("kev", "list", **secret(local_aws, f"{server.url}?sslmode=disable"))

    managed = secret(local_aws, login) | right
    assert "DATABASE_HOST" in kevctl("kev", "list", status=1, **managed).stderr
    kevctl(
        "backup",
        tmp_path / "backup",
        **managed,
        DATABASE_HOST="127.0.0.1",
        DATABASE_PORT=str(server.port),
    )


def test_credentials_come_from_a_process(server, local_aws, tmp_path):
    keys = json.dumps({"Version": 1, "AccessKeyId": "test", "SecretAccessKey": "test"})
    (tmp_path / "keys.py").write_text(f"open({str(tmp_path / 'asked')!r}, 'w'); print({keys!r})")
    (tmp_path / "config").write_text(
        f"[default]\ncredential_process = {sys.executable} {tmp_path}/keys.py\n"
    )
    settings = secret(local_aws, f"{server.url}?sslmode=disable") | {
        "AWS_CONFIG_FILE": str(tmp_path / "config")
    }
    kevctl("kev", "list", **settings, AWS_ACCESS_KEY_ID="", AWS_SECRET_ACCESS_KEY="")
    assert (tmp_path / "asked").exists()


def test_two_stacks_run_side_by_side_and_one_runs_after_a_change(server, db):
    with emulator() as aws:
        first = Stack(aws, server.url, "first", server.roots.read_bytes(), FeedSync="ENABLED")
        second = Stack(aws, db.url, "second")
        names = [one["Name"] for one in aws.client("scheduler").list_schedules()["Schedules"]]
        assert len(set(names)) == 13
        for stack, database in ((first, server), (second, db)):
            deployed = Deployment(database, stack, None)
            deployed.finished(deployed.start("kev", force=True))
            assert database.listed() == SAMPLE_LIST
        assert first.fire("KevAfterSync")["status"] == "skipped"
        server.sql('DELETE FROM "YaraRuleCVE"; DELETE FROM kevctl_feed_record')
        server.json("import", "yara", SAMPLE / "feeds/yara")
        Deployment(server, first, None).finished(first.fire("KevAfterSync"))


def test_a_slow_candidate_query_does_not_fail_the_run(db, local_aws):
    queue = local_aws.client("sqs").create_queue(QueueName="slow")["QueueUrl"]
    env = isolated(
        local_aws.endpoint, DATABASE_URL=db.url, SHARD_QUEUE_URL=queue, FINALISE_QUEUE_URL=queue
    )
    with function("scheduler", env) as scheduler, psycopg.connect(db.url) as blocker:
        blocker.execute('LOCK "ExploitCVE"')
        scheduler.events.put({"job": "kev"})
        # Past the time for which a pool waits for a connection.
        waited = "SELECT 1 FROM pg_stat_activity WHERE wait_event = 'relation' AND datname = current_database() AND now() - query_start > '11 s'"
        wait_for("the query to wait", lambda: db.sql(waited))
        blocker.rollback()
        assert scheduler.answers.get(timeout=120)["status"] == "started"


def test_the_api_survives_a_raw_address_and_its_statements_are_cancelled(db):
    with function("api", isolated(DATABASE_URL=db.url)) as api, psycopg.connect(db.url) as blocker:
        for query in ("vendor=a b", 'vendor="<é>`#\\{|}^[\x7f'):
            assert (
                api.invoke(EVENT | {"rawPath": "/v2/kev", "rawQueryString": query})["statusCode"]
                == 200
            )
        blocker.execute('LOCK "Kev"')
        assert api.invoke(EVENT | {"rawPath": "/v2/kev"})["statusCode"] == 500
        assert (
            db.sql(
                "SELECT 1 FROM pg_stat_activity WHERE wait_event = 'relation' AND datname = current_database()"
            )
            == []
        )


def test_everything_but_migrating_works_through_pgbouncer(server):
    server.sql("CREATE DATABASE pooled")
    Database(server.url.removesuffix("postgres") + "pooled").json("migrate")
    with scratch() as folder:
        port = free_port()
        (folder / "users").write_text('"kevctl" ""\n')
        # Taking the servers in turn gives each round trip outside a transaction another one.
        (folder / "ini").write_text(
            f"[databases]\npooled = host=127.0.0.1 port={server.port}\n[pgbouncer]\nlisten_addr = 127.0.0.1\n"
            f"listen_port = {port}\nunix_socket_dir =\nauth_type = trust\nauth_file = {folder}/users\n"
            "pool_mode = transaction\nserver_round_robin = 1\nmin_pool_size = 4\nmax_prepared_statements = 200\n"
        )
        (folder / "pgbouncer").write_bytes((TARGET / "pgbouncer/pgbouncer").read_bytes())
        (folder / "pgbouncer").chmod(0o755)
        with subprocess.Popen(
            [folder / "pgbouncer", "-q", folder / "ini"], **UNPRIVILEGED
        ) as pooler:
            try:
                wait_for("PgBouncer", lambda: is_listening(port))
                use_everything(Database(f"postgres://kevctl@127.0.0.1:{port}/pooled"))
            finally:
                pooler.kill()


def use_everything(db):
    with ThreadPoolExecutor(4) as threads:
        list(threads.map(db.sql, ["SELECT pg_sleep(0.3)"] * 4))
    db.import_sample()
    db.json("relink", "run", "--bodies", SAMPLE / "bodies")
    db.json("kev", "run", "--shard-size", 2)
    assert db.listed() == SAMPLE_LIST
    uuid = db.json("review", "list", "--text", "sql")["items"][0]["uuid"]
    for command in (
        "kev calibrate",
        "kev changes",
        "kev export",
        f"kev explain {cve(1)}",
        "health",
        f"review dismiss {uuid}",
    ):
        db.json(*command.split())
    db.json("check", SAMPLE / "scans/trivy.json")
    with db.serve(KEVCTL_ADMIN_TOKENS=f"reviewer:{TOKEN}") as site:
        paths = [
            path.replace("{id}", cve(1)).replace("{uuid}", uuid)
            for path, methods in site.get("/openapi.json").json()["paths"].items()
            if "get" in methods
        ]
        for path in [
            *paths,
            "/",
            "/changes",
            f"/cve/{cve(1)}",
            "/v2/vulnetix-kev?includeReferences=1",
            f"/admin/resolve/{uuid}",
        ]:
            assert site.get(path, headers={"Authorization": f"Bearer {TOKEN}"}).status_code < 500, (
                path
            )
