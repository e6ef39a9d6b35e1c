"""The chat page's routes: its public files, its private API, and the ways that lead to it."""

from importlib.resources import files
from pathlib import PurePath

from starlette.datastructures import Headers
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response
from starlette.routing import Match, Route
from starlette.types import Scope

from agentfolder.server.web.adapter import Adapter, ServedAgent
from agentfolder.server.web.ui.problems import problem

_MEDIA_TYPES = {".css": "text/css", ".html": "text/html", ".js": "text/javascript"}
_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; "
    "img-src data: blob:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
    "require-trusted-types-for 'script'; trusted-types 'none'"
)
_HEADERS = {
    "Content-Security-Policy": _POLICY,
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-cache",
}


class _BrowserRoute(Route):
    """A route that only a browser's navigation matches. To other requests it does not exist."""

    def matches(self, scope: Scope) -> tuple[Match, Scope]:
        accepted = Headers(scope=scope).get("accept", "")
        if scope["method"] == "GET" and accepted.startswith("text/html"):
            return super().matches(scope)
        return Match.NONE, {}


def page_adapter(agent: ServedAgent) -> Adapter:
    to_page = Route("/ui", _to_page)
    if not agent.settings.ui:
        turned_off = [_file_route("/ui/", "off.html", 404), _file_route("/ui/base.css", "base.css")]
        return Adapter((), public=[to_page, *turned_off])
    # Only here, so that a page that is off costs no memory.
    from agentfolder.server.web.ui.api import api_routes

    names = (file.name for file in files(__package__).joinpath("static").iterdir())
    assets = [_file_route(f"/ui/{name}", name) for name in names if name.endswith((".css", ".js"))]
    return Adapter(
        # `/` cannot be public, since A2A is served there.
        [_BrowserRoute("/", _to_page), *api_routes(agent)],
        public=[to_page, _file_route("/ui/", "index.html"), *assets],
        unauthorized=_unauthorized,
    )


def _unauthorized(request: Request) -> Response:
    if request.scope["path"] == "/":
        return _to_page(request)
    return problem(401, "The agent does not accept this token.")


def _to_page(_: Request) -> Response:
    # Relative, like every address on the page, so that it works behind a path prefix.
    return RedirectResponse("ui/")


def _file_route(path: str, name: str, status: int = 200) -> Route:
    content = files(__package__).joinpath("static", name).read_bytes()

    async def serve(_: Request) -> Response:
        return Response(content, status, _HEADERS, _MEDIA_TYPES[PurePath(name).suffix])

    return Route(path, serve)
