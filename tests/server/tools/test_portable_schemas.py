import copy
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from jsonschema import Draft202012Validator
from pydantic_ai.profiles import InlineDefsJsonSchemaTransformer
from pydantic_ai.profiles.google import GoogleOpenAPISchemaTransformer
from pydantic_ai.profiles.openai import OpenAIJsonSchemaTransformer
from pydantic_ai.providers.anthropic import AnthropicJsonSchemaTransformer

from agentfolder.server.conversation import ToolCall, ToolResult, ToolSpec
from agentfolder.server.tools import check_arguments
from agentfolder.server.tools.schemas.portable import portable_spec
from tests.support.server.provider_rules import assert_every_provider_takes

TRANSFORMERS = (
    AnthropicJsonSchemaTransformer,
    GoogleOpenAPISchemaTransformer,
    InlineDefsJsonSchemaTransformer,
    OpenAIJsonSchemaTransformer,
)
TEXT, COUNT = {"type": "string"}, {"type": "integer"}
DRAFT_4 = {"$schema": "http://json-schema.org/draft-04/schema#"}


def offered(schema, description="Counts."):
    original = copy.deepcopy(schema)
    spec = portable_spec(ToolSpec(name="stock", description=description, parameters=schema)).spec
    assert schema == original
    assert_every_provider_takes(spec)
    for transformer in TRANSFORMERS:
        transformer(spec.parameters, strict=False).walk()
    return spec


def is_let_through(schema, arguments):
    spec = ToolSpec(name="stock", description="", parameters=schema)
    call = ToolCall(id="1", name="stock", arguments=json.dumps(arguments))
    return not isinstance(check_arguments(spec, call), ToolResult)


def record(*required, **properties):
    return {"type": "object", "properties": properties} | (
        {"required": list(required)} if required else {}
    )


def ref(name):
    return {"$ref": f"#/$defs/{name}"}


PAGE = record("kind", "id", kind={"const": "page"}, id=COUNT)
USER = record("kind", "name", kind={"const": "user"}, name=TEXT)
TREE = record("name", name=TEXT, children={"type": "array", "items": ref("tree")})
DEFINITIONS = {
    "$defs": {"list": {"type": "array"}, "page": PAGE, "tree": TREE, "loop": ref("loop")}
}
DATED = {"type": "string", "format": "date"}

