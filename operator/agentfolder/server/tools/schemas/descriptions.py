"""The descriptions of rewritten schemas, which tell a model the rules that were left out."""

import json
from typing import Any

from agentfolder.typedefs import Json

MAX_DESCRIPTION = 32_000
MAX_RULE_CHARACTERS = 2000
_RULES = (
    *("enum", "pattern", "format", "minLength", "maxLength", "contentEncoding", "contentMediaType"),
    *("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"),
    *("minItems", "maxItems", "uniqueItems", "contains", "prefixItems"),
    *("minProperties", "maxProperties", "propertyNames", "patternProperties"),
    *("dependentRequired", "dependentSchemas", "not", "if", "then", "else"),
    *("default", "examples", "deprecated"),
)


def lost_rules(schema: Json, *rewritten: Json) -> str:
    """The rules of a schema that its rewritten forms lack, as a sentence."""
    if "enum" in schema:  # A null among the values is kept, as a type.
        schema = schema | {"enum": [value for value in schema["enum"] if value is not None] or None}
    lost = {
        key: schema[key]
        for key in _RULES
        if schema.get(key) is not None and not any(r.get(key) == schema[key] for r in rewritten)
    }
    return f"Also: {as_json(lost)[:MAX_RULE_CHARACTERS]}" if lost else ""


def with_note(schema: Json, note: str) -> Json:
    """The schema with a line added to its description."""
    return with_description(schema, schema.get("description", ""), note)


def descriptions_of(*schemas: Json) -> list[str]:
    return [schema.get("description", "") for schema in schemas]


def with_description(schema: Json, *paragraphs: str) -> Json:
    """The schema with the distinct paragraphs as its description."""
    description = "\n".join(dict.fromkeys(filter(None, paragraphs)))[:MAX_DESCRIPTION]
    return schema | {"description": description} if description else schema


def as_json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)
