"""The A2A methods. The SDK speaks both versions of the protocol; any replica answers any task."""

import logging
from collections.abc import AsyncGenerator, Iterator
from contextlib import aclosing, contextmanager
from typing import NoReturn

from a2a.server.context import ServerCallContext
from a2a.server.events import Event
from a2a.server.request_handlers import RequestHandler
from a2a.types import (
    CancelTaskRequest,
    GetTaskRequest,
    ListTasksRequest,
    ListTasksResponse,
    SendMessageRequest,
    SubscribeToTaskRequest,
    Task,
    TaskState,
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
    apply_history_length,
    decode_list_tasks_cursor,
    encode_list_tasks_cursor,
    validate_history_length,
    validate_page_size,
)

from agentfolder.server.caller import Caller
from agentfolder.server.runs import errors
from agentfolder.server.runs.record import RunRecord
from agentfolder.server.runs.task_queue import TaskQueue
from agentfolder.server.store.database import DatabaseError
from agentfolder.server.store.records import RunRow
from agentfolder.server.store.runs import PageCursor, RunFilter
from agentfolder.server.web.a2a.messages import check_ids, read_message
from agentfolder.server.web.a2a.stream import TaskEventStream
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


class A2aHandler(RequestHandler):
    """The A2A SDK's request handler, on top of the task queue."""

    def __init__(self, queue: TaskQueue) -> None:
        self._queue = queue

    async def on_message_send(self, params: SendMessageRequest, context: ServerCallContext) -> Task:
        run = await self._send(params, context)
        if run.row.state.is_active and not params.configuration.return_immediately:
            async for change in self._queue.follow(run, chunks=False):
                if isinstance(change, RunRecord):
                    run = change
        return apply_history_length(self._task(run, context), params.configuration)

    async def on_message_send_stream(
        self, params: SendMessageRequest, context: ServerCallContext
    ) -> AsyncGenerator[Event]:
        run = await self._send(params, context)
        yield apply_history_length(self._task(run, context), params.configuration)
        if run.row.state.is_active:
            async for event in self._events(run, context):
                yield event

    async def on_subscribe_to_task(
        self, params: SubscribeToTaskRequest, context: ServerCallContext
    ) -> AsyncGenerator[Event]:
        run = await self._get(params.id, context)
        if run.row.state.is_finished:
            raise UnsupportedOperationError("The task has ended. Get it instead.")
        yield self._task(run, context)
        async for event in self._events(run, context):
            yield event

    async def on_get_task(self, params: GetTaskRequest, context: ServerCallContext) -> Task:
        validate_history_length(params)
        run = await self._get(params.id, context)
        return apply_history_length(self._task(run, context), params)

    async def on_cancel_task(self, params: CancelTaskRequest, context: ServerCallContext) -> Task:
        with _as_a2a_errors():
            run = await self._queue.cancel(_caller(context), _task_id(params.id))
        return self._task(run, context)

    async def on_list_tasks(
        self, params: ListTasksRequest, context: ServerCallContext
    ) -> ListTasksResponse:
        size = params.page_size if params.HasField("page_size") else DEFAULT_LIST_TASKS_PAGE_SIZE
        validate_page_size(size)
        validate_history_length(params)
        with _as_a2a_errors():
            found, total = await self._queue.list_page(
                _caller(context),
                _filter(params),
                _cursor(params.page_token),
                size + 1,
                with_messages=params.history_length > 0 or not params.HasField("history_length"),
            )
        return ListTasksResponse(
            tasks=[apply_history_length(self._task(run, context), params) for run in found[:size]],
            next_page_token=_page_token(found[size - 1].row) if len(found) > size else "",
            page_size=size,
            total_size=total,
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

    def _task(self, run: RunRecord, context: ServerCallContext) -> Task:
        return as_task(run, self._queue.rules.visibility(_caller(context), run.row))

    async def _get(self, task_id: str, context: ServerCallContext) -> RunRecord:
        with _as_a2a_errors():
            return await self._queue.get(_caller(context), _task_id(task_id))

    async def _send(self, params: SendMessageRequest, context: ServerCallContext) -> RunRecord:
        validate_proto_required_fields(params)
        validate_history_length(params.configuration)
        if params.configuration.HasField("task_push_notification_config"):
            raise PushNotificationNotSupportedError
        incoming = read_message(params.message, context.state["headers"].get("traceparent", ""))
        with _as_a2a_errors():
            return await self._queue.send(_caller(context), incoming)

    async def _events(self, since: RunRecord, context: ServerCallContext) -> AsyncGenerator[Event]:
        visible = self._queue.rules.visibility(_caller(context), since.row)
        stream = TaskEventStream(since, visible)
        async with aclosing(self._queue.follow(since, chunks=visible.content)) as changes:
            async for change in changes:
                for event in stream.events(change):
                    yield event


def _caller(context: ServerCallContext) -> Caller:
    caller: Caller = context.state["auth"]
    return caller


@contextmanager
def _as_a2a_errors() -> Iterator[None]:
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
