"""The chat page: public static files, which call the agent with the token that a person pastes."""

from importlib.resources import files

from starlette.requests import Request
from starlette.responses import RedirectResponse, Response
from starlette.routing import Route

from agentfolder.server.web.adapter import Adapter, ServedAgent

_FILES = {
    "/ui/": ("index.html", "text/html"),
    "/ui/chat.css": ("chat.css", "text/css"),
    "/ui/chat.js": ("chat.js", "text/javascript"),
    "/ui/a2a.js": ("a2a.js", "text/javascript"),
    "/ui/calls.js": ("calls.js", "text/javascript"),
}
_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; "
    "img-src data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
    "require-trusted-types-for 'script'; trusted-types 'none'"
)
_HEADERS = {
    "Content-Security-Policy": _POLICY,
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-cache",
}


def page_adapter(agent: ServedAgent) -> Adapter:
    return Adapter((), public=_routes() if agent.settings.ui else ())


def _routes() -> list[Route]:
    return [Route("/ui", _add_slash), *(_file_route(path, *file) for path, file in _FILES.items())]


async def _add_slash(_: Request) -> Response:
    # Relative, like every address on the page, so that it works behind a path prefix.
    return RedirectResponse("ui/")


def _file_route(path: str, name: str, media_type: str) -> Route:
    content = files(__package__).joinpath("static", name).read_bytes()

    async def serve(_: Request) -> Response:
        return Response(content, media_type=media_type, headers=_HEADERS)

    return Route(path, serve)
