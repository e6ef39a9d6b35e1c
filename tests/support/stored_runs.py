"""Look into a server's database, or change it, from outside."""

import sqlite3
from contextlib import closing

import asyncpg

TABLES = ("conversations", "runs", "steps", "schedules", "ticks")


async def sql(url, *statements):
    """The rows of the last statement."""
    if url.startswith("sqlite://"):
        with closing(sqlite3.connect(url.removeprefix("sqlite://"), timeout=30)) as file, file:
            return [file.execute(statement).fetchall() for statement in statements][-1]
    connection = await asyncpg.connect(url)
    try:
        results = [await connection.fetch(statement) for statement in statements]
        return [tuple(row) for row in results[-1]]
    finally:
        await connection.close()


async def everything_stored(url):
    return str([await sql(url, f"SELECT * FROM agentfolder_{table}") for table in TABLES])
