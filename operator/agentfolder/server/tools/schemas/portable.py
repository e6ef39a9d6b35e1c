"""A tool's specification in a form that every model provider accepts.

A provider that dislikes one tool refuses the whole request. Calls are checked against the original.
"""

from typing import NamedTuple

from agentfolder.server.conversation import ToolSpec
from agentfolder.server.tools.schemas.aliases import argument_aliases
from agentfolder.server.tools.schemas.descriptions import as_json, with_description, with_note
from agentfolder.server.tools.schemas.rewriting import portable_parameters
from agentfolder.typedefs import Json

MAX_TOOL_DESCRIPTION = 1024
"""Azure's limit, in characters."""


class PortableSpec(NamedTuple):
    """A tool's specification as a model is offered it."""

    spec: ToolSpec
    argument_names: dict[str, str]
    """The tool's own name for each argument that has an alias."""


def portable_spec(spec: ToolSpec) -> PortableSpec:
    parameters = portable_parameters(spec.parameters)
    aliases = argument_aliases(parameters["properties"])
    parameters = _with_aliases(parameters, aliases)
    description, rest = _split_description(spec.description)
    parameters = with_description(parameters, rest, parameters.get("description", ""))
    return PortableSpec(
        ToolSpec(name=spec.name, description=description, parameters=parameters),
        {alias: name for name, alias in aliases.items()},
    )


def _with_aliases(parameters: Json, aliases: dict[str, str]) -> Json:
    properties = {}
    for name, schema in parameters["properties"].items():
        note = f"Stands for {as_json(name)}." if name in aliases else ""
        properties[aliases.get(name, name)] = with_note(schema, note)
    required = [aliases.get(name, name) for name in parameters.get("required", [])]
    return parameters | {"properties": properties} | ({"required": required} if required else {})


def _split_description(description: str) -> tuple[str, str]:
    """What fits in a tool's description, and the rest, which its schema's description can hold."""
    if len(description) <= MAX_TOOL_DESCRIPTION:
        return description, ""
    more = " (continued in the description of the parameters)"
    limit = MAX_TOOL_DESCRIPTION - len(more)
    space = description.rfind(" ", limit // 2, limit)
    end = space if space > 0 else limit
    return description[:end] + more, description[end:].lstrip()
