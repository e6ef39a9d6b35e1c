"""Read a `mocks/` directory, and lay a case's mocks over those of the suite."""

import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from agentfolder.folder.codes import FolderCode
from agentfolder.folder.context import FileContext, LoadContext
from agentfolder.folder.evals.cases import Expectation, JsonType, ListedTool, ServerMocks, ToolMock
from agentfolder.folder.evals.layout import TOOL_LIST
from agentfolder.folder.evals.mock_bodies import fixed_files, unknown_placeholder
from agentfolder.folder.evals.pattern_slips import checked_pattern
from agentfolder.folder.evals.reading import check_comments, read_markdown, refuse_unknown
from agentfolder.folder.evals.tool_names import AgentNames
from agentfolder.folder.files import Directory
from agentfolder.folder.findings import Finding, error, errors_in
from agentfolder.folder.messages import Suggester, quoted
from agentfolder.folder.syntax.fields import Fields, integer_in, json_fields
from agentfolder.folder.syntax.markdown import Body
from agentfolder.folder.syntax.nodes import Node, NodeKind

_SERVER_MOCK = "_server.md"
_KEYS = ("type", "expect", "error", "description")
_REGEX = re.compile(r"/(.+)/([is]{0,2})", re.DOTALL)
_FIXED_INSTEAD = "which is not supported; write each tool's answer in a <tool>.md"


class MockFile(NamedTuple):
    """One file or directory in `mocks/`, read."""

    content: bytes = b""
    meaning: ToolMock | dict[str, ListedTool] | None = None
    """None for a fixture, and after a fault."""
    inserts: tuple[tuple[str, Finding], ...] = ()
    """The files that it needs and its own `mocks/` lacks, each with the fault if none has it."""
    faults: tuple[Finding, ...] = ()


_NO_FILE = MockFile()
MockFiles = dict[tuple[str, str], MockFile]
"""By the server, and the path below its directory."""


def read_mock_files(context: LoadContext, mocks: Directory, names: AgentNames) -> MockFiles:
    found: MockFiles = {}
    for path, content in mocks.walk():
        server, _, below = path.partition("/")
        if any(part.startswith(".") or part.lower() == "readme.md" for part in path.split("/")):
            continue
        file, start = context.at(mocks.path_of(path)), len(context.log.findings)
        if below:
            read = _read_file(file, content, server, below, names)
        else:
            read = MockFile()
            if path.endswith(".md"):
                message = "a mock belongs to a server; move it to mocks/<server>/<tool>.md"
                file.error(FolderCode.UNKNOWN_MOCK, None, message)
        faults = tuple(errors_in(context.log.findings[start:]))
        found[server, below] = read._replace(content=content, faults=faults)
    return {key: _without_found_inserts(read, key[0], found) for key, read in found.items()}


def _without_found_inserts(file: MockFile, server: str, files: MockFiles) -> MockFile:
    """The suite's mocks are checked again for every case, so what is settled is left out."""
    return file._replace(inserts=tuple(i for i in file.inserts if (server, i[0]) not in files))


def server_mocks(files: MockFiles) -> dict[str, ServerMocks]:
    servers: dict[str, dict[str, MockFile]] = {}
    for (server, path), file in files.items():
        servers.setdefault(server, {})[path] = file
    mocked = {server: _server_mocks(own) for server, own in servers.items()}
    return {server: mocks for server, mocks in mocked.items() if mocks.tools}


def mock_faults(files: MockFiles, suggester: Suggester) -> Iterator[Finding]:
    for (server, name), file in files.items():
        yield from file.faults
        yield from (fault for path, fault in file.inserts if (server, path) not in files)
        listed, tool = files.get((server, TOOL_LIST), _NO_FILE).meaning, name.removesuffix(".md")
        if isinstance(file.meaning, ToolMock) and isinstance(listed, dict) and tool not in listed:
            fix = suggester.suggest(tool, listed, "rename the mock, or save a new list")
            message = f"{TOOL_LIST} has no tool {quoted(tool)}; {fix}"
            yield error(str(FolderCode.UNKNOWN_MOCK), file.meaning.path, None, message)


def _server_mocks(files: dict[str, MockFile]) -> ServerMocks:
    listed = files.get(TOOL_LIST, _NO_FILE).meaning
    return ServerMocks(
        {p[: -len(".md")]: f.meaning for p, f in files.items() if isinstance(f.meaning, ToolMock)},
        listed if isinstance(listed, dict) else {},
        {path: file.content for path, file in files.items()},
    )


