"""Rewrite a tool's specification in the small part of JSON Schema that every provider takes.

A provider that dislikes one tool refuses the whole request. So each schema that comes out has one
`type` or is an `anyOf` of such schemas, each array has `items`, and nothing has a `$ref`. A rule
that cannot be kept is told in the description, and calls are checked against the original.
"""

import json
from contextlib import suppress
from typing import Any, NamedTuple

from agentfolder.server.conversation import ToolSpec
from agentfolder.server.tools.schemas.aliases import argument_aliases
from agentfolder.server.tools.schemas.normalization import (
    as_list,
    is_number,
    map_subschemas,
    may_be_object,
    normalized,
    reference_resolver,
)
from agentfolder.typedefs import Json

MAX_TOOL_DESCRIPTION = 1024
"""Azure's limit, in characters."""
MAX_DESCRIPTION = 32_000
MAX_RULE_CHARACTERS = 2000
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
_RULES = (
    *("enum", "pattern", "format", "minLength", "maxLength", "contentEncoding", "contentMediaType"),
    *("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"),
    *("minItems", "maxItems", "uniqueItems", "contains", "prefixItems"),
    *("minProperties", "maxProperties", "propertyNames", "patternProperties"),
    *("dependentRequired", "dependentSchemas", "not", "if", "then", "else"),
    *("default", "examples", "deprecated"),
)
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


class PortableSpec(NamedTuple):
    spec: ToolSpec
    argument_names: dict[str, str]
    """The tool's own name for each argument that has an alias."""


def portable_spec(spec: ToolSpec) -> PortableSpec:
    parameters = _parameters(spec.parameters)
    aliases = argument_aliases(parameters["properties"])
    parameters = _renamed(parameters, aliases)
    description, rest = _split(spec.description)
    parameters = _described(parameters, rest, parameters.get("description", ""))
    return PortableSpec(
        ToolSpec(name=spec.name, description=description, parameters=parameters),
        {alias: name for name, alias in aliases.items()},
    )


def _parameters(schema: Json) -> Json:
    for depth in REFERENCE_DEPTHS:
        with suppress(_TooLargeError, RecursionError):
            return _Rewriter(normalized(schema), depth).root()
    return _ANY_OBJECT


def _renamed(parameters: Json, aliases: dict[str, str]) -> Json:
    properties = {}
    for name, schema in parameters["properties"].items():
        note = f"Stands for {_json(name)}." if name in aliases else ""
        properties[aliases.get(name, name)] = _noted(schema, note)
    required = [aliases.get(name, name) for name in parameters.get("required", [])]
    return parameters | {"properties": properties} | ({"required": required} if required else {})


