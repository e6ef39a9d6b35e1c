"""The routes of A2A: the agent's card, and the JSON-RPC binding."""

from a2a.server.request_handlers import build_error_response
from a2a.server.routes.jsonrpc_dispatcher import JsonRpcDispatcher
from a2a.utils.errors import ContentTypeNotSupportedError, InvalidRequestError
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from agentfolder.server.runs.task_queue import TaskQueue
from agentfolder.server.web.a2a.card import card_routes
from agentfolder.server.web.a2a.handler import A2aHandler
from agentfolder.server.web.adapter import Adapter, ServedAgent


def a2a_adapter(agent: ServedAgent) -> Adapter:
    card = card_routes(agent.definition, agent.url, agent.authenticator)
    return Adapter([_json_rpc_route(agent.queue)], public=card)


def _json_rpc_route(queue: TaskQueue) -> Route:
    dispatcher = JsonRpcDispatcher(A2aHandler(queue), enable_v0_3_compat=True)

    async def respond(request: Request) -> Response:
        media_type = request.headers.get("content-type", "json").partition(";")[0]
        if not media_type.strip().lower().endswith("json"):
            refusal = ContentTypeNotSupportedError("Send 'Content-Type: application/json'.")
            return JSONResponse(build_error_response(None, refusal))
        try:
            return await dispatcher.handle_requests(request)
        except UnicodeEncodeError:  # A response repeats the id, which may be a lone surrogate.
            invalid = InvalidRequestError("The request is not valid Unicode.")
            return JSONResponse(build_error_response(None, invalid))

    return Route("/", respond, methods=["POST"])
