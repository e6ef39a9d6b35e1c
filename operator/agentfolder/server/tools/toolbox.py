"""One agent's tools, behind a call that cannot fail the run."""

import logging
from collections.abc import Collection, Iterable, Sequence

from agentfolder.server.conversation import ToolCall, ToolResult, ToolSpec
from agentfolder.server.redaction import Redactor
from agentfolder.server.tools.arguments import check_arguments
from agentfolder.server.tools.tool import MAX_FILE_BYTES, CallContext, Tool, ToolError

log = logging.getLogger(__name__)

MAX_RESULT_CHARACTERS = MAX_FILE_BYTES


class Toolbox:
    def __init__(
        self, tools: Iterable[Tool], *, gated: Collection[str], redact: Redactor, prompt: str = ""
    ) -> None:
        self._tools = {tool.spec.name: tool for tool in tools}
        self._gated = gated
        self._redact = redact
        self.specs: Sequence[ToolSpec] = [tool.spec for tool in self._tools.values()]
        self.prompt = prompt
        """What follows the system prompt: the list of skills and the preloaded ones."""

    async def call(self, call: ToolCall, context: CallContext) -> ToolResult:
        """Raises nothing but cancellation: a failure is an error result."""
        try:
            result = await self._run(call, context)
        except ToolError as error:
            result = ToolResult(text=str(error), is_error=True)
        except Exception:
            log.exception("tool %s failed", call.name)
            result = ToolResult(text="The tool failed unexpectedly.", is_error=True)
        # Redacting comes first: a cut through a secret would leave half of it unrecognised.
        text = _capped(_storable(self._redact(result.text)))
        return result.model_copy(update={"text": text, "ui": self._redact.within(result.ui)})

    async def _run(self, call: ToolCall, context: CallContext) -> ToolResult:
        tool = self._tools.get(call.name)
        if tool is None:
            raise ToolError(f"There is no tool named {call.name[:100]!r}.")
        if call.name in self._gated:
            raise ToolError(
                f"{call.name} was refused: it needs a person's confirmation, which nobody can "
                "give here. The agent's author can mark it as trusted."
            )
        arguments = check_arguments(tool.spec, call)
        if isinstance(arguments, ToolResult):
            return arguments
        return await tool.run(arguments, context)


def _storable(text: str) -> str:
    """PostgreSQL stores no NUL, and UTF-8 has no half of a surrogate pair."""
    return text.replace("\0", "\ufffd").encode(errors="replace").decode()


def _capped(text: str) -> str:
    if len(text) <= MAX_RESULT_CHARACTERS:
        return text
    left_out = len(text) - MAX_RESULT_CHARACTERS
    return f"{text[:MAX_RESULT_CHARACTERS]}\n[cut: {left_out:,} more characters]"