# The schema of an argument, a value that fits it, and one that does not.
ARGUMENTS = {
    "array without items": ({"type": "array"}, [1, "a", {"b": None}, [2]], "a"),
    "array in an array": ({"type": "array", "items": {"type": "array"}}, [[1]], [1]),
    "array in a list of types": ({"type": ["array", "null"]}, None, 1),
    "array in a union": ({"oneOf": [{"type": "array"}, TEXT]}, [1], 1),
    "array in a definition": (ref("list"), [1], 1),
    "array in a map": ({"additionalProperties": {"type": "array"}}, {"a": [1]}, {"a": 1}),
    "array of anything": ({"type": "array", "items": True}, [1.5], 1),
    "tuple": ({"prefixItems": [TEXT, {"type": "array"}], "items": False}, ["a", []], [[], "a"]),
    "older tuple": ({"items": [TEXT, COUNT], "additionalItems": False}, ["a", 1], ["a", 1, 1]),
    "older bound": (DRAFT_4 | {"minimum": 0, "exclusiveMinimum": True}, 0.5, 0),
    "older dependencies": ({"dependencies": {"a": ["b"]}}, {"a": 1, "b": 1}, {"a": 1}),
    "OpenAPI's nullable": ({"type": "string", "nullable": True}, None, 1),
    "boolean schemas": (record(any=True, never=False), {"any": [1]}, {"never": 1}),
    "zod's optional": ({"anyOf": [{"not": {}}, TEXT]}, "a", 1),
    "numbers in an enum": ({"enum": [1, 2.5, True, None, "a"]}, 2.5, 3),
    "empty text in an enum": ({"type": "string", "enum": ["", "a"]}, "", "b"),
    "constant": ({"const": {"pattern": "a"}}, {"pattern": "a"}, {}),
    "long text": ({"type": "string", "maxLength": 5000}, "a", "a" * 5001),
    "intersection": (
        {"allOf": [ref("page"), record("a", a=TEXT)]},
        {"kind": "page", "id": 1, "a": ""},
        {"a": ""},
    ),
    "tagged union": (
        {"oneOf": [ref("page"), USER]},
        {"kind": "user", "name": "a"},
        {"kind": "user"},
    ),
    "union of formats": ({"oneOf": [DATED, DATED | {"format": "time"}]}, "2026-01-01", 1),
    "recursion": (
        ref("tree"),
        {"name": "a", "children": [{"name": "b", "children": [{"name": "c"}]}]},
        {"name": "a", "children": [{}]},
    ),
    "recursion to the root": ({"anyOf": [{"$ref": "#"}, TEXT]}, {"x": {"x": {"x": "a"}}}, {"x": 1}),
    "anchor": (record(a=COUNT | {"$anchor": "n"}, b={"$ref": "#n"}), {"b": 1}, {"b": "a"}),
    "pointer": (record(a=COUNT, b={"$ref": "#/properties/x/properties/a"}), {"b": 1}, {"b": "a"}),
    "dangling reference": (record(a=ref("absent"), b=COUNT), {"a": [1]}, {"a": 1, "b": "a"}),
    "remote reference": (
        record(a={"$ref": "https://a.test/a"}, b=COUNT),
        {"a": 1},
        {"a": 1, "b": ""},
    ),
    "required but absent": (record("a", "b", a=TEXT), {"a": "", "b": 1}, {"a": ""}),
    "keywords as names": (
        record("not", **{"not": COUNT, "$ref": TEXT, "items": TEXT}),
        {"not": 1},
        {"not": ""},
    ),
    "closed over a pattern": (
        {
            "allOf": [record(b=COUNT) | {"patternProperties": {"^a": {}}}],
            "unevaluatedProperties": False,
        },
        {"a": 1},
        {"b": ""},
    ),
    "foreign pattern": (TEXT | {"pattern": r"^\p{L}+(?<n>x)$"}, "éx", 1),
    "unknown type": (record(a={"type": "int"}, b={"type": "String"}), {"a": 1}, {"a": 1, "b": 1}),
    "malformed keywords": (
        record(a=COUNT) | {"required": "abc", "enum": "x", "anyOf": []},
        {},
        {"a": ""},
    ),
    "infinite bound": ({"type": "number", "maximum": float("inf"), "default": float("inf")}, 1, ""),
}
ROOTS = {
    "oneOf": ({"oneOf": [PAGE, USER]}, {"kind": "page", "id": 1}, {"kind": "page", "name": "a"}),
    "anyOf": (
        record(a=TEXT, b=TEXT) | {"anyOf": [{"required": ["a"]}, {"required": ["b"]}]},
        {"b": ""},
        {},
    ),
    "allOf": (
        {"allOf": [record("a", a=TEXT), {"oneOf": [PAGE, USER]}]},
        {"a": "", "kind": "page", "id": 1},
        {"a": ""},
    ),
    "not": (
        record(a=TEXT, b=TEXT) | {"not": {"required": ["a", "b"]}},
        {"a": ""},
        {"a": "", "b": ""},
    ),
    "if": (
        record(a=TEXT) | {"if": {"required": ["a"]}, "then": record("b", b=COUNT)},
        {"a": "", "b": 1},
        {"a": ""},
    ),
    "enum": ({"enum": [{"a": 1}]}, {"a": 1}, {"a": 2}),
    "reference": (DEFINITIONS | ref("tree"), {"name": "a"}, {}),
    "closed": (record(a=TEXT) | {"additionalProperties": False}, {"a": ""}, {"b": ""}),
    "no properties": ({"required": ["a"]}, {"a": 1}, {}),
}
CASES = ROOTS | {
    name: (DEFINITIONS | record("x", x=schema), {"x": good}, {"x": bad})
    for name, (schema, good, bad) in ARGUMENTS.items()
}


@pytest.mark.parametrize("name", CASES)
def test_the_offer_allows_what_the_original_does_and_the_original_decides(name):
    schema, good, bad = CASES[name]
    Draft202012Validator(offered(schema).parameters).validate(good)
    assert is_let_through(schema, good)
    assert not is_let_through(schema, bad)


def test_an_ordinary_schema_is_unchanged():
    schema = record(
        "sku",
        sku=TEXT | {"description": "The article.", "minLength": 1},
        unit={"type": "string", "enum": ["box", "piece"], "default": "box"},
        most={"anyOf": [COUNT | {"minimum": 1}, {"type": "null"}]},
        shelves={"type": "array", "items": record("row", row=COUNT), "maxItems": 5},
    )
    assert offered(schema).parameters == schema


def test_a_union_at_the_root_becomes_one_object_that_tells_of_its_forms():
    assert offered(DEFINITIONS | {"oneOf": [ref("page"), USER]}).parameters == {
        **record("kind", kind=TEXT | {"enum": ["page", "user"]}, id=COUNT, name=TEXT),
        "description": 'Use one of these forms: {kind: "page", id}; {kind: "user", name}.',
    }


