"""The real template and the real function binaries, on the emulator."""

import json
import uuid

import pytest

from deployment import Deployment
from gateway import Gateway
from harness import SAMPLE_LIST, TOKEN, cve
from local.emulator import emulator
from local.processes import ROOT, SAMPLE, free_port, wait_for
from local.stack import Stack
from publishers import TOKEN as FEED_TOKEN
from publishers import Publishers

JOBS = ("kev", "relink", "feeds")
FUNCTIONS = [job + handler for job in JOBS for handler in ("Scheduler", "Worker", "Finaliser")]
FUNCTIONS.append("Api")
TIME = "2027-01-02T10:30:00Z"

# A fault that is no row's own, so that the shard fails whole.
BREAK_ONE_SHARD = """
    CREATE OR REPLACE FUNCTION fail() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RAISE disk_full; END';
    CREATE TRIGGER fail BEFORE UPDATE OF done_at ON kevctl_shard
    FOR EACH ROW WHEN (NEW.number = 1) EXECUTE FUNCTION fail()"""
MEND = "DROP TRIGGER IF EXISTS fail ON kevctl_shard"


def each(value):
    return value if isinstance(value, list) else [value]


def grants_of(stack, function):
    iam, role = stack.aws.client("iam"), stack.resource(f"{function}Role")
    assert iam.list_attached_role_policies(RoleName=role)["AttachedPolicies"] == []
    return {
        (action, resource)
        for name in iam.list_role_policies(RoleName=role)["PolicyNames"]
        for rule in iam.get_role_policy(RoleName=role, PolicyName=name)["PolicyDocument"][
            "Statement"
        ]
        for action in each(rule["Action"])
        for resource in each(rule["Resource"])
    }


@pytest.fixture(scope="module")
def deployment(new_database):
    db, port = new_database(), free_port()
    db.json("migrate")
    gateway, publishers = Gateway(port), Publishers(SAMPLE / "feeds", page_size=100)
    with emulator(port, for_functions=gateway.url) as aws:
        secret = aws.client("secretsmanager").create_secret
        stack = Stack(
            aws,
            db.url,
            FeedMirror=publishers.settings["KEVCTL_FEED_MIRROR"],
            VulnCheckTokenSecretArn=secret(Name="feed", SecretString=FEED_TOKEN)["ARN"],
            AdminTokensSecretArn=secret(Name="admin", SecretString=f"reviewer:{TOKEN}")["ARN"],
        )
        gateway.grants = {function: grants_of(stack, function) for function in FUNCTIONS}
        db.settings = {"endpoint": aws.endpoint}
        deployed = Deployment(db, stack, gateway)
        # The one departure from the template: five tries would otherwise take half an hour.
        for job in ("kev", "relink"):
            deployed.retry_after(job, 2)
        yield deployed
    gateway.shutdown()


@pytest.fixture
def aws(deployment):
    db = deployment.db
    tables = db.sql("SELECT quote_ident(tablename) FROM pg_tables WHERE schemaname = 'public'")
    db.sql(f"{MEND}; TRUNCATE {', '.join(set(tables) - {'kevctl_migration'})}")
    db.import_sample()
    for job in JOBS:
        deployment.stack.sqs.purge_queue(QueueUrl=deployment.stack.resource(f"{job}ShardDlq"))
    deployment.stack.notifications()
    deployment.gateway.down.clear()
    yield deployment
    assert deployment.gateway.denied == []


def test_the_functions_give_the_catalogue_that_kevctl_does(aws, db):
    started = aws.stack.fire("kevSchedulerDaily", TIME)
    assert aws.finished(started)["added"] == len(SAMPLE_LIST)
    assert aws.stack.fire("kevSchedulerDaily", TIME) == started | {"status": "joined"}

    db.json("kev", "run")
    assert aws.db.entries() == db.entries()
    (archive,) = [body for key, body in aws.archives().items() if started["runId"] in key]
    assert [entry["cveId"] for entry in json.load(archive)["entries"]] == SAMPLE_LIST
    _, completed = [json.loads(one["Message"]) for one in aws.stack.notifications()]
    assert (completed["version"], completed["source"]) == ("1.0", "custom")
    assert f"Added: {', '.join(SAMPLE_LIST)}" in completed["content"]["description"]


