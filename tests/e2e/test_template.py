"""The template, and what CloudFormation's two transforms make of it."""

import json
import subprocess

import pytest

import deploy
from local.emulator import emulator
from local.processes import PYTHON_TOOLS, isolated
from local.stack import NAME, Stack

EVERY_OPTION = {
    "ReplicaSecretArn": "arn:aws:secretsmanager:us-east-1:000000000000:secret:replica-AbCdEf",
    "ExistingBucket": "kevctl-code",
    "SubnetIds": "subnet-0123456789abcdef0,subnet-0123456789abcdef1",
    "SecurityGroupIds": "sg-0123456789abcdef0",
    "PublicEndpoint": "ENABLED",
    "FeedSync": "ENABLED",
}


@pytest.fixture(scope="module")
def stack():
    with emulator() as aws:
        yield Stack(aws, "postgres://unused@127.0.0.1:9/unused", **EVERY_OPTION)


@pytest.fixture(scope="module")
def expansion(stack):
    cloudformation = stack.aws.client("cloudformation")
    return cloudformation.get_template(StackName=NAME, TemplateStage="Processed")["TemplateBody"]


def of_type(expansion, kind):
    resources = expansion["Resources"].items()
    return {name: one["Properties"] for name, one in resources if one["Type"] == f"AWS::{kind}"}


def lint(path, *options):
    command = [PYTHON_TOOLS / "cfn-lint", path, *options]
    done = subprocess.run(command, env=isolated(), capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr


def test_the_template_and_its_expansion_pass_cfn_lint(expansion, tmp_path):
    lint(deploy.TEMPLATE)
    (tmp_path / "expansion.json").write_text(json.dumps(expansion))
    # Expanding leaves constants where there were variables, which draws warnings of style.
    lint(tmp_path / "expansion.json", "--non-zero-exit-code", "error")


def test_queues_are_sized_for_their_functions(expansion):
    queues, functions = of_type(expansion, "SQS::Queue"), of_type(expansion, "Lambda::Function")
    mappings = of_type(expansion, "Lambda::EventSourceMapping").values()
    assert len(mappings) >= 4
    for mapping in mappings:
        name = mapping["FunctionName"]["Ref"]
        function, queue = functions[name], queues[mapping["EventSourceArn"]["Fn::GetAtt"][0]]
        tries, visibility = (
            queue["RedrivePolicy"]["maxReceiveCount"],
            int(queue["VisibilityTimeout"]),
        )
        dead_letters = queues[queue["RedrivePolicy"]["deadLetterTargetArn"]["Fn::GetAtt"][0]]
        assert mapping["FunctionResponseTypes"] == ["ReportBatchItemFailures"]
        assert mapping["ScalingConfig"]["MaximumConcurrency"]
        assert visibility >= 6 * int(function["Timeout"])
        assert tries == int(function["Environment"]["Variables"]["MAX_RECEIVE_COUNT"]) >= 5
        assert dead_letters["MessageRetentionPeriod"] == 14 * 86400
        if name.endswith("Worker"):
            scheduler, finaliser = (
                functions[name.replace("Worker", handler)]["Environment"]["Variables"]
                for handler in ("Scheduler", "Finaliser")
            )
            deadline = (int(scheduler["EXPECTED_DURATION_MINUTES"]) - 5) * 60
            assert tries * visibility <= int(finaliser["RETRY_WINDOW_SECONDS"]) < deadline


def test_the_schedules_and_alarms_are_as_documented(stack, expansion):
    schedules = of_type(expansion, "Scheduler::Schedule")
    assert schedules["kevSchedulerDaily"]["ScheduleExpression"] == "cron(30 10 * * ? *)"
    assert schedules["relinkSchedulerDaily"]["ScheduleExpression"] == "cron(45 3 * * ? *)"
    alarms = of_type(expansion, "CloudWatch::Alarm")
    watched = {json.dumps(alarm["Dimensions"][0]["Value"]) for alarm in alarms.values()}
    for name, queue in of_type(expansion, "SQS::Queue").items():
        assert (
            "RedrivePolicy" in queue or json.dumps({"Fn::GetAtt": [name, "QueueName"]}) in watched
        )
    for job in ("kev", "relink"):
        found = stack.aws.client("cloudwatch").describe_alarms(AlarmNames=[f"{NAME}-{job}-stale"])
        (stale,) = found["MetricAlarms"]
        assert (stale["Threshold"], stale["TreatMissingData"]) == (26 * 3600, "breaching")
        assert schedules[f"{job}FinaliserTimer"]["ScheduleExpression"] == "rate(5 minutes)"


def test_the_options_reach_the_functions_that_need_them(stack, expansion):
    for function in of_type(expansion, "Lambda::Function").values():
        assert function["VpcConfig"]["Fn::If"][0] == "InVpc"
    for function, replica in (
        ("kevWorker", EVERY_OPTION["ReplicaSecretArn"]),
        ("relinkWorker", ""),
    ):
        found = stack.aws.client("lambda").get_function_configuration(
            FunctionName=stack.resource(function)
        )
        settings = found["Environment"]["Variables"]
        assert (settings["DATABASE_READ_SECRET_ARN"], settings["S3_BUCKET_NAME"]) == (
            replica,
            "kevctl-code",
        )
        assert "postgres://" not in json.dumps(settings)


def test_the_endpoint_and_the_sync_are_off_until_they_are_turned_on(stack):
    def state(deployed):
        schedule = deployed.aws.client("scheduler").get_schedule(
            Name=deployed.resource("feedsSchedulerDaily")
        )
        return schedule["State"], len(deployed.aws.client("apigatewayv2").get_apis()["Items"])

    with emulator() as aws:
        assert state(Stack(aws, "postgres://unused@127.0.0.1:9/unused")) == ("DISABLED", 0)
    assert state(stack) == ("ENABLED", 1)


def test_a_public_api_has_a_bounded_number_of_instances(expansion):
    # The emulator does not apply this setting.
    limit = of_type(expansion, "Lambda::Function")["Api"]["ReservedConcurrentExecutions"]
    assert limit["Fn::If"][0] == "LimitsApi" and limit["Fn::If"][1] in (
        "10",
        10,
        {"Ref": "ApiConcurrency"},
    )


def test_the_dashboard_is_json(stack):
    found = stack.aws.client("cloudwatch").get_dashboard(DashboardName=stack.resource("Dashboard"))
    assert len(json.loads(found["DashboardBody"])["widgets"]) == 6
