"""What `make generate` writes is current and complete."""

import json
from pathlib import Path

import pytest
from jsonschema import Draft7Validator

from agentfolder.api.crd import agent_schema, crd
from hack.generate import CODES, editor_schema, generated_files
from tests.support.inputs.manifests import agent

ROOT = Path(__file__).parents[3]
FILES = generated_files()


@pytest.mark.parametrize("path", FILES)
def test_it_is_not_stale(path):
    assert (ROOT / path).read_text() == FILES[path], "run `make generate`"


def undescribed(schema, path):
    for name, field in schema.get("properties", {}).items():
        if not field.get("description"):
            yield f"{path}.{name}"
        yield from undescribed(field.get("items", field), f"{path}.{name}")


def test_every_field_is_described():
    # Kubernetes allows no description on metadata, and supplies its own.
    assert list(undescribed(agent_schema(), "agent")) == ["agent.metadata"]


def test_the_crd_fits_client_side_apply():
    assert len(json.dumps(crd())) < 100 * 1024


def test_every_code_is_explained_once():
    codes = [code for layer in CODES.values() for code in layer]
    assert [FILES["docs/findings.md"].count(f"| `{code}` |") for code in codes] == [1] * len(codes)


def test_the_editor_schema_catches_a_typo():
    validator = Draft7Validator(editor_schema())
    assert validator.is_valid(agent(storage={"size": "1Gi"}, pod={"affinity": {"any": {}}}))
    assert not validator.is_valid(agent(mcp={"allowStdIO": True}))
