"""The programs that our images lack, and which of them a folder's hooks are seen to start."""

import posixpath
import re
from collections.abc import Iterator, Mapping
from functools import cache
from typing import NamedTuple

from agentfolder.folder.definition import Definition, JsonHook

IN_TOOLS_IMAGE = frozenset({"curl", "git", "jq", "node", "npm", "npx", "uv", "uvx"})
IN_NEITHER_IMAGE = frozenset(
    {
        *("bun", "bunx", "cargo", "cmd", "conda", "deno", "dnx", "docker", "dotnet", "go"),
        *("java", "jbang", "php", "pipx", "pnpm", "pnpx", "podman", "poetry", "powershell"),
        *("pwsh", "ruby", "ts-node", "tsx", "wsl", "yarn"),
    }
)
_KNOWN = IN_TOOLS_IMAGE | IN_NEITHER_IMAGE
_WORD = re.compile(r"[\w./-]+")
_COMMENT = re.compile(r"^[ \t]*+#.*", re.MULTILINE)
_PROGRAM = re.compile(r"(?:^|[|;&`]|\$\()[ \t]*+([a-z][a-z-]{0,11})(?![^\s;)`])", re.MULTILINE)
_INTERPRETER = re.compile(r"#![ \t]*+(?:\S*/env[ \t]++(?:-S[ \t]++)?|\S*/)([\w-]+)")
_LOOKED_FOR = re.compile(r"\b(?:command -v|which|type|hash) ([\w-]+)")


class HookPrograms(NamedTuple):
    """One hook's place, and the programs that it starts."""

    path: str
    line: int | None
    names: frozenset[str]


def hook_programs(root: Definition) -> Iterator[HookPrograms]:
    """Each hook that starts a program which one of our images lacks."""
    files: Mapping[str, bytes] = root.files.contents if root.files else {}
    in_script = cache(lambda path: _in_script(path, files[path].decode(errors="replace")))
    for hook in _all_hooks(root):
        text = " ".join(part.expand({}) for part in (hook.command, *(hook.args or ())))
        paths = {posixpath.normpath(word).lstrip("/") for word in _WORD.findall(text)}
        names = _in_shell(text).union(*(in_script(path) for path in paths if path in files))
        if names:
            yield HookPrograms(hook.path, hook.line, frozenset(names))


def _all_hooks(root: Definition) -> Iterator[JsonHook]:
    for agent in (root, *root.subagents):
        yield from agent.json_hooks
    for command in root.commands:
        yield from command.hooks


def _in_script(path: str, text: str) -> set[str]:
    interpreter = found[1] if (found := _INTERPRETER.match(text)) else ""
    if path.endswith(".sh") or interpreter in ("sh", "bash"):
        return _in_shell(text)
    return {interpreter} & _KNOWN


def _in_shell(text: str) -> set[str]:
    """A script that looks for a program first is taken to cope without it."""
    text = _COMMENT.sub("", text)
    return (set(_PROGRAM.findall(text)) & _KNOWN) - set(_LOOKED_FOR.findall(text))
