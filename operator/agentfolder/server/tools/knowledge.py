"""`list_files`, `search_files` and `read_file`: the files under `knowledge/`."""

import asyncio
import heapq
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress

from agentfolder.server.conversation import ToolResult
from agentfolder.server.tools.base import CallContext, Tool, ToolError, string, tool_spec
from agentfolder.server.tools.folder_files import file_text, find_file, is_visible
from agentfolder.typedefs import Json

PREFIX = "knowledge/"
MAX_MATCHES = 40
MAX_LINE_CHARACTERS = 300

LIST_FILES = tool_spec("list_files", "List the files of your knowledge base.")
READ_FILE = tool_spec(
    "read_file",
    "Read one file of your knowledge base.",
    {"path": string("As list_files shows it.", minLength=1, maxLength=300)},
)
SEARCH_FILES = tool_spec(
    "search_files",
    "Find the lines of your knowledge base that hold the most of some words.",
    {"query": string("A few keywords.", minLength=2, maxLength=200)},
)


def knowledge_tools(files: Mapping[str, bytes]) -> list[Tool]:
    listed = {path: files[path] for path in sorted(files) if is_visible(path)}

    async def list_files(_: Json, __: CallContext) -> ToolResult:
        lines = "\n".join(PREFIX + path for path in listed)
        return ToolResult(text=lines or "The knowledge base is empty.")

    async def read_file(arguments: Json, _: CallContext) -> ToolResult:
        path = find_file(files, arguments["path"], hint="list_files shows them", prefix=PREFIX)
        return ToolResult(text=file_text(files[path], PREFIX + path), files_read=(PREFIX + path,))

    async def search_files(arguments: Json, _: CallContext) -> ToolResult:
        return ToolResult(text=await asyncio.to_thread(_search, listed, arguments["query"]))

    return [
        Tool(LIST_FILES, list_files),
        Tool(READ_FILE, read_file),
        Tool(SEARCH_FILES, search_files),
    ]


def _search(files: Mapping[str, bytes], query: str) -> str:
    words = set(re.findall(r"[^\W_]{2,}", query.lower()))
    if not words:
        raise ToolError("The query needs a word of two or more letters or digits.")
    best = heapq.nlargest(MAX_MATCHES, _scored_lines(files, words), key=lambda match: match[0])
    return "\n".join(line for _, line in best) or "No line matches."


def _scored_lines(files: Mapping[str, bytes], words: set[str]) -> Iterator[tuple[int, str]]:
    for path, content in files.items():
        with suppress(ToolError):  # What cannot be read is not searched.
            for number, line in enumerate(file_text(content, path).split("\n"), start=1):
                lowered = line.lower()
                if score := sum(word in lowered for word in words):
                    yield score, f"{PREFIX}{path}:{number}: {line.strip()[:MAX_LINE_CHARACTERS]}"
