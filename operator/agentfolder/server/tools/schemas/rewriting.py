"""Rewrite a schema in the small part of JSON Schema that every provider accepts.

Each schema that comes out has one `type` or is an `anyOf` of such schemas, each array has `items`,
and nothing has a `$ref`. A rule that cannot be kept is told in the description.
"""

from contextlib import suppress
from typing import Any

from agentfolder.server.tools.schemas.descriptions import (
    as_json,
    descriptions_of,
    lost_rules,
    with_description,
    with_note,
)
from agentfolder.server.tools.schemas.merging import (
    as_one_object,
    flattened,
    is_satisfiable,
    property_names,
    unions_of,
)
from agentfolder.server.tools.schemas.normalization import (
    as_list,
    is_number,
    map_subschemas,
    normalized,
    reference_resolver,
    without,
)
from agentfolder.typedefs import Json

MAX_COUNT = 32
"""llama.cpp writes out each repetition in a grammar, and refuses a large one."""
MAX_LEVELS = 12
"""Of nested objects and arrays. Below that, any value is allowed."""
MAX_COPIED_CHARACTERS = 60_000
"""How much the copying of definitions and shared rules may add to a schema."""
REFERENCE_DEPTHS = (12, 8, 6, 4, 3, 2, 1, 0)
"""How many references to follow in a row. The first that keeps a schema small enough is used."""

_TYPE_KEYWORDS = {
    "object": ("properties", "required", "additionalProperties", "patternProperties"),
    "array": ("items", "prefixItems", "minItems", "maxItems"),
    "string": ("minLength", "maxLength", "pattern", "format"),
    "number": ("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"),
}
_KEPT_BOUNDS = {
    "array": ("minItems", "maxItems"),
    "string": ("minLength", "maxLength"),
    "number": ("minimum", "maximum"),
    "integer": ("minimum", "maximum"),
}
_ANNOTATIONS = ("description", "default", "examples", "deprecated")
_TYPE_OF: dict[type, str] = {
    str: "string",
    int: "integer",
    float: "number",
    bool: "boolean",
    dict: "object",
    list: "array",
    type(None): "null",
}
_ANY_OBJECT: Json = {"type": "object", "properties": {}, "additionalProperties": True}
# Gemini wants a type on every schema, so "any value" has to be spelt out.
_ANY_BUT_ARRAY: list[Json] = [
    *({"type": name} for name in ("string", "number", "boolean", "null")),
    _ANY_OBJECT,
]
_ANY = {"anyOf": [*_ANY_BUT_ARRAY, {"type": "array", "items": {"anyOf": _ANY_BUT_ARRAY}}]}


def portable_parameters(schema: Json) -> Json:
    """A tool's normalized and rewritten parameters, or any object if they stay too large."""
    for depth in REFERENCE_DEPTHS:
        with suppress(_TooLargeError, RecursionError):
            return _Rewriter(normalized(schema), depth).root()
    return _ANY_OBJECT


class _TooLargeError(Exception):
    pass


