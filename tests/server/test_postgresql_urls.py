"""URLs as hosted databases hand them out, against a real PostgreSQL with TLS and SCRAM."""

import os
import socket
import ssl
import uuid
from unittest import mock
from urllib.parse import quote

import pytest

from agentfolder.server.codes import StartupError
from agentfolder.server.store.database import execute, open_database
from agentfolder.server.store.postgresql.url import parse_url
from tests.support.server.loopback import closed_port
from tests.support.server.postgresql import PASSWORD
from tests.support.server.stored_runs import sql

ENCRYPTED = "ssl FROM pg_stat_ssl WHERE pid = pg_backend_pid()"


async def select(url, what):
    async with open_database(url, lock_seconds=0) as database:
        return await database.transact(lambda link: execute(link, f"SELECT {what}").scalar_one())


async def refusal(url):
    with pytest.raises(StartupError) as failure:
        await select(url, "1")
    (finding,) = failure.value.findings
    assert (failure.value.exit_code, finding.code) == (69, "DatabaseUnavailable")
    assert PASSWORD not in finding.message and "\n" not in finding.message
    return finding.message


@pytest.fixture
def url(postgresql):
    """With the name that the certificate has."""
    address = f"localhost:{postgresql.port}"
    return f"postgres://agent:{PASSWORD}@{address}/postgres?hostaddr=127.0.0.1"


@pytest.mark.parametrize(
    "query",
    [
        pytest.param("sslmode=require&channel_binding=require", id="Neon"),
        pytest.param("sslmode=require&connect_timeout=15&pool_timeout=15", id="Neon for Prisma"),
        pytest.param("sslmode=require&supa=base-pooler.x", id="Supabase on Vercel"),
        pytest.param("pgbouncer=true&connection_limit=1", id="Supabase for Prisma"),
        pytest.param("sslmode=verify-full&sslrootcert={authority}", id="RDS"),
        pytest.param("sslmode=verify_full&sslrootcert={authority}", id="asyncpg"),
        pytest.param("ssl=true", id="JDBC"),
        "keepalives_idle=30&tcp_user_timeout=5000&gssencmode=disable&require_auth=scram-sha-256",
    ],
)
async def test_a_hosted_databases_parameters_give_an_encrypted_connection(postgresql, url, query):
    assert await select(f"{url}&{query.format(authority=postgresql.certificate)}", ENCRYPTED)


@pytest.mark.parametrize(
    ("query", "setting", "value"),
    [
        ("application_name=front+desk", "application_name", "front desk"),
        ("options=-c%20work_mem%3D7MB", "work_mem", "7MB"),
        ("options=-c+work_mem=7MB", "work_mem", "7MB"),
        ("search_path=Missing,public", "search_path", "Missing,public"),
        ("statement_timeout=3000", "statement_timeout", "3s"),
        ("team.motto=" + quote("it's 100%s; \\ :x"), "team.motto", "it's 100%s; \\ :x"),
        ("client_encoding=LATIN1", "client_encoding", "UTF8"),
    ],
)
async def test_settings_reach_the_server(url, query, setting, value):
    assert await select(f"{url}&{query}", f"current_setting('{setting}')") == value


@pytest.mark.parametrize(
    ("written", "password"),
    [("a%2Fb%40c%3F%C3%A9", "a/b@c?é"), ("50%off+a b", "50%off+a b"), ("a@b:c,", "a@b:c,")],
)
async def test_a_password_may_hold_any_character(postgresql, written, password):
    role = f"postgres.{uuid.uuid4().hex}"
    create = f"""CREATE ROLE "{role}" LOGIN SUPERUSER PASSWORD '{password}'"""
    await sql(postgresql.url("postgres"), create)
    url = postgresql.new_database().replace(f"agent:{PASSWORD}", f"{role}:{written}")
    assert await select(url, "current_user") == role