def _split(description: str) -> tuple[str, str]:
    """What fits in a tool's description, and the rest, which its schema's description can hold."""
    if len(description) <= MAX_TOOL_DESCRIPTION:
        return description, ""
    more = " (continued in the description of the parameters)"
    room = MAX_TOOL_DESCRIPTION - len(more)
    space = description.rfind(" ", room // 2, room)
    end = space if space > 0 else room
    return description[:end] + more, description[end:].lstrip()


class _TooLargeError(Exception):
    pass


class _Rewriter:
    """One attempt at a normalized schema. Raises _TooLargeError."""

    def __init__(self, root: Json, reference_depth: int) -> None:
        self._root = root
        self._reference_depth = reference_depth
        self._resolve = reference_resolver(root)
        self._room = MAX_COPIED_CHARACTERS + len(_json(root))

    def root(self) -> Json:
        """Anthropic and OpenAI take nothing but a plain object here."""
        schema = _folded(_flat(self._inlined(self._root, ())))
        result = self._object(schema, MAX_LEVELS)
        return _described(result, schema.get("description", ""), _rules(schema, result))

    def _inlined(self, schema: Any, followed: tuple[str, ...]) -> Any:
        """Puts what each `$ref` points at under `allOf`."""
        if schema is False:
            return schema
        own = _without(schema, "$ref", "$defs", "definitions")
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
        self._spend(len(_json(_without(target, "$defs", "definitions"))))
        return self._inlined(target, (*followed, reference))

    def _spend(self, characters: int) -> None:
        self._room -= characters
        if self._room < 0:
            raise _TooLargeError

    def _rewritten(self, original: Json, levels: int) -> Json:
        schema = _flat(original)
        if "properties" in schema:
            schema = _folded(schema)
        if unions := _unions(schema):
            shared = _without(schema, *_ANNOTATIONS, "anyOf", "oneOf", "allOf")
            self._spend(len(_json(shared)) * len(unions[0]))
            options = [self._rewritten({"allOf": [shared, each]}, levels) for each in unions[0]]
            schema = {key: schema[key] for key in _ANNOTATIONS if key in schema}
        else:
            options = [self._typed(name, schema, levels) for name in _types(schema)]
        result = _any_of(options)
        if isinstance(default := schema.get("default"), str | bool) or is_number(default):
            result = result | {"default": default}
        return _described(result, *_descriptions(schema, result), _rules(schema, result, *options))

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
        members = {name: declared.get(name, others or {}) for name in _names(schema)}
        if others:
            self._spend(len(_json(others)) * (len(members) - len(declared)))
        properties = {
            name: self._rewritten(member, levels - 1)
            for name, member in members.items()
            if _is_possible(member)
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
    """llama.cpp takes a property called `$ref` for a reference, so it is only told of."""
    if "$ref" not in schema["properties"]:
        return schema
    note = f'Also has the property "$ref": {_json(schema["properties"]["$ref"])}'
    required = [name for name in schema.get("required", []) if name != "$ref"]
    properties = _without(schema["properties"], "$ref")
    changes = {"properties": properties, "required": required, "additionalProperties": True}
    return _noted(schema | changes, note)


def _flat(schema: Json) -> Json:
    """Merges in `allOf`. All that stays under it is further unions."""
    merged = _without(schema, "allOf", "const")
    if "const" in schema:
        merged["enum"] = [schema["const"]]
    for part in schema.get("allOf", []):
        merged = _merged(merged, _flat(part))
    return merged


def _folded(schema: Json) -> Json:
    """A flat schema as one object, which has the properties of its unions and conditions too."""
    result = _without(schema, "anyOf", "oneOf", "allOf")
    for union in _unions(schema):
        options = [_folded(_flat(option)) for option in union]
        result = _with_options(result, list(filter(may_be_object, options)))
    consequences = [
        schema.get("then"),
        schema.get("else"),
        *schema.get("dependentSchemas", {}).values(),
    ]
    for consequence in filter(None, consequences):
        known = result.get("properties", {})
        more = _folded(_flat(consequence)).get("properties", {})
        result["properties"] = known | _without(more, *known)
    return result


def _unions(schema: Json) -> list[list[Json]]:
    """The lists of options in a flat schema."""
    holders = [schema, *schema.get("allOf", [])]
    unions = [holder[key] for holder in holders for key in ("anyOf", "oneOf") if key in holder]
    return [list(filter(_is_possible, options)) for options in unions]


def _is_possible(schema: Json) -> bool:
    """Whether it is anything but `false`, which no value fits."""
    return schema.get("not") != {}


def _types(schema: Json) -> list[str]:
    """Those that a schema names or implies. An empty list means any."""
    if "enum" in schema:
        return list(dict.fromkeys(_TYPE_OF[type(value)] for value in schema["enum"]))
    if "type" in schema:
        return as_list(schema["type"])
    return [name for name, keywords in _TYPE_KEYWORDS.items() if schema.keys() & set(keywords)]


def _merged(first: Json, second: Json) -> Json:
    """Two flat schemas as one. Where both give a rule, the first one's is kept."""
    merged = _without(second | first, "anyOf", "oneOf", "allOf")
    if unions := _unions(first) + _unions(second):
        merged["allOf"] = [{"anyOf": options} for options in unions]
    shared = first.keys() & second.keys()
    if "properties" in shared:
        ours, theirs = first["properties"], second["properties"]
        both = {name: {"allOf": [ours[name], theirs[name]]} for name in ours if name in theirs}
        merged["properties"] = ours | theirs | both
    if "items" in shared and first["items"] is not False and second["items"] is not False:
        merged["items"] = {"allOf": [first["items"], second["items"]]}
    if shared & {"if", "then", "else"}:
        # Only the first condition is told, but the second's properties have to be offered.
        offered = merged.get("properties", {})
        merged = _without(merged, *{"if", "then", "else"} - first.keys())
        more = _folded(_without(second, "anyOf", "oneOf", "allOf")).get("properties", {})
        merged["properties"] = offered | _without(more, *offered)
    if "required" in shared:
        merged["required"] = first["required"] + second["required"]
    for key in shared & {"type", "enum"}:
        common = [value for value in as_list(first[key]) if value in as_list(second[key])]
        merged[key] = common or first[key]
    return merged


def _with_options(schema: Json, options: list[Json]) -> Json:
    """An object that also has the properties of each option, and requires what all of them do."""
    if not options:
        return schema
    properties = dict(schema.get("properties", {}))
    for name in dict.fromkeys(name for option in options for name in _names(option)):
        given = [each["properties"][name] for each in options if name in each.get("properties", {})]
        allowed = list(filter(_is_possible, given))
        union = {"anyOf": allowed} if allowed else {}
        if name not in properties:
            properties[name] = union
        elif len(given) == len(options):
            properties[name] = {"allOf": [properties[name], union]}
    required = [n for n in properties if all(n in each.get("required", []) for each in options)]
    result = schema | {"properties": properties, "required": schema.get("required", []) + required}
    if any(each.get("additionalProperties", False) is not False for each in options):
        result.setdefault("additionalProperties", {})
    forms = list(dict.fromkeys(map(_form, options)))
    return _noted(result, f"Use one of these forms: {'; '.join(forms)}." if forms[1:] else "")


def _names(option: Json) -> list[str]:
    return list(dict.fromkeys([*option.get("properties", {}), *option.get("required", [])]))


def _form(option: Json) -> str:
    """One option of a union, as `{kind: "page", id, title (optional)}`."""
    words = []
    for name in _names(option):
        member = _flat(option.get("properties", {}).get(name, {}))
        values = member.get("enum", [])
        value = f": {_json(values[0])}" if len(values) == 1 else ""
        need = "" if name in option.get("required", []) else " (optional)"
        words += [name + value + need] if _is_possible(member) else []
    return f"{{{', '.join(words)}}} {option.get('description', '')}".strip()


def _any_of(options: list[Json]) -> Json:
    """One schema for a value that fits any of some rewritten schemas."""
    flat = []
    for option in options:
        inner = option.get("anyOf", [option])
        flat += [_described(inner[0], *_descriptions(option, inner[0])), *inner[1:]]
    distinct = list({_json(option): option for option in flat}.values())
    if distinct and all(option.keys() == {"type", "enum"} for option in distinct):
        values = dict.fromkeys(value for option in distinct for value in option["enum"])
        return {"type": "string", "enum": list(values)}
    if len(distinct) == 1:
        return distinct[0]
    return {"anyOf": distinct} if distinct else _ANY


def _rules(schema: Json, *rewritten: Json) -> str:
    """The rules of a schema that its rewritten forms lack, as a sentence."""
    if "enum" in schema:  # A null among the values is kept, as a type.
        schema = schema | {"enum": [value for value in schema["enum"] if value is not None] or None}
    lost = {
        key: schema[key]
        for key in _RULES
        if schema.get(key) is not None and not any(r.get(key) == schema[key] for r in rewritten)
    }
    return f"Also: {_json(lost)[:MAX_RULE_CHARACTERS]}" if lost else ""


def _noted(schema: Json, note: str) -> Json:
    return _described(schema, schema.get("description", ""), note)


def _descriptions(*schemas: Json) -> list[str]:
    return [schema.get("description", "") for schema in schemas]


def _described(schema: Json, *paragraphs: str) -> Json:
    description = "\n".join(dict.fromkeys(filter(None, paragraphs)))[:MAX_DESCRIPTION]
    return schema | {"description": description} if description else schema


def _without(schema: Json, *keywords: str) -> Json:
    return {key: value for key, value in schema.items() if key not in keywords}


def _json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)
