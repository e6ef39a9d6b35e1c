"""The page's lists, each as one transaction: conversations, their runs, and waiting approvals."""

from typing import NamedTuple

from pydantic_core import from_json
from sqlalchemy import Connection

from agentfolder.server.caller import Caller
from agentfolder.server.conversation import from_stored
from agentfolder.server.runs.events import ApprovalRequested
from agentfolder.server.runs.reader import WHOLE_RUN, RunReader
from agentfolder.server.runs.record import RunRecord
from agentfolder.server.runs.rules import CallerRules, owns
from agentfolder.server.store import conversations, events
from agentfolder.server.store.conversations import Before, ListedConversation
from agentfolder.server.store.records import Owner, RunRow
from agentfolder.server.web.adapter import OPENAI_CONTEXT_PREFIX
from agentfolder.typedefs import Json

CONVERSATIONS_IN_A_PAGE = 30
RUNS_IN_A_PAGE = 20
MAX_LISTED_APPROVALS = 50
MAX_TITLE_CHARACTERS = 80


class RunPage(NamedTuple):
    runs: list[RunRecord] | None
    """The oldest first. None if the page has the version that the caller knows."""
    has_earlier: bool
    version: str


class CallerLists(NamedTuple):
    """The lists of one caller. Even an admin's have no conversation of another."""

    agent: str
    rules: CallerRules
    caller: Caller

    @property
    def _owner(self) -> Owner:
        return Owner(self.agent, self.caller.id)

    def conversations(self, connection: Connection, before: Before) -> Json:
        size = CONVERSATIONS_IN_A_PAGE
        found = conversations.latest(
            connection, self._owner, before, size + 1, without_prefix=OPENAI_CONTEXT_PREFIX
        )
        return {"conversations": list(map(_listed, found[:size])), "hasMore": len(found) > size}

    def runs(self, reader: RunReader, context: str, before: Before, known: str) -> RunPage:
        size = RUNS_IN_A_PAGE
        found = conversations.latest_runs(reader.connection, self._owner, context, before, size + 1)
        rows = found[:size]
        # A revision only grows, so the sum changes whenever one of the same runs does.
        version = f"{rows[0].id}.{sum(row.revision for row in rows)}" if rows else "empty"
        if version == known:
            return RunPage(None, has_earlier=False, version=version)
        runs = reader.page(rows, lambda _: WHOLE_RUN)
        return RunPage(runs[::-1], len(found) > len(runs), version)

    def approvals(self, connection: Connection) -> list[Json]:
        """The calls that the caller may answer."""
        is_approver = self.rules.is_approver(self.caller)
        if not is_approver and self.rules.approvers is not None:
            return []
        owner = None if is_approver else self.caller.id
        rows = conversations.awaiting_approval(connection, self.agent, owner, MAX_LISTED_APPROVALS)
        return [self._listed_approval(connection, row) for row in rows]

    def _listed_approval(self, connection: Connection, row: RunRow) -> Json:
        # One at a time, since a call's arguments may be large.
        [last] = events.read(connection, [row], start=row.event_count - 1)[row.id]
        request = from_stored(ApprovalRequested, last.body)
        is_own = owns(self.caller, row)
        is_listed = is_own and not row.context_id.startswith(OPENAI_CONTEXT_PREFIX)
        return {
            "run": row.id,
            "conversation": row.context_id if is_listed else "",
            "tool": request.tool,
            "caller": "" if is_own else row.caller,
        }


def _listed(conversation: ListedConversation) -> Json:
    return {
        "id": conversation.id,
        "title": _title(conversation.opening),
        "usedAt": conversation.used_at,
        "state": conversation.state,
    }


def _title(opening: str) -> str:
    """The start of the first message, or the name of its first file."""
    message = from_json(opening, allow_partial="trailing-strings")
    names = (file.get("name", "") for file in message.get("files", ()))
    title = " ".join(message.get("text", "").split()) or next(names, "") or "Untitled"
    return title[:MAX_TITLE_CHARACTERS]
