"""What a local server tells the person who started it. It goes to standard error, not the log."""

import sys
from contextlib import suppress

from agentfolder.server.web.adapter import ApiSettings


def show(*lines: object) -> None:
    with suppress(OSError):  # A terminal that has closed must not stop the server.
        print(*lines, sep="\n", file=sys.stderr, flush=True)


def addresses(api: ApiSettings | None, url: str) -> list[str]:
    """The lines that say where the agent is, with the token if the server made it up."""
    if api is None:
        return []
    shown = {
        "Agent:": url,
        "Chat:": api.ui and f"{url}ui/",
        "MCP:": api.endpoints.mcp and f"{url}mcp",
        "OpenAI:": api.endpoints.openai and f"{url}v1",
        "Token:": api.token_generated and api.tokens[0],
    }
    return ["", *(f"{label:8}{value}" for label, value in shown.items() if value), ""]
