"""A Postgres on a loopback port, for the tests of TLS and of pooling."""

import os
import shutil
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

import trustme

from harness import Database
from local.processes import free_port

# Neither Postgres nor PgBouncer will run as root.
UNPRIVILEGED = {"user": "nobody"} if os.geteuid() == 0 else {}


@contextmanager
def scratch():
    with tempfile.TemporaryDirectory(prefix="kevctl-test-", dir="/tmp") as folder:
        if UNPRIVILEGED:
            shutil.chown(folder, **UNPRIVILEGED)
        yield Path(folder)


@contextmanager
def postgres_with_tls(programs):
    """Gives a database, and the file of the root that signed its certificate for 127.0.0.1."""
    with scratch() as folder:

        def run(program, *arguments, check=True):
            subprocess.run(
                [programs / program, "-D", "data", *arguments],
                cwd=folder,
                check=check,
                stdout=subprocess.DEVNULL,
                **UNPRIVILEGED,
            )

        authority, port, key = trustme.CA(), free_port(), folder / "server.pem"
        authority.cert_pem.write_to_path(folder / "root.pem")
        authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(key)
        key.chmod(0o600)
        os.chown(key, folder.stat().st_uid, -1)
        run(
            "initdb",
            "--username=kevctl",
            "--auth=trust",
            "--no-sync",
            "--encoding=UTF8",
            "--locale=C",
        )
        settings = f"-h 127.0.0.1 -p {port} -k '' -c fsync=off -c ssl=on -c ssl_cert_file={key} -c ssl_key_file={key}"
        run("pg_ctl", "start", "-l", "log", "-o", settings)
        db = Database(f"postgres://kevctl@127.0.0.1:{port}/postgres")
        db.port, db.roots, db.stop = (
            port,
            folder / "root.pem",
            lambda: run("pg_ctl", "stop", "-m", "immediate", check=False),
        )
        try:
            yield db
        finally:
            db.stop()
