"""The A2A methods. The SDK speaks both versions of the protocol; any replica answers any task."""

import logging
from collections.abc import AsyncGenerator, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import NamedTuple, NoReturn

from a2a.server.context import ServerCallContext
from a2a.server.events import Event
from a2a.server.request_handlers import RequestHandler
from a2a.types import (
    CancelTaskRequest,
    GetTaskRequest,
    ListTasksRequest,
    ListTasksResponse,
    SendMessageConfiguration,
    SendMessageRequest,
    SubscribeToTaskRequest,
    Task,
    TaskState,
    TaskStatus,
)
from a2a.utils.constants import DEFAULT_LIST_TASKS_PAGE_SIZE
from a2a.utils.errors import (
    A2AError,
    ContentTypeNotSupportedError,
    InternalError,
    InvalidParamsError,
    PushNotificationNotSupportedError,
    TaskNotCancelableError,
    TaskNotFoundError,
    UnsupportedOperationError,
)
from a2a.utils.proto_utils import validate_proto_required_fields
from a2a.utils.task import (
    ListTasksCursor,
    decode_list_tasks_cursor,
    encode_list_tasks_cursor,
    validate_history_length,
    validate_page_size,
)

from agentfolder.server.caller import Caller
from agentfolder.server.runs import errors
from agentfolder.server.runs.reader import EventSelection
from agentfolder.server.runs.record import RunRecord
from agentfolder.server.runs.task_queue import TaskQueue
from agentfolder.server.store.database import DatabaseError
from agentfolder.server.store.records import RunRow
from agentfolder.server.store.runs import PageCursor, RunFilter
from agentfolder.server.web.a2a.messages import check_ids, read_message
from agentfolder.server.web.a2a.tasks import as_task

_NANOSECONDS_PER_MS = 1_000_000
_A2A_ERRORS: dict[type[errors.CallerRefusedError], type[A2AError]] = {
    errors.AttachmentRefusedError: ContentTypeNotSupportedError,
    errors.MessageTooLargeError: InvalidParamsError,
    errors.RunEndedError: TaskNotCancelableError,
    errors.RunNotFoundError: TaskNotFoundError,
    errors.WrongConversationError: InvalidParamsError,
}

log = logging.getLogger(__name__)


class PendingReply(NamedTuple):
    """A request that has been carried out, and whose reply the route is to make."""

    run: RunRecord
    """Its outline."""
    request_id: str | int | None
    is_legacy: bool
    """It came in version 0.3 of A2A."""
    is_stream: bool
    follows: bool
    history: int | None


pending_replies: ContextVar[list[PendingReply]] = ContextVar("pending_replies")
"""Where the handler leaves the current request's, in exchange for a task that is not sent."""


class A2aHandler(RequestHandler):
    """The A2A SDK's request handler, on top of the task queue."""

    def __init__(self, queue: TaskQueue) -> None:
        self._queue = queue

    async def on_message_send(self, params: SendMessageRequest, context: ServerCallContext) -> Task:
        run, wanted = await self._send(params, context), params.configuration
        follows = run.row.state.is_active and not wanted.return_immediately
        return _defer(run, context, _history(wanted), is_stream=False, follows=follows)

    async def on_message_send_stream(
        self, params: SendMessageRequest, context: ServerCallContext
    ) -> AsyncGenerator[Event]:
        run, history = await self._send(params, context), _history(params.configuration)
        yield _defer(run, context, history, is_stream=True, follows=run.row.state.is_active)

    async def on_subscribe_to_task(
        self, params: SubscribeToTaskRequest, context: ServerCallContext
    ) -> AsyncGenerator[Event]:
        with as_a2a_errors():
            run = await self._queue.outline(_caller(context), _task_id(params.id))
        if run.row.state.is_finished:
            raise UnsupportedOperationError("The task has ended. Get it instead.")
        yield _defer(run, context, None, is_stream=True, follows=True)

    async def on_get_task(self, params: GetTaskRequest, context: ServerCallContext) -> Task:
        validate_history_length(params)
        selection = EventSelection(_history(params))
        with as_a2a_errors():
            run = await self._queue.get(_caller(context), _task_id(params.id), selection)
        return self._task(run, context, selection.history)

    async def on_cancel_task(self, params: CancelTaskRequest, context: ServerCallContext) -> Task:
        with as_a2a_errors():
            run = await self._queue.cancel(_caller(context), _task_id(params.id))
            return self._task(await self._queue.filled_in(run), context, None)

    async def on_list_tasks(
        self, params: ListTasksRequest, context: ServerCallContext
    ) -> ListTasksResponse:
        size = params.page_size if params.HasField("page_size") else DEFAULT_LIST_TASKS_PAGE_SIZE
        validate_page_size(size)
        validate_history_length(params)
        selection = EventSelection(_history(params), params.include_artifacts)
        with as_a2a_errors():
            page = await self._queue.list_page(
                _caller(context), _filter(params), _cursor(params.page_token), size, selection
            )
        return ListTasksResponse(
            tasks=[self._task(run, context, selection.history) for run in page.runs],
            next_page_token=_page_token(page.runs[-1].row) if page.has_more else "",
            page_size=size,
            total_size=page.total,
        )

    async def _no_push(self, params: object, context: ServerCallContext) -> NoReturn:
        raise PushNotificationNotSupportedError

    on_create_task_push_notification_config = _no_push
    on_get_task_push_notification_config = _no_push
    on_list_task_push_notification_configs = _no_push
    on_delete_task_push_notification_config = _no_push

    async def on_get_extended_agent_card(
        self, params: object, context: ServerCallContext
    ) -> NoReturn:
        raise UnsupportedOperationError("This agent has only its public card.")

    def _task(self, run: RunRecord, context: ServerCallContext, history: int | None) -> Task:
        return as_task(run, self._queue.rules.visibility(_caller(context), run.row), history)

    async def _send(self, params: SendMessageRequest, context: ServerCallContext) -> RunRecord:
        validate_proto_required_fields(params)
        validate_history_length(params.configuration)
        if params.configuration.HasField("task_push_notification_config"):
            raise PushNotificationNotSupportedError
        incoming = read_message(params.message, context.state["headers"].get("traceparent", ""))
        with as_a2a_errors():
            return await self._queue.send(_caller(context), incoming)


