"""Normalize another party's JSON Schema, whatever its draft and however faulty."""

import math
from collections.abc import Callable
from functools import cache
from typing import Any

from referencing import Registry
from referencing.jsonschema import DRAFT202012

from agentfolder.typedefs import Json

TYPES = ("string", "number", "integer", "boolean", "object", "array", "null")
COUNTS = ("minLength", "maxLength", "minItems", "maxItems", "minProperties", "maxProperties")
_NUMBERS = ("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf")
_TEXTS = ("$ref", "$id", "$anchor", "title", "description", "pattern", "format")
_SCHEMA = (
    *("items", "contains", "additionalProperties", "propertyNames", "not", "if", "then", "else"),
    *("unevaluatedItems", "unevaluatedProperties"),
)
_SCHEMA_LISTS = ("allOf", "anyOf", "oneOf", "prefixItems")
_SCHEMA_MAPS = ("properties", "patternProperties", "dependentSchemas", "$defs", "definitions")
_DATA = ("const", "enum", "default", "examples", "example", "required", "dependentRequired")


def normalized(schema: Any) -> Json:
    """The schema in draft 2020-12, with no boolean for a schema and no malformed keyword."""
    if not isinstance(schema, dict):
        return {"not": {}} if schema is False else {}
    upgraded = _upgraded(schema)
    well_formed = {key: value for key, value in upgraded.items() if _is_well_formed(key, value)}
    # `false` stays where it closes an object or an array, since its error names what is too much.
    closed = {key: False for key in _SCHEMA if well_formed.get(key) is False}
    return map_subschemas(normalized, well_formed) | closed


def map_subschemas(change: Callable[[Any], Any], schema: Json) -> Json:
    """A copy of a well-formed schema, with each schema directly below it changed."""

    def changed(keyword: str, value: Any) -> Any:
        if keyword in _SCHEMA_MAPS:
            return {name: change(member) for name, member in value.items()}
        if keyword in _SCHEMA_LISTS:
            return [change(member) for member in value]
        # A reference may lead under an unknown keyword, such as OpenAPI's `components`.
        if keyword in _SCHEMA or (isinstance(value, dict) and keyword not in _DATA):
            return change(value)
        return value

    return {keyword: changed(keyword, value) for keyword, value in schema.items()}


def reference_resolver(root: Json) -> Callable[[str], Json | None]:
    """Finds what a `$ref` in a normalized schema points at. Nothing is ever fetched."""
    schemas: set[int] = set()

    def collect(schema: Any) -> None:
        if isinstance(schema, dict):
            schemas.add(id(schema))
            map_subschemas(collect, schema)

    @cache
    def resolve(reference: str) -> Json | None:
        try:
            resolver = Registry().resolver_with_root(DRAFT202012.create_resource(root))
            target: Json = resolver.lookup(reference).contents
        except Exception:  # Malformed pointers and URIs raise errors of many kinds.
            return None
        return target if id(target) in schemas else None

    collect(root)
    return resolve


def may_be_object(schema: Json) -> bool:
    return "object" in as_list(schema.get("type", "object"))


def is_number(value: Any) -> bool:
    return type(value) is int or (type(value) is float and math.isfinite(value))


def as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def without(schema: Json, *keywords: str) -> Json:
    return {key: value for key, value in schema.items() if key not in keywords}


def _upgraded(original: Json) -> Json:
    """Respells the keywords of older drafts and of OpenAPI 3.0."""
    schema = {key: value for key, value in original.items() if key != "$schema"}
    if isinstance(schema.get("items"), list):
        schema["prefixItems"] = schema.pop("items")
        schema["items"] = schema.pop("additionalItems", None)
    for bound, exclusive in (("minimum", "exclusiveMinimum"), ("maximum", "exclusiveMaximum")):
        if schema.get(exclusive) is True:
            schema[exclusive] = schema.pop(bound, None)
    if isinstance(dependencies := schema.pop("dependencies", None), dict):
        schema["dependentSchemas"] = {
            name: {"required": needed} if isinstance(needed, list) else needed
            for name, needed in dependencies.items()
        }
    if "$dynamicRef" in schema:
        schema.setdefault("$ref", schema.pop("$dynamicRef"))
    if "type" in schema:
        nullable = ["null"] if schema.pop("nullable", None) is True else []
        types = list(dict.fromkeys(str(t).lower() for t in as_list(schema["type"]) + nullable))
        schema["type"] = types[0] if len(types) == 1 else types
    return schema


def _is_well_formed(keyword: str, value: Any) -> bool:
    if keyword in _SCHEMA:
        return isinstance(value, dict | bool)
    if keyword in (*_SCHEMA_MAPS, "dependentRequired"):
        return isinstance(value, dict)
    if keyword in (*_SCHEMA_LISTS, "enum"):
        return isinstance(value, list) and bool(value)
    if keyword in _TEXTS:
        return isinstance(value, str)
    if keyword in COUNTS:
        return is_number(value) and value >= 0 and value == int(value)
    if keyword in _NUMBERS:
        return is_number(value) and (keyword != "multipleOf" or value > 0)
    if keyword == "required":
        return isinstance(value, list) and all(isinstance(name, str) for name in value)
    if keyword == "type":
        return bool(value) and all(name in TYPES for name in as_list(value))
    return True
