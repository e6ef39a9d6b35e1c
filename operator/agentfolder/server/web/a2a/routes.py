"""The routes of A2A: the agent's card, and the JSON-RPC binding."""

import sys

from a2a.server.request_handlers import build_error_response
from a2a.server.routes.jsonrpc_dispatcher import JsonRpcDispatcher
from a2a.utils.errors import ContentTypeNotSupportedError, InvalidRequestError
from sse_starlette import EventSourceResponse
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from agentfolder.server.memory.request import request_memory
from agentfolder.server.web.a2a.card import card_routes
from agentfolder.server.web.a2a.handler import A2aHandler, PendingReply, pending_replies
from agentfolder.server.web.a2a.replies import TaskReply
from agentfolder.server.web.a2a.request_size import read_request
from agentfolder.server.web.adapter import Adapter, ApiSettings, ServedAgent


def a2a_adapter(agent: ServedAgent) -> Adapter:
    return Adapter([_json_rpc_route(agent)], public=card_routes(agent))


def _json_rpc_route(agent: ServedAgent) -> Route:
    dispatcher = JsonRpcDispatcher(A2aHandler(agent.queue), enable_v0_3_compat=True)

    async def respond(request: Request) -> Response:
        outcome = await _dispatch(dispatcher, request, agent.settings)
        if isinstance(outcome, Response):
            return outcome
        request_memory().release_body()
        return await TaskReply(agent.queue, request, outcome).response()

    # `read_request` takes the place of Starlette's limit, whose refusal names no cause.
    return Route("/", respond, methods=["POST"], max_body_size=sys.maxsize)


async def _dispatch(
    dispatcher: JsonRpcDispatcher, request: Request, settings: ApiSettings
) -> Response | PendingReply:
    """Carry out the request. Nothing refers to its body once this returns."""
    read = await read_request(request, settings)
    if isinstance(read, Response):
        return read
    media_type = request.headers.get("content-type", "json").partition(";")[0]
    if not media_type.strip().lower().endswith("json"):
        refusal = ContentTypeNotSupportedError("Send 'Content-Type: application/json'.")
        return JSONResponse(build_error_response(None, refusal))
    pending: list[PendingReply] = []
    pending_replies.set(pending)
    try:
        response = await dispatcher.handle_requests(read)
        if isinstance(response, EventSourceResponse):
            # In version 0.3 the handler runs only once the stream is read.
            events = [event async for event in response.body_iterator]
            response = EventSourceResponse(iter(events))
    except UnicodeEncodeError:  # A response repeats the id, which may be a lone surrogate.
        invalid = InvalidRequestError("The request is not valid Unicode.")
        return JSONResponse(build_error_response(None, invalid))
    return pending.pop() if pending else response
