"""The limits that loaded skills put on the tool calls of a turn."""

import posixpath
import re
from collections.abc import Sequence

from agentfolder.folder.definition import SKILL_TOOLS, AllowedTool, Skill
from agentfolder.typedefs import Json

MAX_MATCHED_CHARACTERS = 10_000
"""A longer command or path matches no pattern, which bounds the time that a check takes."""
_GLOB_TOKEN = re.compile(r"\*\*/|\*\*|.", re.DOTALL)
# Also refused inside quotes, as many programs hand their arguments to another shell.
_SHELL_SYNTAX = re.compile(r"[;&|<>`$\x00-\x08\x0a-\x1f]")
_LEADING_ASSIGNMENTS = re.compile(r"(?>\w++[=+\[]\S*+\s*+)*+")
_PATTERN_RULES = (
    "In a pattern, * does not match a slash. A command must have no line break and none of "
    "; & | < > ` $, and a path must be relative, without `..`."
)


class SkillLimits:
    """The calls that one turn may make, given the skills that it has loaded.

    Any call may run until a skill with a list is loaded. From then on, some loaded list must
    allow it.
    """

    def __init__(self, skills: Sequence[Skill]) -> None:
        self._lists = {s.name: s.allowed_tools for s in skills if s.allowed_tools is not None}
        self._loaded: dict[str, tuple[AllowedTool, ...]] = {}

    def note(self, tool: str, arguments: Json) -> None:
        """Takes note of a call that succeeded."""
        if tool == "load_skill" and (name := arguments.get("name")) in self._lists:
            self._loaded[name] = self._lists[name]

    def refusal(self, tool: str, arguments: Json) -> str | None:
        """What to tell the model, if the call may not run. The arguments need not be valid."""
        if not self._loaded or tool in SKILL_TOOLS:
            return None
        entries = [
            entry
            for allowed in self._loaded.values()
            for entry in allowed
            if _matches_name(entry.name, tool)
        ]
        if any(e.pattern is None or _matches_call(e.pattern, tool, arguments) for e in entries):
            return None
        lists = " ".join(
            f"The skill {name!r} allows {', '.join(map(str, allowed)) or 'no tools'}."
            for name, allowed in self._loaded.items()
        )
        text = f"This call of {tool[:100]} was refused: no loaded skill allows it. {lists}"
        return f"{text} {_PATTERN_RULES}" if entries else text


def _matches_name(pattern: str, tool: str) -> bool:
    # An MCP tool's name may hold a slash, which is no separator there.
    return _matches_glob(pattern.lower().replace("*", "**"), tool.lower())


def _matches_call(pattern: str, tool: str, arguments: Json) -> bool:
    """Whether a pattern matches the call's command or path."""
    match tool, {"path": "."} | arguments:
        case "bash", {"command": str(command)}:
            return _matches_command(pattern, command.strip(" \t"))
        case "read" | "write" | "edit", {"file_path": str(path)}:
            return _matches_path(pattern, path)
        case "ls" | "grep", {"path": str(path)}:
            return _matches_path(pattern, path, may_be_directory=True)
        case "glob", {"path": str(path), "pattern": str(wanted)}:
            # The tool reads its pattern below `path`, even one that starts with a slash.
            return _matches_path(pattern, f"{path or '.'}/{wanted}")
    return False


def _matches_command(pattern: str, command: str) -> bool:
    if command == pattern:
        return True
    # `pytest=1 rm x` starts like `pytest*`, but sets a variable and runs another program.
    assignments = _LEADING_ASSIGNMENTS.match(command)
    if _SHELL_SYNTAX.search(command) or (assignments and not pattern.startswith(assignments[0])):
        return False
    return _matches_argument(pattern, command)


def _matches_path(pattern: str, path: str, *, may_be_directory: bool = False) -> bool:
    # `..` is refused and not resolved: behind a link it leads elsewhere than it seems to.
    if path.startswith("/") or ".." in path.split("/"):
        return False
    pattern, path = _normalized(pattern), _normalized(path)
    spellings = (path, f"{path}/") if may_be_directory else (path,)
    return any(_matches_argument(pattern, spelling) for spelling in spellings)


def _normalized(path: str) -> str:
    """The path without `.` and needless slashes. The workspace itself is the empty text."""
    path = posixpath.normpath(path)
    return "" if path == "." else path


def _matches_argument(pattern: str, text: str) -> bool:
    """Matches a glob, or a prefix before `:*`. A prefix never ends in the middle of a word."""
    if not pattern.endswith(":*"):
        return _matches_glob(pattern, text)
    prefix = pattern.removesuffix(":*")
    ends_word = not prefix[-1:].isalnum() or text[len(prefix) :][:1] in ("", " ", ":", "/")
    return text.startswith(prefix) and ends_word


def _matches_glob(pattern: str, text: str) -> bool:
    """Matches `?`, `*` and `**`. It tracks each position reached, so nothing backtracks."""
    if len(text) > MAX_MATCHED_CHARACTERS:
        return False
    positions, reached = _Positions(text), 1
    for token in _GLOB_TOKEN.findall(pattern):
        if not (reached := positions.after(token, reached)):
            return False
    return bool(reached >> len(text))


class _Positions:
    """Sets of positions in a text, as the bits of a number: a token then takes one step for all."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._characters = (1 << len(text)) - 1
        self._found: dict[str, int] = {}

    def after(self, token: str, starts: int) -> int:
        """Where a glob's token can end, if it begins at one of `starts`."""
        rest = self._characters & -(starts & -starts)  # from the first start on
        in_names = self._characters & ~self._of("/")
        if token == "**":
            return starts | rest << 1
        if token == "**/":
            return starts | (rest & ~in_names) << 1
        if token == "*":
            # The carry of the sum runs from each start to the end of its name.
            return starts | ((starts & in_names) + in_names) ^ in_names
        return (starts & (in_names if token == "?" else self._of(token))) << 1

    def _of(self, character: str) -> int:
        if character not in self._found:
            bits = "1".join("0" * len(piece) for piece in self._text.split(character))
            self._found[character] = int(bits[::-1] or "0", 2)
        return self._found[character]
