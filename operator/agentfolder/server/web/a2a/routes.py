"""The routes of A2A: the agent's card, and the JSON-RPC binding."""

import sys

from a2a.server.request_handlers import build_error_response
from a2a.server.routes.jsonrpc_dispatcher import JsonRpcDispatcher
from a2a.utils.errors import ContentTypeNotSupportedError, InvalidRequestError
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from agentfolder.server.web.a2a.card import card_routes
from agentfolder.server.web.a2a.handler import A2aHandler
from agentfolder.server.web.a2a.request_size import too_large, within_limits
from agentfolder.server.web.adapter import Adapter, ServedAgent


def a2a_adapter(agent: ServedAgent) -> Adapter:
    return Adapter([_json_rpc_route(agent)], public=card_routes(agent))


def _json_rpc_route(agent: ServedAgent) -> Route:
    dispatcher = JsonRpcDispatcher(A2aHandler(agent.queue), enable_v0_3_compat=True)

    async def respond(request: Request) -> Response:
        if (read := await within_limits(request, agent.settings)) is None:
            return too_large(agent.settings)
        media_type = request.headers.get("content-type", "json").partition(";")[0]
        if not media_type.strip().lower().endswith("json"):
            refusal = ContentTypeNotSupportedError("Send 'Content-Type: application/json'.")
            return JSONResponse(build_error_response(None, refusal))
        try:
            return await dispatcher.handle_requests(read)
        except UnicodeEncodeError:  # A response repeats the id, which may be a lone surrogate.
            invalid = InvalidRequestError("The request is not valid Unicode.")
            return JSONResponse(build_error_response(None, invalid))

    # `within_limits` takes the place of Starlette's limit, whose refusal names no cause.
    return Route("/", respond, methods=["POST"], max_body_size=sys.maxsize)
