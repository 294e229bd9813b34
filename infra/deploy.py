"""Uploads the functions' zips, and creates or updates the stack: on AWS or on the emulator."""

import argparse
import hashlib
import io
import re
import ssl
import sys
import time
import zipfile
from pathlib import Path
from typing import Any
from urllib.request import urlopen

import boto3
from botocore.exceptions import BotoCoreError, ClientError

TEMPLATE = Path(__file__).with_name("template.yaml")
CODE_URI = re.compile(r"\.\./target/lambda/(\w+)/bootstrap\.zip")
RDS_ROOTS = "https://truststore.pki.rds.amazonaws.com/global/global-bundle.pem"
CAPABILITIES = ["CAPABILITY_IAM", "CAPABILITY_AUTO_EXPAND"]


class DeployError(Exception):
    """CloudFormation did not bring the stack to the template's state."""


def database_roots(source: str) -> bytes:
    """The certificates that the database's must be signed by, from a file or an https address."""
    if source.startswith("https://"):
        with urlopen(source, timeout=30) as answer:
            roots: bytes = answer.read()
    else:
        roots = Path(source).read_bytes()
    try:
        ssl.create_default_context(cadata=roots.decode("ascii", "ignore") or "empty")
    except ssl.SSLError as error:
        raise DeployError(f"{source} holds no PEM certificate") from error
    return roots


def with_roots(code: bytes, roots: bytes) -> bytes:
    combined = io.BytesIO(code)
    with zipfile.ZipFile(combined, "a") as archive:
        # Undated, so that the same contents give the same zip, and readable by Lambda's user.
        entry = zipfile.ZipInfo("database-ca.pem")
        entry.external_attr = 0o100644 << 16
        archive.writestr(entry, roots)
    return combined.getvalue()


def package(s3: Any, zips: Path, code_bucket: str, roots: bytes | None) -> str:
    """Uploads the zips and the template, which is too large to send inline, and gives its address."""

    def upload(name: str, suffix: str, body: bytes) -> str:
        # Named by content, so that only changed code is deployed.
        key = f"kevctl/{name}-{hashlib.sha256(body).hexdigest()}{suffix}"
        s3.put_object(Bucket=code_bucket, Key=key, Body=body)
        return f"{code_bucket}/{key}"

    template, uris = TEMPLATE.read_text(), {}
    for name in set(CODE_URI.findall(template)):
        code = (zips / name / "bootstrap.zip").read_bytes()
        uris[name] = "s3://" + upload(name, ".zip", with_roots(code, roots) if roots else code)
    template = CODE_URI.sub(lambda found: uris[found[1]], template)
    return f"{s3.meta.endpoint_url}/{upload('template', '.yaml', template.encode())}"


def deploy(cloudformation: Any, stack: str, url: str, given: dict[str, str]) -> dict[str, str]:
    """Returns the stack's outputs. A parameter that is not given keeps its deployed value."""
    current = describe(cloudformation, stack) or {}
    kept = {one["ParameterKey"]: one["ParameterValue"] for one in current.get("Parameters", [])}
    change = cloudformation.update_stack if current else cloudformation.create_stack
    try:
        change(
            StackName=stack,
            TemplateURL=url,
            Capabilities=CAPABILITIES,
            Parameters=[
                {"ParameterKey": k, "ParameterValue": v} for k, v in (kept | given).items()
            ],
        )
    except ClientError as error:
        if "No updates are to be performed" not in str(error):
            raise
    while (current := describe(cloudformation, stack) or {})["StackStatus"].endswith("PROGRESS"):
        time.sleep(1)
    if current["StackStatus"] not in ("CREATE_COMPLETE", "UPDATE_COMPLETE"):
        events = cloudformation.describe_stack_events(StackName=stack)["StackEvents"]
        causes = [
            f"{event['LogicalResourceId']}: {event.get('ResourceStatusReason')}"
            for event in events
            if event["ResourceStatus"].endswith("FAILED")
        ]
        raise DeployError("\n".join([f"{stack} is in {current['StackStatus']}", *causes]))
    return {one["OutputKey"]: one["OutputValue"] for one in current["Outputs"]}


def describe(cloudformation: Any, stack: str) -> dict[str, Any] | None:
    try:
        return dict(cloudformation.describe_stacks(StackName=stack)["Stacks"][0])
    except ClientError as error:
        if "does not exist" in str(error):
            return None
        raise


def parameter(text: str) -> tuple[str, str]:
    name, value = text.split("=", 1)
    return name, value


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--stack", required=True)
    parser.add_argument("--code-bucket", required=True, help="where the zips are uploaded")
    parser.add_argument("--zips", type=Path, required=True, help="cargo-lambda's output folder")
    parser.add_argument(
        "--database-ca", default=RDS_ROOTS, help="a PEM file. By default, RDS's bundle"
    )
    parser.add_argument("parameters", nargs="*", type=parameter, metavar="NAME=VALUE")
    asked = parser.parse_args()
    try:
        url = package(
            boto3.client("s3"), asked.zips, asked.code_bucket, database_roots(asked.database_ca)
        )
        outputs = deploy(boto3.client("cloudformation"), asked.stack, url, dict(asked.parameters))
    except (BotoCoreError, ClientError, DeployError, OSError) as error:
        sys.exit(f"error: {error}")
    for name, value in sorted(outputs.items()):
        print(f"{name}={value}")


if __name__ == "__main__":
    main()