def _read_file(
    file: FileContext, content: bytes, server: str, path: str, names: AgentNames
) -> MockFile:
    if path == TOOL_LIST:
        return MockFile(meaning=_tool_list(file, content))
    if path == _SERVER_MOCK:
        file.error(FolderCode.CASE_UNSUPPORTED, 1, f"a model plays the server, {_FIXED_INSTEAD}")
    elif "/" not in path and path.endswith(".md"):
        names.check_server(file, server)
        if server in names.remote_agents and path != f"{server}.md":
            message = f"a remote agent has one tool; rename the file to {quoted(f'{server}.md')}"
            file.error(FolderCode.UNKNOWN_MOCK, None, message)
        return _tool_mock(file, content)
    elif "/" not in path and path.lower().endswith((".md", ".md.txt")):
        file.error(FolderCode.UNKNOWN_MOCK, None, "a mock's name must end in exactly .md")
    return MockFile()


def _tool_mock(file: FileContext, content: bytes) -> MockFile:
    if (document := read_markdown(file, content, ("expect", "error"))) is None:
        return MockFile()
    fields, body = document.fields, document.body
    kind = fields.word("type") or "fixed"
    if kind == "agent":
        fields.error(FolderCode.CASE_UNSUPPORTED, "type", f"is agent, {_FIXED_INSTEAD}")
        return MockFile()
    if kind != "fixed":
        fields.error(FolderCode.INVALID_VALUE, "type", "must be fixed")
    refuse_unknown(fields, _KEYS)
    expect = fields.section("expect")
    check_comments(expect, *expect)
    _warn_of_unknown_placeholder(file, body)
    expectations = tuple(_expectation(expect, field) for field in expect)
    inserts: dict[str, Finding] = {}
    for path, position in fixed_files(body.text):
        if not file.spend_budget(body.line, 1 + position // 1024):
            break
        line = body.line + body.text.count("\n", 0, position)
        message = f"the mock inserts {quoted(path)}, which is not beside it; add that file"
        inserts.setdefault(path, error(str(FolderCode.FILE_MISSING), file.path, line, message))
    mock = ToolMock(file.path, body.text, bool(fields.boolean("error")), expectations)
    return MockFile(meaning=mock, inserts=tuple(inserts.items()))


def _warn_of_unknown_placeholder(file: FileContext, body: Body) -> None:
    if found := unknown_placeholder(body.text):
        line = body.line + body.text.count("\n", 0, found.start())
        fix = "write {{input.NAME}} for an argument, or {{file:PATH}} for a file"
        message = f"{quoted(found[0])} inserts nothing, and is answered as it stands; {fix}"
        file.warn(FolderCode.INVALID_PLACEHOLDER, line, message)


def _expectation(expect: Fields, field: str) -> Expectation:
    node, line = expect.node.entries[field], expect.line(field)
    if node.kind is NodeKind.TEXT and node.text in list(JsonType):
        return Expectation(field, line, JsonType(node.text))
    if node.kind is NodeKind.TEXT and (found := _REGEX.fullmatch(node.text)):
        return Expectation(field, line, checked_pattern(expect.file, line, found[1], found[2]))
    choices = node.items if node.kind is NodeKind.LIST else [node]
    if not choices or not all(choice.is_scalar for choice in choices):
        expect.wrong_type(field, "a type, a /regex/, a value or a list of values; nest with dots")
    return Expectation(field, line, tuple(map(_literal, choices)))


def _literal(node: Node) -> Any:
    if node.kind is NodeKind.NUMBER:
        try:
            return float(node.text) if integer_in(node.text) is None else integer_in(node.text)
        except ValueError:
            return node.text
    if node.kind is NodeKind.BOOLEAN:
        return node.text.lower() == "true"
    return node.text if node.kind is NodeKind.TEXT else None


def _tool_list(file: FileContext, content: bytes) -> dict[str, ListedTool] | None:
    """Takes the result of `tools/list`, or the whole JSON-RPC response."""
    if (top := json_fields(file, content)) is None:
        return None
    result = top.section("result") if "result" in top else top
    if "tools" not in result:
        result.error(FolderCode.MISSING_KEY, "tools", "is missing; save the answer to tools/list")
    for tool in result.sections("tools"):
        tool.required_text("name", "name the tool")
        tool.text("description")
        tool.section("inputSchema")
    if file.failed:
        return None
    try:
        saved = json.loads(content)
    except ValueError:
        file.error(
            FolderCode.INVALID_JSON, 1, "invalid JSON; save the answer as the server gave it"
        )
        return None
    return {
        tool["name"]: ListedTool(tool.get("description") or "", tool.get("inputSchema") or {})
        for tool in (saved.get("result") or saved)["tools"]
    }
