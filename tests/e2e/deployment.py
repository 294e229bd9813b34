"""Driving and watching a deployed stack."""

from local.processes import wait_for


class Deployment:
    def __init__(self, db, stack, gateway):
        self.db, self.stack, self.gateway = db, stack, gateway

    def run(self, run_id):
        return self.db.json("runs", "show", run_id)

    def finished(self, started):
        """The summary, once the run is complete and all of its outbox is sent."""

        def look():
            run = self.run(started["runId"])
            return run["state"] == "complete" and not run["outbox"]["unsent"] and run["summary"]

        return wait_for("the run to finish", look)

    def start(self, job, **fields):
        return self.stack.invoke(f"{job}Scheduler", {"job": job, **fields})

    def tick(self, job):
        return self.stack.fire(f"{job}FinaliserTimer")

    def events(self):
        return [
            " ".join(one["MessageAttributes"][name]["Value"] for name in ("event", "tone"))
            for one in self.stack.notifications()
        ]

    def depth(self, queue):
        found = self.stack.sqs.get_queue_attributes(
            QueueUrl=self.stack.resource(queue), AttributeNames=["All"]
        )["Attributes"]
        return sum(int(found[f"ApproximateNumberOfMessages{part}"]) for part in ("", "NotVisible"))

    def retry_after(self, job, seconds):
        url = self.stack.resource(f"{job}ShardQueue")
        attributes = {"VisibilityTimeout": str(seconds)}
        self.stack.sqs.set_queue_attributes(QueueUrl=url, Attributes=attributes)

    def until_dead(self, job):
        wait_for("a dead letter", lambda: self.depth(f"{job}ShardDlq"))
        wait_for("the other shards", lambda: not self.depth(f"{job}ShardQueue"))

    def archives(self):
        s3, bucket = self.stack.aws.client("s3"), self.stack.outputs["BucketName"]
        objects = s3.list_objects_v2(Bucket=bucket, Prefix="kev/archive/").get("Contents", [])
        return {one["Key"]: s3.get_object(Bucket=bucket, Key=one["Key"])["Body"] for one in objects}
