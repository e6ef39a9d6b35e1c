"""Tools written in JavaScript, which combine other tools."""

import asyncio
import json
import re

from agentfolder.folder.checks.script_source import source_problem
from agentfolder.folder.definition import ScriptTool
from agentfolder.server.conversation import ToolCall, ToolResult
from agentfolder.server.tools.base import CallContext, Tool, ToolError, decode_text, tool_spec
from agentfolder.server.tools.subprocesses import run_subprocess
from agentfolder.server.tools.toolbox import Toolbox
from agentfolder.server.tools.workspace.directory import Workspace
from agentfolder.typedefs import Json

_EXPORT = re.compile(r"\bexport\s+(default\s+)?(?=(async\s+)?function\s+run\b)")


def script_tool(script: ScriptTool, workspace: Workspace, others: Toolbox) -> Tool:
    async def run(arguments: Json, context: CallContext) -> ToolResult:
        source = await asyncio.to_thread(_source, script, workspace)
        job = {"source": source, "inputs": json.dumps(arguments.get("inputs", {}))}
        calls = _ScriptCalls(script, others, context)
        try:
            async with run_subprocess("javascript.py", script.timeout_ms / 1000) as child:
                message = await child.exchange(job)
                while "tool" in message:
                    reply = await calls.call_tool(message["tool"], message["arguments"])
                    message = await child.exchange(reply)
        except TimeoutError:
            raise ToolError(f"The script timed out after {script.timeout_ms} ms.") from None
        if "error" in message:
            raise ToolError(f"The script failed: {message['error']}")
        return ToolResult(text=_report(message, calls.record))

    inputs = {"type": "object", "description": "Passed to the script."}
    spec = tool_spec(script.name, script.description, optional={"inputs": inputs})
    return Tool(spec, run, is_resumable=True)


class _ScriptCalls:
    """The tool calls of one run of a script, held to the script's limits."""

    def __init__(self, script: ScriptTool, tools: Toolbox, context: CallContext) -> None:
        self._script = script
        self._tools = tools
        self._context = context
        self.record: list[str] = []

    async def call_tool(self, name: str, arguments: str) -> Json:
        if name not in self._script.allowed_tools:
            return {"refused": f"tool {name!r} is not among the script's allowed_tools"}
        if len(self.record) >= self._script.max_tool_calls:
            return {"refused": f"over the limit of {self._script.max_tool_calls} tool calls"}
        call = ToolCall(id=str(len(self.record)), name=name, arguments=arguments)
        result = await self._context.call_nested(call, self._run)
        output, outcome = result.text, "failed" if result.is_error else "ok"
        self.record.append(f"{name} ({outcome}, {len(output.encode())} bytes)")
        return {"name": name, "output": output, "exitCode": int(result.is_error), "metadata": None}

    async def _run(self, call: ToolCall, context: CallContext) -> ToolResult:
        result = await self._tools.call_unredacted(call, context)
        output = self._tools.truncate(result.text, self._script.max_output_bytes)
        return ToolResult(text=output, is_error=result.is_error)


def _source(script: ScriptTool, workspace: Workspace) -> str:
    with workspace.resolve(script.script) as path:
        content = workspace.read(path) if path.exists() else script.bundled_source
    if content is None:
        raise ToolError(f"{script.script} is in neither the workspace nor the agent's folder.")
    if problem := source_problem(content):
        raise ToolError(f"{script.script} {problem}.")
    return _EXPORT.sub("", decode_text(content, script.script))


def _report(outcome: Json, calls: list[str]) -> str:
    summary = [outcome["summary"]] if "summary" in outcome else []
    numbered = [f"{number}. {call}" for number, call in enumerate(calls, start=1)]
    lines = ["The script finished.", *summary, "", f"Tool calls: {len(calls)}", *numbered]
    return "\n".join([*lines, "", "Result:", outcome["result"]])
