"""The toolbox, through which the run loop calls one agent's tools."""

import json
import logging
import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

from agentfolder.folder.definition import NOTHING
from agentfolder.folder.limits import MAX_READABLE_BYTES
from agentfolder.folder.messages import Suggester, did_you_mean
from agentfolder.server.conversation import ToolCall, ToolResult, ToolSpec, encodable
from agentfolder.server.interruption import RunInterruptedError
from agentfolder.server.redaction import Redactor
from agentfolder.server.tools.base import CallContext, McpServerTools, Tool, ToolError
from agentfolder.server.tools.schemas.arguments import check_arguments
from agentfolder.server.tools.schemas.portable import portable_spec
from agentfolder.typedefs import Json

log = logging.getLogger(__name__)

MAX_RESULT_CHARACTERS = MAX_READABLE_BYTES
_JSON_STRING = re.compile(r'"(?>[^"\\\n]++|\\.)*+"?')


class _OfferedTool(NamedTuple):
    """A tool, with the form in which a model is offered it."""

    tool: Tool
    spec: ToolSpec
    """As the model sees it."""
    argument_names: dict[str, str]
    """The tool's own name for each argument that has an alias."""


class Toolbox:
    """One agent's tools. It checks a call's arguments, and redacts and limits the result."""

    def __init__(
        self,
        tools: Iterable[Tool],
        *,
        gated: Collection[str],
        redact: Redactor,
        prompt: str = "",
        servers: Mapping[str, McpServerTools] = NOTHING,
        root: "Toolbox | None" = None,
    ) -> None:
        """`root` is a toolbox with some of the same tools, whose schemas are not rewritten anew."""
        known = {id(offered.tool): offered for offered in root._by_name.values()} if root else {}
        offered_tools = [known.get(id(tool)) or _offered(tool) for tool in tools]
        self._by_name: dict[str, _OfferedTool] = {
            name: offered for offered in offered_tools if (name := offered.tool.former_name)
        }
        self._by_name |= {offered.tool.spec.name: offered for offered in offered_tools}
        self._by_name |= {offered.spec.name: offered for offered in offered_tools}
        self._gated = set(gated)
        self._redact = redact
        self.specs: Sequence[ToolSpec] = [offered.spec for offered in offered_tools]
        """In a form that every provider takes."""
        self.prompt = prompt
        """What follows the system prompt: MCP servers' instructions, and skills."""
        self.servers = servers
        """All tools of each MCP server, also those that the agent does not select."""

    def without_aliases(self, call: ToolCall) -> ToolCall:
        """A call with the tool's own name, and its own names for the arguments."""
        offered = self._by_name.get(call.name)
        if offered is None:
            return call
        arguments = _renamed_arguments(call, offered.argument_names)
        return call.model_copy(update={"name": offered.tool.spec.name, "arguments": arguments})

    def is_resumable(self, name: str) -> bool:
        return name in self._by_name and self._by_name[name].tool.is_resumable

    def check(self, call: ToolCall) -> Json | ToolResult:
        """The arguments that the tool would get, or the error result of a call that cannot run."""
        if (offered := self._by_name.get(call.name)) is None:
            meant = Suggester().misspelt(call.name, tuple(spec.name for spec in self.specs))
            ending = f"; {did_you_mean(meant)}" if meant else "."
            text = f"There is no tool named {call.name[:100]!r}{ending}"
            return ToolResult(text=text, is_error=True)
        return check_arguments(offered.tool.spec, self.without_aliases(call))

    def offered_name(self, name: str) -> str:
        """The name under which the model sees a tool."""
        return self._by_name[name].spec.name if name in self._by_name else name

    async def call(self, call: ToolCall, context: CallContext) -> ToolResult:
        """Runs a tool. A failure is an error result: only what interrupts the run is raised."""
        result = await self.call_unredacted(call, context)
        # Redacting comes first: a cut through a secret would leave half of it unrecognised.
        text = capped(self.redacted(result.text), MAX_RESULT_CHARACTERS)
        return result.model_copy(update={"text": text, "ui": self._redact.within(result.ui)})

    async def call_unredacted(self, call: ToolCall, context: CallContext) -> ToolResult:
        """Runs a tool for a script, which may pass the result on as another tool's argument."""
        try:
            result = await self._run(call, context)
        except ToolError as error:
            result = ToolResult(text=str(error), is_error=True)
        except RunInterruptedError:
            raise
        except Exception:
            log.exception("tool %s failed", call.name)
            result = ToolResult(text="The tool failed unexpectedly.", is_error=True)
        return result.model_copy(update={"text": storable(result.text)})

    def masked(self, text: str) -> tuple[str, tuple[str, ...]]:
        """The redacted text, and what `Redactor.restore` needs to undo that."""
        redacted = self.redacted(text)
        # Nothing records how a secret was escaped. No secret has a blank reference.
        return redacted, self._redact.references(text) if redacted == self._redact(text) else ("",)

    def truncate(self, text: str, max_bytes: int) -> str:
        """The start of an unredacted result. It never ends in a part of a secret."""
        start = text.encode()[:max_bytes].decode(errors="ignore")
        return text if start == text else start.removesuffix(self._redact.split(start)[1])

    def redacted(self, text: str) -> str:
        """The text without secrets, also within strings of JSON, whose escapes would hide one."""

        def redacted_string(found: re.Match[str]) -> str:
            with suppress(ValueError, RecursionError):
                value = json.loads(found[0]) if "\\" in found[0] else ""
                if value and (redacted := self.redacted(value)) != value:
                    return storable(json.dumps(redacted, ensure_ascii=False))
            return found[0]

        return _JSON_STRING.sub(redacted_string, self._redact(text))

    async def _run(self, call: ToolCall, context: CallContext) -> ToolResult:
        tool = self._by_name[call.name].tool if call.name in self._by_name else None
        if tool and not context.approved and {tool.spec.name, tool.offered_name} & self._gated:
            raise ToolError(
                f"{call.name} was refused: it needs a person's confirmation, which nobody can "
                "give here. The agent's author can mark it as trusted."
            )
        if isinstance(arguments := self.check(call), ToolResult):
            return arguments
        assert tool
        return await tool.run(arguments, context)


def _offered(tool: Tool) -> _OfferedTool:
    return _OfferedTool(
        tool, *portable_spec(tool.spec.model_copy(update={"name": tool.offered_name}))
    )


def _renamed_arguments(call: ToolCall, names: dict[str, str]) -> str:
    if not names:
        return call.arguments
    try:
        arguments = call.parsed_arguments()
    except ValueError:
        return call.arguments
    renamed = {names.get(name, name): value for name, value in arguments.items()}
    return json.dumps(renamed, ensure_ascii=False)


def storable(text: str) -> str:
    """The text without lone surrogates, or NUL, which PostgreSQL refuses."""
    return encodable(text.replace("\0", "\ufffd"))


def capped(text: str, max_characters: int) -> str:
    """The start of a text, and a note of how much was cut."""
    if (left_out := len(text) - max_characters) <= 0:
        return text
    return f"{text[:max_characters]}\n[cut: {left_out:,} more characters]"
