"""The prefixes of MCP servers' tools, for looking up many names among many servers."""

import re
from collections.abc import Iterable


def as_in_tool_names(server: str) -> str:
    """A server's name as Claude Code spells it in the names of its tools."""
    return re.sub(r"[^A-Za-z0-9_-]", "_", server)


class ToolPrefixes:
    """A set of prefixes. A look-up costs one step for each length, not one for each prefix."""

    def __init__(self, prefixes: Iterable[str]) -> None:
        self._prefixes = frozenset(prefixes)
        self._lengths = frozenset(map(len, self._prefixes))

    def __contains__(self, prefix: str) -> bool:
        return prefix in self._prefixes

    def covers(self, name: str) -> bool:
        """Whether a name starts with one of them."""
        return any(name[:length] in self._prefixes for length in self._lengths)
