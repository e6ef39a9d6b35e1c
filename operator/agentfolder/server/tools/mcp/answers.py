"""Reduce a server's lists of tools and its results to what we use, before the SDK checks them.

The SDK refuses a whole answer for one fault anywhere in it, even in a field that we never read.
"""

import json
import logging
from typing import Any

from mcp.client import ClientSession, MCPMessage, SendNext

from agentfolder.server.redaction import Redactor
from agentfolder.server.tools.schemas.reading import as_list, may_be_object, normalized
from agentfolder.typedefs import Json

log = logging.getLogger(__name__)


class AnswerReducer:
    """A middleware for the SDK's client."""

    def __init__(self, server: str, redact: Redactor) -> None:
        self._server = server
        self._redact = redact

    async def __call__(self, message: MCPMessage[ClientSession], call_next: SendNext) -> Json:
        answer = await call_next(message)
        if message.method == "tools/list" and "tools" in answer:
            tools = map(self._tool, as_list(answer["tools"] or []))
            return answer | {"tools": list(filter(None, tools))}
        if message.method == "tools/call" and answer.keys() & {"content", "structuredContent"}:
            return self._result(answer)
        return answer

    def _tool(self, listed: Any) -> Json | None:
        if not isinstance(listed, dict) or not _is_text(listed.get("name")):
            log.warning('MCP server "%s" lists a tool without a name; it is left out', self._server)
            return None
        name, schema = listed["name"], listed.get("inputSchema") or {}
        if not isinstance(schema, dict) or not may_be_object(schema := normalized(schema)):
            problem = (
                'MCP server "%s": the inputSchema of %.200r describes no object; it is ignored'
            )
            log.warning(problem, self._server, self._redact(name))
            schema = {"additionalProperties": True}
        texts = (listed.get("description"), listed.get("title"), name)
        return {
            "name": name,
            "description": next(filter(_is_text, texts)),
            "inputSchema": schema | {"type": "object"},
        }

    def _result(self, answer: Json) -> Json:
        """A result with one block of text."""
        blocks, data = as_list(answer.get("content") or []), answer.get("structuredContent")
        texts = [_block_text(block) for block in blocks]
        if data is not None and not (blocks and _repeats(blocks, texts, data)):
            texts.append(json.dumps(data, ensure_ascii=False))
        return {key: value for key, value in answer.items() if key != "structuredContent"} | {
            "content": [{"type": "text", "text": "\n".join(texts)}],
            "isError": answer.get("isError") in (True, "true"),
        }


def _is_text(value: Any) -> bool:
    return isinstance(value, str) and bool(value.strip())


def _block_text(block: Any) -> str:
    match block:
        case {"text": str(text)} | {"resource": {"text": str(text)}} | str(text):
            return text
        case {"type": "resource_link", "uri": uri}:
            return f"[{block.get('name', 'link')}: {uri}]"
        case {"type": "image" | "audio" | "resource" as kind}:
            return f"[{kind} left out: only text reaches the model]"
    return json.dumps(block, ensure_ascii=False)


def _repeats(blocks: list[Any], texts: list[str], data: Any) -> bool:
    """Whether a result's content already holds all of its structured data."""
    values = [_parsed(text) for text in texts]
    forms = [*texts, *values, texts, values, blocks]
    # SDKs wrap a value that is no object, as in {"result": 7}.
    wrapped = list(data.values()) if isinstance(data, dict) and len(data) == 1 else []
    if data == {} or any(value in forms for value in [data, *wrapped]):
        return True
    as_text = json.dumps(data, ensure_ascii=False)
    return isinstance(data, dict) and "".join(as_text.split()) in "".join("".join(texts).split())


def _parsed(text: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return text
