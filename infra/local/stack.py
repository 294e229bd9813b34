"""The real template and the real binaries, deployed to the emulator."""

import json
import os
import zipfile
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import deploy
from local.emulator import Emulator
from local.processes import BINARIES, NOWHERE, SAMPLE

NAME = "kevctl"
CODE_BUCKET = "kevctl-code"


def zip_binaries(folder: Path) -> None:
    """Lays them out as cargo-lambda does. They are built for this machine, where they will run."""
    for name in set(deploy.CODE_URI.findall(deploy.TEMPLATE.read_text())):
        (folder / name).mkdir()
        with zipfile.ZipFile(folder / name / "bootstrap.zip", "w") as archive:
            archive.write(BINARIES / name, "bootstrap")


class Stack:
    def __init__(
        self,
        aws: Emulator,
        database_url: str,
        name: str = NAME,
        roots: bytes | None = None,
        **parameters: str,
    ) -> None:
        self.aws, self.name = aws, name
        self.sqs = aws.client("sqs")
        secret = aws.client("secretsmanager").create_secret(Name=name, SecretString=database_url)
        aws.client("s3").create_bucket(Bucket=CODE_BUCKET)
        with TemporaryDirectory() as zips:
            if not (built := os.environ.get("LAMBDA_ZIPS")):
                zip_binaries(Path(zips))
            template = deploy.package(aws.client("s3"), Path(built or zips), CODE_BUCKET, roots)
        # The emulator does not fill in a schedule's time, so `fire` stands in for the daily ones.
        given = {"DatabaseSecretArn": secret["ARN"], "DailyRuns": "DISABLED"}
        given |= {"FeedMirror": NOWHERE, **parameters}
        self.outputs = deploy.deploy(aws.client("cloudformation"), name, template, given)
        aws.upload(SAMPLE / "bodies", self.outputs["BucketName"])

        self.inbox = self.sqs.create_queue(QueueName=f"{name}-notifications")["QueueUrl"]
        arn = self.sqs.get_queue_attributes(QueueUrl=self.inbox, AttributeNames=["QueueArn"])
        aws.client("sns").subscribe(
            TopicArn=self.outputs["TopicArn"],
            Protocol="sqs",
            Endpoint=arn["Attributes"]["QueueArn"],
        )

    def resource(self, logical_id: str) -> str:
        found = self.aws.client("cloudformation").describe_stack_resource(
            StackName=self.name, LogicalResourceId=logical_id
        )
        return str(found["StackResourceDetail"]["PhysicalResourceId"])

    def invoke(self, function: str, event: object) -> Any:
        answer = self.aws.client("lambda").invoke(
            FunctionName=self.resource(function), Payload=json.dumps(event)
        )
        return json.load(answer["Payload"])

    def fire(self, schedule: str, time: str = "") -> Any:
        """Invokes a schedule's target with its input, as EventBridge Scheduler would."""
        target = self.aws.client("scheduler").get_schedule(Name=self.resource(schedule))["Target"]
        event = target["Input"].replace("<aws.scheduler.scheduled-time>", time)
        answer = self.aws.client("lambda").invoke(FunctionName=target["Arn"], Payload=event)
        return json.load(answer["Payload"])

    def notifications(self) -> list[dict[str, Any]]:
        """Takes what the topic has published since the last call."""
        taken = []
        while batch := self.sqs.receive_message(QueueUrl=self.inbox).get("Messages"):
            self.sqs.delete_message(QueueUrl=self.inbox, ReceiptHandle=batch[0]["ReceiptHandle"])
            taken.append(json.loads(batch[0]["Body"]))
        return taken

    def settings(self, job: str) -> dict[str, str]:
        """What points kevctl at this stack."""
        return {
            "SHARD_QUEUE_URL": self.outputs[f"{job}ShardQueueUrl"],
            "FINALISE_QUEUE_URL": self.outputs[f"{job}FinaliseQueueUrl"],
            "S3_BUCKET_NAME": self.outputs["BucketName"],
            "SNS_TOPIC_ARN": self.outputs["TopicArn"],
        }
