"""Warnings for a program or script that a hook or an MCP server names, but could not start."""

import posixpath
import re
from collections.abc import Iterator, Sequence

from agentfolder.folder.codes import FolderCode
from agentfolder.folder.context import FileContext
from agentfolder.folder.definition import McpServer, StdioTransport
from agentfolder.folder.formats.claude_code.parts.scope import Scope
from agentfolder.folder.formats.claude_code.parts.started_files import (
    StartedFile,
    started_by,
    started_by_line,
)
from agentfolder.folder.messages import quoted
from agentfolder.folder.syntax.templates import Template

_COMMAND_CHARACTERS_PER_VALUE = 16
_FROM_VARIABLE = re.compile(r"\$(?:\{(\w++)(?::-[^}]*+)?\}|(\w++))(?:/|$)")
_PLAIN_PATH = re.compile(r"[\w./@+ -]*+")
_ON_ONE_COMPUTER = re.compile(
    r"(~|\$HOME|\$\{HOME\}|/(Users|home|root|Volumes|Applications|opt/homebrew|mnt/c|path/to))/"
    r"|[A-Za-z]:[/\\]|/.*/\.claude/"
)
_DEPENDENCIES = ("node_modules", ".venv", "venv")
_NOT_EXECUTABLE = (
    "has no executable bit; put its interpreter, such as sh, before it, or set the bit with "
    'chmod +x, or in a ConfigMap with "executable": true in the annotation agentfolder.dev/files'
)


def check_hook(
    scope: Scope, file: FileContext, line: int, words: Sequence[str], *, in_shell: bool
) -> None:
    if _is_affordable(file, line, words):
        started = started_by_line(words[0]) if in_shell else started_by(words)
        # The workspace in which a plugin's hook starts may have a script that the plugin lacks.
        starter = _Starter(scope, file, line, "the hook", has_workspace=bool(scope.plugin))
        for each in started:
            starter.check(each)


def check_server(scope: Scope, server: McpServer) -> None:
    transport, line = server.transport, server.line or 1
    if server.awaits or not isinstance(transport, StdioTransport):
        return
    file = scope.context.at(server.path)
    words = [_written(each) for each in (transport.command, *transport.args)]
    if _is_affordable(file, line, words):
        starter = _Starter(scope, file, line, f"server {quoted(server.name)}", has_workspace=False)
        # A server starts at the folder's top, which is not the top of a marketplace's plugin.
        directory = _written(transport.directory) or (None if scope.root.path else "")
        for each in started_by(words, directory):
            starter.check(each)


def _is_affordable(file: FileContext, line: int, words: Sequence[str]) -> bool:
    return file.spend_budget(line, sum(map(len, words)) // _COMMAND_CHARACTERS_PER_VALUE)


def _written(template: Template) -> str:
    return "".join(p if isinstance(p, str) else f"${{{p.name}}}" for p in template.parts)


class _Starter:
    """A hook or a server, whose files are checked."""

    def __init__(
        self, scope: Scope, file: FileContext, line: int, name: str, *, has_workspace: bool
    ) -> None:
        self._scope, self._file, self._line, self._name = scope, file, line, name
        self._has_workspace = has_workspace

    def check(self, started: StartedFile) -> None:
        if (own := self._in_folder(started[0])) and self._scope.root.content(own) is not None:
            self._scope.at(own).note_read()
        for code, path, problem in self._problems(started):
            self._file.warn(code, self._line, f"{self._name} runs {quoted(path)}, which {problem}")

    def _problems(self, started: StartedFile) -> Iterator[tuple[FolderCode, str, str]]:
        written, is_direct = started
        if _ON_ONE_COMPUTER.match(written):
            name = re.split(r"[/\\]", written)[-1]
            yield FolderCode.FILE_MISSING, name, self._outside()
        elif is_direct and "/" not in written:
            if self._scope.plugin and self._lacks_executable_bit(f"bin/{written}"):
                yield FolderCode.NOT_EXECUTABLE, f"bin/{written}", _NOT_EXECUTABLE
        elif (path := self._in_folder(written)) is None:
            return
        elif is_direct and self._lacks_executable_bit(path):
            yield FolderCode.NOT_EXECUTABLE, path, _NOT_EXECUTABLE
        elif not self._scope.has(path) and (written[0] == "$" or not self._has_workspace):
            yield FolderCode.FILE_MISSING, path, _missing(path)

    def _in_folder(self, written: str) -> str | None:
        """The path from the root of the project or plugin. None if it cannot be told."""
        if found := _FROM_VARIABLE.match(written):
            is_portable_root = "PLUGIN_ROOT" in self._scope.directories
            roots = (self._scope.root_variable, *["PLUGIN_ROOT"] * is_portable_root)
            if (found[1] or found[2]) not in roots:
                return None
            written = written[found.end() :]
        path = posixpath.normpath(written)
        return path if _PLAIN_PATH.fullmatch(path) and path[0] != "/" and path != "." else None

    def _lacks_executable_bit(self, path: str) -> bool:
        root = self._scope.root
        is_executable = root.path_of(path) in self._scope.context.executable
        return root.content(path) is not None and not is_executable

    def _outside(self) -> str:
        return (
            "is at a path that a pod does not have; copy a script into the folder and start its "
            f"path with ${{{self._scope.root_variable}}}, or name a program of the image"
        )


def _missing(path: str) -> str:
    if any(name in _DEPENDENCIES for name in path.split("/")):
        return "is an installed dependency, and not in the folder; put the program in the image"
    return "is not in the folder; add or build the file, or correct its path"
