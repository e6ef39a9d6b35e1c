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
    Role,
    SendMessageRequest,
    SubscribeToTaskRequest,
    Task,
    TaskState,
)
from a2a.utils.constants import DEFAULT_LIST_TASKS_PAGE_SIZE, TERMINAL_TASK_STATES
from a2a.utils.errors import (
    A2AError,
    ContentTypeNotSupportedError,
    InternalError,
    InvalidParamsError,
    PushNotificationNotSupportedError,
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

from agentfolder.server.a2a_messages import is_serializable, text_of
from agentfolder.server.runs.task_queue import TaskQueue
from agentfolder.server.store import tasks
from agentfolder.server.store.database import DatabaseError
from agentfolder.server.store.records import Owner, StoredTask
from agentfolder.server.web.events import TaskEventStream

MAX_ID_LENGTH = 256

log = logging.getLogger(__name__)


class A2aHandler(RequestHandler):
    """The A2A SDK's request handler, on top of the task queue."""

    def __init__(self, agent: str, queue: TaskQueue) -> None:
        self._agent = agent
        self._queue = queue

    async def on_message_send(self, params: SendMessageRequest, context: ServerCallContext) -> Task:
        stored = await self._send(params, context)
        task = stored.task
        if not params.configuration.return_immediately:
            async for change in self._queue.follow(stored, chunks=False):
                if isinstance(change, Task):
                    task = change
        return apply_history_length(task, params.configuration)

    async def on_message_send_stream(
        self, params: SendMessageRequest, context: ServerCallContext
    ) -> AsyncGenerator[Event]:
        stored = await self._send(params, context)
        yield apply_history_length(stored.task, params.configuration)
        async for event in self._events(stored):
            yield event

    async def on_subscribe_to_task(
        self, params: SubscribeToTaskRequest, context: ServerCallContext
    ) -> AsyncGenerator[Event]:
        stored = await self._get(params.id, context)
        if stored.task.status.state in TERMINAL_TASK_STATES:
            raise UnsupportedOperationError("The task has ended. Get it instead.")
        yield stored.task
        async for event in self._events(stored):
            yield event

    async def on_get_task(self, params: GetTaskRequest, context: ServerCallContext) -> Task:
        validate_history_length(params)
        return apply_history_length((await self._get(params.id, context)).task, params)

    async def on_cancel_task(self, params: CancelTaskRequest, context: ServerCallContext) -> Task:
        with _hiding_internal_errors():
            return await self._queue.cancel(self._caller(context), _task_id(params.id))

    async def on_list_tasks(
        self, params: ListTasksRequest, context: ServerCallContext
    ) -> ListTasksResponse:
        size = params.page_size if params.HasField("page_size") else DEFAULT_LIST_TASKS_PAGE_SIZE
        validate_page_size(size)
        validate_history_length(params)
        _check_ids(params.context_id)
        if params.status not in TaskState.values():
            raise InvalidParamsError("status is not a state of a task.")
        with _hiding_internal_errors():
            found, total = await self._queue.database.transact(
                tasks.list_page, self._caller(context), params, _cursor(params.page_token), size + 1
            )
        return ListTasksResponse(
            tasks=[apply_history_length(task, params) for task in found[:size]],
            next_page_token=_page_token(found[size - 1]) if len(found) > size else "",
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

    def _caller(self, context: ServerCallContext) -> Owner:
        return Owner(self._agent, context.user.user_name)

    async def _get(self, task_id: str, context: ServerCallContext) -> StoredTask:
        with _hiding_internal_errors():
            caller = self._caller(context)
            return await self._queue.database.transact(tasks.get, caller, _task_id(task_id))

    async def _send(self, params: SendMessageRequest, context: ServerCallContext) -> StoredTask:
        _check_request(params)
        traceparent = context.state["headers"].get("traceparent", "")[:MAX_ID_LENGTH]
        with _hiding_internal_errors():
            caller = self._caller(context)
            return await self._queue.send(caller, params.message, traceparent=traceparent)

    async def _events(self, since: StoredTask) -> AsyncGenerator[Event]:
        stream = TaskEventStream(since.task)
        async with aclosing(self._queue.follow(since, chunks=True)) as changes:
            async for change in changes:
                for event in stream.events(change):
                    yield event


@contextmanager
def _hiding_internal_errors() -> Iterator[None]:
    """Log an unexpected exception and raise a plain one: the SDK sends its text to the caller."""
    try:
        yield
    except A2AError:
        raise
    except DatabaseError as problem:
        log.warning("database unavailable", extra={"error": problem})
        raise InternalError("The agent's database is unavailable. Try again.") from None
    except Exception:
        log.exception("internal fault in a request")
        raise InternalError from None


def _check_request(params: SendMessageRequest) -> None:
    validate_proto_required_fields(params)
    validate_history_length(params.configuration)
    message = params.message
    _check_ids(message.task_id, message.context_id)
    if params.configuration.HasField("task_push_notification_config"):
        raise PushNotificationNotSupportedError
    if message.role != Role.ROLE_USER:
        raise InvalidParamsError("The message's role must be that of the user.")
    if any(part.WhichOneof("content") in ("raw", "url") for part in message.parts):
        raise ContentTypeNotSupportedError("This agent reads text and data parts, but no files.")
    if not is_serializable(history=[message]):
        raise InvalidParamsError("The message is nested too deeply, or a number is not finite.")
    if not text_of(message).strip():
        raise InvalidParamsError("The message is empty.")


def _check_ids(*ids: str) -> None:
    if any(len(id) > MAX_ID_LENGTH or not id.isprintable() for id in ids):
        raise InvalidParamsError(f"An id is at most {MAX_ID_LENGTH} printable characters.")


def _task_id(task_id: str) -> str:
    if not task_id:
        raise InvalidParamsError("The task's id is missing.")
    _check_ids(task_id)
    return task_id


def _page_token(last: Task) -> str:
    return encode_list_tasks_cursor(ListTasksCursor(last.status.timestamp.ToNanoseconds(), last.id))


def _cursor(token: str) -> ListTasksCursor | None:
    if not token:
        return None
    cursor = decode_list_tasks_cursor(token)
    if cursor is None or not 0 <= (cursor.timestamp_ns or 0) < 1 << 63:
        raise InvalidParamsError("pageToken is not one that this agent gave out.")
    _check_ids(cursor.task_id)
    return cursor
