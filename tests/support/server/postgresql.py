"""A throwaway PostgreSQL on a free port, with TLS and SCRAM, and a PgBouncer before it."""

import os
import shutil
import socket
import subprocess
import tempfile
import time
import uuid
from contextlib import contextmanager
from pathlib import Path

import pytest

PASSWORD = "database-password-0123"
NOBODY = 65534
# Neither program runs as root.
AS_USER = {"user": NOBODY, "group": NOBODY} if os.geteuid() == 0 else {}
ACCESS = """
hostssl all localhost 127.0.0.1/32 cert
host all all all scram-sha-256
"""
PGBOUNCER = """
[databases]
postgres = host=127.0.0.1 port={server_port}
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = {port}
unix_socket_dir =
auth_type = scram-sha-256
auth_file = users
pool_mode = transaction
default_pool_size = {size}
server_round_robin = 1
"""


def _programs():
    found = [
        shutil.which("initdb"),
        *sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))[::-1],
    ]
    initdb = next(filter(None, found), None)
    if initdb is None:
        pytest.skip("PostgreSQL is not installed: initdb is not on PATH or in /usr/lib/postgresql")
    return Path(initdb).resolve().parent


def _free_port():
    with socket.create_server(("127.0.0.1", 0)) as free:
        return free.getsockname()[1]


@contextmanager
def _home():
    # Not under pytest's directory, which another user cannot enter.
    with tempfile.TemporaryDirectory(prefix="agentfolder-postgresql-") as home:
        if AS_USER:
            os.chown(home, NOBODY, NOBODY)
        yield Path(home)


def _write(path, text):
    path.write_text(text)
    path.chmod(0o644)


class PostgreSQL:
    """A PostgreSQL server.

    Its certificate names `localhost` and signs itself. It also logs in the role `localhost`.
    """

    def __init__(self, home, address):
        self._address = address
        self._programs = _programs()
        self._home = home
        self.port = _free_port()
        self.certificate, self.key = home / "data/server.crt", home / "data/server.key"
        _write(home / "password", PASSWORD)
        options = ("--no-sync", "--pwfile=password", "--no-locale", "-E", "UTF8")
        self._run("initdb", "-D", "data", "-U", "agent", "--auth=scram-sha-256", *options)
        _write(home / "data/pg_hba.conf", ACCESS)
        request = "req -x509 -nodes -newkey ec -pkeyopt ec_paramgen_curve:P-256 -subj /CN=localhost"
        self._run("openssl", *request.split(), "-out", self.certificate, "-keyout", self.key)

    def _run(self, program, *arguments):
        command = [shutil.which(program, path=self._programs) or program, *arguments]
        done = subprocess.run(command, cwd=self._home, capture_output=True, text=True, **AS_USER)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def start(self):
        options = f"-p {self.port} -h {self._address} -k '' -F -l --ssl_ca_file=server.crt"
        self._run("pg_ctl", "-D", "data", "-l", "log", "-o", options, "start")

    def stop(self):
        self._run("pg_ctl", "-D", "data", "-m", "fast", "stop")

    def url(self, database):
        return f"postgresql://agent:{PASSWORD}@{self._address}:{self.port}/{database}"

    def new_schema(self):
        name = f"test_{uuid.uuid4().hex}"
        self._run("psql", self.url("postgres"), "-c", f"CREATE SCHEMA {name}")
        return name

    def new_database(self):
        """As far as a server can tell. A real one is hundreds of files to copy and to delete."""
        return f"{self.url('postgres')}?options=-csearch_path%3D{self.new_schema()}"


@contextmanager
def started_postgresql(address="127.0.0.1"):
    with _home() as home:
        server = PostgreSQL(home, address)
        server.start()
        try:
            yield server
        finally:
            server.stop()


@contextmanager
def started_pgbouncer(server, size):
    """The URL of a pooler in transaction mode, with `size` connections to the server."""
    program = shutil.which("pgbouncer") or shutil.which("pgbouncer", path="/usr/sbin")
    if program is None:
        pytest.skip("PgBouncer is not installed: pgbouncer is not on PATH or in /usr/sbin")
    port = _free_port()
    with _home() as home, (home / "log").open("w") as log:
        _write(home / "users", f'"agent" "{PASSWORD}"\n')
        _write(home / "ini", PGBOUNCER.format(server_port=server.port, port=port, size=size))
        with subprocess.Popen([program, "ini"], cwd=home, stderr=log, **AS_USER) as process:
            try:
                while "process up" not in (said := (home / "log").read_text()):
                    assert process.poll() is None, said
                    time.sleep(0.02)
                yield f"postgresql://agent:{PASSWORD}@127.0.0.1:{port}/postgres"
            finally:
                process.kill()
