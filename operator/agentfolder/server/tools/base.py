"""The `Tool` type, and the helpers with which a tool is written."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from contextlib import AbstractAsyncContextManager, nullcontext
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from agentfolder.server.conversation import ToolCall, ToolResult, ToolSpec
from agentfolder.typedefs import Json

MAX_MESSAGE_BYTES = 8 * 1024 * 1024
"""The most that is read of one answer from another process."""
TOO_LARGE = f"its answer is larger than {MAX_MESSAGE_BYTES // 1024**2} MiB"
BLANK_MESSAGE = "The message is blank. Describe the task."


ToolFunction = Callable[[ToolCall, "CallContext"], Awaitable[ToolResult]]
NestedCall = Callable[[ToolCall, ToolFunction], Awaitable[ToolResult]]


async def _call_directly(call: ToolCall, function: ToolFunction) -> ToolResult:
    return await function(call, CallContext())


async def _outside_a_run(_: Json) -> ToolResult:
    raise ToolError("This tool works only in a run.")


@dataclass(frozen=True)
class CallContext:
    """What a tool may know of a call besides its arguments."""

    client_metadata: Json = field(default_factory=dict)
    """The metadata of the client's message, which may describe its screen."""
    approved: bool = False
    """A person has approved this call."""
    call_nested: NestedCall = _call_directly
    """Makes a call of the tool's own, under the rules and in the journal of the run."""
    without_worker: Callable[[], AbstractAsyncContextManager[object]] = nullcontext
    """A block in which the call only waits, so that its worker can take another run."""
    variables: Mapping[str, str] = field(default_factory=dict)
    """What commands get besides the server's environment."""
    directories: Sequence[str] = ()
    """Those of the skills in use, in which a relative path is looked up last."""
    may_search: Callable[[Path], bool] = lambda _: True
    """False for a file that a rule keeps out of searches."""
    start_command: Callable[[Json], Awaitable[ToolResult]] = _outside_a_run
    start_subagent: Callable[[Json], Awaitable[ToolResult]] = _outside_a_run


class ToolError(Exception):
    """A failure whose message is written for the model to read."""


class ServiceFailedError(ToolError):
    """The server behind a tool is down, or has failed for a reason other than the call."""


class Tool(NamedTuple):
    """A tool: its specification for the model, and the function that runs it."""

    spec: ToolSpec
    run: Callable[[Json, CallContext], Awaitable[ToolResult]]
    """Gets arguments that fit the schema."""
    place: tuple[str, int | None] = (".", None)
    """The file and line of the folder that ask for the tool."""
    alias: str | None = None
    """What a model calls the tool, if a provider would refuse its own name."""
    is_resumable: bool = False
    """Each of its effects is a step of its own, so a second start repeats none of them."""
    former_name: str | None = None
    """A name that prompts still use. It is accepted, but not offered."""

    @property
    def offered_name(self) -> str:
        return self.alias or self.spec.name


class McpServerTools(NamedTuple):
    """The tools and the instructions of one MCP server."""

    tools: list[Tool]
    instructions: str
    """For the system prompt."""
    is_complete: bool = True
    """False for a mock, which may lack tools that the server has."""


def tool_spec(
    name: str, description: str, required: Json | None = None, optional: Json | None = None
) -> ToolSpec:
    """A tool's specification, from the schemas of its arguments by name."""
    return ToolSpec(
        name=name, description=description, parameters=object_schema(required, optional)
    )


def subagent_spec(name: str, description: str) -> ToolSpec:
    """The specification of the tool through which a model calls a subagent."""
    message = string("The whole task: the subagent sees nothing of this conversation.")
    return tool_spec(name, description, {"message": message})


def object_schema(required: Json | None = None, optional: Json | None = None) -> Json:
    schema: Json = {"type": "object", "properties": (required or {}) | (optional or {})}
    return schema | {"required": list(required)} if required else schema


def string(description: str, **constraints: object) -> Json:
    return {"type": "string", "description": description, **constraints}


def integer(description: str, **constraints: object) -> Json:
    return {"type": "integer", "description": description, **constraints}


def decode_text(content: bytes, path: str) -> str:
    try:
        return content.decode("utf-8-sig")
    except UnicodeDecodeError:
        raise ToolError(f"{path} is not a text file.") from None
