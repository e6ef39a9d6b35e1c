"""What a JSON hook is told: the event of a moment, its input, and the transcript."""

import json
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import NamedTuple

from agentfolder.folder.definition import JsonHookEvent as Event
from agentfolder.server.conversation import Message, ToolCall, ToolResult
from agentfolder.server.loop.hooks import moments
from agentfolder.typedefs import Json


class HookInput(NamedTuple):
    event: Event
    subject: str | None
    """What a hook's matcher is searched for in. None is for an event that ignores matchers."""
    fields: Json


def hook_input(
    moment: moments.Moment, subagent: str | None, tool_input: Callable[[ToolCall], Json]
) -> HookInput | None:
    """The event of a moment, if it has one in the root agent's turn or in that of a subagent."""
    match moment:
        case moments.BeforeTool(call):
            return HookInput(Event.PRE_TOOL_USE, call.name, _call_fields(call, tool_input(call)))
        case moments.AfterTool(call, result):
            return _after_tool(call, tool_input(call), result)
        case moments.AfterAnswer(answer, follow_ups):
            fields = {"stop_hook_active": follow_ups > 0, "last_assistant_message": answer}
            return HookInput(Event.SUBAGENT_STOP if subagent else Event.STOP, subagent, fields)
        case moments.BeforeCompaction():
            fields = {"trigger": "auto", "custom_instructions": ""}
            return HookInput(Event.PRE_COMPACT, "auto", fields)
        case moments.AfterCompaction(summary):
            fields = {"trigger": "auto", "compact_summary": summary}
            return HookInput(Event.POST_COMPACT, "auto", fields)
        case moments.Starting(after_compaction=False) if subagent:
            return HookInput(Event.SUBAGENT_START, subagent, {})
    return None if subagent else _of_the_root(moment)


def _of_the_root(moment: moments.Moment) -> HookInput | None:
    match moment:
        case moments.Starting(after_compaction):
            source = "compact" if after_compaction else "startup"
            return HookInput(Event.SESSION_START, source, {"source": source})
        case moments.BeforeMessage(prompt):
            return HookInput(Event.USER_PROMPT_SUBMIT, None, {"prompt": prompt})
        case moments.BeforeCommand(name, arguments, prompt):
            fields = {"command_name": name, "command_args": arguments, "prompt": prompt}
            return HookInput(Event.USER_PROMPT_EXPANSION, name, fields)
        case moments.ModelFailure(error):
            fields = {"error": error.kind, "error_details": str(error)}
            return HookInput(Event.STOP_FAILURE, error.kind, fields)
    return None


def _call_fields(call: ToolCall, arguments: Json) -> Json:
    return {"tool_name": call.name, "tool_input": arguments, "tool_use_id": call.id}


def _after_tool(call: ToolCall, arguments: Json, result: ToolResult) -> HookInput:
    fields = _call_fields(call, arguments)
    if result.is_error:
        return HookInput(Event.POST_TOOL_USE_FAILURE, call.name, fields | {"error": result.text})
    response: Json = {"success": True, "content": result.text}
    if "file_path" in arguments:
        response["filePath"] = arguments["file_path"]
    if call.name == "Bash":
        response |= {"stdout": result.text, "stderr": "", "interrupted": False}
    return HookInput(Event.POST_TOOL_USE, call.name, fields | {"tool_response": response})


def transcript(messages: Sequence[Message]) -> str:
    """The conversation as lines of JSON, without spaces, since hooks search it with grep."""
    return "".join(json.dumps(_entry(each), separators=(",", ":")) + "\n" for each in messages)


def _entry(message: Message) -> Json:
    role = "assistant" if message.role == "assistant" else "user"
    blocks: list[Json] = [{"type": "text", "text": message.text}] if message.text else []
    if message.role == "tool":
        blocks = [{"type": "tool_result", "tool_use_id": message.call_id, "content": message.text}]
    for call in message.tool_calls:
        blocks.append({"type": "tool_use", "id": call.id, "name": call.name, "input": {}})
        with suppress(ValueError):
            blocks[-1]["input"] = call.parsed_arguments()
    content = message.text if message.role == "user" else blocks
    return {"type": role, "message": {"role": role, "content": content}}
