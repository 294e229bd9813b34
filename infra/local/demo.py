"""The demos. Each works in a new data folder, and never in a database of the user's."""

import argparse
import json
import os
import secrets
import shlex
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime, timezone
from pathlib import Path
from typing import Any

from local.processes import BINARIES, SAMPLE, TARGET, isolated, wait_for

KEVCTL = BINARIES / "kevctl"
AMBER = 3


def new_home() -> str:
    """Under /tmp, as root's Postgres runs as another user. The last demo's folder goes."""
    last = TARGET / "demo-home"
    if last.is_symlink():
        shutil.rmtree(last.resolve(), ignore_errors=True)
        last.unlink()
    last.symlink_to(tempfile.mkdtemp(prefix="kevctl-demo-", dir="/tmp"))
    return str(last.resolve())


@contextmanager
def private_postgres(home: str) -> Iterator[str]:
    """Keeps kevctl's own Postgres running, and gives its URL."""
    command = [str(KEVCTL), "exec", "sh", "-c", 'echo "$DATABASE_URL"; read -r _']
    env = isolated(KEVCTL_HOME=home)
    with subprocess.Popen(
        command, env=env, stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as holder:
        url = holder.stdout.readline().decode().strip() if holder.stdout else ""
        if not url:
            sys.exit(1)
        yield url


def show(env: dict[str, str], *arguments: str | Path) -> None:
    print(f"\n$ kevctl {shlex.join(map(str, arguments))}", flush=True)
    if subprocess.run([KEVCTL, *arguments], env=env, check=False).returncode not in (0, AMBER):
        sys.exit(1)


def in_one_process(database_url: str, feeds: Path | None) -> None:
    env = isolated(DATABASE_URL=database_url)
    started = time.monotonic()
    show(env, "import", "--dir", feeds or os.path.relpath(SAMPLE / "feeds"))
    print(f"Imported in {time.monotonic() - started:.1f} s.")
    show(env, "relink", "run", *([] if feeds else ["--bodies", os.path.relpath(SAMPLE / "bodies")]))
    show(env, "review", "list", "--limit", "5")
    show(env, "kev", "run")
    if not feeds:
        show(env, "kev", "explain", "CVE-2026-9000006")
    show(env, "kev", "list")
    show(env, "check", os.path.relpath(SAMPLE / "scans/trivy.json"))


def on_the_emulator(database_url: str, feeds: Path | None, hold: bool) -> None:
    # Here, so that the plain demo needs no Python package.
    from local.emulator import emulator
    from local.stack import Stack

    env = isolated(DATABASE_URL=database_url)
    show(env, "import", "--dir", feeds or os.path.relpath(SAMPLE / "feeds"))
    with emulator() as aws:
        print("\nDeploying infra/template.yaml to the emulator.", flush=True)
        stack = Stack(aws, database_url)
        for job in ("relink", "kev"):
            now = datetime.now(timezone.utc).strftime("%Y-%m-%dT%H:%M:%SZ")
            print(f"\nFiring the {job} schedule: {stack.fire(f'{job}SchedulerDaily', now)}")
            wait_for(f"the {job} run", lambda: relay(stack.notifications()), seconds=1800)
        show(env, "runs", "list")
        show(env, "kev", "list")
        if hold:
            print("\nThis shell points kevctl and the AWS CLI at the stack. Leave it to stop.")
            settings = stack.settings("kev") | {"PATH": f"{BINARIES}:{os.environ['PATH']}"}
            shell_env = isolated(aws.endpoint, DATABASE_URL=database_url, **settings)
            subprocess.run([os.environ.get("SHELL", "sh")], env=shell_env, check=False)


def relay(notifications: list[dict[str, Any]]) -> bool:
    """Prints them, and says whether one ends a run."""
    for notification in notifications:
        lines = json.loads(notification["Message"])["content"]["description"].splitlines()
        print(f"SNS: {notification['Subject']}", *lines, sep="\n     ", flush=True)
    return any(
        one["MessageAttributes"]["event"]["Value"] != "task.started" for one in notifications
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--feeds", type=Path, help="a folder for each kind, in place of the sample")
    parser.add_argument("--aws", action="store_true", help="run the deployed functions")
    parser.add_argument("--hold", action="store_true", help="with --aws, end in a shell")
    asked = parser.parse_args()
    home = new_home()
    with private_postgres(home) as database_url:
        if asked.aws:
            on_the_emulator(database_url, asked.feeds, asked.hold)
        else:
            in_one_process(database_url, asked.feeds)
    kevctl, token = os.path.relpath(KEVCTL), secrets.token_hex(16)
    print(f"\nTo open the pages at http://127.0.0.1:8080/, and sign in with {token}:")
    print(f"  export KEVCTL_HOME={home} KEVCTL_ADMIN_TOKENS=demo:{token}\n  {kevctl} serve")


if __name__ == "__main__":
    main()
