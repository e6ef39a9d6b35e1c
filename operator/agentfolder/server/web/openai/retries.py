"""Tell a retry from a request that is made again on purpose. Neither has an id, as a rule.

An equal request is a retry if it says so, or if the earlier one never got its reply.
"""

import asyncio
from contextlib import suppress
from functools import partial
from typing import NamedTuple

from sqlalchemy import Connection

from agentfolder.server.caller import Caller
from agentfolder.server.runs.errors import CallerRefusedError
from agentfolder.server.runs.events import new_id
from agentfolder.server.runs.task_queue import TaskQueue
from agentfolder.server.store import retries, runs
from agentfolder.server.store.database import DatabaseError
from agentfolder.server.store.records import Owner, RunRow, RunState, now_ms
from agentfolder.server.store.runs import RunFilter
from agentfolder.server.web.openai.chat import short_digest

# OpenAI's SDKs wait ten minutes for a reply that was lost.
DECLARED_RETRY_MS = 15 * 60_000
UNDECLARED_RETRY_MS = 60_000
# Clients make their first retry within two seconds.
CANCEL_AFTER_SECONDS = 3.0
_MAX_CANDIDATES = 100


class RequestTries(NamedTuple):
    """What one request knows of its earlier tries, and leaves for its later ones."""

    queue: TaskQueue
    caller: Caller
    owner: Owner
    group: str
    """That of its chat. The chat itself may hold large files, so no waiting request keeps it."""
    idempotency_key: str
    is_declared_retry: bool

    def new_context(self) -> str:
        """Each run has a conversation of its own, so equal chats share none."""
        suffix = short_digest(self.idempotency_key or new_id())
        return retries.context_in(self.group, suffix)

    async def join_earlier(self) -> RunRow | None:
        """The run that an earlier try has started, if this is a retry."""
        return await self.queue.database.transact(self._join_earlier)

    async def join(self, run: RunRow) -> bool:
        """Whether this is a retry of the request that has answered the run."""
        return await self.queue.database.transact(self._join_answered, run)

    async def keep_for_retry(self, run: RunRow) -> None:
        """Note that this try has ended without its reply."""
        with suppress(DatabaseError):
            await self.queue.database.transact(self._note_undelivered, run)

    async def cancel_unless_retried(self, run: RunRow) -> None:
        await asyncio.sleep(CANCEL_AFTER_SECONDS)
        with suppress(DatabaseError, CallerRefusedError):
            if await self.queue.database.transact(retries.take_note, run, self._undelivered):
                await self.queue.cancel(self.caller, run.id)

    @property
    def _undelivered(self) -> str:
        return f"{self.group}:undelivered:"

    @property
    def _shared(self) -> str:
        """A retry came while an earlier try seemed connected, as behind a proxy it may."""
        return f"{self.group}:shared:"

    def _join_earlier(self, connection: Connection) -> RunRow | None:
        owner = self.owner
        if self.idempotency_key:
            wanted = RunFilter(owner.owner, context_id=self.new_context())
            equal, _ = runs.list_page(connection, owner.agent, wanted, None, 1)
            return next((run for run in equal if self._join(connection, run)), None)
        since = now_ms() - (DECLARED_RETRY_MS if self.is_declared_retry else UNDECLARED_RETRY_MS)
        find = partial(retries.runs_in, connection, owner, self.group, since=since)
        for run in find(limit=_MAX_CANDIDATES, note=self._undelivered):
            if self._take_undelivered(connection, run):
                return run
        latest = find(limit=1) if self.is_declared_retry else []
        return next((run for run in latest if self._join(connection, run)), None)

    def _join_answered(self, connection: Connection, run: RunRow) -> bool:
        # An answer that was given again on purpose has started a run, which later retries are of.
        has_own_run = retries.runs_in(connection, self.owner, self.group, limit=1)
        return bool(self.idempotency_key or not has_own_run) and self._join(connection, run)

    def _join(self, connection: Connection, run: RunRow) -> bool:
        if self._take_undelivered(connection, run):
            return True
        if is_declared := self.is_declared_retry or bool(self.idempotency_key):
            retries.add_note(connection, run, self._shared)
        return is_declared

    def _take_undelivered(self, connection: Connection, run: RunRow) -> bool:
        is_cancelled = run.state is RunState.CANCELED
        return retries.take_note(connection, run, self._undelivered) and not is_cancelled

    def _note_undelivered(self, connection: Connection, run: RunRow) -> None:
        if not retries.has_note(connection, run, self._shared):
            retries.add_note(connection, run, self._undelivered)