def test_a_property_that_only_a_condition_names_is_offered():
    conditions = [{"if": {"required": ["a"]}, "then": record(**{name: COUNT})} for name in "bc"]
    parameters = offered(record(a=TEXT) | {"allOf": conditions}).parameters
    assert parameters["properties"] == {"a": TEXT, "b": COUNT, "c": COUNT}


def test_a_rule_that_cannot_be_kept_is_told():
    sku = TEXT | {"description": "The article.", "pattern": r"\d+"}
    assert offered(record(sku=sku, size={"enum": [1, 2]})).parameters["properties"] == {
        "sku": TEXT | {"description": 'The article.\nAlso: {"pattern": "\\\\d+"}'},
        "size": COUNT | {"description": 'Also: {"enum": [1, 2]}'},
    }


def test_a_long_description_goes_on_in_the_schema():
    words = [f"word{number}" for number in range(500)]
    spec = offered(record(), " ".join(words))
    start, _ = spec.description.split(" (continued")
    assert [*start.split(), *spec.parameters["description"].split()] == words


def test_a_definition_that_is_shared_across_levels_is_not_taken_for_recursion():
    def level(**more):
        return {"allOf": [ref("page"), record(**more)]}

    found = offered(DEFINITIONS | level(a=level(a=level(a=level())))).parameters
    for _ in range(3):
        found = found["properties"]["a"]
    assert found["required"] == ["kind", "id"]


@pytest.mark.parametrize(
    "twice",
    [
        lambda below: record(a=below, b=below),
        lambda below: {"anyOf": [below, below]},
        lambda below: {"allOf": [below, below]},
    ],
)
def test_references_that_multiply_give_a_schema_of_bounded_size(twice):
    definitions = {f"d{number}": twice(ref(f"d{number + 1}")) for number in range(40)}
    schema = record("sku", sku=TEXT, x=ref("d0"), y=ref("loop"))
    parameters = offered(schema | {"$defs": definitions | {"loop": ref("loop")}}).parameters
    assert len(json.dumps(parameters)) < 200_000
    assert parameters["properties"]["sku"] == TEXT


@pytest.mark.parametrize(
    "around",
    [
        lambda inner: {"required": list("abcdefgh"), "additionalProperties": inner},
        lambda inner: {"if": {}, "allOf": [{"if": {}, "anyOf": [inner]}]},
    ],
)
def test_rules_that_multiply_give_a_schema_of_bounded_size(around):
    schema = TEXT
    for _ in range(40):
        schema = around(schema)
    assert len(json.dumps(offered(record(a=schema)).parameters)) < 200_000


def test_a_check_that_would_never_end_is_left_to_the_server():
    def doubling(levels):
        unions = {f"d{n}": {"anyOf": [ref(f"d{n + 1}")] * 2} for n in range(levels)}
        return record(a=ref("d0")) | {"$defs": unions | {f"d{levels}": TEXT}}

    assert not is_let_through(doubling(8), {"a": 1})
    assert is_let_through(doubling(40), {"a": 1})


def schemas(below):
    one = ["items", "additionalProperties", "not", "if", "then", "else", "additionalItems"]
    several = ["anyOf", "oneOf", "allOf", "prefixItems", "items"]
    named = ["properties", "$defs", "patternProperties", "dependencies"]
    entries = (
        st.tuples(st.sampled_from(one), below)
        | st.tuples(st.sampled_from(several), st.lists(below, max_size=3))
        | st.tuples(st.sampled_from(named), st.dictionaries(st.sampled_from("ab$"), below))
        | RULES
    )
    return st.lists(entries, max_size=4).map(dict)


VALUES = st.sampled_from([None, True, False, 0, 3, -1.5, "", "a", [], ["a", "$"], [1, None], {}])
TYPES = st.sampled_from(["object", "array", "string", "integer", "null", ["array", "object"]])
KEYWORDS = ["type", "enum", "const", "required", "default", "maxItems", "minimum", "description"]
RULES = (
    st.tuples(st.sampled_from([*KEYWORDS, "$id", "$ref", "exclusiveMinimum", "nullable"]), VALUES)
    | st.tuples(st.just("type"), TYPES)
    | st.tuples(st.just("$ref"), st.sampled_from(["#", "#/$defs/a", "#/properties", "#/anyOf/0"]))
)


@settings(deadline=None)
@given(schemas(st.recursive(VALUES | st.lists(RULES, max_size=3).map(dict), schemas)))
def test_any_schema_at_all_comes_out_portable(schema):
    offered(schema)