@pytest.mark.parametrize(
    ("url", "parameters"),
    [
        ("postgresql://db-rw.team:5432/app", "host=db-rw.team port=5432 dbname=app"),
        ("postgresql://[fd00::1]:6432/app", "host=fd00::1 port=6432 dbname=app"),
        ("postgresql://a,b:6432", "host=a,b port=,6432"),
        ("postgresql://a,b?port=6432", "host=a,b port=6432"),
        ("postgresql://%2Frun%2Fpg/app", "host=/run/pg dbname=app"),
        ("postgresql://me@/app?host=/cloudsql/a:b:1", "host=/cloudsql/a:b:1 user=me dbname=app"),
        ("postgresql://?host=a:1,b:2&database=app", "host=a,b port=1,2 dbname=app"),
        ("postgresql://?host=fd00::1&", "host=fd00::1"),
        ("postgresql://a/app?dbname=other#note", "host=a dbname=app"),
        ("postgresql://a?ssl=true", "host=a sslmode=require"),
    ],
)
def test_each_way_to_name_a_host_is_read(url, parameters):
    assert parse_url(url) == (dict(pair.split("=") for pair in parameters.split()), {})


async def test_each_host_has_its_own_time_to_answer(postgresql):
    with socket.create_server(("127.0.0.1", 0)) as silent, closed_port() as closed:
        others = f"@127.0.0.1:{silent.getsockname()[1]},127.0.0.1:{closed},"
        url = postgresql.new_database().replace("@", others)
        url += "&connect_timeout=2&target_session_attrs=read-write"
        assert await select(url, "inet_server_port()") == postgresql.port


async def test_the_systems_authorities_are_those_that_python_trusts(postgresql, url):
    url += "&sslrootcert=system"
    paths = ssl.get_default_verify_paths()._replace(cafile=str(postgresql.certificate))
    with mock.patch.dict(os.environ, clear=True):
        assert "certificate verify failed" in await refusal(url)
    with mock.patch.dict(os.environ, {"SSL_CERT_FILE": paths.cafile}, clear=True):
        assert await select(url, ENCRYPTED)
    with (
        mock.patch.dict(os.environ, clear=True),
        mock.patch.object(ssl, "get_default_verify_paths", lambda: paths),
    ):
        assert await select(url, ENCRYPTED)
        assert "does not match host name" in await refusal(url.replace("localhost", "other"))


async def test_a_client_key_may_be_readable_as_a_mounted_secret_is(postgresql, tmp_path):
    await sql(postgresql.url("postgres"), "CREATE ROLE localhost LOGIN SUPERUSER")
    key = tmp_path / "tls.key"
    key.write_bytes(postgresql.key.read_bytes())
    key.chmod(0o644)
    url = postgresql.new_database().replace(f"agent:{PASSWORD}", "localhost")
    url += f"&sslcert={postgresql.certificate}&sslkey={key}"
    assert await select(url, "current_user") == "localhost"


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("agent:", "agent:%zz", "password authentication failed"),
        ("/postgres?", "/missing?", 'database "missing" does not exist'),
        ("?", "?sslmode=disable&channel_binding=require&", "channel binding required"),
        ("?", "?sslmode=verify-full&sslrootcert=/missing.pem&", '"/missing.pem" does not exist'),
        ("?", "?sslmode=required&", 'invalid sslmode value: "required"'),
        ("?", "?sslmod=require&", 'unrecognized configuration parameter "sslmod"'),
        ("?", "?connect_timeout=soon&", "bad value for connect_timeout"),
        ("?", "?target_session_attrs=standby&", "not in hot standby mode"),
        ("?", f"?{PASSWORD}&", "a parameter is not written as name=value"),
        ("?", "?search_path=a%00&", "it holds %00"),
        ("@", "/a?b=c@", "a number for the port"),
    ],
)
async def test_a_refusal_names_its_cause_and_not_the_password(url, old, new, cause):
    assert cause in await refusal(url.replace(old, new))


async def test_a_host_with_an_empty_label_is_named_as_the_cause():
    assert "a host has no valid name" in await refusal(f"postgres://a:{PASSWORD}@db..localhost/a")
