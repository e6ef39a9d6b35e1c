"""Sanitize an MCP server's responses before the SDK validates them.

The SDK refuses a whole response for one fault anywhere in it, even in a field that we never read.
"""

import json
import logging
import re
from collections.abc import AsyncIterator
from typing import Any

import httpx2
from mcp.client import ClientSession, MCPMessage, SendNext

from agentfolder.server.conversation import PDF, json_or_text
from agentfolder.server.outbound_http import filter_body
from agentfolder.server.redaction import Redactor
from agentfolder.server.tools.base import MAX_MESSAGE_BYTES
from agentfolder.server.tools.schemas.normalization import as_list, may_be_object, normalized
from agentfolder.typedefs import Json

log = logging.getLogger(__name__)

# An escaped backslash and a whole pair come first, so that only a lone half is captured.
_ESCAPE = re.compile(rb"(?i)\\(?:\\|ud[89ab]\w\w\\ud[c-f]\w\w|(ud[89a-f]\w\w))")
_ESCAPE_CHARACTERS = b"\\u0123456789abcdefABCDEF"


class ResponseSanitizer:
    """A middleware for the SDK's client, which reduces tool lists and results to what we use."""

    def __init__(self, server: str, redact: Redactor) -> None:
        self._server = server
        self._redact = redact

    async def __call__(self, message: MCPMessage[ClientSession], call_next: SendNext) -> Json:
        response = await call_next(message)
        if message.method == "tools/list" and "tools" in response:
            tools = map(self._tool, as_list(response["tools"] or []))
            return response | {"tools": list(filter(None, tools))}
        if message.method == "tools/call" and response.keys() & {"content", "structuredContent"}:
            return self._result(response)
        return response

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

    def _result(self, response: Json) -> Json:
        """A result with one block of text, and then its images and PDFs as embedded resources."""
        blocks, data = as_list(response.get("content") or []), response.get("structuredContent")
        files = [_embedded_file(block, number) for number, block in enumerate(blocks, 1)]
        texts = [_block_text(*pair) for pair in zip(blocks, files, strict=True)]
        if data is not None and not (blocks and _content_has_data(blocks, texts, data)):
            texts.append(json.dumps(data, ensure_ascii=False))
        return {key: value for key, value in response.items() if key != "structuredContent"} | {
            "content": [{"type": "text", "text": "\n".join(texts)}, *filter(None, files)],
            "isError": response.get("isError") in (True, "true"),
        }


def _is_text(value: Any) -> bool:
    return isinstance(value, str) and bool(value.strip())


def _embedded_file(block: Any, number: int) -> Json | None:
    """An image or a PDF as a resource whose URI is its name."""
    match block:
        case {"type": "image", "data": str(data)}:
            name = f"image-{number}"
        case {"resource": {"blob": str(data), "mimeType": str(declared)} as resource} if (
            declared.startswith(("image/", PDF))
        ):
            name = str(resource.get("uri")).rpartition("/")[2] or f"file-{number}"
        case _:
            return None
    return {"type": "resource", "resource": {"uri": name, "blob": data}}


def _block_text(block: Any, file: Json | None) -> str:
    if file:
        return f"[file: {file['resource']['uri']}]"
    match block:
        case {"text": str(text)} | {"resource": {"text": str(text)}} | str(text):
            return text
        case {"type": "resource_link", "uri": uri}:
            return f"[{block.get('name', 'link')}: {uri}]"
        case {"type": "image" | "audio" | "resource" as kind}:
            return f"[{kind} left out: only text, images and PDFs reach the model]"
    return json.dumps(block, ensure_ascii=False)


def _content_has_data(blocks: list[Any], texts: list[str], data: Any) -> bool:
    """Whether a result's content already holds all of its structured data."""
    values = [json_or_text(text) for text in texts]
    forms = [*texts, *values, texts, values, blocks]
    # SDKs wrap a value that is no object, as in {"result": 7}.
    wrapped = list(data.values()) if isinstance(data, dict) and len(data) == 1 else []
    if data == {} or any(value in forms for value in [data, *wrapped]):
        return True
    as_text = json.dumps(data, ensure_ascii=False)
    return isinstance(data, dict) and "".join(as_text.split()) in "".join("".join(texts).split())


def without_lone_surrogates(text: bytes) -> bytes:
    """JSON with each half of a surrogate pair that stands alone replaced.

    JavaScript writes one whenever it cuts a description or a result in the middle of an emoji.
    """
    return _ESCAPE.sub(lambda found: rb"\ufffd" if found[1] else found[0], text)


async def replace_lone_surrogates(response: httpx2.Response) -> None:
    """A response hook for the HTTP client."""
    filter_body(response, _replaced)


async def _replaced(source: httpx2.Response) -> AsyncIterator[bytes]:
    held = bytearray()
    async for chunk in source.aiter_bytes():
        # The next chunk may complete an escape. An event ends in a line break, so none waits.
        ready = chunk.rstrip(_ESCAPE_CHARACTERS)
        if ready or len(held) > MAX_MESSAGE_BYTES:
            yield without_lone_surrogates(bytes(held + ready))
            held.clear()
        held += chunk[len(ready) :]
    yield without_lone_surrogates(bytes(held))
