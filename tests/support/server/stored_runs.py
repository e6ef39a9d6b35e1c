"""SQL against a server's run store, from outside the server."""

import sqlite3
from contextlib import closing

import psycopg

TABLES = (
    "conversations",
    "events",
    "files",
    "journal",
    "messages",
    "receipts",
    "runs",
    "schedules",
    "spending",
    "ticks",
    "tokens",
)


async def sql(url, *statements):
    """The rows of the last statement."""
    if url.startswith("sqlite://"):
        with closing(sqlite3.connect(url.removeprefix("sqlite://"), timeout=30)) as file, file:
            return [file.execute(statement).fetchall() for statement in statements][-1]
    async with await psycopg.AsyncConnection.connect(url) as connection:
        last = [await connection.execute(statement) for statement in statements][-1]
        return await last.fetchall() if last.description else []


async def everything_stored(url):
    return str([await sql(url, f"SELECT * FROM agentfolder_{table}") for table in TABLES])


async def load_dump(url, path):
    await sql(url, *path.read_text().strip().split(";\n"))