def test_the_sweep_reads_its_bodies_from_s3(aws):
    first = aws.finished(aws.stack.fire("relinkSchedulerDaily", TIME))
    counts = ("selected", "recovered", "queued", "bodiesFetched", "bodiesMissing")
    assert [first[name] for name in counts] == [4, 1, 3, 3, 1]
    assert aws.db.json("review", "show", "exploitdb:990002")["links"][0]["id"] == cve(12)
    second = aws.finished(aws.start("relink", pageSize=1))
    assert [second[name] for name in counts] == [3, 0, 0, 0, 1]


def test_the_sync_loads_the_feeds_that_a_run_then_lists_from(aws):
    aws.db.sql('TRUNCATE "Kev", "MsrcAdvisory", kevctl_feed_record CASCADE')
    summary = aws.finished(aws.stack.fire("feedsSchedulerDaily", TIME))
    assert (len(summary["feeds"]), summary["warnings"]) == (13, [])
    aws.finished(aws.start("kev"))
    assert aws.db.listed() == SAMPLE_LIST


def test_a_shard_from_the_dlq_completes_its_partial_run_and_prunes(aws):
    aws.finished(aws.start("kev"))
    aws.events()
    aws.db.sql(f'UPDATE "MsrcAdvisory" SET "isExploited" = false; {BREAK_ONE_SHARD}')
    started = aws.start("kev", force=True, shardSize=3)
    aws.until_dead("kev")

    aws.db.sql("UPDATE kevctl_run SET deadline = now() WHERE state = 'open'")
    aws.tick("kev")
    run = aws.run(started["runId"])
    assert (run["state"], run["shardsDone"], run["shards"][1]["failures"]) == ("partial", 3, 5)
    assert aws.db.listed() == SAMPLE_LIST

    aws.db.sql(MEND)
    assert aws.db.json("runs", "redrive", "--dlq", **aws.stack.settings("kev"))["moved"] == 1
    assert aws.finished(started)["pruned"] == 1
    assert cve(2) not in aws.db.listed()
    assert aws.events() == [
        "task.started green",
        "task.errored red",
        "task.overtime amber",
        "task.completed green",
    ]


def test_a_malformed_message_fails_alone_and_ends_in_the_dlq(aws):
    aws.db.sql(BREAK_ONE_SHARD)
    started = aws.start("kev", shardSize=5)
    aws.until_dead("kev")
    aws.db.sql(MEND)
    good = {"job": "kev", "runId": started["runId"], "shard": 1}
    bodies = ["{", good, good | {"shard": 99}, good | {"runId": str(uuid.uuid4())}]
    records = [{"messageId": str(n), "body": json.dumps(body)} for n, body in enumerate(bodies)]
    failures = aws.stack.invoke("kevWorker", {"Records": records})["batchItemFailures"]
    assert [failure["itemIdentifier"] for failure in failures] == ["0", "2", "3"]
    aws.finished(started)

    aws.stack.sqs.purge_queue(QueueUrl=aws.stack.resource("kevShardDlq"))
    aws.stack.sqs.send_message_batch(
        QueueUrl=aws.stack.resource("kevShardQueue"),
        Entries=[{"Id": "a", "MessageBody": "{"}, {"Id": "b", "MessageBody": json.dumps(good)}],
    )
    aws.until_dead("kev")
    assert aws.db.json("runs", "redrive", "--dlq", **aws.stack.settings("kev")) == {
        "moved": 0,
        "left": 1,
    }


def test_an_event_that_is_not_understood_starts_nothing(aws):
    assert "dryrun" in aws.start("kev", dryrun=True)["errorMessage"]
    assert (
        "deployed for the kev job"
        in aws.stack.invoke("kevScheduler", {"job": "relink"})["errorMessage"]
    )
    assert aws.db.json("runs", "list")["runs"] == []


def test_an_sns_and_s3_outage_delays_the_announcement_and_the_archive(aws):
    aws.gateway.down |= {"sns", "s3"}
    started = aws.start("kev")
    waiting = "SELECT FROM kevctl_outbox WHERE channel = 'object' AND last_error IS NOT NULL"
    wait_for("the archive to fail", lambda: aws.db.sql(f"SELECT EXISTS ({waiting})")[0])
    assert (aws.db.listed(), aws.events()) == (SAMPLE_LIST, [])

    aws.gateway.down.clear()
    aws.tick("kev")
    aws.finished(started)
    assert aws.events() == ["task.started green", "task.completed green"]
    assert any(started["runId"] in key for key in aws.archives())


