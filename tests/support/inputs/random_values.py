"""Random values that fit a structural schema, such as the CRD's."""

import re

TEXTS = [
    *("a", "a", "a", "b", "", " ", ".", "..", "a/b", "/a", "/tmp/../a", "a=b", "$(A)", "a\n", "\0"),
    *("a\xa0b", "a\vb", "é\U0001f600", "x" * 63, "x" * 253, "\U0001f600" * 5000, "1Gi", "PATH"),
    *("0s", "unset"),
    *("agent", "name", "https://a/", "https://a/\u2003", "http://é", f"sha256:{'0' * 64}"),
]
ANYTHING = [{}, {"a": []}, {"name": 1}, {"config_map": "a"}, {"a": [None, 1.5, {"": True}]}]


def fits(schema, text):
    # The API server's patterns are Go's, in which \s is ASCII and $ is the very end.
    pattern = schema.get("pattern", "").replace(r"\S", r"[^\s]").replace(r"\s", r"\t\n\f\r ")
    in_bounds = schema.get("minLength", 0) <= len(text) <= schema.get("maxLength", len(text))
    return in_bounds and re.search(re.sub(r"\$$", r"\\Z", pattern), text)


def any_value(schema, rng):
    kind = schema.get("type", "string")
    if "enum" in schema:
        return rng.choice(schema["enum"])
    if kind == "string":
        return rng.choice([text for text in TEXTS if fits(schema, text)])
    if kind == "boolean":
        return rng.random() < 0.5
    if kind == "integer":
        return rng.choice([schema["minimum"], 2, schema.get("maximum", 3)])
    if kind == "number":
        return rng.choice([schema["minimum"], 1, 1e-7, 0.5, schema["maximum"]])
    if kind == "array":
        length = max(rng.choice([0, 1, 1, 2]), schema.get("minItems", 0))
        return [any_value(schema["items"], rng) for _ in range(length)]
    if "additionalProperties" in schema:
        return {rng.choice(TEXTS): any_value(schema["additionalProperties"], rng)}
    fields = {
        name: any_value(field, rng)
        for name, field in schema.get("properties", {}).items()
        if name in schema.get("required", ()) or rng.random() < 0.35
    }
    is_open = schema.get("x-kubernetes-preserve-unknown-fields")
    return (rng.choice(ANYTHING) if is_open else {}) | fields
