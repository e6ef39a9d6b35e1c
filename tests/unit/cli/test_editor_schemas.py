import json

import pytest
from jsonschema import Draft7Validator

from tests.support.cli.command_line import INSTRUCTIONS, ROOT, run, write_folder
from tests.support.cli.example_manifests import FOLDERS

EXAMPLE_FILES = {
    "adam-mcp.json": FOLDERS["researcher"] / "mcp.json",
    "ollie.json": FOLDERS["ollie"] / "agents/planner.json",
}
SAMPLES = {"string": "a", "integer": 1, "number": 0.5, "boolean": True, "array": []}


def with_every_key(schema, definitions):
    schema = schema.get("allOf", [schema])[0]
    schema = definitions.get(schema.get("$ref", "").rpartition("/")[2], schema)
    kind = schema.get("type", "string")
    if kind != "object":
        return SAMPLES[kind if isinstance(kind, str) else kind[0]]
    inner = schema.get("properties") or {"a": schema["additionalProperties"]}
    return {key: with_every_key(each, definitions) for key, each in inner.items()}


@pytest.mark.parametrize("name", EXAMPLE_FILES)
def test_the_schema_fits_the_example_and_the_validator_knows_its_keys(tmp_path, name):
    schema = json.loads((ROOT / "schemas" / name).read_text())
    Draft7Validator.check_schema(schema)
    example = json.loads(EXAMPLE_FILES[name].read_text())
    assert Draft7Validator(schema).is_valid(example)
    assert not Draft7Validator(schema).is_valid(example | {"mcpServers": {"a": {"command": 1}}})

    files = {EXAMPLE_FILES[name].name: json.dumps(with_every_key(schema, schema["definitions"]))}
    write_folder(tmp_path, files | ({"instructions.md": INSTRUCTIONS} if "adam" in name else {}))
    report = json.loads(run("validate", tmp_path, "-o", "json", status=None).stdout)
    assert report["format"] in name
    assert {"UnknownKey", "WrongType"}.isdisjoint(each["code"] for each in report["findings"])
