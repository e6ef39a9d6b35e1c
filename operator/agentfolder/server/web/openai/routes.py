"""The routes under /v1."""

import sys
import time
from collections.abc import Awaitable, Callable
from functools import partial

from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from agentfolder.server.memory.request import request_memory
from agentfolder.server.store.records import Owner
from agentfolder.server.web.adapter import Adapter, ServedAgent
from agentfolder.server.web.openai.body import CompletionBody, read_body
from agentfolder.server.web.openai.chat import Chat, read_chat
from agentfolder.server.web.openai.dispatch import ChatDispatcher
from agentfolder.server.web.openai.errors import CompletionError, as_completion_error
from agentfolder.server.web.openai.front_ends import is_own_request
from agentfolder.server.web.openai.responses import CompletionResponder
from agentfolder.server.web.openai.retries import RequestTries
from agentfolder.typedefs import Json

MODEL_ONLY_HEADER = "x-agentfolder-task"
MODEL_ONLY_SUFFIX = ":model-only"
_METHODS = ["GET", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"]
_OFFERED = "This server offers POST /v1/chat/completions, GET /v1/models and GET /v1/models/{id}."
# The last two come from a client whose base URL lacks /v1.
_MISTAKEN_PATHS = ("/v1/{rest:path}", "/v1", "/chat/completions", "/models")

Handler = Callable[[Request], Awaitable[Response]]


def openai_adapter(agent: ServedAgent) -> Adapter:
    api = OpenAiApi(agent)
    routes = [
        _route("/v1/chat/completions", ["POST"], api.complete),
        _route("/v1/chat/completions/", ["POST"], api.complete),
        _route("/v1/models", ["GET", "HEAD"], api.list_models),
        _route("/v1/models/", ["GET", "HEAD"], api.list_models),
        _route("/v1/models/{id:path}", ["GET", "HEAD"], api.get_model),
        *(_route(path, None, _unknown_path) for path in _MISTAKEN_PATHS),
    ]
    return Adapter(routes, unauthorized=_unauthorized)


class OpenAiApi:
    """The handlers, which offer the agent as one model."""

    def __init__(self, agent: ServedAgent) -> None:
        self._agent = agent
        self._name = agent.definition.name
        self._created = int(time.time())

    async def list_models(self, _: Request) -> Response:
        return JSONResponse({"object": "list", "data": [self._model(self._name)]})

    async def get_model(self, request: Request) -> Response:
        return JSONResponse(self._model(request.path_params["id"]))

    async def complete(self, request: Request) -> Response:
        respond = await self._dispatch(request)
        request_memory().release_body()
        return await respond()

    async def _dispatch(self, request: Request) -> Callable[[], Awaitable[Response]]:
        """Find the request's run. The body may be large, and is freed before the wait for that."""
        body = await read_body(request, self._agent.settings)
        chat = self._chat(body, request)
        tries = RequestTries(
            self._agent.queue,
            request.auth,
            Owner(self._name, request.auth.id),
            chat.group(),
            idempotency_key=request.headers.get("idempotency-key", ""),
            is_declared_retry=request.headers.get("x-stainless-retry-count", "0") != "0",
        )
        source = await ChatDispatcher(chat, tries).dispatch()
        responder = CompletionResponder(tries, source, self._name)
        if not body.stream:
            return partial(responder.whole, request)
        options = body.stream_options
        return partial(responder.stream, include_usage=bool(options and options.include_usage))

    def _chat(self, body: CompletionBody, request: Request) -> Chat:
        # A front end's own request may name any model: LibreChat's default is one of OpenAI's.
        is_own = bool(request.headers.get(MODEL_ONLY_HEADER)) or is_own_request(body.messages)
        model_only = is_own or self._model(body.model)["id"] != self._name
        if not model_only:
            body.check_for_agent()
        return read_chat(body, request.headers, model_only=model_only)

    def _model(self, id: str) -> Json:
        if id not in (self._name, self._name + MODEL_ONLY_SUFFIX):
            message = f"There is no model {id[:100]!r}. This server has {self._name!r}."
            raise CompletionError(404, "model_not_found", message, "model")
        return {"id": id, "object": "model", "created": self._created, "owned_by": "agentfolder"}


def _route(path: str, methods: list[str] | None, handler: Handler) -> Route:
    """A route whose every error has OpenAI's shape, which Starlette's own 405 and 413 lack."""

    async def respond(request: Request) -> Response:
        if methods and request.method not in methods:
            error = CompletionError(405, "method_not_allowed", _OFFERED)
            return error.response({"Allow": ", ".join(methods)})
        try:
            return await handler(request)
        except ClientDisconnect:
            return Response(status_code=400)
        except Exception as problem:
            return as_completion_error(problem).response()

    # Only `read_body` reads a body, and it has a limit of its own.
    return Route(path, respond, methods=_METHODS, max_body_size=sys.maxsize)


async def _unknown_path(_: Request) -> Response:
    raise CompletionError(404, "unknown_url", _OFFERED)


def _unauthorized(_: Request) -> Response:
    message = "Unauthorized. Use one of the agent's tokens as the API key."
    return CompletionError(401, "invalid_api_key", message).response({"WWW-Authenticate": "Bearer"})