def _defer(
    run: RunRecord,
    context: ServerCallContext,
    history: int | None,
    *,
    is_stream: bool,
    follows: bool,
) -> Task:
    id, is_legacy = context.state["request_id"], "/" in context.state["method"]
    pending_replies.get().append(PendingReply(run, id, is_legacy, is_stream, follows, history))
    status = TaskStatus(state=TaskState.TASK_STATE_SUBMITTED)
    return Task(id=run.row.id, context_id=run.row.context_id, status=status)


def _history(params: SendMessageConfiguration | GetTaskRequest | ListTasksRequest) -> int | None:
    return params.history_length if params.HasField("history_length") else None


def _caller(context: ServerCallContext) -> Caller:
    caller: Caller = context.state["auth"]
    return caller


@contextmanager
def as_a2a_errors() -> Iterator[None]:
    """Translate refusals. Any other exception is only logged: the SDK would send its text."""
    try:
        yield
    except A2AError:
        raise
    except errors.CallerRefusedError as refusal:
        a2a_error = _A2A_ERRORS.get(type(refusal), UnsupportedOperationError)
        details = {"cause": refusal.cause} if refusal.cause else None
        raise a2a_error(str(refusal) or None, details) from None
    except DatabaseError as problem:
        log.warning("database unavailable", extra={"error": problem})
        raise InternalError(problem.for_callers, {"cause": problem.cause}) from None
    except Exception:
        log.exception("internal fault in a request")
        raise InternalError from None


def _filter(params: ListTasksRequest) -> RunFilter:
    check_ids(params.context_id)
    if params.status not in TaskState.values():
        raise InvalidParamsError("status is not a state of a task.")
    state = TaskState.Name(params.status).removeprefix("TASK_STATE_").lower()
    has_time = params.HasField("status_timestamp_after")
    return RunFilter(
        context_id=params.context_id or None,
        state=state if params.status else None,
        since=params.status_timestamp_after.ToMilliseconds() if has_time else None,
    )


def _task_id(task_id: str) -> str:
    if not task_id:
        raise InvalidParamsError("The task's id is missing.")
    check_ids(task_id)
    return task_id


def _page_token(last: RunRow) -> str:
    return encode_list_tasks_cursor(ListTasksCursor(last.updated_at * _NANOSECONDS_PER_MS, last.id))


def _cursor(token: str) -> PageCursor | None:
    if not token:
        return None
    cursor = decode_list_tasks_cursor(token)
    if cursor is None or not 0 <= (cursor.timestamp_ns or 0) < 1 << 63:
        raise InvalidParamsError("pageToken is not one that this agent gave out.")
    check_ids(cursor.task_id)
    return PageCursor((cursor.timestamp_ns or 0) // _NANOSECONDS_PER_MS, cursor.task_id)
