"""Assert the rules that model providers set for a tool, by their documentation and errors."""

import json
import re

from jsonschema import Draft202012Validator

# Gemini refuses a keyword that it does not know, and llama.cpp many a `pattern` and `format`.
KEYWORDS = {
    *("type", "description", "default", "enum", "anyOf", "items", "properties", "required"),
    *("additionalProperties", "minimum", "maximum", "minLength", "maxLength"),
    *("minItems", "maxItems"),
}


def assert_every_provider_takes(spec):
    assert re.fullmatch(r"[A-Za-z_][A-Za-z0-9_-]{0,63}", spec.name)
    assert len(spec.description) <= 1024
    root = spec.parameters
    json.dumps(root, allow_nan=False)
    Draft202012Validator.check_schema(root)
    assert root["type"] == "object" and not root.keys() & {"anyOf", "enum"}
    assert all(re.fullmatch(r"[a-zA-Z0-9_.-]{1,64}", name) for name in root["properties"])
    _assert_plain(root)


def _assert_plain(schema):
    assert schema.keys() <= KEYWORDS
    assert isinstance(schema.get("type"), str) != ("anyOf" in schema)
    assert ("items" in schema) == (schema.get("type") == "array")
    assert ("properties" in schema) == (schema.get("type") == "object")
    assert all(isinstance(value, str) and value for value in schema.get("enum", []))
    assert "$ref" not in schema.get("properties", {})
    assert set(schema.get("required", [])) <= set(schema.get("properties", {}))
    assert schema.get("maxLength", 0) < 2000 and schema.get("maxItems", 0) < 2000
    below = [schema.get("items"), schema.get("additionalProperties")]
    below = [each for each in below if each not in (None, True)]
    for each in [*below, *schema.get("anyOf", []), *schema.get("properties", {}).values()]:
        _assert_plain(each)
