"""A throwaway PostgreSQL on a loopback port."""

import os
import shutil
import socket
import subprocess
import tempfile
import uuid
from contextlib import contextmanager
from pathlib import Path

import pytest

PASSWORD = "database-password-0123"
NOBODY = 65534


def _programs():
    found = [
        shutil.which("initdb"),
        *sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))[::-1],
    ]
    initdb = next(filter(None, found), None)
    if initdb is None:
        pytest.skip("PostgreSQL is not installed: initdb is not on PATH or in /usr/lib/postgresql")
    return Path(initdb).resolve().parent


class PostgreSQL:
    def __init__(self, home):
        self._programs = _programs()
        self._home = home
        # PostgreSQL refuses to run as root.
        self._user = {"user": NOBODY, "group": NOBODY} if os.geteuid() == 0 else {}
        if self._user:
            os.chown(home, NOBODY, NOBODY)
        with socket.create_server(("127.0.0.1", 0)) as free:
            self._port = free.getsockname()[1]
        (home / "password").write_text(PASSWORD)
        (home / "password").chmod(0o644)
        options = ("--no-sync", "--auth=password", "--pwfile=password", "--no-locale", "-E", "UTF8")
        self._run("initdb", "-D", "data", "-U", "agent", *options)

    def _run(self, program, *arguments):
        command = [self._programs / program, *arguments]
        done = subprocess.run(command, cwd=self._home, capture_output=True, text=True, **self._user)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def start(self):
        options = f"-p {self._port} -h 127.0.0.1 -k '' -F"
        self._run("pg_ctl", "-D", "data", "-l", "log", "-o", options, "start")

    def stop(self):
        self._run("pg_ctl", "-D", "data", "-m", "fast", "stop")

    def url(self, database):
        return f"postgresql://agent:{PASSWORD}@127.0.0.1:{self._port}/{database}"

    def new_database(self):
        """As far as a server can tell. A real one is hundreds of files to copy and to delete."""
        name = f"test_{uuid.uuid4().hex}"
        self._run("psql", self.url("postgres"), "-c", f"CREATE SCHEMA {name}")
        return f"{self.url('postgres')}?search_path={name}"


@contextmanager
def started_postgresql():
    # Not under pytest's directory, which another user cannot enter.
    with tempfile.TemporaryDirectory(prefix="agentfolder-postgresql-") as home:
        server = PostgreSQL(Path(home))
        server.start()
        try:
            yield server
        finally:
            server.stop()
