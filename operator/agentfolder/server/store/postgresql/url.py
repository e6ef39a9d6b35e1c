"""A PostgreSQL URL, split into libpq's connection parameters and settings for the server.

libpq's own parser refuses every parameter that it does not know, and quotes the password when it
refuses that.
"""

import re
from typing import NamedTuple
from urllib.parse import parse_qsl, unquote, urlsplit

from psycopg.pq import Conninfo

LIBPQ_PARAMETERS = frozenset(option.keyword.decode() for option in Conninfo.get_defaults())
# Hosted databases add these for Prisma, node-postgres and their own statistics.
IGNORED_PARAMETERS = frozenset(
    {"connection_limit", "pgbouncer", "pool_timeout", "supa", "uselibpqcompat", "workaround"}
)
HOST_AND_PORT = re.compile(r"(?:\[(?P<ipv6>[^\]]+)\]|(?P<name>[^:\[\]]*))(?::(?P<port>[0-9]*))?")
# libpq's `host` parameter has no ports, but a socket's path or an IPv6 address may have colons.
HOSTS_WITH_PORTS = re.compile(r"\[|[^/:]+:[0-9]+(,|$)")


class PostgresqlUrl(NamedTuple):
    parameters: dict[str, str]
    settings: dict[str, str]
    """What else the query holds, such as `search_path`."""


def parse_url(url: str) -> PostgresqlUrl:
    """Split the URL. Raises a ValueError that quotes no part of it."""
    if "%00" in url:
        raise ValueError("it holds %00, at which libpq would cut a value short")
    parts = urlsplit(url)
    query = _query(parts.query)
    login, _, hosts = parts.netloc.rpartition("@")
    user, _, password = login.partition(":")
    named = {
        "user": unquote(user),
        "password": unquote(password),
        "dbname": unquote(parts.path.removeprefix("/")),
    }
    if hosts:
        named |= _hosts(hosts)
    elif HOSTS_WITH_PORTS.match(query.get("host", "")):
        named |= _hosts(query["host"])
    parameters = {name: value for name, value in query.items() if name in LIBPQ_PARAMETERS}
    parameters |= {name: value for name, value in named.items() if value}
    others = query.keys() - LIBPQ_PARAMETERS - IGNORED_PARAMETERS
    return PostgresqlUrl(parameters, {name: query[name] for name in sorted(others)})


def _query(text: str) -> dict[str, str]:
    """The parameters, in libpq's spelling where other drivers have their own."""
    try:
        query = dict(parse_qsl(text.strip("&"), strict_parsing=True))
    except ValueError:
        raise ValueError("a parameter is not written as name=value") from None
    if "database" in query:
        query.setdefault("dbname", query.pop("database"))
    if query.get("ssl") == "true":
        del query["ssl"]
        query.setdefault("sslmode", "require")
    if "sslmode" in query:
        query["sslmode"] = query["sslmode"].replace("_", "-")
    return query


def _hosts(text: str) -> dict[str, str]:
    """libpq's two lists, from `host:port,host:port`."""
    hosts, ports = [], []
    for address in text.split(","):
        if not (found := HOST_AND_PORT.fullmatch(address)):
            raise ValueError("a host is not written as name:port, with a number for the port")
        hosts.append(unquote(found["ipv6"] or found["name"]))
        ports.append(found["port"] or "")
    return {"host": ",".join(hosts), "port": ",".join(ports) if any(ports) else ""}
