import json

import pytest

from agentfolder.folder.formats.registry import FORMATS
from tests.support.cli.command_line import EXAMPLES, documents, of_kind, run
from tests.support.cli.example_manifests import FOLDERS, packed
from tests.support.inputs.manifests import env_of


@pytest.mark.parametrize("example", FOLDERS)
def test_the_folder_is_clean_and_its_values_give_all_that_it_needs(example):
    run("validate", FOLDERS[example], "--strict")
    [verdict] = json.loads(run("validate", "-f", "-", "-o", "json", input=packed(example)).stdout)
    assert {finding["code"] for finding in verdict["findings"]} <= {"RunsNotDurable"}


def test_there_is_one_for_every_format():
    reports = json.loads(run("validate", *FOLDERS.values(), "-o", "json").stdout)
    assert {report["format"] for report in reports} == set(FORMATS)


def test_the_front_desk_has_the_address_and_the_token_that_the_assistant_gets():
    rendered = documents(run("render", "-f", "-", input=packed("assistant")).stdout)
    variables = env_of(*of_kind("Deployment", rendered))
    [caller] = of_kind("Agent", documents(packed("front-desk")))
    assert caller["spec"]["env"][0]["valueFrom"] == variables["A2A_BEARER_TOKENS"]
    subagent = (FOLDERS["front-desk"] / "subagents/assistant.md").read_text()
    assert f"a2a: {variables['PUBLIC_URL']}" in subagent


def test_the_index_links_every_example():
    index = (EXAMPLES / "README.md").read_text()
    directories = [*EXAMPLES.glob("*/"), *EXAMPLES.glob("gitops/*/")]
    paths = [path.relative_to(EXAMPLES) for path in directories if path.name != "gitops"]
    assert [path for path in paths if f"]({path})" not in index] == []
