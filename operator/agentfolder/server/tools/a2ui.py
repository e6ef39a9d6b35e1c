"""`ui_catalog` and `show`: draw with the components that an A2UI client says it has."""

import json
import uuid
from typing import NamedTuple

from agentfolder.server.conversation import ToolResult
from agentfolder.server.tools.base import (
    CallContext,
    Tool,
    ToolError,
    object_schema,
    string,
    tool_spec,
)
from agentfolder.typedefs import Json

A2UI_VERSION = "v0.9.1"
MAX_BLOCKS = 16


class Catalog(NamedTuple):
    """An A2UI catalog: the components that a client can draw."""

    id: str
    components: Json
    """A JSON Schema for each name."""


def _catalog(context: CallContext) -> Catalog:
    capabilities = context.client_metadata.get("a2uiClientCapabilities")
    # Clients put the catalogue under a protocol version, or directly here.
    offers = [capabilities, *capabilities.values()] if isinstance(capabilities, dict) else []
    for offer in offers:
        match offer:
            case {"inlineCatalogs": [{"catalogId": str(name), "components": dict(components)}, *_]}:
                return Catalog(name, components)
    raise ToolError("This client has no screen to draw on. Answer in text.")


async def _list_components(_: Json, context: CallContext) -> ToolResult:
    return ToolResult(text=json.dumps(_catalog(context).components, ensure_ascii=False))


async def _show(arguments: Json, context: CallContext) -> ToolResult:
    catalog = _catalog(context)
    blocks = [block | {"id": f"block-{n}"} for n, block in enumerate(arguments["blocks"], start=1)]
    for block in blocks:
        _check(block, catalog)
    if arguments.get("title") and "Text" in catalog.components:
        title = {"id": "title", "component": "Text", "text": arguments["title"], "variant": "h3"}
        blocks.insert(0, title)
    surface = {"surfaceId": f"show-{uuid.uuid4().hex}"}
    messages: list[Json] = [
        {"createSurface": surface | {"catalogId": catalog.id}},
        {"updateComponents": surface | {"components": _with_root(blocks, catalog)}},
    ]
    versioned = [{"version": A2UI_VERSION} | message for message in messages]
    return ToolResult(text="Shown to the person.", ui={"messages": versioned})


def _check(block: Json, catalog: Catalog) -> None:
    """Checks a block's component and required properties, by name only.

    Applying a caller's whole schema could take any time. The client does that.
    """
    name = block["component"]
    if name not in catalog.components:
        raise ToolError(f"The screen has no {name!r}. It has: {', '.join(catalog.components)}.")
    match catalog.components[name]:
        case {"required": list(required)}:
            if missing := [str(key) for key in required if str(key) not in block]:
                raise ToolError(f"A {name} needs {', '.join(missing)}. See ui_catalog.")


def _with_root(blocks: list[Json], catalog: Catalog) -> list[Json]:
    if len(blocks) == 1:
        return [blocks[0] | {"id": "root"}]
    if "Column" not in catalog.components:
        raise ToolError("This screen draws one block at a time, without a title.")
    return [{"id": "root", "component": "Column", "children": [b["id"] for b in blocks]}, *blocks]


_BLOCK = object_schema({"component": string("A name from ui_catalog; its properties follow.")})
A2UI_TOOLS = (
    Tool(
        tool_spec(
            "show",
            "Draw components on the person's screen, one below the other. Call ui_catalog first.",
            {"blocks": {"type": "array", "minItems": 1, "maxItems": MAX_BLOCKS, "items": _BLOCK}},
            {"title": string("A heading above the blocks.")},
        ),
        _show,
    ),
    Tool(
        tool_spec("ui_catalog", "List the components that the person's screen can draw."),
        _list_components,
    ),
)
