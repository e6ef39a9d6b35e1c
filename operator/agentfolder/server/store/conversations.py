"""Conversations: the order of their runs, and their messages, one in each row."""

from collections.abc import Mapping
from typing import NamedTuple

from sqlalchemy import Connection

from agentfolder.server.store.database import execute
from agentfolder.server.store.records import OWNED, Owner, now_ms

OF_CONVERSATION = f"{OWNED} AND context_id = :context"


class ConversationChange(NamedTuple):
    first: int
    """The messages before this position are dropped."""
    messages: Mapping[int, str]
    """The new and the shortened ones, by position."""


def next_place(connection: Connection, owner: Owner, context: str) -> int:
    """The next position in a conversation's queue of runs.

    The row stays locked until the commit, so places become visible in order.
    """
    place: int = execute(
        connection,
        """INSERT INTO agentfolder_conversations AS old
            (agent, owner, context_id, last_place, used_at)
        VALUES (:agent, :owner, :context, 1, :now)
        ON CONFLICT (agent, owner, context_id)
        DO UPDATE SET last_place = old.last_place + 1, used_at = :now
        RETURNING last_place""",
        **owner._asdict(),
        context=context,
        now=now_ms(),
    ).scalar_one()
    return place


def read(connection: Connection, owner: Owner, context: str) -> dict[int, str]:
    """The messages by position, in order."""
    sql = f"SELECT position, message FROM agentfolder_messages WHERE {OF_CONVERSATION} ORDER BY 1"
    rows = execute(connection, sql, **owner._asdict(), context=context)
    return {row.position: row.message for row in rows}


def write(connection: Connection, owner: Owner, context: str, change: ConversationChange) -> None:
    values = {**owner._asdict(), "context": context}
    if change.first:
        sql = f"DELETE FROM agentfolder_messages WHERE {OF_CONVERSATION} AND position < :first"
        execute(connection, sql, **values, first=change.first)
    for position, message in change.messages.items():
        execute(
            connection,
            """INSERT INTO agentfolder_messages (agent, owner, context_id, position, message)
            VALUES (:agent, :owner, :context, :position, :message)
            ON CONFLICT (agent, owner, context_id, position)
            DO UPDATE SET message = excluded.message""",
            **values,
            position=position,
            message=message,
        )


def expire(connection: Connection, agent: str, before: int, limit: int) -> int:
    """Delete idle conversations that have no run left, and return how many."""
    gone = execute(
        connection,
        """DELETE FROM agentfolder_conversations
        WHERE agent = :agent AND used_at < :before AND (owner, context_id) IN (
            SELECT owner, context_id FROM agentfolder_conversations AS idle
            WHERE agent = :agent AND used_at < :before AND NOT EXISTS (
                SELECT 1 FROM agentfolder_runs AS run WHERE run.agent = idle.agent
                AND run.owner = idle.owner AND run.context_id = idle.context_id)
            LIMIT :most)
        RETURNING owner, context_id""",
        agent=agent,
        before=before,
        most=limit,
    ).all()
    for owner, context in gone:
        sql = f"DELETE FROM agentfolder_messages WHERE {OF_CONVERSATION}"
        execute(connection, sql, agent=agent, owner=owner, context=context)
    return len(gone)
