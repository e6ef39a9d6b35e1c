"""The MCP servers and remote agents of one run: mocks, and with `--real-tools` the real others."""

from collections.abc import Sequence
from contextlib import AsyncExitStack
from typing import Any

from agentfolder.folder.codes import FolderCode
from agentfolder.folder.definition import McpServer, RemoteAgent
from agentfolder.folder.evals import mock_bodies
from agentfolder.folder.evals.cases import (
    EvalCase,
    Expectation,
    JsonType,
    JsPattern,
    ListedTool,
    ServerMocks,
    ToolMock,
)
from agentfolder.folder.findings import error
from agentfolder.server.codes import ServerCode
from agentfolder.server.conversation import ToolResult, ToolSpec
from agentfolder.server.execution import ExecutionEnvironment
from agentfolder.server.testing import patterns
from agentfolder.server.testing.errors import CannotTestError, CaseFaultError, UnexpectedInputError
from agentfolder.server.testing.results import Miss
from agentfolder.server.tools.base import (
    CallContext,
    McpServerTools,
    ServiceFailedError,
    Tool,
    subagent_spec,
)
from agentfolder.server.tools.external import ExternalTools
from agentfolder.server.tools.schemas.aliases import tool_aliases
from agentfolder.typedefs import Json

_ANY_INPUT = ListedTool("", {"type": "object", "additionalProperties": True})
_JSON_TYPES = {
    str: JsonType.STRING,
    int: JsonType.NUMBER,
    float: JsonType.NUMBER,
    bool: JsonType.BOOLEAN,
    list: JsonType.ARRAY,
    dict: JsonType.OBJECT,
}


class MockedTools(ExternalTools):
    """A case's external tools. A mocked server is never called, and has only its mocked tools."""

    def __init__(self, case: EvalCase | None, *, real_tools: bool) -> None:
        self.calls: list[Json] = []
        """What the target `mock_calls` shows. It is not redacted."""
        self._mocks = case.mocks if case else {}
        self._real_tools = real_tools

    async def of_servers(
        self, servers: Sequence[McpServer], execution: ExecutionEnvironment, stack: AsyncExitStack
    ) -> dict[str, McpServerTools]:
        mocked = {
            server.name: self._server_tools(server)
            for server in servers
            if server.name in self._mocks and not server.disabled
        }
        others = [s for s in servers if self._real_tools and s.name not in self._mocks]
        real = await super().of_servers([_required(s, execution) for s in others], execution, stack)
        return mocked | {
            name: server._replace(
                tools=[_stopping_at_outage(t, ServerCode.MCP_UNAVAILABLE) for t in server.tools]
            )
            for name, server in real.items()
        }

    def of_agents(
        self, agents: Sequence[RemoteAgent], execution: ExecutionEnvironment
    ) -> list[Tool]:
        mocked = [
            self._tool(subagent_spec(a.name, a.description), self._mocks[a.name], a.name)
            for a in agents
            if a.name in self._mocks
        ]
        others = [a for a in agents if self._real_tools and a.name not in self._mocks]
        real = super().of_agents(others, execution)
        return mocked + [_stopping_at_outage(t, ServerCode.REMOTE_AGENT_FAILED) for t in real]

    def _server_tools(self, server: McpServer) -> McpServerTools:
        mocks, prefix, allowed = self._mocks[server.name], server.tool_prefix, server.allowed_tools
        aliases = tool_aliases(server.name, [prefix + name for name in mocks.tools])
        tools = []
        for name in mocks.tools:
            alias = aliases.get(prefix + name)
            if allowed is None or name in allowed or (alias or "").removeprefix(prefix) in allowed:
                description, schema = mocks.listed.get(name, _ANY_INPUT)
                spec = ToolSpec(name=prefix + name, description=description, parameters={**schema})
                tools.append(self._tool(spec, mocks, name)._replace(alias=alias))
        return McpServerTools(tools, "", is_complete=False)

    def _tool(self, spec: ToolSpec, mocks: ServerMocks, name: str) -> Tool:
        mock = mocks.tools[name]

        async def run(arguments: Json, _: CallContext) -> ToolResult:
            for expectation in mock.expectations:
                await _require(expectation, mock, spec.name, arguments)
            result = _answer(mock, mocks, arguments)
            verdict = "error" if result.is_error else "ok"
            self.calls.append(
                {"tool": spec.name, "input": arguments, "verdict": verdict, "output": result.text}
            )
            return result

        return Tool(spec, run, (mock.path, None))


def _answer(mock: ToolMock, mocks: ServerMocks, arguments: Json) -> ToolResult:
    try:
        text = mock_bodies.filled(mock.body, arguments, mocks.files)
    except mock_bodies.NoFixtureError:
        return ToolResult(text="Nothing was found for this input.", is_error=True)
    except mock_bodies.AnswerTooLongError:
        most = mock_bodies.MAX_ANSWER_CHARACTERS
        message = f"the mock's answer would be over {most:,} characters; insert less"
        raise CaseFaultError(error(FolderCode.FILE_TOO_LARGE, mock.path, None, message)) from None
    return ToolResult(text=text, is_error=mock.is_error)


async def _require(expectation: Expectation, mock: ToolMock, tool: str, arguments: Json) -> None:
    field, line, wanted = expectation
    value = mock_bodies.field_of(arguments, field)
    if value is not mock_bodies.ABSENT and await _fits(value, wanted):
        return
    if isinstance(wanted, JsPattern):
        words = f"to match {wanted}"
    elif isinstance(wanted, JsonType):
        words = f"to be of the type {wanted}"
    else:
        words = f"to be {' or '.join(map(mock_bodies.as_text, wanted))}"
    got = f"the input {mock_bodies.as_text(arguments)}"
    code, subject = ServerCode.MOCK_INPUT_UNEXPECTED, f"the mock of {tool}"
    raise UnexpectedInputError(Miss(code, mock.path, line, subject, f"{field} {words}", got))


async def _fits(value: Any, wanted: JsonType | JsPattern | tuple[Any, ...]) -> bool:
    kind = _JSON_TYPES.get(type(value))
    if isinstance(wanted, JsPattern):
        [matches] = await patterns.search(wanted, [mock_bodies.as_text(value)])
        return matches.number > 0
    if isinstance(wanted, JsonType):
        return kind is wanted
    return any(value == each and kind is _JSON_TYPES.get(type(each)) for each in wanted)


def _required(server: McpServer, execution: ExecutionEnvironment) -> McpServer:
    """The server as a required one, so that its outage does not look like the agent's failure.

    One that lacks a variable stays optional, as it is then skipped whenever the agent serves.
    """
    from agentfolder.server.tools.mcp.endpoints import MisconfiguredError, resolve

    try:
        resolve(server, execution)
    except MisconfiguredError:
        return server
    return server._replace(optional=False)


def _stopping_at_outage(tool: Tool, code: ServerCode) -> Tool:
    async def run(arguments: Json, context: CallContext) -> ToolResult:
        try:
            return await tool.run(arguments, context)
        except ServiceFailedError as problem:
            message = f"the server behind the tool {tool.offered_name} failed during a run"
            raise CannotTestError(error(code, *tool.place, message), detail=str(problem)) from None

    return tool._replace(run=run)
