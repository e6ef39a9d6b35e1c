"""Conversations: their lists, the order of their runs, and their messages, one in each row."""

from collections.abc import Mapping
from typing import NamedTuple

from sqlalchemy import Connection

from agentfolder.server.store.database import execute, insert_rows
from agentfolder.server.store.records import (
    OWNED,
    WAITS_FOR_APPROVAL,
    Owner,
    RunRow,
    RunState,
    as_run_row,
    now_ms,
)

OF_CONVERSATION = f"{OWNED} AND context_id = :context"
OPENING_CHARACTERS = 2000


class ConversationChange(NamedTuple):
    first: int
    """The messages before this position are dropped."""
    messages: Mapping[int, str]
    """The new and the shortened ones, by position."""


class Before(NamedTuple):
    """Where a page of a list starts: just before the row with this time and id."""

    time: int = 2**62
    id: str = ""


class ListedConversation(NamedTuple):
    id: str
    used_at: int
    state: RunState
    """That of the run which was queued last."""
    opening: str
    """The start of the JSON of its first message."""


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


def latest(
    connection: Connection, owner: Owner, before: Before, size: int, *, without_prefix: str
) -> list[ListedConversation]:
    """A page of the owner's conversations, the last used first. Only its own runs are read."""
    its_runs = f"FROM agentfolder_runs WHERE {OWNED} AND context_id = listed.context_id"
    rows = execute(
        connection,
        f"""SELECT context_id, used_at, (SELECT state {its_runs} ORDER BY place DESC LIMIT 1),
            (SELECT substr(body, 1, {OPENING_CHARACTERS}) FROM agentfolder_events WHERE position = 0
                AND run_id = (SELECT id {its_runs} ORDER BY created_at, id LIMIT 1))
        FROM (SELECT context_id, used_at FROM agentfolder_conversations
            WHERE {OWNED} AND substr(context_id, 1, :length) <> :prefix
            AND (used_at, context_id) < (:time, :id)
            ORDER BY used_at DESC, context_id DESC LIMIT :size) AS listed
        ORDER BY used_at DESC, context_id DESC""",
        **owner._asdict() | before._asdict(),
        prefix=without_prefix,
        length=len(without_prefix),
        size=size,
    )
    # One whose runs have just expired stays until `expire` comes to it.
    return [
        ListedConversation(id, used_at, RunState(state or RunState.COMPLETED), opening or "{}")
        for id, used_at, state, opening in rows
    ]


def latest_runs(
    connection: Connection, owner: Owner, context: str, before: Before, size: int
) -> list[RunRow]:
    """A page of a conversation's runs, the last started first."""
    sql = f"""SELECT * FROM agentfolder_runs WHERE {OF_CONVERSATION}
        AND (created_at, id) < (:time, :id) ORDER BY created_at DESC, id DESC LIMIT :size"""
    values = owner._asdict() | before._asdict()
    return list(map(as_run_row, execute(connection, sql, **values, context=context, size=size)))


def awaiting_approval(
    connection: Connection, agent: str, owner: str | None, size: int
) -> list[RunRow]:
    """The latest runs that wait for an approval, in the conversations of one owner or of all."""
    # The `||` keeps SQLite off the owner's index, where it would read every finished run too.
    owned = "" if owner is None else "AND owner || '' = :owner"
    sql = f"""SELECT * FROM agentfolder_runs WHERE agent = :agent AND {WAITS_FOR_APPROVAL}
        {owned} ORDER BY updated_at DESC LIMIT :size"""
    return list(map(as_run_row, execute(connection, sql, agent=agent, owner=owner, size=size)))


def read(connection: Connection, owner: Owner, context: str) -> dict[int, str]:
    """The messages by position, in order."""
    sql = f"SELECT position, message FROM agentfolder_messages WHERE {OF_CONVERSATION} ORDER BY 1"
    rows = execute(connection, sql, **owner._asdict(), context=context)
    return {row.position: row.message for row in rows}


def write(connection: Connection, owner: Owner, context: str, change: ConversationChange) -> None:
    if change.first:
        sql = f"DELETE FROM agentfolder_messages WHERE {OF_CONVERSATION} AND position < :first"
        execute(connection, sql, **owner._asdict(), context=context, first=change.first)
    insert_rows(
        connection,
        """INSERT INTO agentfolder_messages (agent, owner, context_id, position, message)
        VALUES :rows ON CONFLICT (agent, owner, context_id, position)
        DO UPDATE SET message = excluded.message""",
        [(*owner, context, position, message) for position, message in change.messages.items()],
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
