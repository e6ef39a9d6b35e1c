"""What each caller has spent in a UTC day, over all replicas."""

from typing import NamedTuple

from sqlalchemy import Connection

from agentfolder.server.store.database import execute
from agentfolder.server.store.records import DAY_MS, Owner, now_ms


class Spending(NamedTuple):
    """What an agent has spent today."""

    tokens: int
    cost: float
    caller_tokens: int
    """The share of one caller."""


def add(connection: Connection, owner: Owner, tokens: int, cost: float) -> None:
    execute(
        connection,
        """INSERT INTO agentfolder_spending AS old (agent, day, owner, tokens, cost)
        VALUES (:agent, :day, :owner, :tokens, :cost) ON CONFLICT (agent, day, owner)
        DO UPDATE SET tokens = old.tokens + excluded.tokens, cost = old.cost + excluded.cost""",
        **owner._asdict(),
        day=now_ms() // DAY_MS,
        tokens=tokens,
        cost=cost,
    )


def today(connection: Connection, owner: Owner) -> Spending:
    tokens, cost, own = execute(
        connection,
        """SELECT sum(tokens), sum(cost), sum(tokens) FILTER (WHERE owner = :owner)
        FROM agentfolder_spending WHERE agent = :agent AND day = :day""",
        **owner._asdict(),
        day=now_ms() // DAY_MS,
    ).one()
    return Spending(int(tokens or 0), cost or 0, int(own or 0))


def of_all_callers(connection: Connection, agent: str, day: int) -> Spending:
    """What was spent on a day, with the share of the caller who spent most."""
    tokens, cost, most = execute(
        connection,
        """SELECT sum(tokens), sum(cost), max(tokens)
        FROM agentfolder_spending WHERE agent = :agent AND day = :day""",
        agent=agent,
        day=day,
    ).one()
    return Spending(int(tokens or 0), cost or 0, int(most or 0))


def expire(connection: Connection, agent: str, before: int) -> None:
    sql = "DELETE FROM agentfolder_spending WHERE agent = :agent AND day < :day"
    execute(connection, sql, agent=agent, day=before // DAY_MS)