class _Rewriter:
    """A rewriter of one normalized schema, at one depth of references. Raises _TooLargeError."""

    def __init__(self, root: Json, reference_depth: int) -> None:
        self._root = root
        self._reference_depth = reference_depth
        self._resolve = reference_resolver(root)
        self._characters_left = MAX_COPIED_CHARACTERS + len(as_json(root))

    def root(self) -> Json:
        """The outermost schema, where Anthropic and OpenAI take nothing but a plain object."""
        schema = as_one_object(flattened(self._inlined(self._root, ())))
        result = self._object(schema, MAX_LEVELS)
        return with_description(result, schema.get("description", ""), lost_rules(schema, result))

    def _inlined(self, schema: Any, followed: tuple[str, ...]) -> Any:
        """Puts what each `$ref` points at under `allOf`."""
        if schema is False:
            return schema
        own = without(schema, "$ref", "$defs", "definitions")
        result = map_subschemas(lambda below: self._inlined(below, followed), own)
        if "$ref" in schema:
            result["allOf"] = [self._target(schema["$ref"], followed), *result.get("allOf", [])]
        return result

    def _target(self, reference: str, followed: tuple[str, ...]) -> Any:
        target = self._resolve(reference) or {}
        outline = {"type": target["type"]} if "type" in target else {}
        if reference in followed:
            return outline | {"description": "Has the same form as the value that holds it."}
        if len(followed) >= self._reference_depth:
            return outline
        self._count_copy(len(as_json(without(target, "$defs", "definitions"))))
        return self._inlined(target, (*followed, reference))

    def _count_copy(self, characters: int) -> None:
        self._characters_left -= characters
        if self._characters_left < 0:
            raise _TooLargeError

    def _rewritten(self, original: Json, levels: int) -> Json:
        schema = flattened(original)
        if "properties" in schema:
            schema = as_one_object(schema)
        if unions := unions_of(schema):
            shared = without(schema, *_ANNOTATIONS, "anyOf", "oneOf", "allOf")
            self._count_copy(len(as_json(shared)) * len(unions[0]))
            options = [self._rewritten({"allOf": [shared, each]}, levels) for each in unions[0]]
            schema = {key: schema[key] for key in _ANNOTATIONS if key in schema}
        else:
            options = [self._typed(name, schema, levels) for name in _types(schema)]
        result = _any_of(options)
        if isinstance(default := schema.get("default"), str | bool) or is_number(default):
            result = result | {"default": default}
        return with_description(
            result, *descriptions_of(schema, result), lost_rules(schema, result, *options)
        )

    def _typed(self, name: str, schema: Json, levels: int) -> Json:
        result: Json = {"type": name}
        if name == "object":
            result = _without_ref_property(self._object(schema if levels else {}, levels))
            if not result["properties"]:
                # Without this, llama.cpp lets the model write only `{}`.
                result.setdefault("additionalProperties", True)
        elif name == "array":
            result["items"] = self._items(schema if levels else {}, levels)
        elif name == "string":
            # Gemini takes only strings in an `enum`, and no empty one.
            texts = [value for value in schema.get("enum", []) if isinstance(value, str)]
            result |= {"enum": list(dict.fromkeys(texts))} if texts and all(texts) else {}
        bounds = {key: schema[key] for key in _KEPT_BOUNDS.get(name, ()) if key in schema}
        if name in ("string", "array"):
            bounds = {key: int(count) for key, count in bounds.items() if count <= MAX_COUNT}
        return result | bounds

    def _object(self, schema: Json, levels: int) -> Json:
        declared, others = schema.get("properties", {}), schema.get("additionalProperties", False)
        members = {name: declared.get(name, others or {}) for name in property_names(schema)}
        if others:
            self._count_copy(len(as_json(others)) * (len(members) - len(declared)))
        properties = {
            name: self._rewritten(member, levels - 1)
            for name, member in members.items()
            if is_satisfiable(member)
        }
        result: Json = {"type": "object", "properties": properties}
        if required := [n for n in dict.fromkeys(schema.get("required", [])) if n in properties]:
            result["required"] = required
        is_free_form = members and not declared and not others
        if others == {} or "patternProperties" in schema or is_free_form:
            result["additionalProperties"] = True
        elif others:
            result["additionalProperties"] = self._rewritten(others, levels - 1)
        return result

    def _items(self, schema: Json, levels: int) -> Json:
        """A tuple becomes a list of any of its positions."""
        rest = [schema["items"]] if schema.get("items") else []
        members = [*schema.get("prefixItems", []), *rest]
        return _any_of([self._rewritten(member, levels - 1) for member in members])


def _without_ref_property(schema: Json) -> Json:
    """Moves a property called `$ref` to the description: llama.cpp takes it for a reference."""
    if "$ref" not in schema["properties"]:
        return schema
    note = f'Also has the property "$ref": {as_json(schema["properties"]["$ref"])}'
    required = [name for name in schema.get("required", []) if name != "$ref"]
    properties = without(schema["properties"], "$ref")
    changes = {"properties": properties, "required": required, "additionalProperties": True}
    return with_note(schema | changes, note)


def _types(schema: Json) -> list[str]:
    """The types that a schema names or implies. An empty list means any."""
    if "enum" in schema:
        return list(dict.fromkeys(_TYPE_OF[type(value)] for value in schema["enum"]))
    if "type" in schema:
        return as_list(schema["type"])
    return [name for name, keywords in _TYPE_KEYWORDS.items() if schema.keys() & set(keywords)]


def _any_of(options: list[Json]) -> Json:
    """One schema for a value that fits any of some rewritten schemas."""
    flat = []
    for option in options:
        inner = option.get("anyOf", [option])
        flat += [with_description(inner[0], *descriptions_of(option, inner[0])), *inner[1:]]
    distinct = list({as_json(option): option for option in flat}.values())
    if distinct and all(option.keys() == {"type", "enum"} for option in distinct):
        values = dict.fromkeys(value for option in distinct for value in option["enum"])
        return {"type": "string", "enum": list(values)}
    if len(distinct) == 1:
        return distinct[0]
    return {"anyOf": distinct} if distinct else _ANY