def test_an_s3_outage_is_retried_and_never_recorded_as_a_finding(aws):
    aws.gateway.down.add("s3")
    started = aws.start("relink")
    wait_for("a failed try", lambda: aws.run(started["runId"])["shards"][0]["failures"])
    assert aws.db.json("review", "list")["total"] == 0
    aws.gateway.down.clear()
    assert aws.finished(started)["recovered"] == 1
    assert aws.events()[-1] == "task.completed green"


def test_functions_carry_on_when_their_connections_are_cut(aws):
    aws.db.sql(BREAK_ONE_SHARD.replace("RAISE disk_full", "PERFORM pg_sleep(30); RETURN NEW"))
    started = aws.start("kev", shardSize=2)
    asleep = "SELECT pid FROM pg_stat_activity WHERE wait_event = 'PgSleep'"
    wait_for("a shard in its transaction", lambda: aws.db.sql(asleep))
    aws.db.sql(
        """CREATE OR REPLACE FUNCTION fail() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NEW; END'"""
    )
    aws.db.sql(
        """SELECT pg_terminate_backend(pid) FROM pg_stat_activity
           WHERE datname = current_database() AND pid <> pg_backend_pid()"""
    )
    assert aws.finished(started)["added"] == len(SAMPLE_LIST)


def test_each_role_allows_exactly_the_calls_that_its_function_makes(aws):
    smaller = ({"shardSize": 5}, {"pageSize": 2}, {"kinds": ["cisa", "enisa"]})
    for job, small in zip(JOBS, smaller, strict=True):
        aws.retry_after(job, 2)
        aws.db.sql(BREAK_ONE_SHARD)
        started = aws.start(job, **small)
        aws.until_dead(job)
        # The timer sends the lost shard again.
        aws.db.sql(f"{MEND}; UPDATE kevctl_run SET shards_sent_at = now() - interval '1 day'")
        aws.tick(job)
        aws.finished(started)
    aws.retry_after("feeds", 5400)
    aws.finished(aws.start("feeds", scheduledTime=TIME))
    event = json.loads((ROOT / "events/api-explain.json").read_text())
    event["headers"]["authorization"] = f"Bearer {TOKEN}"
    uuid = aws.db.json("review", "show", "exploitdb:990005")["uuid"]
    missing_body = {"rawPath": f"/admin/reviews/exploit-link/{uuid}/body"}
    assert aws.stack.invoke("Api", event | missing_body)["statusCode"] == 404
    aws.db.sql(
        """TRUNCATE "Exploit", "Kev", "MsrcAdvisory", "CrowdSecSighting", "ShadowserverTimeSeries",
                    "ShadowserverExploitedVulnerability", kevctl_observation CASCADE"""
    )
    aws.finished(aws.start("kev", force=True))
    aws.finished(aws.start("relink"))
    # A sync's plan is never empty, but a repeated trigger can find its shards all done.
    aws.db.sql("ALTER TABLE kevctl_run DISABLE TRIGGER check_transition")
    aws.db.sql(
        "UPDATE kevctl_run SET state = 'partial' WHERE job = 'feeds' AND scheduled_for IS NOT NULL"
    )
    aws.db.sql("ALTER TABLE kevctl_run ENABLE TRIGGER check_transition")
    aws.finished(aws.start("feeds", scheduledTime=TIME))

    for function in FUNCTIONS:
        calls = [call for call in aws.gateway.calls if call[0] == function]
        used = set().union(*(aws.gateway.grants_for(*call) for call in calls))
        assert aws.gateway.grants[function] == used | made_by_lambda(aws.stack, function), function


def made_by_lambda(stack, function):
    """The calls that Lambda itself makes with a function's role, given how it is configured."""
    client, name = stack.aws.client("lambda"), stack.resource(function)
    groups = stack.aws.client("logs").describe_log_groups(logGroupNamePrefix=f"/aws/lambda/{name}")
    calls = {
        (f"logs:{verb}", groups["logGroups"][0]["arn"])
        for verb in ("CreateLogStream", "PutLogEvents")
    }
    for mapping in client.list_event_source_mappings(FunctionName=name)["EventSourceMappings"]:
        verbs = ("ReceiveMessage", "DeleteMessage", "GetQueueAttributes")
        calls |= {(f"sqs:{verb}", mapping["EventSourceArn"]) for verb in verbs}
    for config in client.list_function_event_invoke_configs(FunctionName=name)[
        "FunctionEventInvokeConfigs"
    ]:
        calls.add(("sqs:SendMessage", config["DestinationConfig"]["OnFailure"]["Destination"]))
    return calls
